"""`helm pull`: fetch the charts that the overlays name."""

from collections.abc import Sequence
from pathlib import Path

from gen import progress
from gen.adopt.upgrading import with_hooks_for
from gen.model.results import Pulled
from gen.programs.chart_repositories import repositories
from gen.repo import files
from gen.repo.chart_store import path_of_chart
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.repo.pulling import Puller, committed_version
from gen.repo.saving import state_changes


def helm_pull(envs: Sequence[str] = (), *, directory: Path = Path()) -> Pulled:
    """Fetch the charts of these environments, or of all, that the project lacks. If one fails, none is saved."""
    project = Project.find(directory)
    environments = project.environments(envs)
    with files.exclusive(project.root), repositories() as fetcher:
        puller = Puller(project, fetcher)
        state: dict[str, str | bytes | None] = {}
        for environment in environments:
            before = sources = load_sources(environment, with_charts=False)
            for app, chart in progress.counted("Fetching charts", sources.overlay.charts.items()):
                if chart.name:
                    puller.pull(path_of_chart(environment, chart), chart)
                    sources = with_hooks_for(sources, app, committed_version(environment, app))
            if sources.decisions != before.decisions:
                state.update(state_changes(environment, sources))
        files.save(project.root, {**puller.files, **state}, ["helm", "pull", *(each.name for each in environments)])
    return Pulled(
        fetched=tuple(path for path in puller.archives if path in puller.files),
        present=tuple(path for path in puller.archives if path not in puller.files),
    )
