"""Keeps owners safe from pruning, and the previous owner in git until nothing refers to it."""

from collections.abc import Iterator, Sequence

from gen.kube.objects import Ref, with_metadata
from gen.kube.paths import without
from gen.model import names
from gen.model.lock import Step
from gen.model.manifest import Manifest
from gen.model.overlay import Applier
from gen.ownership.owner_references import Owners
from gen.render.safeguards import protected, unprotected


def with_previous_owners(owners: Owners, manifests: Sequence[Manifest], lock_path: str) -> Iterator[Manifest]:
    """From its adopted file if it has one, and otherwise as the lock remembers it."""
    steps = {
        Ref.parse(seat.facts.previous.object): seat for seat in owners.seats if seat.facts.previous and seat.facts.step
    }
    in_files = {manifest.ref for manifest in manifests} if steps else set()
    remembered = [
        Manifest.of(seat.app, lock_path, seat.facts.settings)
        for ref, seat in steps.items()
        if ref not in in_files and seat.facts.settings
    ]
    for manifest in (*manifests, *remembered):
        seat = steps.get(manifest.ref)
        if seat is None or (seat.facts.step or 0) < Step.REMOVE:
            yield manifest


def guarded(owners: Owners, manifest: Manifest, applier: Applier) -> Manifest:
    """Pruning an owner would delete all that it owns."""
    seat = owners.held_by(manifest.ref)
    if seat is None:
        return manifest
    obj, is_previous = manifest.obj, seat.is_previous(manifest.ref)
    if is_previous:  # the user is asked to remove these, so the applier must not put them back
        obj = without(obj, ("metadata", "finalizers"))
    if is_previous and seat.facts.step == Step.UNPROTECT:
        return manifest.marked(with_metadata(unprotected(obj), "annotations", {names.ROLE: names.RETIRED}))
    obj = obj if any(rule.matches(obj) for rule in applier.unprotected) else protected(obj, applier.type)
    return manifest.marked(with_metadata(obj, "annotations", {names.ROLE: "owner"}))
