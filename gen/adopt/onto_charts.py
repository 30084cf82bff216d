"""Adds each recovered release to the overlay as an app, and adopts its live objects and plain files onto its chart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gen import progress
from gen.adopt.changing_apps import prepare_move
from gen.adopt.grouping import SHARED_APPS
from gen.adopt.onto_templates import OntoTemplates, adopt_objects, patch_that_deletes, source_manifests
from gen.adopt.overlay_edits import own_setting, with_first_patches, with_setting
from gen.adopt.releases import Recovered, Recovery
from gen.adopt.selection import ObjectFilter
from gen.charts import placeholders
from gen.clean.gate import Gate
from gen.clean.helm_marks import HelmRelease, helm_release_of
from gen.errors import GenError, InputError
from gen.kube.kinds import NAMESPACE, RUN_ONCE, SECRET
from gen.kube.objects import Obj, Ref, dig
from gen.kube.paths import format_path
from gen.model import names, reasons
from gen.model.manifest import Manifest
from gen.model.reasons import Reason
from gen.model.rendering import Rendering
from gen.model.results import ReleaseOutcome
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.render import pipeline
from gen.render.chart_apps import why_private
from gen.render.hooks import is_hook
from gen.render.validation import validate

# A chart's object stays in it although plain adoption would give one of these reasons.
_NO_HINDRANCE = (reasons.OURS, reasons.HELM_HOOK, reasons.UNKNOWN_MANAGER, reasons.CONTROLLER_MADE)


@dataclass(frozen=True)
class OntoCharts:
    adopted: OntoTemplates
    outcomes: list[ReleaseOutcome] = field(default_factory=list)
    files: dict[str, str | bytes] = field(default_factory=dict)  # that keep the charts
    held_back: dict[Ref, Reason] = field(default_factory=dict)


@dataclass(frozen=True)
class Surroundings:
    rendering: Rendering  # of the sources as they were loaded
    snapshot: Snapshot
    object_filter: ObjectFilter


def adopt_onto_charts(sources: Sources, recovery: Recovery, around: Surroundings) -> OntoCharts:
    result = OntoCharts(OntoTemplates(sources))
    failures = dict(recovery.failures)
    release_names = Counter(each.record.release.name for each in recovery.recovered)
    for recovered in progress.counted("Adopting releases", recovery.recovered):
        release = recovered.record.release
        app = _name_for(release, result.adopted.sources, around, is_unique=release_names[release.name] == 1)
        try:
            result = _adopt_release(result, recovered, app, around)
        except GenError as error:
            failures[release] = error
    for release, failure in sorted(failures.items()):
        result.outcomes.append(ReleaseOutcome(*release, why_not=failure.problem, next_step=failure.next_step))
    return result


def _name_for(release: HelmRelease, sources: Sources, around: Surroundings, *, is_unique: bool) -> str:
    """Return the release's name, with its namespace in front where that could be another app's."""
    name = names.app_for_namespace(release.name.replace(".", "-"))
    namespaces = {ref.name for ref in around.snapshot.objects if ref.kind == NAMESPACE}
    taken = {*SHARED_APPS, *namespaces, *around.rendering.apps} - {release.namespace}
    taken.update(app for app, settings in sources.overlay.apps.items() if settings.has_source)
    if name not in taken and (is_unique or name == release.namespace):
        return name
    return names.shorten(f"{release.namespace}-{name}")


def _adopt_release(result: OntoCharts, recovered: Recovered, app: str, around: Surroundings) -> OntoCharts:
    before = result.adopted.sources
    sources = _with_app(before, recovered, app)
    files = {Ref.of(document.obj): document for document in sources.adopted}
    in_other_apps = {ref for ref, manifest in around.rendering.manifests.items() if not manifest.is_adopted}
    in_other_apps.update(result.adopted.adopted)

    waiting, held_back, deletions = [], {}, []
    for manifest in source_manifests(sources, app):
        ref = manifest.ref
        is_secret = ref.kind == SECRET and manifest.is_left_out
        is_dormant = is_hook(manifest) and ref not in files and _is_dormant(manifest, around)
        if is_secret or (is_dormant and not manifest.is_left_out):
            continue
        if ref in files:
            if not manifest.is_left_out:
                waiting.append(manifest)
        elif reason := _why_held_back(manifest, recovered, sources, ref in in_other_apps, around):
            deletions.append(patch_that_deletes(sources, manifest, str(reason)))
            held_back[ref] = reason
        else:
            waiting.append(manifest)
    _check_versions(waiting, sources, around.snapshot)

    sources = prepare_move(sources, app, [each.ref for each in waiting], around.rendering, around.snapshot.objects)
    adopted = adopt_objects(
        replace(result.adopted, sources=sources), waiting, around.snapshot, around.object_filter.gate
    )
    sources = with_first_patches(adopted.sources, app, deletions)
    _check_still_renders(before, sources, app)

    patches = [patch.path for manifest in waiting if (patch := adopted.adopted.get(manifest.ref))]
    outcome = ReleaseOutcome(
        *recovered.record.release,
        app=app,
        chart=recovered.chart.name,
        version=recovered.chart.version,
        origin="its record" if recovered.is_rebuilt else recovered.settings.get("repo", recovered.chart.path),
        objects=tuple(manifest.ref for manifest in waiting),
        patches=tuple(patches),
        withheld=tuple(map(format_path, placeholders.fill(recovered.values).placeholders.values())),
        has_pins=any(each.ref.key in sources.decisions.pinned_fields for each in waiting),
        held_back={ref: str(reason) for ref, reason in held_back.items()},
    )
    return OntoCharts(
        replace(adopted, sources=sources, deletions=[*adopted.deletions, *deletions]),
        [*result.outcomes, outcome],
        result.files | dict(recovered.files),
        result.held_back
        | {ref: why for ref, why in held_back.items() if ref not in in_other_apps and ref.kind != SECRET},
    )


def _with_app(sources: Sources, recovered: Recovered, app: str) -> Sources:
    release = recovered.record.release
    if app in sources.overlay.apps and sources.overlay.apps[app].has_source:
        raise InputError(f"the overlay has another app {app}", "Rename that app, and adopt again.")
    settings: Obj = {"helm": recovered.settings | ({"releaseName": release.name} if release.name != app else {})}
    if release.namespace != app:
        settings["namespace"] = release.namespace
    if recovered.values:
        settings["values"] = recovered.values
    sources = with_setting(sources, ("apps", app), settings | (own_setting(sources, "apps", app) or {}))
    if sources.release_of(app) != release:
        raise InputError(f"the overlay gives app {app} another namespace", "Rename that app, and adopt again.")
    return replace(sources, charts={**sources.charts, app: recovered.chart})


def _is_dormant(hook: Manifest, around: Surroundings) -> bool:
    """Say whether a hook waits for an upgrade. One that stays live, and does not run, is adopted like any object."""
    return hook.ref.kind in RUN_ONCE or hook.ref not in around.snapshot.objects


def _why_held_back(
    manifest: Manifest, recovered: Recovered, sources: Sources, is_in_other_app: bool, around: Surroundings
) -> Reason | None:
    ref, snapshot, gate = manifest.ref, around.snapshot, around.object_filter.gate
    if private := why_private(manifest):
        return replace(
            private, remedy=(*private.remedy, "Then take its patch off the overlay's list, and adopt again.")
        )
    if is_in_other_app:
        return Reason(reasons.IN_OTHER_APP)
    if not snapshot.knows(ref):
        raise InputError(
            f"{ref} cannot be read ({snapshot.why_unknown(ref)})", "Adopt again with the right to list it."
        )
    live = snapshot.objects.get(ref)
    if live is None:
        return Reason(reasons.NOT_LIVE)
    if ref in sources.records:
        return Reason(reasons.DELETED)
    if (owner := helm_release_of(live)) and owner != recovered.record.release:
        return Reason(reasons.IN_OTHER_RELEASE, str(owner))
    reason = around.object_filter.reason_to_leave(live)
    # A finished Job that stays is not run again.
    stays_finished = (
        reason and reason.cause == reasons.FINISHED and dig(live, "spec", "ttlSecondsAfterFinished") is None
    )
    if reason and reason.cause not in _NO_HINDRANCE and not stays_finished:
        return reason
    if ref.kind == SECRET:
        return Reason(reasons.SECRET, "people have given it values") if _has_peoples_values(live, gate) else None
    return gate.why_refused(live, gate.clean(live)[0])


def _has_peoples_values(secret: Obj, gate: Gate) -> bool:
    """Say whether a Secret that the chart leaves empty has values that an applier could take over and remove."""
    return bool(gate.clean(secret)[0].get("data"))


def _check_versions(manifests: Sequence[Manifest], sources: Sources, snapshot: Snapshot) -> None:
    """Refuse an object that is in another API version than the chart's, since no patch can change that."""
    present = {**snapshot.objects, **{Ref.of(document.obj): document.obj for document in sources.adopted}}
    for manifest in manifests:
        wanted, found = manifest.obj["apiVersion"], present[manifest.ref]["apiVersion"]
        if wanted != found:
            raise InputError(
                f"its chart has {manifest.ref} in {wanted}, and that was read or adopted in {found}",
                f"Write its adopted file in {wanted}, and adopt again.",
            )


def _check_still_renders(before: Sources, after: Sources, app: str) -> None:
    """Raise what would otherwise stop the whole adoption."""
    assembly = pipeline.assemble(after)
    known = {problem.problem for problem in pipeline.assemble(before).problems} if assembly.problems else ()
    for problem in assembly.problems:
        if problem.problem not in known:
            raise problem
    own = {ref: manifest for ref, manifest in assembly.manifests.items() if manifest.app == app}
    validate(replace(after, schemas=replace(after.schemas, served=None)), own)
