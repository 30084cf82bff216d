"""Renders the charts of an environment's apps, several at a time."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from gen import progress, yaml
from gen.charts.archives import ChartFiles
from gen.clean.helm_marks import HelmRelease
from gen.errors import GenError, InputError
from gen.kube.objects import Obj
from gen.model import layout
from gen.model.capabilities import Capabilities
from gen.model.rendered_charts import RenderedChart
from gen.model.sources import Sources
from gen.model.values import merge_values
from gen.programs import helm
from gen.repo.chart_cache import ChartCache
from gen.repo.chart_store import path_of_chart, read_stored_chart, unpacked
from gen.repo.project import Environment


def build_for_cluster(environment: Environment, sources: Sources, seen: Capabilities | None) -> Sources:
    """Render the charts for what a cluster has just been seen to serve.

    An API whose CRD is in git stays although the cluster lacks it, as a rebuilt one does until its first sync.
    """
    if seen and sources.capabilities:
        crd_paths = environment.project.glob(environment.layout.crd_manifests())
        gone = sources.capabilities.groups() - seen.groups()
        in_git = {group for group in gone if any(path.endswith(f".{group}.yaml") for path in crd_paths)}
        seen = seen.with_groups_of(sources.capabilities, in_git)
    return build_charts(environment, replace(sources, capabilities=seen))


def build_charts(
    environment: Environment, sources: Sources, new_charts: Mapping[str, ChartFiles] = {}, only: str | None = None
) -> Sources:
    """Return the sources with their rendered charts, or with `only` that app's rendered anew.

    `new_charts` has those that are not on disk yet, by path.
    """
    project = environment.project
    settings = {app: chart for app, chart in sources.overlay.charts.items() if only in (None, app)}
    if only and not settings:
        return sources
    paths = {app: path_of_chart(environment, chart) for app, chart in settings.items()}
    cache = ChartCache(project.cache)

    def build(app: str) -> RenderedChart:
        path, chart = paths[app], settings[app]
        try:
            rendered = render_chart(
                cache,
                new_charts.get(path) or read_stored_chart(project, path),
                path,
                HelmRelease(*sources.release_of(app)),
                chart_values(environment, sources, app),
                sources.capabilities,
                # Release 0.1.0 knew only charts that are given by a path, and rendered their Secrets of empty values.
                keeps_empty_values=not chart.name,
            )
        except GenError as error:
            raise type(error)(f"app {app}: {error.problem}", error.next_step) from None
        if chart.version and chart.version.removeprefix("v") != rendered.version.removeprefix("v"):
            problem = f"app {app} asks for version {chart.version}, and {path} is {rendered.version}"
            raise InputError(problem, "Give `helm.chart` a path for that version, and run `gitops-gen helm pull`.")
        return rendered

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        charts = dict(zip(progress.counted("Rendering charts", settings), pool.map(build, settings), strict=True))
    used = {*paths.values(), *filter(project.exists, map(layout.archive_lock, paths.values()))}
    used.update(environment.resolve(path) for app in settings for path in sources.overlay.apps[app].values_files)
    return replace(
        sources, charts={**sources.charts, **charts} if only else charts, other_paths=sources.other_paths | used
    )


def render_chart(
    cache: ChartCache,
    chart: bytes | ChartFiles,
    path: str,
    release: HelmRelease,
    values: Obj,
    capabilities: Capabilities | None,
    *,
    keeps_empty_values: bool = False,
) -> RenderedChart:
    """Render an archive or a chart's files with values that git may hold, unless the cache has the result."""
    name = cache.name_for(chart, release, values, capabilities, keeps_empty_values)
    rendered = cache.load(name)
    if rendered is None:
        with helm.chart_runner(unpacked(chart, path), path, release, capabilities) as runner:
            rendered = runner.render(values, keeps_empty_values=keeps_empty_values)
        cache.store(name, rendered)
    return replace(rendered, path=path)


def chart_values(environment: Environment, sources: Sources, app: str) -> Obj:
    """Return an app's values: each of its files over the one before, and then those in the overlay."""
    values: Obj = {}
    for listed in sources.overlay.apps[app].values_files:
        path = environment.resolve(listed)
        values = merge_values(values, parse_values(environment.project.read(path), path))
    merged: Obj = merge_values(values, sources.overlay.apps[app].values)
    return merged


def parse_values(text: str, source: str) -> Obj:
    values: Obj = {}
    for line, document in yaml.load_all(text, source):
        if not isinstance(document, dict):
            cause = ", and this has a no-break space" if "\u00a0" in str(document) else ""
            raise InputError(f"{source}:{line}: values should be a mapping{cause}", "Write them as `key: value` lines.")
        values = merge_values(values, document)
    return values
