"""Reads and writes files so that a failure never leaves one half written."""

# Saving uses plain strings for paths: over thousands of files, pathlib adds half again to the time.
# ruff: noqa: PTH105, PTH114, PTH123

import os
import shlex
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from gen.errors import InputError
from gen.model.layout import SCRATCH, Area, Layout, locate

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


def read_text(path: Path, shown: str, limit: int = FILE_LIMIT, *, waits_for_pipe: bool = False) -> str:
    """Return a file's text. A pipe is read only if something writes to it already, unless the caller waits for that."""
    with reporting("read", shown):
        status = path.stat()
        too_large = InputError(f"{shown} is larger than the limit of {limit >> 20} MiB", "Split it.")
        if status.st_size > limit:
            raise too_large
        try:
            if stat.S_ISREG(status.st_mode):
                return path.read_text(encoding="utf-8-sig")
            with open(path, encoding="utf-8-sig", opener=None if waits_for_pipe else _open_at_once) as stream:
                text = stream.read(limit + 1)
        except UnicodeDecodeError:
            raise InputError(f"{shown} is not UTF-8 text", "Save it as UTF-8.") from None
    if len(text) > limit:
        raise too_large
    if not text and stat.S_ISFIFO(status.st_mode) and not waits_for_pipe:
        raise _not_regular(shown)
    return text


def _open_at_once(path: str, flags: int) -> int:
    """Open a file that may be a named pipe, without waiting for a writer."""
    descriptor = os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
    os.set_blocking(descriptor, True)
    return descriptor


def _not_regular(shown: str) -> InputError:
    return InputError(f"{shown} is not a regular file, but a pipe, a socket or a device", "Remove or replace it.")


def refuse_special_files(root: Path, path: str) -> None:
    """Refuse a pipe or a device at or below a path. A program that opened it could wait for ever."""
    below = [Path(parent, name) for parent, _, names in os.walk(root / path) for name in names if name[0] != "."]
    for file in (root / path, *below):
        if file.is_fifo() or file.is_char_device() or file.is_block_device():
            raise _not_regular(os.path.relpath(file, root))


def walk(root: Path, directory: str) -> list[str]:
    """Return the files below a directory, as sorted paths from `root`, but for hidden ones.

    A directory that is missing has none. One that cannot be read is an error, or its objects would seem to have gone.
    """
    if not is_present(root, directory):
        return []
    found = []
    directories = [directory]
    for current in directories:  # which grows
        with reporting("read", current), os.scandir(root / current) as scanned:
            entries = {f"{current}/{entry.name}": entry for entry in scanned if not entry.name.startswith(".")}
        for path, entry in entries.items():
            with reporting("read", path):
                if entry.is_dir() and entry.is_symlink():
                    raise InputError(f"{path} is a symbolic link", "Replace it with a real directory.")
                if entry.is_dir():
                    directories.append(path)
                elif entry.is_file() or not (root / path).exists():  # a broken link fails when it is read
                    found.append(path)
                else:
                    raise _not_regular(path)
    return sorted(found)


def is_present(root: Path, path: str) -> bool:
    """Say whether there is something at a path, be it only a broken link. A loop on the way there is an error."""
    with reporting("read", path):
        try:
            (root / path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return False
    return True


def is_inside(root: Path, path: str) -> bool:
    """Say whether a path from `root` stays below it, with every link followed."""
    return _followed(root, path).is_relative_to(root)


def _followed(root: Path, path: str) -> Path:
    """Return where a path leads, which need not exist. A loop of links is an error."""
    with reporting("follow", path), suppress(FileNotFoundError, NotADirectoryError):
        (root / path).stat()
    return Path(os.path.realpath(root / path))


def link_targets(root: Path, paths: Iterable[str]) -> set[str]:
    """Return the files inside the project to which any of these paths is a link."""
    targets = (_followed(root, path) for path in paths if os.path.islink(f"{root}/{path}"))
    return {target.relative_to(root).as_posix() for target in targets if target.is_relative_to(root)}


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
    destinations = {path: _destination(root, path) for path, text in changes.items() if text is not None}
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
                    _move(f"{staging}/{number}", destinations[path])
        mark.unlink()
    finally:
        shutil.rmtree(staging, ignore_errors=True)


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
    return str(_followed(root, path))


def unfinished_mark(root: Path) -> Path | None:
    return min((root / SCRATCH).glob("unfinished-*"), default=None)


def require_finished(root: Path) -> None:
    """Refuse to go on while a run that was cut off has left its mark."""
    if mark := unfinished_mark(root):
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
