"""`init`: start a project, or add an environment to one."""

from collections.abc import Sequence
from pathlib import Path
from posixpath import relpath
from typing import Literal

from gen.errors import InputError
from gen.fleet.lookalike import Lookalike
from gen.model import layout, names
from gen.model.results import Initialised
from gen.repo import files, scaffold, shipped
from gen.repo.new_overlay import overlay_text, path_in_repository, start_like
from gen.repo.project import Environment, Project
from gen.repo.scaffold import ci_files
from gen.repo.scaffold import renovate as renovate_files
from gen.repo.scaffold.starting import Wanted


def init(
    env: str,
    *,
    applier: str | None = None,
    like: str | None = None,
    repo_url: str | None = None,
    context: str | None = None,
    templates: Sequence[str] = (),
    ci: Literal["github", "gitlab"] | None = None,
    renovate: bool = False,
    directory: Path = Path(),
) -> Initialised:
    """Write an environment's overlay and copy in shipped templates. Start a git repository if there is none.

    With `like`, the environment starts with the settings and the apps of that other one.
    """
    project = Project.find(directory) if like else Project.around(directory) or Project(directory.resolve())
    environment = Environment(project, names.check_name(env, "an environment"))
    git = project.git
    finished = _finish_cut_off(project, env)
    project_files: dict[str, str | bytes] = {
        **_template_files(project, names.as_list(templates)),
        **scaffold.project_files(project.root),
    }
    lookalike = Lookalike()
    hints = []
    if like and not finished:
        lookalike = start_like(environment, project.environment(like), applier, repo_url, context)
        project_files |= lookalike.files
    elif not project.exists(environment.layout.overlay):
        project_files[environment.layout.overlay] = overlay_text(environment, applier, repo_url, context)
        if project.exists(layout.COMMON_OVERLAY):
            base = relpath(layout.COMMON_BASE, environment.layout.directory)
            hints.append(
                f"{env} does not use {layout.COMMON_OVERLAY}. If it should, add `extends: {base}` to its overlay."
            )
    elif not (project_files or templates or ci or renovate or finished):
        raise InputError(f"{environment.layout.overlay} exists already", "Edit it, or choose another name.")
    top = (project.root / (git.try_run("rev-parse", "--show-cdup") or "")).resolve()
    wanted = _wanted_at_top(top, path_in_repository(git), ci, renovate)
    top_files = wanted.missing(top)

    is_new_repository = git.prefix() is None
    if is_new_repository:
        git.run("init", "--initial-branch=main")
    # The project comes last, since `--like` refuses to run again once the overlay is there.
    saves: dict[Path, files.Changes] = {top: top_files}
    saves[project.root] = {**saves.get(project.root, {}), **project_files}
    for root, changes in saves.items():
        if changes or files.unfinished_mark(root):
            with files.exclusive(root):
                files.save(root, changes, ["init", env, *([f"--like={like}"] if like else [])])
    return Initialised(
        (*finished, *project_files, *top_files),
        is_new_repository,
        like or "",
        tuple(lookalike.to_decide),
        tuple(lookalike.not_copied),
        kept=wanted.differing(top),
        outside_project=() if top == project.root else tuple(top_files),
        to_do=(*hints, *wanted.to_do),
    )


def _finish_cut_off(project: Project, env: str) -> list[str]:
    """Finish a save that was cut off. If it was that of `init` for this environment, return its paths."""
    if not files.unfinished_mark(project.root):
        return []
    with files.exclusive(project.root, finishes_cut_off=False):
        journal = files.finish_cut_off(project.root)
    return [entry.path for entry in journal.entries] if journal and journal.command[:2] == ["init", env] else []


def _wanted_at_top(top: Path, directory: str, ci: str | None, renovate: bool) -> Wanted:
    """Return the files for CI and Renovate, which look for them only at the top of the repository."""
    wanted = Wanted()
    if ci:
        if ci not in ci_files.SYSTEMS:
            raise InputError(f"there are no jobs for the CI system {ci!r}", f"Use {' or '.join(ci_files.SYSTEMS)}.")
        wanted += ci_files.SYSTEMS[ci](top, directory)
    if renovate:
        wanted += renovate_files.for_project(top, directory)
    return wanted


def _template_files(project: Project, templates: Sequence[str]) -> dict[str, str]:
    """Return the files of the shipped templates that the project lacks.

    A template is the user's once it is copied, and half of a newer one would not fit it.
    """
    known = shipped.template_names()
    if unknown := set(templates).difference(known):
        raise InputError(f"no template {min(unknown)!r} comes with gitops-gen", f"It has {', '.join(known)}.")
    missing = [name for name in templates if not _has_template(project, name)]
    return {file.path: file.text for name in missing for file in shipped.template_files(name).values()}


def _has_template(project: Project, name: str) -> bool:
    """Say whether the project has a template. An empty directory, as a run that was cut off can leave, is none."""
    directory = layout.template_directory(name)
    return project.is_link(directory) or bool(project.walk(directory))
