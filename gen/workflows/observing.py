"""`observe`: bring the lock up to date with the cluster, then render."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from gen.adopt import recognising
from gen.adopt.facts import lock_to_keep, rendered_facts, updated_lock
from gen.adopt.selection import Judge
from gen.kube.kinds import CRD, NEVER_OWNED
from gen.kube.objects import Kind, Ref
from gen.kube.references import defined_kind
from gen.kube.schemas import compacted
from gen.kube.snapshot import Gap, Scope, Snapshot
from gen.model.lock import Lock, Step
from gen.model.rendering import Rendering, revision_of
from gen.model.saved_schemas import SavedSchemas
from gen.model.sources import Sources
from gen.olm.observing import kinds_needed, olm_facts
from gen.ownership.handover import Survey
from gen.ownership.references import Owners
from gen.ownership.seats import seats_of
from gen.project import files
from gen.project.layout import Project
from gen.project.loading import load_sources
from gen.render import pipeline
from gen.workflows.live import Access, View, viewing
from gen.workflows.planning import scope_of
from gen.workflows.rendering import Rendered, build


@dataclass(frozen=True)
class Observed:
    env: str
    cluster: str
    lock_changed: bool
    unread: tuple[Gap, ...]
    rendered: Rendered


def observe(env: str, *, new_cluster: bool = False, access: Access = Access(), directory: Path = Path()) -> Observed:
    """If the new facts cannot be rendered, they are not saved either."""
    environment = Project.find(directory).environment(env)
    project = environment.project
    with files.exclusive(project.root):
        before = load_sources(environment)
        draft = pipeline.render(before, draft=True)
        with viewing(before, access, any_cluster=new_cluster) as view:
            snapshot = view.read(replace(facts_scope(before, draft, view), secret_values=False))
            sources = replace(before, lock=lock_to_keep(before.lock, snapshot, new_cluster))
            sources = with_facts(with_parts(sources, snapshot), snapshot)
            rendering = pipeline.render(sources)
            sources = with_schemas(sources, rendering, snapshot, view)
        result, state = build(environment, sources, rendering), environment.state_changes(sources)
        files.save(project.root, {**state, **retired_files(sources), **result.changes}, f"observe {env}")
    return Observed(env, view.description, environment.lock_path in state, snapshot.gaps, result.summary())


def facts_scope(sources: Sources, draft: Rendering, view: View) -> Scope:
    """What `plan` reads, and in full whatever could be a component or an owner."""
    planned, seats = scope_of(sources, draft), list(seats_of(sources))
    owners = [owner for seat in seats for owner in (*seat.previous, seat.owner)]
    components = (each.full_kind for app in sources.overlay.apps for each in sources.spec_of(app).components.values())
    kinds: Iterable[Kind] = (
        *(planned.whole or ()),
        *components,
        *kinds_needed(sources),
        *(owner.full_kind for owner in owners),
    )
    return replace(
        planned,
        fallback=planned.fallback
        | {sources.namespace_of(app) for app in sources.overlay.apps}
        | {seat.namespace for seat in seats},
        whole=frozenset(kinds),
        # Even a Lease can have an owner.
        kinds=frozenset((view.resources or {}).keys() - NEVER_OWNED) if any(seat.previous for seat in seats) else None,
        versions={owner.full_kind: owner.api_version.rpartition("/")[2] for owner in owners} | dict(planned.versions),
    )


def with_parts(sources: Sources, snapshot: Snapshot) -> Sources:
    """With the components that are installed. They decide the names of what is rendered, so they come first."""
    described = [app for app in sorted(sources.overlay.apps) if sources.spec_of(app).components]
    apps = {app: recognising.app_facts(sources, app, snapshot) for app in described}
    lock = updated_lock(sources.lock or Lock(), snapshot)
    return replace(sources, lock=lock.model_copy(update={"apps": apps}))


def with_facts(sources: Sources, snapshot: Snapshot) -> Sources:
    """With the facts about what is rendered."""
    owners, judge = Owners(sources, list(seats_of(sources))), Judge(snapshot, sources)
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
        name: compacted(document, kinds) if (document := view.openapi(name)) else before.shapes.get(name)
        for name, kinds in in_use.items()
    }
    return replace(sources, schemas=SavedSchemas(served, {name: shape for name, shape in shapes.items() if shape}))


def retired_files(sources: Sources) -> dict[str, None]:
    """The adopted files of previous owners that have left the output, unless somebody has made them their own."""
    facts = (sources.lock.owners if sources.lock else {}).values()
    retired = {Ref.parse(each.previous.object) for each in facts if each.previous and (each.step or 0) >= Step.REMOVE}
    paths = [document.path for document in sources.adopted]
    return {
        each.path: None
        for each in (sources.adopted if retired else ())
        if (ref := Ref.of(each.obj)) in retired & sources.records.keys()
        and sources.records[ref].revision == revision_of(each.obj)
        and paths.count(each.path) == 1
    }
