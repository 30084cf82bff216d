"""Runs a real process on a pseudo-terminal."""

import os
import pty
import subprocess
from contextlib import suppress


def run_on_a_terminal(command, streams, answers=None, **options):
    """Return what a command shows with these streams on a terminal. Each answer is typed once its prompt is there."""
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(command, **dict.fromkeys(streams, theirs), **options):
        os.close(theirs)
        with suppress(OSError):  # which is how a terminal ends
            while chunk := os.read(ours, 4096):
                shown += chunk
                for prompt, answer in (answers or {}).items():
                    if shown.endswith(prompt):
                        os.write(ours, answer)
    os.close(ours)
    return shown
