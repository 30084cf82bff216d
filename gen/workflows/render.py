"""`render`: write `manifests/` from the repository alone."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from gen.model.manifest import Rendering
from gen.model.sources import Sources
from gen.parallel import parallel_map
from gen.render import pipeline
from gen.render.output import output_files
from gen.render.validation import validate
from gen.repo import files
from gen.repo.loading import load_sources
from gen.repo.project import Environment, Project


@dataclass(frozen=True)
class Rendered:
    env: str
    objects: int
    apps: tuple[str, ...]
    changed: tuple[str, ...]  # files written or deleted; with `check`, those that would be
    removed: tuple[str, ...]  # the deleted ones among them
    pending: tuple[str, ...]  # steps that wait for a sync
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Build:
    """An environment rendered in memory, and how the files on disk differ from that."""

    sources: Sources
    rendering: Rendering
    changes: dict[str, str | None]

    def summary(self) -> Rendered:
        rendering, changed = self.rendering, tuple(sorted(self.changes))
        removed = tuple(path for path in changed if self.changes[path] is None)
        return Rendered(
            rendering.env,
            len(rendering.manifests),
            rendering.apps,
            changed,
            removed,
            rendering.pending,
            rendering.warnings,
        )


def build(environment: Environment, sources: Sources, rendering: Rendering) -> Build:
    checked = replace(rendering, warnings=(*rendering.warnings, *validate(sources, rendering)))
    return Build(sources, checked, environment.output_changes(output_files(rendering, parallel_map)))


def render(
    envs: Sequence[str] = (), *, check: bool = False, without_owners: bool = False, directory: Path = Path()
) -> list[Rendered]:
    """Render these environments, or all. If one of them fails, none is written."""
    project = Project.find(directory)
    environments = project.environments(envs)
    with nullcontext() if check else files.exclusive(project.root):
        loaded = ((each, load_sources(each)) for each in environments)
        builds = [
            build(each, sources, pipeline.render(sources, without_owners=without_owners)) for each, sources in loaded
        ]
        for each in () if check else builds:
            files.save(project.root, each.changes, ["render", each.sources.env])
    results = [each.summary() for each in builds]
    rendered = {path.parent.name for path in project.root.glob("manifests/*/sync")}
    strays = tuple(
        f"manifests/{name} has no environment any more. Delete it."
        for name in sorted(rendered - set(project.environment_names()))
    )
    return [*results[:-1], replace(results[-1], warnings=results[-1].warnings + strays)]
