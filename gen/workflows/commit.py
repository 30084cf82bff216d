"""`commit`: commit the project's own files, and only when the output is true to its sources."""

from collections.abc import Sequence
from pathlib import Path

from gen.errors import InputError
from gen.model.rendering import Rendering
from gen.model.results import Committed
from gen.model.sources import Sources
from gen.render import pipeline
from gen.repo import files
from gen.repo.commit_check import refuse_new_credentials
from gen.repo.git import Git
from gen.repo.loading import load_sources
from gen.repo.past_subscriptions import refuse_lost_channels
from gen.repo.project import Environment, Project
from gen.repo.saving import prepare_output
from gen.repo.staging import Staging, files_to_commit
from gen.report.commit_message import commit_message
from gen.words import short_list


def commit(
    envs: Sequence[str] = (), *, branch: str | None = None, push: bool = False, directory: Path = Path()
) -> Committed:
    """Commit these environments, or all. With `push`, also send commits that an earlier push left behind."""
    project = Project.find(directory)
    environments = project.environments(envs)
    git = project.git
    git.require_repository()
    push_target = _push_target(git, branch) if push else None
    with files.exclusive(project.root, finishes_cut_off=False):
        staging = checked_staging(project, environments)
        if branch:
            git.switch(branch)
        message = commit_message(staging.states)
        commit_id = git.commit(staging.roots, staging.not_ours, message) if staging.states else None
        if push_target:
            git.push(*push_target)
    return Committed(
        commit=commit_id,
        message=message if commit_id else "",
        pushed_to="/".join(push_target) if push_target else None,
        not_ours=tuple(staging.not_ours),
    )


def checked_staging(project: Project, environments: Sequence[Environment]) -> Staging:
    """Return the files to commit, unless they are stale, hold a new credential or downgrade an operator.

    Call it under the lock.
    """
    files.require_finished(project.root)
    rendered = [_load_if_rendered(environment) for environment in environments]
    staging = files_to_commit(project, (sources for sources, _ in rendered))
    for sources, rendering in rendered:
        refuse_new_credentials(project, sources, rendering, staging.states)
        refuse_lost_channels(project, sources, rendering, staging.states)
    return staging


def _push_target(git: Git, branch: str | None) -> tuple[str, str]:
    """Return the remote and the branch to push to, before anything is committed."""
    remote = git.remote()
    if not remote:
        raise InputError("cannot push: the repository has no remote", "Run `git remote add`.")
    branch = branch or git.branch()
    if not branch:
        raise InputError("cannot push: no branch is checked out", "Pass --branch NAME.")
    return remote, branch


def _load_if_rendered(environment: Environment) -> tuple[Sources, Rendering]:
    """Load an environment, and refuse it if its output is stale."""
    sources = load_sources(environment)
    rendering = pipeline.render(sources)
    stale = prepare_output(environment, sources, rendering).changes
    # Output without owners is what a rebuilt cluster needs, so it is no less true to its sources.
    if stale and prepare_output(environment, sources, pipeline.render(sources, without_owners=True)).changes:
        raise InputError(
            f"{environment.layout.output} is stale: {short_list(sorted(stale), 3)}",
            f"Run `gitops-gen render {environment.name}`, and look at what it changes.",
        )
    return sources, rendering
