"""Notes which files a save is about to replace, so that the next command can finish one that was cut off.

A file is known by its inode, size and time, which a move keeps. Nobody can foresee those, so a journal that came with
a copy of the project or with a pull request matches nothing.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    path: str  # from the project's root
    destination: str  # the file that changes, which is another if the path is a link
    old: str  # the stamp of what is there
    staged: str  # where the new content waits, or empty for a deletion
    new: str  # its stamp


def stamp(path: str) -> str:
    """Return a text that changes when the file is written or replaced. It is empty if there is no file."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


@dataclass(frozen=True)
class Journal:
    command: Sequence[str]
    entries: Sequence[Entry]

    @classmethod
    def read(cls, path: Path) -> "Journal | None":
        """Return the journal in a file, or None if that is missing or damaged."""
        if not path.is_file():
            return None
        try:
            command, entries = json.loads(path.read_bytes())
            return cls([str(word) for word in command], [Entry(*map(str, entry)) for entry in entries])
        except (OSError, ValueError, TypeError):
            return None

    def write(self, path: Path) -> None:
        path.write_text(json.dumps([self.command, self.entries]), encoding="utf-8")

    def remaining(self) -> list[Entry] | None:
        """Return the changes that are yet to be made.

        Return None if the save must not go on: it had changed nothing, or one of its files has been touched since.
        """
        remaining = []
        has_begun = False
        for entry in self.entries:
            present = stamp(entry.destination)
            if present == entry.new:
                has_begun |= entry.new != entry.old
                if not entry.staged:  # the directories that it emptied may be left
                    remaining.append(entry)
            elif present == entry.old and stamp(entry.staged) == entry.new:
                remaining.append(entry)
            else:
                return None
        return remaining if has_begun else None
