"""A project on disk, and its environments."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from posixpath import dirname, join, normpath

from gen.appliers import APPLIERS
from gen.errors import InputError
from gen.model import layout, names
from gen.model.documents import GENERATED, TextFile
from gen.model.layout import Layout
from gen.repo.cache import Cache
from gen.repo.disk import is_inside, read_bytes, text_of, walk
from gen.repo.git import Git


@dataclass(frozen=True)
class Project:
    """Its methods take and give paths from its root."""

    root: Path
    # Changes that `exists`, `walk` and `read` take for saved. None stands for a file that is deleted.
    unsaved: Mapping[str, str | None] = field(default_factory=dict, compare=False)
    uses_cache: bool = field(default=True, compare=False)

    @classmethod
    def around(cls, directory: Path) -> "Project | None":
        """Return the project that `directory` is in, or None. The search stops at the top of the git repository."""
        directory = directory.resolve()
        for candidate in (directory, *directory.parents):
            if cls(candidate).environment_names():
                return cls(candidate)
            if (candidate / ".git").exists():
                break
        return None

    @classmethod
    def find(cls, directory: Path) -> "Project":
        project = cls.around(directory)
        if project is None:
            raise InputError(
                f"{directory.resolve()} is not in a project: there is no {Layout('ENV').overlay}",
                f"Start one with `gitops-gen init ENV --applier {'|'.join(APPLIERS)}`, or pass -C DIR.",
            )
        return project

    @property
    def git(self) -> Git:
        return Git(self.root)

    @property
    def cache(self) -> Cache:
        return Cache(self.root, self.uses_cache)

    def without_cache(self) -> "Project":
        """Return the project for a run that neither reads nor writes the cache."""
        return replace(self, uses_cache=False)

    def environment_names(self) -> list[str]:
        return sorted(layout.locate(path).env for path in self.glob(layout.EVERY_OVERLAY))

    def environment(self, name: str) -> "Environment":
        known = self.environment_names()
        if name not in known:
            raise InputError(
                f"there is no environment {name!r}; this project has {', '.join(known)}",
                "Use one of those, or add it with `gitops-gen init`.",
            )
        return Environment(self, names.check_name(name, "an environment"))

    def environments(self, wanted: Sequence[str]) -> list["Environment"]:
        """Return the environments with these names, or all if there are none."""
        chosen = list(dict.fromkeys(names.as_list(wanted))) or self.environment_names()
        return [self.environment(name) for name in chosen]

    def orphaned_outputs(self) -> list[str]:
        """Return the directories of output whose environments have gone."""
        rendered = {layout.locate(path).env for path in self.glob(layout.EVERY_SYNC_DIRECTORY)}
        return [Layout(name).output for name in sorted(rendered.difference(self.environment_names()))]

    def after(self, changes: Mapping[str, str | None]) -> "Project":
        """Return the project as it will read once these changes are saved."""
        return replace(self, unsaved={**self.unsaved, **changes})

    def exists(self, path: str) -> bool:
        if path in self.unsaved:
            return self.unsaved[path] is not None
        return os.path.exists(f"{self.root}/{path}") or path in self._unsaved_by_directory  # noqa: PTH110

    def is_link(self, path: str) -> bool:
        return (self.root / path).is_symlink()

    def is_directory(self, path: str) -> bool:
        return (self.root / path).is_dir() or path in self._unsaved_by_directory

    @cached_property
    def _unsaved_by_directory(self) -> dict[str, list[str]]:
        """The unsaved files that each directory holds, at any depth."""
        found: dict[str, list[str]] = {}
        for path, text in self.unsaved.items():
            directory = dirname(path)
            while directory and text is not None:
                found.setdefault(directory, []).append(path)
                directory = dirname(directory)
        return found

    def glob(self, pattern: str) -> list[str]:
        return sorted(path.relative_to(self.root).as_posix() for path in self.root.glob(pattern))

    def walk(self, directory: str) -> list[str]:
        if not self.unsaved:
            return walk(self.root, directory)
        saved = [path for path in walk(self.root, directory) if path not in self.unsaved]
        return sorted([*saved, *self._unsaved_by_directory.get(directory, ())])

    def read(self, path: str) -> str:
        text = self.unsaved.get(path)
        return text_of(self.saved_bytes(path), path) if text is None else text

    def saved_bytes(self, path: str) -> bytes:
        return read_bytes(f"{self.root}/{path}", path)

    def generated_text(self, path: str) -> str | None:
        """Return the text of an output file, or None if it is somebody else's."""
        if not path.endswith((".yaml", layout.SUMMARY_SUFFIX)):
            return None
        text = text_of(self.saved_bytes(path), path, errors="replace")
        return text if text.startswith(GENERATED) else None

    def template_files(self, name: str) -> dict[str, TextFile]:
        """Return the files of a template, by their paths inside it."""
        directory = layout.template_directory(name)
        return {path.removeprefix(f"{directory}/"): TextFile(path, self.read(path)) for path in self.walk(directory)}

    def with_its_line_ends(self, path: str, text: str) -> str:
        """Give new text the line ends of the file that it replaces, so that git shows only the lines that changed."""
        if (self.root / path).exists() and b"\r\n" in (self.root / path).read_bytes():
            return text.replace("\n", "\r\n")
        return text

    def differing(self, files: Mapping[str, str]) -> dict[str, str]:
        """Return those of `files` that do not have this text already."""
        return {path: text for path, text in files.items() if not self.exists(path) or self.read(path) != text}


@dataclass(frozen=True)
class Environment:
    project: Project
    name: str

    @property
    def layout(self) -> Layout:
        return Layout(self.name)

    def resolve(self, path: str, advice: str = "", *, may_be_missing: bool = False) -> str:
        """Turn a path in the overlay into one from the project's root.

        What is outside the project is refused, since it could differ from one machine to the next.
        """
        resolved = normpath(join(self.layout.directory, path))
        if "\0" in path or not is_inside(self.project.root, resolved) or resolved.startswith(("/", "..")):
            raise InputError(f"{self.layout.overlay}: {path!r} is outside the project", "Copy it into the project.")
        if not may_be_missing and not self.project.exists(resolved):
            advice = f"{advice} A path is relative to the file that names it.".lstrip()
            raise InputError(f"{self.layout.overlay}: there is no {resolved}", advice)
        return resolved

    def schema_paths(self) -> list[str]:
        return [path for path in self.project.walk(self.layout.schemas) if path.endswith(layout.SCHEMA_SUFFIX)]

    def record_paths(self) -> list[str]:
        return [path for path in self.project.walk(self.layout.records) if path.endswith(layout.RECORDS_SUFFIX)]
