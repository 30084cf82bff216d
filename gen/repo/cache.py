"""Keeps results between runs, in the project's scratch directory. Nothing depends on their being there.

An entry is JSON, so reading it runs no code. Its first line is a digest of the rest, of its name and of this
installation. So one that is damaged, or that another installation wrote, counts as missing. Callers put whatever else
an entry depends on into its name or its content, and never a Secret's value.
"""

import json
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import gen
from gen.errors import InputError
from gen.model.layout import CACHE
from gen.repo import files

_KEPT_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Cache:
    root: Path  # of the project
    is_used: bool = True

    def load(self, name: str) -> Any:
        """Return what was stored under this name, or None."""
        path = self._path(name)
        if not self.is_used or not path.is_file():
            return None
        try:
            digest, _, content = path.read_bytes().partition(b"\n")
        except OSError:
            return None
        if digest != _digest(name, content):
            return None
        return json.loads(content)

    def store(self, name: str, data: Any) -> None:
        """Keep data that JSON can hold. A cache that cannot be written only costs time."""
        if not self.is_used:
            return
        content = json.dumps(data, separators=(",", ":")).encode()
        path = self._path(name)
        unfinished = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
        with suppress(OSError, InputError):
            files.make_scratch_directory(self.root, CACHE)
            try:
                unfinished.write_bytes(_digest(name, content) + b"\n" + content)
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
            self._drop_old_entries()

    def _path(self, name: str) -> Path:
        return self.root / CACHE / sha256(os.fsencode(name)).hexdigest()

    def _drop_old_entries(self) -> None:
        for path in (self.root / CACHE).iterdir():
            if path.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


def _digest(name: str, content: bytes) -> bytes:
    return sha256(_installation() + os.fsencode(name) + b"\n" + content).hexdigest().encode()


@cache
def _installation() -> bytes:
    """Return a digest of the versions of Python and the libraries, and of our own files' sizes and times.

    Our version number would miss an install from a newer commit. And nobody can foresee the times, so an entry that
    comes with a pull request is not believed.
    """
    facts: list[object] = [sys.version]
    for directory in filter(os.path.isdir, sys.path):
        facts += sorted(name for name in os.listdir(directory) if name.endswith(".dist-info"))  # noqa: PTH208
    for directory, _, names in sorted(os.walk(gen.__path__[0])):
        for name in sorted(names):
            if name.endswith(".py"):
                status = os.stat(f"{directory}/{name}")  # noqa: PTH116
                facts.append((name, status.st_size, status.st_mtime_ns))
    return sha256(repr(facts).encode()).digest()
