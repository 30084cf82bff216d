"""What a run of the tests selects, and does without the data. Each runs pytest with a copy of conftest.py."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

pytestmark = pytest.mark.slow
TESTS = """
from tests.support import custom_kind

def test_data(public_data):
    pass

def test_crd(public_crd):
    public_crd("widget", custom_kind("example.com"))
"""
MIXED_TESTS = """
import pytest

def test_quick():
    pass

@pytest.mark.slow
def test_slow():
    pass

def test_cluster(namespace):
    pass

def test_hidden_need(request):
    request.getfixturevalue("programs")
"""


@pytest.fixture
def run_pytest(tmp_path):
    def run(tests, *arguments, **variables):
        shutil.copy(REPOSITORY / "tests/conftest.py", tmp_path)
        (tmp_path / "test_it.py").write_text(tests)
        environment = os.environ | {"PYTHONPATH": str(REPOSITORY)} | variables
        # In the usual place, pytest would stop to delete the directories of earlier runs.
        command = [sys.executable, "-m", "pytest", f"--basetemp={tmp_path / 'temporary'}", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


def test_missing_data_fails_in_ci(run_pytest):
    output = run_pytest(TESTS, CI="true").stdout
    assert "1 failed, 1 error" in output
    assert "CI needs the real CRD widgets.example.com" in output


@pytest.mark.parametrize("workers", ["0", "1"])
def test_the_summary_names_each_stand_in(run_pytest, workers):
    output = run_pytest(TESTS, "--numprocesses", workers).stdout
    assert "1 passed, 1 skipped" in output
    assert "widgets.example.com" in output.partition("stand-ins without a schema")[2]


def test_a_data_directory_that_is_not_there_stops_the_run(run_pytest):
    done = run_pytest(TESTS, GITOPS_GEN_TEST_DATA="nowhere")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "names nowhere, which is not a directory" in done.stderr


def test_a_quick_run_leaves_out_what_needs_a_cluster_and_refuses_a_hidden_need(run_pytest):
    output = run_pytest(MIXED_TESTS, "-m", "quick").stdout
    assert "1 failed, 1 passed, 2 deselected" in output
    assert "this test is not quick" in output
