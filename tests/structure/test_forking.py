"""Work is shared between cores by forking, which only the command line does. Each of these is a real process."""

import shutil
import subprocess
import sys

import pytest

from tests.support import config_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="nothing is forked on other systems")

# Makes a few objects worth two cores, and reports each fork.
PRELUDE = """
import os, sys, time
from pathlib import Path
from gen import cli, parallel, workflows
parallel.LEAST_PER_CORE = 2
os.sched_getaffinity = lambda _: {0, 1}
os.register_at_fork(before=lambda: print("forking", file=sys.stderr))
"""


def python(code, *args, **options):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + code, *args],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def test_the_command_line_forks_and_the_python_api_gives_the_same_files_without(new_project):
    forked, unforked = new_project(), new_project()
    forked.adopt_dump(config_map("a"))  # which chooses the salt
    shutil.copytree(forked.root, unforked.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
    dump = forked.dump(*map(config_map, "abcdef"))
    command = python("cli.main()", "adopt", "prod", "--from", dump, cwd=forked.root)
    program = python(
        "workflows.adopt('prod', access=workflows.Access(dump=Path(sys.argv[1])))", dump, cwd=unforked.root
    )
    assert "forking" in command.communicate()[1]
    assert program.communicate()[1] == ""
    assert len(forked.output()) == 6
    assert forked.files() == unforked.files()


def test_the_share_of_a_worker_that_is_killed_is_done_again():
    code = """
parallel.allow_forking()
parent = os.getpid()
print(parallel.parallel_map(lambda number: number * 2 if os.getpid() == parent else os._exit(9), range(5)))
"""
    assert python(code).communicate()[0] == "[0, 2, 4, 6, 8]\n"


def test_a_worker_ends_when_its_parent_is_killed():
    code = """
parallel.allow_forking()
parent = os.getpid()
def work(_):
    if os.getpid() != parent:
        print(os.getpid(), flush=True)
    time.sleep(60)
parallel.parallel_map(work, range(4))
"""
    with python(code) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        assert parent.communicate(timeout=20)[0] == ""  # which returns only when the worker has closed the pipe too
