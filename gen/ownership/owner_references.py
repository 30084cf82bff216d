"""Gives objects their owner references. A wrong one passes every dry run, and the object is gone in milliseconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gen.errors import InputError
from gen.kube.kinds import HOLDS_DATA
from gen.kube.objects import Kind, Obj, Ref, owner_references, with_metadata
from gen.kube.paths import with_value, without
from gen.model import names
from gen.model.lock import OwnerIdentity, Step
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.ownership.claims import Claim, add_claims
from gen.ownership.declarations import OwnerDeclaration

_REFERENCES = ("metadata", "ownerReferences")


@dataclass(frozen=True)
class Owners:
    sources: Sources
    seats: Sequence[OwnerDeclaration]

    @cached_property
    def _by_place(self) -> dict[tuple[str, str], OwnerDeclaration]:
        return {(seat.app, seat.instance): seat for seat in self.seats}

    @cached_property
    def _by_kind(self) -> dict[Kind, list[OwnerDeclaration]]:
        found: dict[Kind, list[OwnerDeclaration]] = {}
        for seat in self.seats:
            for kind in {owner.full_kind for owner in (seat.owner, *seat.previous)}:
                found.setdefault(kind, []).append(seat)
        return found

    def held_by(self, ref: Ref) -> OwnerDeclaration | None:
        """The seat that this object holds, or held."""
        return next(
            (seat for seat in self._by_kind.get(ref.kind, ()) if seat.is_owner(ref) or seat.is_previous(ref)), None
        )

    def seat_over(self, manifest: Manifest) -> OwnerDeclaration | None:
        """The seat whose owner this object should have, where the scopes allow it.

        An owner never has one, so there can be no cycle. What instances share is no one instance's.
        """
        ref, app = manifest.ref, manifest.app
        # An adopted object belongs to the instance whose namespace it is in.
        hosts = (
            seat.instance for seat in self.seats if seat.instance and (seat.app, seat.namespace) == (app, ref.namespace)
        )
        instances = manifest.instances if manifest.templated else tuple(hosts)
        sole = instances[0] if len(instances) == 1 else ""
        seat = self._by_place.get((app, sole)) or self._by_place.get((app, ""))
        if seat is None or self.held_by(ref):
            return None
        listed = (*self.sources.spec_of(app).also_owned, *self.sources.overlay.apps[app].also_owned)
        return seat if ref.kind not in HOLDS_DATA or any(rule.matches(manifest.obj) for rule in listed) else None

    def owned(self, manifest: Manifest) -> Manifest:
        seat = self.seat_over(manifest)
        if seat is None:
            return manifest
        ref, facts = manifest.ref, seat.facts
        # Restating the old reference before step 2 would bring it back with a revert, after its owner has gone.
        others = [each for each in owner_references(manifest.obj) if not _is_seated(seat, ref, each)]
        for rival in (each for each in others if each.get("controller")):
            raise InputError(
                f"{manifest.origin}: {ref} has the controller {rival.get('kind')} {rival.get('name')}, and {seat.key} "
                f"would add {seat.owner.kind} {seat.name}",
                "Remove the reference, or list that owner under previousOwners.",
            )
        obj = manifest.obj
        if facts.owner and not (can_own(facts.owner, ref) and ref.key not in facts.contested):
            obj = obj if manifest.instances else add_claims(obj, [Claim((seat.namespace, seat.name, seat.app))])
        elif facts.owner:
            others += _references(seat, facts.owner, ref)
        return manifest.marked(with_value(obj, _REFERENCES, others) if others else without(obj, _REFERENCES))


def can_own(owner: OwnerIdentity, dependent: Ref) -> bool:
    return Ref.parse(owner.object).namespace in ("", dependent.namespace)


def announced(obj: Obj) -> Obj:
    """Flux applies no change to references alone, so an annotation changes with them."""
    words = (
        f"{each.get('kind')}/{each.get('name')}/{each.get('uid')}"
        + "".join(f"/{flag}" for flag in ("controller", "blockOwnerDeletion") if each.get(flag))
        for each in owner_references(obj)
    )
    return with_metadata(obj, "annotations", {names.OWNERS: text}) if (text := " ".join(words)) else obj


def without_references(obj: Obj) -> Obj:
    return without(obj, _REFERENCES)


def _is_seated(seat: OwnerDeclaration, dependent: Ref, reference: Obj) -> bool:
    target = Ref(Kind.of(reference), dependent.namespace, reference["name"])
    return seat.is_owner(target) or seat.is_previous(target) or seat.is_owner(target._replace(namespace=""))


def _references(seat: OwnerDeclaration, owner: OwnerIdentity, dependent: Ref) -> Iterator[Obj]:
    old = seat.facts.previous
    if old and seat.facts.step == Step.DEMOTE and can_own(old, dependent):
        # The entry must differ from the live one, or the applier would only share it and could never drop it.
        yield _reference(old, controller=False, blocks=dependent.key in seat.facts.blocking)
    yield _reference(owner, controller=True, blocks=True)


def _reference(owner: OwnerIdentity, *, controller: bool, blocks: bool) -> Obj:
    ref = Ref.parse(owner.object)
    identity = {"apiVersion": owner.api_version, "kind": ref.kind.name, "name": ref.name, "uid": owner.uid}
    return identity | {"controller": controller, "blockOwnerDeletion": blocks}
