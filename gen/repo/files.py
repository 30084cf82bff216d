"""Reads and writes files so that a failure never leaves one half written."""

# Saving uses plain strings for paths: over thousands of files, pathlib adds half again to the time.
# ruff: noqa: PTH105, PTH123

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from gen.errors import InputError
from gen.model.layout import SCRATCH

LOCK_WAIT_SECONDS = 600
FILE_LIMIT = 64 << 20  # etcd refuses objects above 1.5 MiB

# New content by path from the project's root. None deletes the file.
Changes = Mapping[str, str | bytes | None]


@contextmanager
def reporting(action: str, path: str | Path) -> Iterator[None]:
    """Turn what the operating system refuses into an error for the user."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {action} {path}: {error.strerror}", "Mend that, and run the command again.") from None


def read_text(path: Path, shown: str, limit: int = FILE_LIMIT) -> str:
    with reporting("read", shown):
        if path.stat().st_size > limit:
            raise InputError(f"{shown} is larger than the limit of {limit >> 20} MiB", "Split it.")
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{shown} is not UTF-8 text", "Save it as UTF-8.") from None


def walk(root: Path, directory: str) -> list[str]:
    """Return the files below a directory, as sorted paths from `root`, but for hidden ones."""
    found = []
    for parent, directories, files in os.walk(root / directory):
        directories[:] = [name for name in directories if not name.startswith(".")]
        prefix = Path(parent).relative_to(root).as_posix()
        for name in directories:
            if Path(parent, name).is_symlink():
                raise InputError(f"{prefix}/{name} is a symbolic link", "Replace it with a real directory.")
        found += [f"{prefix}/{name}" for name in files if not name.startswith(".")]
    return sorted(found)


def is_inside(root: Path, path: str) -> bool:
    """Say whether a path from `root` stays below it, with every link followed."""
    return (root / path).resolve().is_relative_to(root)


@contextmanager
def exclusive(root: Path) -> Iterator[None]:
    """Keep other runs out of the project until the block ends. The lock dies with its process."""
    _check_inside(root, SCRATCH)
    lock = FileLock(root / SCRATCH / "lock")
    with reporting("lock", SCRATCH):
        (root / SCRATCH).mkdir(exist_ok=True)
        ignore = root / SCRATCH / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.unlink(missing_ok=True)
            ignore.write_text("*\n")
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS)
        except Timeout:
            raise InputError("another gitops-gen is still running in this project", "Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def save(root: Path, changes: Changes, command: Sequence[str]) -> None:
    """Make all the changes, in the order given. Call it inside `exclusive`.

    Everything is first written aside, so a full disk changes nothing. A run that is killed while it moves
    the files into place leaves a mark, which stops `commit` until a run with the same `command` has saved.
    """
    for directory in {path.rpartition("/")[0] for path in changes}:
        _check_inside(root, directory)
    line = os.fsencode(shlex.join(command))
    staging = root / SCRATCH / "staging"
    mark = root / SCRATCH / f"unfinished-{sha256(line).hexdigest()[:12]}"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with reporting("write to", SCRATCH):
            staging.mkdir()
            for number, text in enumerate(changes.values()):
                if text is not None:
                    with open(f"{staging}/{number}", "wb") as file:
                        file.write(text if isinstance(text, bytes) else text.encode())
            (staging / "mark").write_bytes(line)
            (staging / "mark").replace(mark)
        for number, (path, text) in enumerate(changes.items()):
            with reporting("write", path):
                if text is None:
                    _delete(root, path)
                else:
                    _move(f"{staging}/{number}", f"{root}/{path}")
        mark.unlink()
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def require_finished(root: Path) -> None:
    """Refuse to go on while a run that was cut off has left its mark."""
    if mark := min((root / SCRATCH).glob("unfinished-*"), default=None):
        raise InputError(
            "a run was cut off before it had saved everything",
            f"Finish it with `gitops-gen {os.fsdecode(mark.read_bytes())}`, "
            f"or undo what it wrote and delete {SCRATCH}/{mark.name}.",
        )


def _move(staged: str, target: str) -> None:
    try:
        os.replace(staged, target)
    except FileNotFoundError:
        Path(target).parent.mkdir(parents=True)
        os.replace(staged, target)


def _delete(root: Path, path: str) -> None:
    (root / path).unlink(missing_ok=True)
    with suppress(OSError):  # at the first directory that is not empty
        for parent in Path(path).parents[:-1]:
            (root / parent).rmdir()


def _check_inside(root: Path, directory: str) -> None:
    if not is_inside(root, directory):
        raise InputError(
            f"{directory} leads outside the project",
            "gitops-gen writes only inside it. Replace the symbolic link with a real directory.",
        )
