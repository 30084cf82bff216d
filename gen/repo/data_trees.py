"""Loads a file-based catalog as OLM does: every file in the tree, but for what .indexignore lists."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from gen import yaml
from gen.errors import InputError
from gen.generators.olm.catalog_blobs import packages_of
from gen.model.catalog import Catalog
from gen.repo.files import read_text, reporting

CATALOG_FILE_LIMIT = 512 << 20
_IGNORE = ".indexignore"


def load_catalog(name: str, path: Path, shown: str, priority: int = 0) -> Catalog:
    def blobs() -> Iterator[tuple[str, object]]:
        for file in _files(path, shown, ()) if path.is_dir() else [path]:
            source = Path(shown, file.relative_to(path)).as_posix()
            yield from (
                (f"{source}:{line}", blob)
                for line, blob in yaml.load_all(read_text(file, source, CATALOG_FILE_LIMIT), source)
            )

    return Catalog(name, packages_of(blobs()), priority)


def _files(directory: Path, shown: str, rules: Sequence[tuple[Path, GitIgnoreSpec]]) -> Iterator[Path]:
    with reporting("read", shown):
        entries = sorted(directory.iterdir())
    if (directory / _IGNORE).is_file():
        try:
            rules = [
                *rules,
                (
                    directory,
                    GitIgnoreSpec.from_lines(read_text(directory / _IGNORE, f"{shown}/{_IGNORE}").splitlines()),
                ),
            ]
        except ValueError as error:
            raise InputError(f"{shown}/{_IGNORE}: {error}", "Write it like a .gitignore.") from None
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            yield from _files(entry, f"{shown}/{entry.name}", rules)
            continue
        verdicts = (spec.check_file(entry.relative_to(base)).include for base, spec in reversed(rules))
        if entry.name != _IGNORE and not next((each for each in verdicts if each is not None), False):
            yield entry
