"""Reads a tree of YAML or JSON files as OLM reads a catalog: every file counts, but for what .indexignore lists."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from gen import progress, yaml
from gen.errors import InputError
from gen.repo.disk import read_text, reporting

_FILE_LIMIT = 512 << 20
_IGNORE_FILE = ".indexignore"


class _IgnoreRules(NamedTuple):
    directory: Path
    spec: GitIgnoreSpec


def read_tree(path: Path, shown: str) -> Iterator[tuple[str, Any]]:
    """Yield each document of a file, or of the files below a directory, after its file and line."""
    files = _files(path, shown, ()) if path.is_dir() else [path]
    for file in progress.counted("Reading a catalog", list(files)):
        source = Path(shown, file.relative_to(path)).as_posix()
        for line, document in yaml.load_all(read_text(file, source, _FILE_LIMIT), source):
            yield f"{source}:{line}", document


def _files(directory: Path, shown: str, rules: Sequence[_IgnoreRules]) -> Iterator[Path]:
    with reporting("read", shown):
        entries = sorted(directory.iterdir())
    if (directory / _IGNORE_FILE).is_file():
        rules = [*rules, _read_rules(directory, f"{shown}/{_IGNORE_FILE}")]
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            yield from _files(entry, f"{shown}/{entry.name}", rules)
        elif entry.name != _IGNORE_FILE and not _is_ignored(entry, rules):
            yield entry


def _read_rules(directory: Path, shown: str) -> _IgnoreRules:
    try:
        return _IgnoreRules(
            directory, GitIgnoreSpec.from_lines(read_text(directory / _IGNORE_FILE, shown).splitlines())
        )
    except ValueError as error:
        raise InputError(f"{shown}: {error}", "Write it like a .gitignore.") from None


def _is_ignored(file: Path, rules: Sequence[_IgnoreRules]) -> bool:
    """Say whether a file is ignored. The nearest directory whose rules mention it decides."""
    for directory, spec in reversed(rules):
        is_listed = spec.check_file(file.relative_to(directory)).include
        if is_listed is not None:
            return is_listed
    return False
