"""What the files that `init` starts have in common: a mark that says whose they are, and never replacing another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from gen.repo.disk import is_present, reporting

MARK = "Started by gitops-gen"


@dataclass(frozen=True)
class Wanted:
    """Files for the top of the repository, by their paths from there, and what the user must do to put them to work."""

    texts: Mapping[str, str] = field(default_factory=dict)
    to_do: tuple[str, ...] = ()

    def __add__(self, other: "Wanted") -> "Wanted":
        return Wanted({**self.texts, **other.texts}, self.to_do + other.to_do)

    def missing(self, top: Path) -> dict[str, str]:
        """Return the files whose places are free."""
        return {path: text for path, text in self.texts.items() if not is_present(top, path)}

    def differing(self, top: Path) -> tuple[str, ...]:
        """Return the paths at which there is something else, such as an edited file or an earlier release's."""
        return tuple(
            path for path, text in self.texts.items() if is_present(top, path) and text_or_nothing(top / path) != text
        )


def is_ours(path: Path) -> bool:
    return MARK in text_or_nothing(path)


def text_or_nothing(path: Path) -> str:
    """Return a file's text, which is empty if there is no regular file."""
    with reporting("read", path):
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def shipped_text(name: str) -> str:
    return files("gen.repo.scaffold").joinpath(name).read_text(encoding="utf-8")
