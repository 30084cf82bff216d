"""`commit`: commit the project's own files, and only when the output is true to its sources."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from gen.errors import InputError
from gen.render import pipeline
from gen.repo import files, scaffold
from gen.repo.git import Git
from gen.repo.loading import load_sources
from gen.repo.project import Environment, Project
from gen.report.commit_message import commit_message
from gen.words import short_list
from gen.workflows.render import Build, build


@dataclass(frozen=True)
class Committed:
    commit: str | None  # None if there was nothing to commit
    message: str
    pushed_to: str | None
    not_ours: tuple[str, ...]  # new files among the project's, which were left out


def commit(
    envs: Sequence[str] = (), *, branch: str | None = None, push: bool = False, directory: Path = Path()
) -> Committed:
    """Commit these environments, or all. With `push`, also send commits that an earlier push left behind."""
    project = Project.find(directory)
    environments = project.environments(envs)
    git = Git(project.root)
    git.require_repository()
    remote, target = git.remote(), branch or git.branch()
    if push and not (remote and target):
        missing = "no branch is checked out" if remote else "the repository has no remote"
        raise InputError(f"cannot push: {missing}", "Pass --branch NAME." if remote else "Run `git remote add`.")
    with files.exclusive(project.root):
        files.require_finished(project.root)
        states: dict[str, str] = {}
        not_ours: list[str] = []
        roots: set[str] = set()
        for environment in environments:
            sources = _fresh(environment).sources
            inputs = (
                sources.paths()
                | {".sops.yaml"}
                | {path for path in scaffold.PATHS if scaffold.is_ours(project.root / path)}
            )
            own = (environment.directory, environment.output_directory)
            # Templates, bases and charts, which environments may share.
            shared = {path for path in inputs if not path.startswith(f"{own[0]}/")}
            shared |= {f"templates/{name}" for name in sources.templates}
            roots |= {*own, *shared}
            for path, state in git.status([*own, *sorted(shared)]).items():
                if state in ("changed", "removed") or _is_among(path, inputs) or _is_ours(path, environment):
                    states[path] = state
                elif state == "added":
                    not_ours.append(path)
        _require_complete(project.root, states)
        if branch:
            git.switch(branch)
        message = commit_message(states)
        directories = sorted({next(root for root in sorted(roots) if _is_among(path, {root})) for path in states})
        made = git.commit(directories, not_ours, message) if states else None
        if push and remote and target:
            git.push(remote, target)
    return Committed(made, message if made else "", f"{remote}/{target}" if push else None, tuple(not_ours))


def _fresh(environment: Environment) -> Build:
    sources = load_sources(environment)
    result = build(environment, sources, pipeline.render(sources))
    # Output without owners is what a rebuilt cluster needs, so it is no less true to its sources.
    if result.changes and build(environment, sources, pipeline.render(sources, without_owners=True)).changes:
        raise InputError(
            f"{environment.output_directory} is stale: {short_list(sorted(result.changes), 3)}",
            f"Run `gitops-gen render {environment.name}`, and look at what it changes.",
        )
    return result


def _require_complete(root: Path, states: Mapping[str, str]) -> None:
    """A clone must have all that was rendered here, and all that it was rendered from."""
    if ignored := sorted(path for path, state in states.items() if state == "ignored"):
        raise InputError(
            f"git ignores {short_list(ignored)}, so the commit would be incomplete",
            "Narrow the pattern that `git check-ignore --verbose FILE` shows.",
        )
    for path in sorted(states):
        if (root / path).is_symlink() and not files.is_inside(root, path):
            raise InputError(
                f"{path} links outside the project, so the commit would be incomplete", "Replace the link with a copy."
            )


def _is_ours(path: str, environment: Environment) -> bool:
    """A dump or a kubeconfig that somebody left in the project must not be swept into git."""
    if path.startswith(f"{environment.output_directory}/"):
        return environment.generated_text(path) is not None
    is_state = path.startswith(f"{environment.state_directory}/") and path.endswith((".jsonl", ".json"))
    return is_state or path in (environment.overlay_path, environment.lock_path)


def _is_among(path: str, inputs: Container[str]) -> bool:
    return any(str(each) in inputs for each in (path, *PurePosixPath(path).parents[:-1]))
