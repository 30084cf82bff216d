"""The steps from a snapshot to a new lock, in order. What the snapshot did not see keeps its previous facts.

The installed components decide the names of what is rendered, so they come first. The other facts are about the
rendered objects.
"""

from dataclasses import replace
from typing import NamedTuple

from gen.clean.gate import Gate
from gen.generators import GENERATORS
from gen.kube.objects import Ref
from gen.model.documents import digest_of
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.model.steps import Steps
from gen.observe import facts, recognition, sources_seen
from gen.observe.handover import observe_owners
from gen.observe.moves_seen import MoveObserver
from gen.observe.releases_seen import observe_releases
from gen.observe.retirements_seen import RetirementObserver
from gen.ownership.owner_references import Owners
from gen.render import pipeline
from gen.render.pipeline import Assembly


class Observation(NamedTuple):
    sources: Sources  # with the new lock and decisions
    rendering: Rendering


def observe(sources: Sources, snapshot: Snapshot) -> Observation:
    """Bring the lock and the decisions up to date with a snapshot, and render with them."""
    sources = observe_cluster(sources, snapshot)
    return observe_objects_and_render(sources, snapshot)


def observe_cluster(sources: Sources, snapshot: Snapshot) -> Sources:
    """Record which cluster this is, what was read of it, and which components it has. This renders nothing."""
    lock = sources.lock or facts.first_lock(sources, snapshot)
    lock = replace(
        lock,
        cluster=facts.cluster_id(lock, snapshot),
        read=facts.coverage(lock, snapshot),
        applier_lacks=facts.applier_lacks(sources, snapshot),
        apps=recognition.observe_components(sources, snapshot),
    )
    return replace(sources, lock=lock)


def observe_objects_and_render(sources: Sources, snapshot: Snapshot) -> Observation:
    """Run `observe_objects` between the two halves of a render, so that objects are mostly assembled only once."""
    assembly = pipeline.assemble(sources)
    observed = observe_objects(sources, assembly, snapshot)
    if not _assemble_alike(sources, observed):
        assembly = pipeline.assemble(observed)
    rendering = pipeline.finish(observed, assembly)
    observed = replace(observed, steps=_observe_steps(observed, rendering, snapshot), are_steps_observed=True)
    if observed.steps != rendering.steps:
        rendering = pipeline.finish(observed, assembly)
    return Observation(observed, rendering)


def _observe_steps(sources: Sources, rendering: Rendering, snapshot: Snapshot) -> Steps:
    if sources.are_steps_observed:  # one read takes them one step further, and no more
        return rendering.steps
    moves = MoveObserver(sources, rendering, snapshot).observe()
    apps_in_moves = {*moves, *(rendering.wanted[ref].app for move in moves.values() for ref in move.refs)}
    retirements = {
        app: RetirementObserver(sources, rendering, snapshot, app).observe(apps_in_moves)
        for app in rendering.steps.retirements
    }
    return Steps(moves=moves, retirements=retirements)


def observe_objects(sources: Sources, assembly: Assembly, snapshot: Snapshot) -> Sources:
    """Record the owners of the assembled objects, what others do to them, and what the generators need."""
    in_git = {ref: manifest.unmarked for ref, manifest in assembly.manifests.items()}
    observed = observe_releases(_observe_owners(sources, assembly, snapshot), assembly, snapshot)
    for generator in GENERATORS:
        observed = generator.observe(observed, snapshot, in_git)
    lock = replace(
        observed.facts,
        held_images=sources_seen.held_images(sources, assembly, snapshot),
        outside_secrets=sources_seen.outside_secrets(sources, snapshot),
        served_owners=sources_seen.served_owners(sources, in_git, snapshot),
        outside_labels=facts.outside_labels(sources, snapshot, in_git),
        autoscaled=facts.autoscaled(sources.facts, snapshot, in_git),
        needed_defaults=facts.needed_defaults(sources, snapshot, in_git),
    )
    return replace(observed, lock=lock)


def _assemble_alike(one: Sources, other: Sources) -> bool:
    """Say whether two sets of sources differ only in facts that `pipeline.assemble` does not read."""
    locks = [replace(sources.facts, outside_labels={}, autoscaled=(), needed_defaults={}) for sources in (one, other)]
    return locks[0] == locks[1] and one.decisions == other.decisions


def _observe_owners(sources: Sources, assembly: Assembly, snapshot: Snapshot) -> Sources:
    owners = Owners(sources)
    states = {}
    if owners.declarations:
        states = observe_owners(owners, assembly.manifests, snapshot, Gate(sources, snapshot))
    lock = replace(sources.facts, owners={key: state.facts for key, state in states.items()})
    previous_owners = {key: state.previous for key, state in states.items() if state.previous}
    return replace(sources, lock=lock, decisions=replace(sources.decisions, previous_owners=previous_owners))


def retired_files(sources: Sources) -> list[str]:
    """Return the adopted files of previous owners that have left the output, unless somebody has edited them."""
    retired = sources.decisions.retired_owners(sources.facts)
    refs = {owner.ref for owner in retired} & sources.records.keys()
    paths = []
    for document in sources.adopted:
        ref = Ref.of(document.obj)
        if ref in refs and sources.records[ref].is_as_adopted(digest_of(document.obj)) and sources.is_alone(document):
            paths.append(document.path)
    return paths
