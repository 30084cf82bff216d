"""How often a command renders, and what becomes of our own bugs."""

import subprocess
import sys
from unittest import mock

import pytest

from gen import workflows
from gen.render import pipeline
from tests.support import config_map, deployment

# Runs the command line with a bug in the middle of the work on one object.
WITH_A_BUG = """
from gen import cli
from gen.clean.cleaner import Cleaner
Cleaner.clean_and_explain = lambda self, live: {}["hunter2"]
cli.main()
"""


def count_renders(project, *objects):
    """Return how often an adoption gathers the environment's objects, with which every render begins."""
    with mock.patch.object(pipeline, "gather", wraps=pipeline.gather) as gather:
        workflows.adopt(
            "prod", access=workflows.Access(dump=project.dump(*objects), complete=True), directory=project.root
        )
    return gather.call_count


def test_a_plain_adopt_renders_twice(offline):
    assert count_renders(offline, deployment(), config_map()) == 2
    assert count_renders(offline, deployment(), config_map(), config_map("new")) == 2


def test_an_adopt_onto_a_template_renders_four_times(offline):
    offline.write("templates/web/app.yaml", {"components": {"web": {"kind": "Deployment", "name": "web"}}})
    offline.write("templates/web/web.yaml", deployment())
    offline.configure(apps={"shop": {"template": "web"}})
    assert count_renders(offline, deployment(replicas=2), config_map()) == 4


@pytest.mark.parametrize("debug", ["", "1"])
def test_our_own_bug_is_called_one_and_has_a_traceback_on_request(offline, monkeypatch, debug):
    monkeypatch.setenv("GITOPS_GEN_DEBUG", debug)
    command = [sys.executable, "-c", WITH_A_BUG, "adopt", "prod", "--from", offline.dump(config_map())]
    done = subprocess.run(command, cwd=offline.root, capture_output=True, text=True)
    assert done.returncode == 2
    assert "error: a bug in gitops-gen: KeyError" in done.stderr
    assert ("Traceback" in done.stderr) == ("hunter2" in done.stderr) == bool(debug)


def test_a_users_error_has_a_traceback_on_request(offline):
    assert "Traceback" not in offline.refuses("render", "typo")
    assert "Traceback" in offline.refuses("render", "typo", env={"GITOPS_GEN_DEBUG": "1"})
