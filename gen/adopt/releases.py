"""Decides which of Helm's releases `adopt --charts` is to recover, and what must be read for that."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from gen.adopt.request import Request
from gen.adopt.selection import ObjectFilter
from gen.apiserver.openapi import compact_schemas
from gen.charts.private_values import ReleaseTexts
from gen.charts.release_records import DEPLOYED, Records, ReleaseRecord, latest_records
from gen.clean.helm_marks import HelmRelease, helm_release_of
from gen.errors import GenError, InputError
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref, dig, labels, version_of
from gen.model import reasons
from gen.model.rendered_charts import RenderedChart
from gen.model.snapshot import Scope, Snapshot
from gen.model.sources import Sources

# One object with such a reason shows that the whole release is another's.
_OF_ANOTHER = (reasons.MANAGED, reasons.PROVIDER, reasons.ADD_ON)


@dataclass(frozen=True, repr=False)
class Recovered:
    record: ReleaseRecord
    settings: Obj  # for `helm` in the overlay
    values: Obj  # with marks in place of the private ones
    chart: RenderedChart
    files: Mapping[str, str | bytes]  # that keep the chart in the project
    is_rebuilt: bool


@dataclass(frozen=True)
class Recovery:
    recovered: list[Recovered] = field(default_factory=list)
    failures: dict[HelmRelease, GenError] = field(default_factory=dict)


def widen_scope(scope: Scope, records: Records) -> Scope:
    """Add what the releases have in other namespaces, and ask for each object in its chart's API version."""
    versions: dict[Ref, str] = {}
    has_empty_secret = False
    for record in records.usable.values():
        for obj in (*record.objects, *record.hooks):
            versions |= dict.fromkeys(record.live_refs(obj), version_of(obj["apiVersion"]))
            has_empty_secret |= Kind.of(obj) == SECRET and not (obj.get("data") or obj.get("stringData"))
    if not versions:
        return scope
    return replace(
        scope,
        namespaces=None,
        fallback=scope.fallback.union(scope.namespaces or (), (ref.namespace for ref in versions if ref.namespace)),
        object_versions={**versions, **scope.object_versions},
        secret_values=scope.secret_values or has_empty_secret,  # which is rendered, and so must be compared
    )


def passwords_in(records: Records, sources: Sources, snapshot: Snapshot) -> set[str]:
    """Return the passwords of these releases, which no file may have, whether or not it comes from a chart."""
    texts = (ReleaseTexts(record, snapshot.objects, sources.overlay.adopt) for record in records.usable.values())
    return {password for each in texts for password in each.passwords}


def peoples_releases(sources: Sources, snapshot: Snapshot, request: Request) -> set[HelmRelease]:
    """Return the releases that were asked for, that no controller manages, and that are not on a chart yet."""
    members: dict[HelmRelease, list[Obj]] = defaultdict(list)
    for live in snapshot.objects.values():
        if release := helm_release_of(live):
            members[release].append(live)
    if not members:
        return set()
    object_filter = ObjectFilter(sources, snapshot)
    on_charts = {sources.release_of(app) for app in sources.overlay.charts}
    return {
        release
        for release, objects in members.items()
        if release not in on_charts
        and (request.namespaces is None or release.namespace in request.namespaces)
        and any(request.selector.matches(labels(obj)) for obj in objects)
        and _is_peoples(objects, object_filter)
    }


def _is_peoples(objects: Iterable[Obj], object_filter: ObjectFilter) -> bool:
    found = [object_filter.reason_to_leave(live) for live in objects]
    causes = [reason.cause if reason else None for reason in found]
    return not any(cause in _OF_ANOTHER for cause in causes) and (None in causes or reasons.OURS in causes)


def records_to_recover(wanted: Iterable[HelmRelease], records: Records, snapshot: Snapshot) -> Records:
    """Return the records of these releases, and an error for each whose record was not seen."""
    chosen = Records()
    for release in sorted(wanted):
        if release in records.usable:
            chosen.usable[release] = records.usable[release]
        elif release in records.failures:
            chosen.failures[release] = records.failures[release]
        elif snapshot.covers(SECRET, release.namespace):
            chosen.failures[release] = InputError(
                "the cluster has no record of it", "To use its chart, add that as an app, and adopt again."
            )
        else:
            cause = snapshot.why_unknown(Ref(SECRET, release.namespace, ""))
            chosen.failures[release] = InputError(
                f"its record cannot be read ({cause})",
                f"Adopt again with the right to list and get Secrets in {release.namespace}, or dump them too.",
            )
    return chosen


def builtin_kinds_in(recovery: Recovery) -> dict[str, set[Kind]]:
    """Return the built-in kinds of the recovered charts, by API version."""
    found: dict[str, set[Kind]] = defaultdict(set)
    for each in (each for recovered in recovery.recovered for each in recovered.chart.objects):
        if Kind.of(each.obj).builtin:
            found[each.obj["apiVersion"]].add(Kind.of(each.obj))
    return found


def with_schemas(sources: Sources, kinds: Mapping[str, set[Kind]], openapi: Mapping[str, Obj]) -> Sources:
    """Add the schemas of these kinds, from the OpenAPI document of each API version."""
    saved = dict(sources.schemas.by_api_version)
    for api_version, document in openapi.items():
        known = {Kind.of({"apiVersion": api_version, "kind": name}) for name in dig(saved, api_version, "kinds") or ()}
        saved[api_version] = compact_schemas(document, kinds[api_version] | known)
    return replace(sources, schemas=replace(sources.schemas, by_api_version=saved))


def deployed(releases: Iterable[HelmRelease], snapshot: Snapshot) -> tuple[HelmRelease, ...]:
    """Return those of these releases whose last record says that they are deployed."""
    statuses = {release: labels(stored).get("status") for release, stored in latest_records(snapshot.objects).items()}
    return tuple(sorted(release for release in releases if statuses.get(release) == DEPLOYED))
