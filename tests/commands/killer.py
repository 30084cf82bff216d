"""Runs a command in copies of a project, and kills it with SIGKILL at another step in each.

    python killer.py PROJECT DIRECTORY KILLS ARGUMENT...

DIRECTORY/whole gets a run that is left alone, and DIRECTORY/killed-N one that is killed just before its step N.
The kills are spread evenly over the steps. Each run is a fork, since the imports take longer than most commands.
"""

import itertools
import os
import pkgutil
import shutil
import signal
import sys
from pathlib import Path

from gen import cli, workflows

# Which argument of each audit event is the path that changes.
CHANGED_PATH = {"open": 0, "os.rename": 1, "os.remove": 0, "os.mkdir": 0, "os.rmdir": 0}


def is_step(event, args, root):
    """Say whether an event changes the project or the mark of an unfinished save, or has git change it."""
    if event == "subprocess.Popen":
        return Path(args[0]).name == "git" and not {"init", "add", "rm", "commit"}.isdisjoint(args[1])
    if event not in CHANGED_PATH or (event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR)):
        return False
    path = str(args[CHANGED_PATH[event]])
    return path.startswith(f"{root}/") and ("/.gitops-gen/" not in path or "/unfinished-" in path)


def run_until(fatal_step, project, copy, arguments):
    """Run the command in a new copy of the project. Return its exit status, and how many steps it began."""
    shutil.copytree(project, copy, symlinks=True)
    reading, writing = os.pipe()
    if process := os.fork():
        os.close(writing)
        status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
        with os.fdopen(reading) as ticks:
            return status, len(ticks.read())

    def watch(event, args):
        if is_step(event, args, copy):
            os.write(writing, b".")
            if next(steps) == fatal_step:
                os.kill(os.getpid(), signal.SIGKILL)

    steps = itertools.count()
    os.chdir(copy)
    sys.argv[1:] = arguments
    sys.addaudithook(watch)
    return cli.main()  # which exits


def main(project, directory, kills, *arguments):
    for module in pkgutil.iter_modules(workflows.__path__):
        __import__(f"gen.workflows.{module.name}")
    status, steps = run_until(None, project, Path(directory, "whole"), arguments)
    assert status == 0, status
    for step in {steps * number // (int(kills) + 1) for number in range(1, int(kills) + 1)}:
        status, _ = run_until(step, project, Path(directory, f"killed-{step}"), arguments)
        assert status == -signal.SIGKILL, (step, status)


if __name__ == "__main__":
    main(*sys.argv[1:])
