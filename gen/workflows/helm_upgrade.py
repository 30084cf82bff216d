"""`helm upgrade`: move an app to another version of its chart, and render."""

import re
from dataclasses import replace
from pathlib import Path

from semver import Version

from gen.adopt import upgrading
from gen.charts import archives, value_changes
from gen.clean.helm_marks import is_helms_name
from gen.errors import InputError
from gen.kube.kinds import RUN_ONCE
from gen.model.chart_settings import CHART_VERSION, Chart
from gen.model.results import ChartUpgraded
from gen.model.sources import Sources
from gen.programs.chart_repositories import Repositories, repositories
from gen.render import pipeline
from gen.repo import chart_store, files
from gen.repo.building import chart_values
from gen.repo.held_files import read_held
from gen.repo.loading import load_sources
from gen.repo.project import Project
from gen.repo.pulling import Puller, files_unless_used, with_chart_version
from gen.repo.saving import prepare_output, state_changes
from gen.review.chart_notes import secret_notes_between


def helm_upgrade(env: str, app: str, *, version: str | None = None, directory: Path = Path()) -> ChartUpgraded:
    """Fetch a version of the app's chart, the newest by default. Then edit the overlay, and render."""
    if version and not re.fullmatch(CHART_VERSION, version):
        raise InputError(f"{version!r} is not one exact version", "Give one such as 1.2.3.")
    environment = Project.find(directory).environment(env)
    project = environment.project
    with files.exclusive(project.root), repositories() as fetcher:
        before = load_sources(environment)
        chart, old = _published_chart(before, app), before.charts[app]
        puller = Puller(project, fetcher)
        sources = with_chart_version(environment, before, app, version or _newest(fetcher, chart), puller)
        path = sources.charts[app].path
        sources, stale_patches = upgrading.without_stale_patches(sources, app)
        rendering = pipeline.render(sources)
        output = prepare_output(environment, sources, rendering)

        result = ChartUpgraded(app, old.name, old.version, sources.charts[app].version, output.summary)
        if result.after != result.before:
            values = chart_values(environment, sources, app)
            old_defaults = archives.all_defaults(chart_store.read_chart(project, old.path), old.path)
            new_defaults = archives.all_defaults(puller.charts[path], path)
            own = [ref for ref, each in rendering.manifests.items() if rendering.source_app(each) == app]
            managers = (name for held in read_held(environment, set(own)).values() for name, _ in held)
            result = replace(
                result,
                lost_values=tuple(value_changes.lost_values(values, old_defaults, new_defaults)),
                changed_defaults=tuple(value_changes.changed_defaults(values, old_defaults, new_defaults)),
                stale_patches=tuple(stale_patches),
                pins=(
                    *dict.fromkeys(upgrading.pins(before, sources, rendering, app)),
                    *upgrading.held_back(rendering, sources, app),
                    *value_changes.pinned_images(values),
                ),
                hooks=tuple(str(ref) for ref in own if ref.kind in RUN_ONCE and rendering.manifests[ref].stage),
                secret_notes=secret_notes_between(sources, pipeline.render(before), rendering),
                is_held_by_helm=any(map(is_helms_name, managers)),
            )
        overlay = project.differing({environment.layout.overlay: sources.overlay_text})
        changes = {
            **puller.files,
            **state_changes(environment, sources),
            **{path: project.with_its_line_ends(path, text) for path, text in overlay.items()},
            **output.changes,
            **dict.fromkeys(files_unless_used(environment, app, old.path) if old.path != path else ()),
        }
        files.save(project.root, changes, ["helm", "upgrade", env, app, *([f"--version={version}"] if version else [])])
    return result


def _published_chart(sources: Sources, app: str) -> Chart:
    chart = sources.overlay.charts.get(app)
    if chart is None:
        known = ", ".join(sources.overlay.charts)
        advice = f"These have one: {known}." if known else f"`gitops-gen adopt {sources.env} --charts` finds them."
        raise InputError(f"{sources.env} has no app {app} with a chart", advice)
    if not chart.repo:
        raise InputError(
            f"the overlay does not say where the chart of app {app} comes from",
            f"Give apps.{app}.helm a `repo`, a `name` and the `version` that it has now.",
        )
    return chart


def _newest(fetcher: Repositories, chart: Chart) -> str:
    """Return the newest stable version, or the present one if that is newer still."""
    versions = [chart.version or "", fetcher.fetch(chart.repo or "", chart.name or "", None).version]
    try:
        return max(versions, key=lambda text: Version.parse(text.removeprefix("v"), optional_minor_and_patch=True))
    except ValueError:
        raise InputError(f"cannot tell which of {' and '.join(versions)} is newer", "Pass --version.") from None
