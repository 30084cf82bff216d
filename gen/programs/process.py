"""Runs other programs, with arguments as a list and never through a shell."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from gen.errors import ProgramError
from gen.model.changes import HIDDEN


def attempt(
    command: Sequence[str], directory: Path, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run a program, whatever its exit status."""
    try:
        return subprocess.run(
            command, cwd=directory, input=stdin, env={**os.environ, **(env or {})}, capture_output=True, check=False
        )
    except OSError as error:
        raise ProgramError(f"cannot run {command[0]}: {error.strerror}", f"Install {command[0]} on PATH.") from None


def run(
    command: Sequence[str], directory: Path, next_step: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> str:
    """Run a program and return its output. If it fails, raise an error with its own complaint."""
    done = attempt(command, directory, stdin, env)
    if done.returncode:
        raise ProgramError(f"`{' '.join(command[:2])}` failed:\n  {complaint_of(done)}", next_step)
    return done.stdout.decode(errors="surrogateescape")


def complaint_of(done: subprocess.CompletedProcess[bytes]) -> str:
    """Return what a program that failed has printed, without credentials, or else how it ended."""
    from gen.credentials import credentials_in_text  # slow to import

    complaint = (done.stderr or done.stdout).decode(errors="replace").strip().replace("\n", "\n  ")
    for credential in credentials_in_text(complaint):  # programs quote what they could not read
        complaint = complaint.replace(credential.value, HIDDEN)
    ending = signal.strsignal(-done.returncode) if done.returncode < 0 else f"exit status {done.returncode}"
    return complaint or str(ending)
