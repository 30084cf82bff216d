"""What to read of a cluster, and how a snapshot of it brings the sources' facts up to date."""

from collections import defaultdict
from dataclasses import replace

from gen.adopt.selection import ObjectFilter
from gen.apiserver.openapi import compact_schemas
from gen.cluster.access import View
from gen.generators.odlm.live_facts import kinds_needed, olm_facts
from gen.generators.operator_kinds import SUBSCRIPTION
from gen.kube import kinds
from gen.kube.kinds import CRD, NEVER_OWNED
from gen.kube.objects import Kind, Ref
from gen.kube.references import defined_kind
from gen.model.lock import Lock
from gen.model.manifest import Rendering
from gen.model.saved_schemas import SavedSchemas
from gen.model.snapshot import EVERYWHERE, Scope, Snapshot
from gen.model.sources import Sources
from gen.observe import recognition
from gen.observe.facts import rendered_facts, updated_lock
from gen.ownership.declarations import owner_declarations
from gen.ownership.handover import Survey
from gen.ownership.owner_references import Owners
from gen.render import pipeline


def facts_scope(sources: Sources, rendering: Rendering, view: View) -> Scope:
    """In full, the kinds in use and whatever could be a part or an owner. Of the rest, metadata shows what left git."""
    objects, seats = (
        [*(each.obj for each in rendering.manifests.values()), *rendering.sync.values()],
        list(owner_declarations(sources)),
    )
    owners = [owner for seat in seats for owner in (*seat.previous, seat.owner)]
    api_versions = {owner.full_kind: owner.api_version for owner in owners} | {
        Kind.of(obj): obj["apiVersion"] for obj in objects
    }
    parts = (each.full_kind for app in sources.overlay.apps for each in sources.spec_of(app).components.values())
    namespaces = {name for entry in (sources.lock.read if sources.lock else ()) for name in entry.namespaces}
    namespaces.update(
        map(sources.namespace_of, sources.overlay.apps),
        (seat.namespace for seat in seats),
        (Ref.of(obj).namespace for obj in objects),
    )
    return Scope(
        fallback=frozenset(namespaces - {"", EVERYWHERE}),
        whole=frozenset(
            {*api_versions, *parts, *kinds_needed(sources), kinds.HPA, CRD, kinds.STATEFUL_SET, SUBSCRIPTION}
        ),
        # Even a Lease can have an owner.
        kinds=frozenset((view.resources or {}).keys() - NEVER_OWNED) if any(seat.previous for seat in seats) else None,
        versions={kind: api_version.rpartition("/")[2] for kind, api_version in api_versions.items()},
        secret_values=kinds.SECRET in api_versions,
        wants_child=lambda obj: Ref.of(obj) in rendering.manifests,
    )


def with_parts(sources: Sources, snapshot: Snapshot) -> Sources:
    """With the components that are installed. They decide the names of what is rendered, so they come first."""
    described = [app for app in sorted(sources.overlay.apps) if sources.spec_of(app).components]
    apps = {app: recognition.app_facts(sources, app, snapshot) for app in described}
    lock = updated_lock(sources.lock or Lock(), snapshot)
    return replace(sources, lock=lock.model_copy(update={"apps": apps}))


def with_facts(sources: Sources, snapshot: Snapshot) -> Sources:
    """With the facts about what is rendered."""
    owners, judge = Owners(sources, list(owner_declarations(sources))), ObjectFilter(snapshot, sources)
    manifests = pipeline.unmarked(sources, owners)
    dependents: dict[str, list[Ref]] = {seat.key: [] for seat in owners.seats}
    for ref, manifest in manifests.items() if owners.seats else ():
        if seat := owners.seat_over(manifest):
            dependents[seat.key].append(ref)
    surveyed = {
        seat.key: Survey(seat, snapshot, dependents[seat.key], judge.fit_for_git).facts() for seat in owners.seats
    }
    objects = {ref: each.unmarked for ref, each in manifests.items()}
    olm = olm_facts(sources, snapshot, objects)
    lock = rendered_facts(sources.lock or Lock(), snapshot, objects, sources.overlay.labels)
    return replace(sources, lock=lock.model_copy(update={"owners": surveyed, "olm": olm}))


def with_schemas(sources: Sources, rendering: Rendering, snapshot: Snapshot, view: View) -> Sources:
    """With the shapes of the kinds in use, but for those whose CRDs are in the output. What cannot be read is kept."""
    if snapshot.resources is None:
        return sources
    objects, before = [each.obj for each in rendering.manifests.values()], sources.schemas
    defined = {defined_kind(obj) for obj in objects if Kind.of(obj) == CRD}
    served = {
        name: versions for name, versions in (before.served or {}).items() if snapshot.serves(Kind.parse(name)) is None
    }
    served |= {str(kind): list(each.versions) for kind, each in snapshot.resources.items() if kind not in defined}
    in_use: dict[str, set[Kind]] = defaultdict(set)
    for api_version, kind in {(obj["apiVersion"], Kind.of(obj)) for obj in objects}:
        if api_version.rpartition("/")[2] in served.get(str(kind), ()):
            in_use[api_version].add(kind)
    shapes = {
        name: compact_schemas(document, kinds) if (document := view.openapi(name)) else before.shapes.get(name)
        for name, kinds in in_use.items()
    }
    return replace(sources, schemas=SavedSchemas(served, {name: shape for name, shape in shapes.items() if shape}))
