"""Reads files and directories, and turns what the system refuses into errors for the user."""

# Paths are often plain strings here: over thousands of files, pathlib adds half again to the time.
# ruff: noqa: PTH114

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gen.errors import InputError

FILE_LIMIT = 64 << 20  # etcd refuses objects above 1.5 MiB
_PART_SIZE = 1 << 16
_TO_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_AT_ONCE = getattr(os, "O_NONBLOCK", 0)  # so that opening a named pipe does not wait for a writer


@contextmanager
def reporting(action: str, path: str | Path) -> Iterator[None]:
    """Turn what the operating system refuses into an error for the user."""
    try:
        yield
    except OSError as error:
        raise refusal(action, path, error) from None


def refusal(action: str, path: str | Path, error: OSError) -> InputError:
    return InputError(f"cannot {action} {path}: {error.strerror}", "Mend that, and run the command again.")


def read_text(path: Path, shown: str, limit: int = FILE_LIMIT, *, waits_for_pipe: bool = False) -> str:
    return text_of(read_bytes(path, shown, limit, waits_for_pipe=waits_for_pipe), shown)


def read_bytes(path: str | Path, shown: str, limit: int = FILE_LIMIT, *, waits_for_pipe: bool = False) -> bytes:
    """Return a file's content. A pipe is read only if something writes to it already, unless the caller waits."""
    content = bytearray()
    try:
        descriptor = os.open(path, _TO_READ if waits_for_pipe else _TO_READ | _AT_ONCE)
        try:
            status = os.fstat(descriptor)
            is_regular = stat.S_ISREG(status.st_mode)
            if not is_regular:
                os.set_blocking(descriptor, True)
            while max(status.st_size, len(content)) <= limit and (part := os.read(descriptor, _PART_SIZE)):
                content += part
                if is_regular and len(content) == status.st_size:  # which saves a call to find the end
                    break
        finally:
            os.close(descriptor)
    except OSError as error:
        raise refusal("read", shown, error) from None
    if max(status.st_size, len(content)) > limit:
        raise _too_large(shown, limit)
    if not content and stat.S_ISFIFO(status.st_mode) and not waits_for_pipe:
        raise _not_regular(shown)
    return bytes(content)


def text_of(content: bytes, shown: str, errors: str = "strict") -> str:
    """Return a file's content as text, with Unix line ends."""
    try:
        return content.decode("utf-8-sig", errors).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise InputError(f"{shown} is not UTF-8 text", "Save it as UTF-8.") from None


def _too_large(shown: str, limit: int) -> InputError:
    return InputError(f"{shown} is larger than the limit of {limit >> 20} MiB", "Split it.")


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
            entries = [entry for entry in scanned if not entry.name.startswith(".")]
            found += [f"{current}/{entry.name}" for entry in entries if entry.is_file(follow_symlinks=False)]
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                continue
            path = f"{current}/{entry.name}"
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
    return followed(root, path).is_relative_to(root)


def followed(root: Path, path: str) -> Path:
    """Return where a path leads, which need not exist. A loop of links is an error."""
    with reporting("follow", path), suppress(FileNotFoundError, NotADirectoryError):
        (root / path).stat()
    return Path(os.path.realpath(root / path))


def link_targets(root: Path, paths: Iterable[str]) -> set[str]:
    """Return the files inside the project to which any of these paths is a link."""
    targets = (followed(root, path) for path in paths if os.path.islink(f"{root}/{path}"))
    return {target.relative_to(root).as_posix() for target in targets if target.is_relative_to(root)}
