"""Moves an app to another version of its chart, and finds the patches that no longer do what they did."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from gen.adopt.overlay_edits import own_setting, with_setting
from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.images import images_in
from gen.kube.kinds import RUN_ONCE, SECRET
from gen.kube.objects import Ref
from gen.kube.paths import format_path, get
from gen.model.decisions import ReleaseState
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.render.gathering import gather_app
from gen.render.patches import read_patches


def with_version(sources: Sources, app: str, version: str) -> Sources:
    chart = sources.overlay.charts[app]
    if chart.chart and chart.version:
        sources = with_setting(
            sources, ("apps", app, "helm", "chart"), version.join(chart.chart.rsplit(chart.version, 1))
        )
    return with_setting(sources, ("apps", app, "helm", "version"), version)


def with_hooks_for(sources: Sources, app: str, committed_version: str | None) -> Sources:
    """Tell an install from an upgrade without the cluster, by the version that the last commit has of the app."""
    key = sources.release_key(app)
    state = sources.decisions.releases.get(key)
    wanted = (sources.overlay.charts[app].version or "").removeprefix("v")
    if committed_version is None:
        if state and not state.is_installed and state.first_version.removeprefix("v") != wanted:
            releases = {other: each for other, each in sources.decisions.releases.items() if other != key}
            return replace(sources, decisions=replace(sources.decisions, releases=releases))
        return sources
    if committed_version.removeprefix("v") == wanted or (state and state.first_version == committed_version):
        return sources
    state = replace(state or ReleaseState(), first_version="", runs_install_hooks=False)
    return replace(sources, decisions=sources.decisions.with_release(key, state))


def without_stale_patches(sources: Sources, app: str) -> tuple[Sources, list[str]]:
    """Take the patches that match nothing any more off the app's list, and describe them. Their files stay."""
    manifests = gather_app(sources, app)
    adopted = [
        Manifest.of(app, Origin(OriginKind.ADOPTED, each.path), each.obj) for each in sources.adopted if each.app == app
    ]
    entries = own_setting(sources, "apps", app, "patches") or []
    listed = sources.overlay.apps[app].patches[-len(entries) :] if entries else ()
    kept, stale = [], []
    for entry, each in zip(entries, listed, strict=True):
        patches = read_patches(sources.patches[each.path], each.target)
        if any(patch.matches(manifest) for patch in patches for manifest in (*manifests, *adopted)):
            kept.append(entry)
        else:
            stale.append(f"{patches[0].path}, which is for {patches[0].subject}")
    if stale:
        sources = with_setting(sources, ("apps", app, "patches"), kept)
    return sources, stale


def pins(before: Sources, after: Sources, rendering: Rendering, app: str) -> Iterator[str]:
    """Yield a line for each image that a patch or an override holds, and for each other change that a patch hides."""
    old_objects = {manifest.ref: manifest.history[0].obj for manifest in gather_app(before, app)}
    causes = {*(file.path for file in after.patches.values()), after.layout.overlay}
    for manifest in rendering.manifests.values():
        if not manifest.from_chart or rendering.source_app(manifest) != app:
            continue
        new = manifest.history[0].obj
        old = old_objects.get(Ref.of(new), new)
        images = {str(image) for _, image in images_in(new)}
        for earlier, later in pairwise(manifest.history[: manifest.edits]):
            if later.cause not in causes:
                continue
            for path, from_chart, patched in differences(manifest.ref.kind, earlier.obj, later.obj):
                if path[-1] == "image" and from_chart in images:
                    yield f"{later.cause} pins the image {patched}, where the chart has {from_chart}"
                elif not is_same(get(old, path), get(new, path)):
                    yield f"{later.cause} hides the chart's change to {format_path(path)} of {manifest.ref}"


def held_back(rendering: Rendering, sources: Sources, app: str) -> Iterator[str]:
    """Yield a line for each of the chart's objects that a patch keeps out of the output."""
    for manifest in gather_app(sources, app):
        if manifest.ref in rendering.patched_away and manifest.ref.kind != SECRET:
            effect = "does not run" if manifest.ref.kind in RUN_ONCE else "stays as it is"
            yield f"a patch holds back {manifest.ref}, so that {effect}"
