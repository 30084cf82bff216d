"""Killed runs, full disks and runs at the same time. Each of these is a real process."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from gen import parallel
from gen.errors import InputError
from tests.support import Project, config_map

MINE = "overlays/prod/adopted/shop/mine.yaml"
# Runs the command, and kills it at the given one among its writes, moves, deletions and programs.
# If it gets to its end, it prints how many there were.
KILLER = """
import atexit, itertools, os, sys
from gen import cli, workflows
fatal, steps = int(sys.argv.pop(1)), itertools.count()
atexit.register(lambda: print(next(steps)))
def watch(event, args):
    is_write = event == "open" and isinstance(args[1], str) and "w" in args[1]
    if (is_write or event in ("os.rename", "os.remove", "os.mkdir", "subprocess.Popen")) and next(steps) == fatal:
        os.kill(os.getpid(), 9)
sys.addaudithook(watch)
cli.main()
"""


@pytest.fixture
def edited(offline):
    """A committed project with a person's edit that is not rendered yet, and a dump that has new objects."""
    offline.adopt_dump(config_map("a"), config_map("b"))
    offline.run("commit")
    offline.write(MINE, config_map("mine"))
    (offline.root / offline.source_of("ConfigMap/b")).unlink()
    return offline, ["adopt", "prod", "--from", str(offline.dump(*map(config_map, "abcdef")))]


def copy_of(project, directory):
    return Project(shutil.copytree(project.root, directory))


def committed(project):
    return project.git("rev-parse", "HEAD^{tree}")


def run_until(step, project, arguments):
    return subprocess.run(
        [sys.executable, "-B", "-c", KILLER, str(step), *arguments], cwd=project.root, capture_output=True
    )


@pytest.mark.slow
@pytest.mark.parametrize("command", ["adopt", "render", "commit"])
def test_a_killed_run_loses_nothing_and_the_next_recovers(edited, tmp_path, command):
    project, adopt = edited
    arguments = adopt if command == "adopt" else [command]
    if command == "commit":
        project.run("render")
    whole = copy_of(project, tmp_path / "whole")
    steps = int(run_until(-1, whole, arguments).stdout.split()[-1])
    whole.run("commit")
    for step in random.Random(command).sample(range(steps), 7):
        copy = copy_of(project, tmp_path / str(step))
        assert run_until(step, copy, arguments).returncode == -9
        copy.run("commit", status=None)
        assert committed(copy) in (committed(project), committed(whole))
        copy.run(*arguments)
        copy.run("commit")
        assert committed(copy) == committed(whole)
        assert copy.read(MINE) == project.read(MINE)


def test_a_full_disk_changes_nothing(edited, tmp_path):
    unshare = ["unshare", "--mount", "--map-root-user", "sh", "-ec"]
    can_mount = (
        shutil.which("unshare")
        and not subprocess.run([*unshare, f"mount -t tmpfs tmpfs {tmp_path}"], capture_output=True).returncode
    )
    project, adopt = edited
    before, after = project.files(), Project(tmp_path / "after")
    if can_mount:
        (tmp_path / "disk").mkdir()
        script = """mount -t tmpfs -o size=4m tmpfs disk; cp -a "$0/." disk; head -c 9000 /dev/zero > disk/room
            cat /dev/zero > disk/filler || rm disk/room; gitops-gen -C disk "$@" || echo "status $?"
            rm disk/filler; cp -a disk after"""
        done = subprocess.run([*unshare, script, project.root, *adopt], cwd=tmp_path, capture_output=True, text=True)
        assert "No space left on device\nMend that" in done.stderr
    else:  # where no file system can be mounted, a limit on the size of files makes writes fail too
        after, script = project, 'ulimit -f 0; gitops-gen "$@" || echo "status $?"'
        done = subprocess.run(["sh", "-c", script, "sh", *adopt], cwd=project.root, capture_output=True, text=True)
    assert done.stdout == "status 2\n"
    assert after.files() == before
    after.run(*adopt)
    assert "Add 5, remove 1 object" in after.run("commit").stdout


def test_runs_at_the_same_time_do_not_interleave(offline, tmp_path):
    dumps = [
        shutil.copy(offline.dump(*(config_map(f"{run}-{number}") for number in range(100))), tmp_path / run)
        for run in "abc"
    ]
    runs = [subprocess.Popen(["gitops-gen", "adopt", "prod", "--from", dump], cwd=offline.root) for dump in dumps]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert "300 objects" in offline.run("render", "--check").stdout
    assert len(offline.read("overlays/prod/state/adopted/namespace-shop.jsonl").splitlines()) == 301


def test_work_that_is_spread_over_cores_keeps_its_order_and_its_errors(monkeypatch):
    def work(number):
        if number == 7:
            raise InputError("seven", "Leave it out.")
        return number, os.getpid()

    monkeypatch.setattr(parallel, "LEAST_PER_CORE", 2)
    monkeypatch.setattr(parallel, "_may_fork", sys.platform == "linux")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    numbers, workers = zip(*parallel.parallel_map(work, range(7)), strict=True)
    assert (numbers, len(set(workers))) == (tuple(range(7)), 2 if sys.platform == "linux" else 1)
    with pytest.raises(InputError, match="seven"):
        parallel.parallel_map(work, range(9))
