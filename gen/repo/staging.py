"""Decides which files `commit` takes: all that the output was rendered from, and nothing else."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from gen import secrets
from gen.errors import InputError
from gen.model import layout
from gen.model.changes import FileState
from gen.model.sources import Sources
from gen.repo import disk, scaffold
from gen.repo.project import Project
from gen.words import short_list


@dataclass(frozen=True)
class Staging:
    states: Mapping[str, FileState]  # of the files to commit
    roots: list[str]  # the directories and files that hold them. git is slow with thousands of paths.
    not_ours: list[str]  # new files below those, which are left out


def files_to_commit(project: Project, environments: Iterable[Sources]) -> Staging:
    states = {}
    not_ours = []
    roots: set[str] = set()
    for sources in environments:
        inputs = _inputs(project, sources)
        own_roots = _roots(sources, inputs)
        roots.update(own_roots)
        for path, state in project.git.status(own_roots).items():
            is_tracked = state in (FileState.CHANGED, FileState.REMOVED)
            if is_tracked or _root_of(path, inputs) or _was_written_by_us(project, sources, path):
                states[path] = state
            elif state is FileState.ADDED:
                not_ours.append(path)
        _require_committed(project, sources.outside_paths)
    # An archive that `helm upgrade` has removed is no environment's input any more.
    for path, state in project.git.status([layout.CHARTS]).items():
        if state is FileState.REMOVED and layout.is_fetched_chart(path):
            states[path] = state
            roots.add(path)
    _require_complete(project, states)
    used_roots = {root for path in states if (root := _root_of(path, roots))}
    return Staging(states, sorted(used_roots), not_ours)


def _inputs(project: Project, sources: Sources) -> set[str]:
    """Return the files that people wrote, and the directories that they filled."""
    started_by_init = {path for path in scaffold.PATHS if scaffold.is_ours(project.root / path)}
    cipher_files = {cipher.config_file for cipher in secrets.CIPHERS if cipher.config_file}
    return sources.paths() | cipher_files | started_by_init


def _roots(sources: Sources, inputs: Iterable[str]) -> list[str]:
    """Return the environment's own directories, then what others may share, such as templates and charts."""
    directory = sources.layout.directory
    shared = {path for path in inputs if not path.startswith(f"{directory}/")}
    shared.update(layout.template_directory(name) for name in sources.templates)
    shared.update(layout.release_directory(name) for name in sources.releases)
    return [directory, sources.layout.output, *sorted(shared)]


def _root_of(path: str, roots: Container[str]) -> str | None:
    """Return the outermost of `roots` that is this path or holds it."""
    directories = reversed(PurePosixPath(path).parents[:-1])
    for candidate in (*map(str, directories), path):
        if candidate in roots:
            return candidate
    return None


def _was_written_by_us(project: Project, sources: Sources, path: str) -> bool:
    """Say whether a new file is ours. A dump or a kubeconfig that somebody left must not be swept into git."""
    if path.startswith(f"{sources.layout.output}/"):
        return project.generated_text(path) is not None
    return sources.layout.is_state_file(path) or path in (sources.layout.overlay, sources.layout.lock)


def _require_committed(project: Project, outside_paths: Iterable[str]) -> None:
    """Refuse a kustomization's base that is outside the project, unless the repository has it as it is."""
    for path in sorted(outside_paths):
        if project.git.try_run("status", "--porcelain", "--ignored", "--", f":(literal){path}") != "":
            raise InputError(
                f"a kustomization builds on {path}, which is outside the project and not committed",
                "Commit it with git first, or move it into the project.",
            )


def _require_complete(project: Project, states: Mapping[str, FileState]) -> None:
    """Refuse a commit from which a clone could not render."""
    if ignored := sorted(path for path, state in states.items() if state is FileState.IGNORED):
        raise InputError(
            f"git ignores {short_list(ignored)}, so the commit would be incomplete",
            "Narrow the pattern that `git check-ignore --verbose FILE` shows.",
        )
    for path in sorted(states):
        if (project.root / path).is_symlink() and not disk.is_inside(project.root, path):
            raise InputError(
                f"{path} links outside the project, so the commit would be incomplete", "Replace the link with a copy."
            )
