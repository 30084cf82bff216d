"""Compares the summaries of an environment's charts with those at an earlier commit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gen.kube.objects import Ref
from gen.model import layout
from gen.model.changes import ChartBump, Note
from gen.model.chart_summary import ChartSummary
from gen.model.decisions import Decisions
from gen.model.layout import Area, Layout, Location
from gen.repo.history import Base
from gen.repo.loading import load_overlay
from gen.repo.project import Environment, Project
from gen.review.chart_notes import SecretNotes
from gen.secrets.policy import SecretPolicy


@dataclass(frozen=True)
class ChartChanges:
    bumps: list[ChartBump] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def changed_charts(project: Project, base: Base, changed_paths: Sequence[str]) -> ChartChanges:
    found = ChartChanges()
    paths = [path for path in changed_paths if layout.locate(path).area is Area.CHART_SUMMARY and project.exists(path)]
    old_texts = base.read(paths) if paths else {}
    for path in paths:
        location = layout.locate(path)
        environment = Environment(project, location.env)
        if not project.exists(environment.layout.overlay):
            continue
        new = ChartSummary.parse(project.read(path), path)
        old = ChartSummary.parse(old_texts[path], path) if path in old_texts else None
        if old and old.chart_version != new.chart_version:
            found.bumps.append(ChartBump(location.env, location.app, new.chart, old.chart_version, new.chart_version))
        policy = load_overlay(environment).secret_policy
        rewritten = {
            ref for ref in map(Ref.parse, new.secrets) if _encrypted_file(location, ref, policy) in changed_paths
        }
        writer = SecretNotes(location.env, location.app, new, policy, _decisions(environment))
        found.notes.extend(writer.against_base(old, rewritten))
    return found


def _encrypted_file(summary: Location, secret: Ref, policy: SecretPolicy) -> str | None:
    """Return the manifest in which the summary's app would have a Secret's values. None if git never has them."""
    if not policy.keeps_values_in_git:
        return None
    ref = secret._replace(kind=policy.stand_in.kind) if policy.stand_in else secret
    return Layout(summary.env).manifest(ref, summary.app)


def _decisions(environment: Environment) -> Decisions:
    project, path = environment.project, environment.layout.decisions
    return Decisions.parse(project.read(path), path) if project.exists(path) else Decisions()
