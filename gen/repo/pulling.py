"""Brings the archives that overlays name into the project."""

import hashlib
from dataclasses import dataclass, field

from gen.adopt import upgrading
from gen.charts.archives import ChartFiles
from gen.errors import GenError, InputError, ProgramError
from gen.model import layout
from gen.model.chart_settings import Chart
from gen.model.chart_summary import ChartSummary
from gen.model.sources import Sources
from gen.programs.chart_repositories import Repositories
from gen.repo import chart_store
from gen.repo.building import build_charts
from gen.repo.history import Base
from gen.repo.loading import load_overlay
from gen.repo.project import Environment, Project


@dataclass(frozen=True)
class Puller:
    project: Project
    repositories: Repositories
    archives: dict[str, bytes] = field(default_factory=dict)  # those that were asked for, by path
    files: dict[str, str | bytes] = field(default_factory=dict)  # to be saved

    @property
    def charts(self) -> dict[str, ChartFiles]:
        """The files of the archives that were asked for, by path."""
        return {path: chart_store.files_in_archive(archive, path) for path, archive in self.archives.items()}

    def pull(self, path: str, chart: Chart) -> None:
        """Fetch a chart unless the project has it from that repository."""
        lock = chart_store.read_lock(self.project, path)
        present = self.archives.get(path)
        if present is None and self.project.exists(path):
            present = chart_store.read_archive(self.project, path)
        if present and path not in self.files and (not chart.repo or (lock and lock.repo == chart.repo)):
            self.archives[path] = present
            return
        if not (chart.repo and chart.name):
            raise InputError(f"there is no {path}, and the overlay names no repository for it", "Add `helm.repo`.")

        archive = self.repositories.fetch(chart.repo, chart.name, chart.version).archive
        is_as_locked = lock is not None and lock.sha256 == hashlib.sha256(archive).hexdigest()
        if lock and lock.repo == chart.repo and not is_as_locked:
            raise ProgramError(
                f"{chart.name} {chart.version} from {chart.repo} lacks the digest in {layout.archive_lock(path)}",
                "It has been replaced since it was first fetched. If you trust that, delete that file.",
            )
        was_rebuilt = lock is not None and not lock.repo and path not in self.files
        if present and present != archive and not was_rebuilt:
            raise InputError(
                f"{path} is another chart than the one that {chart.repo} has under that name and version",
                "Delete it and its lock, or give one of the two a path of its own in `helm.chart`.",
            )
        self.archives[path] = archive
        if not (present and is_as_locked and lock and lock.repo):  # a mirror's copy changes nothing
            self.files.update(chart_store.files_to_keep(path, archive, chart.repo))


def with_chart_version(environment: Environment, sources: Sources, app: str, version: str, puller: Puller) -> Sources:
    """Move an app to another version of its chart, which is fetched unless the project has it."""
    sources = upgrading.with_version(sources, app, version)
    chart = sources.overlay.charts[app]
    puller.pull(chart_store.path_of_chart(environment, chart), chart)
    sources = build_charts(environment, sources, puller.charts, only=app)
    return upgrading.with_hooks_for(sources, app, committed_version(environment, app))


def committed_version(environment: Environment, app: str) -> str | None:
    """Return the version of an app's chart in the last commit, or None if that has none."""
    git, path = environment.project.git, environment.layout.chart_summary(app)
    text = Base.head(git).read([path]).get(path) if git.prefix() is not None else None
    return ChartSummary.parse(text, path).chart_version if text else None


def files_unless_used(environment: Environment, app: str, path: str) -> list[str]:
    """Return an archive and its lock, unless an app other than this one names it."""
    project = environment.project
    try:
        used = {
            chart_store.path_of_chart(other, chart)
            for other in project.environments(())
            for name, chart in load_overlay(other).charts.items()
            if (other, name) != (environment, app)
        }
    except GenError:  # an overlay that cannot be read may name it
        return []
    return [] if path in used or not layout.is_fetched_chart(path) else [path, layout.archive_lock(path)]
