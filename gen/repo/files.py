"""Saves files so that a failure never leaves one half written."""

# Paths are often plain strings here: over thousands of files, pathlib adds half again to the time.
# ruff: noqa: PTH102, PTH105, PTH114, PTH123

import io
import logging
import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from gen import progress
from gen.errors import InputError
from gen.model.layout import SCRATCH, Area, Layout, locate
from gen.parallel import parallel_batches
from gen.repo.disk import followed, is_inside, refusal, reporting
from gen.repo.journal import Entry, Journal, stamp
from gen.words import printable

LOCK_WAIT_SECONDS = 600
_STAGING = f"{SCRATCH}/staging"
_JOURNAL = f"{_STAGING}/journal"

# New content by path from the project's root. None deletes the file.
Changes = Mapping[str, str | bytes | None]


def make_scratch_directory(root: Path, directory: str) -> None:
    """Make the scratch directory or one below it, and have git ignore it."""
    _check_inside(root, SCRATCH)
    _check_inside(root, directory)
    (root / directory).mkdir(parents=True, exist_ok=True)
    ignore = root / SCRATCH / ".gitignore"
    if not ignore.exists() or not ignore.stat().st_size:
        ignore.unlink(missing_ok=True)
        ignore.write_text("*\n")


@contextmanager
def exclusive(root: Path, *, finishes_cut_off: bool = True) -> Iterator[None]:
    """Keep other runs out of the project until the block ends. The lock dies with its process.

    An earlier save that was cut off is finished first. If it is still unfinished after the block, a warning says so.
    """
    lock = FileLock(root / SCRATCH / "lock")
    with reporting("lock", SCRATCH):
        make_scratch_directory(root, SCRATCH)
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS)
        except Timeout:
            raise InputError("another gitops-gen is still running in this project", "Wait for it to end.") from None
    try:
        if finishes_cut_off:
            finish_cut_off(root)
        yield
        if finishes_cut_off and (mark := unfinished_mark(root)):
            logging.getLogger("gen").warning("An earlier run was cut off. %s", _how_to_finish(mark))
    finally:
        lock.release()


def save(root: Path, changes: Changes, command: Sequence[str]) -> None:
    """Make all the changes, in the order given. Call it inside `exclusive`.

    Everything is first written aside, so a full disk changes nothing. A run that is killed while it moves the files
    into place leaves a mark, which stops `commit`, and a journal, from which the next run moves the rest. If somebody
    has touched those files meanwhile, the mark stays until a run with the same `command` has saved.
    """
    for directory in {path.rpartition("/")[0] for path in changes}:
        _check_inside(root, directory)
    staging = root / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with reporting("write to", SCRATCH):
            staging.mkdir()
            entries = parallel_batches(partial(_stage, root), list(changes.items()), "Saving")
            Journal(command, entries).write(root / _JOURNAL)
            (staging / "mark").write_bytes(os.fsencode(shlex.join(command)))
            (staging / "mark").replace(_mark(root, command))
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    _move_into_place(root, entries, command)


def _stage(root: Path, changes: Sequence[tuple[str, str | bytes | None]]) -> list[Entry]:
    """Write some files aside. They get a directory of their own, so that two processes need not wait for each other."""
    directory = f"{root}/{_STAGING}/{os.urandom(8).hex()}"
    os.mkdir(directory)
    entries = []
    for number, (path, text) in enumerate(changes):
        destination, staged = f"{root}/{path}", ""
        old_stamp = stamp(destination)
        if text is not None:
            if old_stamp:
                destination = _destination(root, path)
                old_stamp = stamp(destination)
            staged = f"{directory}/{number}"
            with open(staged, "wb", io.DEFAULT_BUFFER_SIZE) as file:
                file.write(text if isinstance(text, bytes) else text.encode())
        entries.append(Entry(path, destination, old_stamp, staged, stamp(staged)))
    return entries


def _mark(root: Path, command: Sequence[str]) -> Path:
    return root / SCRATCH / f"unfinished-{sha256(os.fsencode(shlex.join(command))).hexdigest()[:12]}"


def _move_into_place(root: Path, entries: Sequence[Entry], command: Sequence[str]) -> None:
    for entry in progress.counted("Moving files into place", entries):
        try:
            if entry.staged:
                _move(entry.staged, entry.destination)
            else:
                _delete(root, entry.path)
        except OSError as error:
            raise refusal("write", entry.path, error) from None
    _mark(root, command).unlink()
    shutil.rmtree(root / _STAGING, ignore_errors=True)


def finish_cut_off(root: Path) -> Journal | None:
    """Make the rest of the changes of a save that was cut off, and return its journal. Call it inside `exclusive`."""
    journal = Journal.read(root / _JOURNAL)
    if journal is None or not _mark(root, journal.command).is_file():
        return None
    remaining = journal.remaining()
    if remaining is None:
        return None
    for entry in remaining:
        _check_inside(root, entry.path.rpartition("/")[0])
        if entry.destination != (_destination(root, entry.path) if entry.staged else f"{root}/{entry.path}"):
            return None
    _move_into_place(root, remaining, journal.command)
    command = printable(shlex.join(journal.command))
    logging.getLogger("gen").warning("Saved the rest of `gitops-gen %s`, which was cut off.", command)
    return journal


def _destination(root: Path, path: str) -> str:
    """Return the file that takes a path's new content. People's links are followed, and any other link is replaced."""
    if not os.path.islink(f"{root}/{path}"):
        return f"{root}/{path}"
    place = locate(path)
    if place.area not in (Area.ADOPTED, Area.ELSEWHERE) or path == Layout(place.env).lock:
        return f"{root}/{path}"
    if not is_inside(root, path):
        raise InputError(
            f"{path} leads outside the project",
            "gitops-gen writes only inside it. Replace the symbolic link with a copy of the file.",
        )
    return str(followed(root, path))


def unfinished_mark(root: Path) -> Path | None:
    return min((root / SCRATCH).glob("unfinished-*"), default=None)


def require_finished(root: Path) -> None:
    """Refuse to go on while a run that was cut off has left its mark."""
    if mark := unfinished_mark(root):
        raise InputError("a run was cut off before it had saved everything", _how_to_finish(mark))


def _how_to_finish(mark: Path) -> str:
    command = printable(os.fsdecode(mark.read_bytes()))
    return f"Finish it with `gitops-gen {command}`, or undo what it wrote and delete {SCRATCH}/{mark.name}."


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
