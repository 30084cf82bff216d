"""Where a project keeps what, and loading it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gen.errors import InputError
from gen.model import names
from gen.model.manifest import GENERATED
from gen.model.records import record_files
from gen.model.sources import Sources
from gen.repo.files import read_text, reporting, walk


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def around(cls, directory: Path) -> "Project | None":
        """The project that `directory` is in. The search stops at the top of the git repository."""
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
                f"{directory.resolve()} is not in a project: there is no overlays/ENV/overlay.yaml",
                "Start one with `gitops-gen init ENV --applier argocd|flux`, or pass -C DIR.",
            )
        return project

    def environment_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("overlays/[!_]*/overlay.yaml"))

    def environment(self, name: str) -> "Environment":
        known = self.environment_names()
        if name not in known:
            raise InputError(
                f"there is no environment {name!r}; this project has {', '.join(known)}",
                "Use one of those, or add it with `gitops-gen init`.",
            )
        return Environment(self, names.check_name(name, "an environment"))

    def environments(self, wanted: Sequence[str]) -> list["Environment"]:
        """Those named, or all."""
        return [self.environment(name) for name in dict.fromkeys(names.as_list(wanted)) or self.environment_names()]

    def exists(self, path: str) -> bool:
        return (self.root / path).exists()

    def read(self, path: str) -> str:
        return read_text(self.root / path, path)

    def with_its_line_ends(self, path: str, text: str) -> str:
        """New text for a person's file, so that git shows only the lines that changed."""
        return text.replace("\n", "\r\n") if self.exists(path) and b"\r\n" in (self.root / path).read_bytes() else text

    def differing(self, files: Mapping[str, str]) -> dict[str, str]:
        """Those of `files` that do not have this text already."""
        return {path: text for path, text in files.items() if not self.exists(path) or self.read(path) != text}


@dataclass(frozen=True)
class Environment:
    project: Project
    name: str

    @property
    def directory(self) -> str:
        return f"overlays/{self.name}"

    @property
    def overlay_path(self) -> str:
        return f"{self.directory}/overlay.yaml"

    @property
    def lock_path(self) -> str:
        return f"{self.directory}/cluster.lock"

    @property
    def adopted_directory(self) -> str:
        return f"{self.directory}/adopted"

    @property
    def state_directory(self) -> str:
        return f"{self.directory}/state"

    @property
    def output_directory(self) -> str:
        return f"manifests/{self.name}"

    def schema_paths(self) -> list[str]:
        return [path for path in walk(self.project.root, f"{self.state_directory}/schemas") if path.endswith(".json")]

    def state_changes(self, sources: Sources) -> dict[str, str | None]:
        """What brings the lock and `state/` into line with `sources`."""
        state = {f"adopted/{name}": text for name, text in record_files(sources.records).items()}
        state |= {f"schemas/{name}": text for name, text in sources.schemas.files().items()}
        files = {f"{self.state_directory}/{path}": text for path, text in state.items()}
        files |= {self.lock_path: sources.lock.text()} if sources.lock else {}
        return {
            **dict.fromkeys(path for path in self.schema_paths() if path not in files),
            **self.project.differing(files),
        }

    def output_changes(self, files: Mapping[str, str]) -> dict[str, str | None]:
        """What turns the present output into `files`. Files that we did not write are left alone."""
        changes: dict[str, str | None] = dict(files)
        for path in walk(self.project.root, self.output_directory):
            text = self.generated_text(path)
            if text is None and path in files:
                raise InputError(f"{path} is in the way, and gitops-gen did not write it", "Move or delete it.")
            if text is not None and path not in files:
                changes[path] = None
            elif text is not None and text == files[path]:
                del changes[path]
        return changes

    def generated_text(self, path: str) -> str | None:
        """The text of an output file, or None if it is somebody else's."""
        if not path.endswith(".yaml"):
            return None
        with reporting("read", path):
            text = (self.project.root / path).read_text(encoding="utf-8-sig", errors="replace")
        return text if text.startswith(GENERATED) else None
