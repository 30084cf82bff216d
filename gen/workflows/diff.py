"""`diff`: the working tree's manifests against those at the merge base."""

from collections.abc import Sequence
from pathlib import Path

from gen.errors import GenError
from gen.model import layout
from gen.model.changes import Change, Note, Review
from gen.repo.history import Base
from gen.repo.loading import load_overlay
from gen.repo.past_charts import changed_charts
from gen.repo.past_output import changed_revisions
from gen.repo.project import Environment, Project
from gen.review.chart_notes import bumps_in_labels
from gen.review.retirement_marks import remarks_on
from gen.review.revisions import changes_between


def diff(envs: Sequence[str] = (), *, base: str | None = None, directory: Path = Path()) -> Review:
    """Compare these environments, or all. `base` defaults to the branch that the applier follows."""
    project = Project.find(directory)
    environments = project.environments(envs)
    followed_branch = "" if base else load_overlay(environments[0]).repo.branch
    merge_base = Base.find(project.git, base, followed_branch)
    # With no names given, the output of an environment that has been removed counts too.
    directories = [environment.layout.output for environment in environments] if envs else [layout.MANIFESTS]
    changed_paths = merge_base.changed(directories)
    charts = changed_charts(project, merge_base, changed_paths)
    findings: list[Change | Note] = [*charts.notes]
    remarks: list[str] = []
    for revisions in changed_revisions(project, merge_base, changed_paths):
        findings += changes_between(revisions)
        remarks += remarks_on(revisions)
    if not changed_paths and _has_edited_sources(project, environments):
        remarks += _remarks_if_stale(project, envs)
    changes = tuple(finding for finding in findings if isinstance(finding, Change))
    notes = tuple(finding for finding in findings if isinstance(finding, Note))
    with_summary = {(bump.env, bump.app) for bump in charts.bumps}
    others = (bump for bump in bumps_in_labels(changes) if (bump.env, bump.app) not in with_summary)
    bumps = tuple(dict.fromkeys([*charts.bumps, *others]))
    return Review(f"Manifests against {merge_base.name}", changes, notes, remarks=tuple(remarks), charts=bumps)


def _has_edited_sources(project: Project, environments: Sequence[Environment]) -> bool:
    """Say whether these environments, or the directories that they share, have uncommitted changes."""
    shared = [layout.COMMON_BASE, layout.TEMPLATES, layout.CHARTS, layout.RELEASES]
    return bool(Base.head(project.git).changed([*shared, *(each.layout.directory for each in environments)]))


def _remarks_if_stale(project: Project, envs: Sequence[str]) -> list[str]:
    """Return a reminder for each environment whose manifests lag behind its sources. Nothing is written."""
    # The import is slow, and most diffs do not need it.
    from gen.workflows.render import render

    try:
        results = render(envs, check=True, directory=project.root)
    except GenError:
        return ["The sources have changes, and cannot be rendered. Run `gitops-gen render` to see why."]
    return [
        f"The sources of {each.env} have changes that are not rendered yet. Run `gitops-gen render`, and diff again."
        for each in results
        if each.changed
    ]
