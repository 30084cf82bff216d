"""Works out from the live cluster which step a handover is at. Nothing is counted, so any run can be repeated."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from gen.apiserver.managed_fields import managers_of
from gen.clean.gate import Gate
from gen.errors import InputError
from gen.kube.kinds import HOLDS_DATA, NEVER_OWNED
from gen.kube.kubectl import kubectl
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, owner_references
from gen.model import names
from gen.model.decisions import PreviousOwner
from gen.model.lock import HandoverStep, OwnerFacts, OwnerIdentity
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.ownership.declarations import OwnerDeclaration
from gen.ownership.owner_references import can_own

_MOST_BLOCKERS = 20


class OwnerState(NamedTuple):
    facts: OwnerFacts  # for the lock
    previous: PreviousOwner | None  # for the decisions


@dataclass(frozen=True)
class OwnerObserver:
    declaration: OwnerDeclaration
    snapshot: Snapshot
    dependents: Collection[Ref]  # the rendered objects that are to have this owner
    gate: Gate

    def observe(self) -> OwnerState:
        before = self.declaration.facts
        old = self._find_previous_owner()
        possible_refs = self._possible_refs_of_owner(old)
        new = self._find_live(possible_refs)
        if new is None and not self.snapshot.knows(possible_refs[0]):
            if old and not before.step:
                return self._state(replace(before, step=HandoverStep.CREATE), old)
            return OwnerState(before, self.declaration.previous)

        facts = replace(before, owner=_identity(new) if new else None)
        if old is None and self._may_have_missed_previous_owner():
            facts = replace(facts, blockers=("the previous owner's kind could not be listed",))
            return OwnerState(facts, self.declaration.previous)

        facts = replace(facts, contested=self._contested(new, old) if new else {}, blocking=(), blockers=())
        if old is None:
            step = HandoverStep.DONE if self.declaration.previous else None
            return OwnerState(replace(facts, step=step), self.declaration.previous)
        if new is None:
            return self._state(replace(facts, step=HandoverStep.CREATE), old)
        return self._advance(facts, new, old)

    def _state(self, facts: OwnerFacts, old: Obj) -> OwnerState:
        """Return these facts, with the live previous owner as the decisions are to remember it."""
        known = self.declaration.previous
        settings = known.settings if known else None
        # Once the new owner exists, the old one's settings have been converted and are git's.
        if facts.step == HandoverStep.CREATE or settings is None:
            settings = self.gate.clean_or_raise(old)
        return OwnerState(
            facts, PreviousOwner(declaration=facts.declaration, identity=_identity(old), settings=settings)
        )

    def _advance(self, facts: OwnerFacts, new: Obj, old: Obj) -> OwnerState:
        """Work out the step while both owners are live."""
        before, snapshot = self.declaration.facts, self.snapshot
        new_uid, old_uid = _uid(new), _uid(old)
        dependents = [ref for ref in self._dependents_within_reach(new) if ref.key not in facts.contested]
        live = {ref: snapshot.objects[ref] for ref in dependents if ref in snapshot.objects}
        unread = sorted({f"{ref.kind.label} could not be listed" for ref in dependents if not snapshot.knows(ref)})

        has_begun = before.step is not None and before.step > HandoverStep.CREATE
        if unread and has_begun and before.owner == facts.owner:
            return OwnerState(replace(before, blockers=tuple(unread)), self.declaration.previous)
        if unread or not all(_has_demoted(obj, new_uid, old_uid) for obj in live.values()):
            blocking = tuple(ref.key for ref, obj in live.items() if _must_block(obj, new_uid, old_uid))
            return self._state(replace(facts, step=HandoverStep.DEMOTE, blocking=blocking, blockers=tuple(unread)), old)

        blockers = list(self._blockers(old, live))
        if len(blockers) > _MOST_BLOCKERS:
            blockers[_MOST_BLOCKERS:] = [f"{len(blockers) - _MOST_BLOCKERS} more"]
        if blockers or any(_reference_to(obj, old_uid) for obj in live.values()):
            return self._state(replace(facts, step=HandoverStep.DROP, blockers=tuple(blockers)), old)
        if annotations(old).get(names.ROLE_ANNOTATION) != names.RETIRED_OWNER_ROLE:
            return self._state(replace(facts, step=HandoverStep.UNPROTECT), old)
        return self._state(replace(facts, step=HandoverStep.REMOVE), old)

    def _blockers(self, old: Obj, dependents: Collection[Ref]) -> Iterator[str]:
        """Yield each reason why the previous owner must not be deleted yet."""
        snapshot, ref = self.snapshot, Ref.of(old)
        for other, obj in sorted(snapshot.objects.items()):
            if other not in dependents and _reference_to(obj, _uid(old)):
                remedy = "Adopt it and list it under alsoOwned" if other.kind in HOLDS_DATA else "Adopt it"
                yield f"{other} refers to it, and is no dependent in git. {remedy}, or remove the reference"
        if snapshot.resources is None and not snapshot.complete:
            yield "a dump cannot show that nothing else refers to it. Pass --complete, or read the cluster"
        for kind in sorted((snapshot.resources or {}).keys() - NEVER_OWNED):
            if not snapshot.covers(kind, ref.namespace or EVERYWHERE):
                yield f"{kind.label} could not be listed"
        for gap in snapshot.gaps:
            if not gap.kind.name:
                yield f"the API group {gap.kind.group} could not be listed"
        if finalizers := dig(old, "metadata", "finalizers"):
            clear = kubectl("patch", ref, "--type=merge", "-p", json.dumps({"metadata": {"finalizers": None}}))
            yield f"its finalizer {', '.join(finalizers)} needs the old operator. Stop that, then run: {clear}"

    def _find_previous_owner(self) -> Obj | None:
        declaration = self.declaration
        kinds = {owner.full_kind for owner in declaration.previous_owners}
        found = sorted(ref for ref in self.snapshot.objects if ref.kind in kinds and declaration.is_previous_owner(ref))
        if len(found) > 1:
            raise InputError(
                f"several objects could be the previous owner of {declaration.key}: {', '.join(map(str, found))}",
                "Give previousOwners one kind and name at a time.",
            )
        return self.snapshot.objects[found[0]] if found else None

    def _may_have_missed_previous_owner(self) -> bool:
        """Say whether a handover is under way, and the previous owner's kind could not be read."""
        declaration, step = self.declaration, self.declaration.facts.step
        was_read = all(
            self.snapshot.covers(owner.full_kind, owner.namespace or declaration.namespace)
            for owner in declaration.previous_owners
        )
        if was_read or declaration.previous is None or step == HandoverStep.DONE:
            return False
        if step is None:
            raise InputError(
                f"cannot tell how far the handover of {declaration.key} has come: cluster.lock does not say, "
                "and the previous owner's kind could not be listed",
                "Get the right to list it, or pass --complete with a dump.",
            )
        return True

    def _possible_refs_of_owner(self, old: Obj | None) -> tuple[Ref, Ref]:
        declaration = self.declaration
        if old:  # whose name the owner may take
            previous = PreviousOwner(declaration=declaration.digest, identity=_identity(old))
            declaration = replace(declaration, stored_previous=previous)
        return declaration.possible_refs(declaration.owner, declaration.name)

    def _find_live(self, refs: Collection[Ref]) -> Obj | None:
        """Return the first that is live. One that is being deleted is not, as it would take a new dependent with it."""
        for ref in refs:
            obj = self.snapshot.objects.get(ref)
            if obj and _uid(obj) and not dig(obj, "metadata", "deletionTimestamp"):
                return obj
        return None

    def _dependents_within_reach(self, owner: Obj) -> list[Ref]:
        identity = _identity(owner)
        return sorted(ref for ref in self.dependents if can_own(identity, ref))

    def _contested(self, new: Obj, old: Obj | None) -> dict[str, str]:
        """Return the dependents that must not refer to the new owner, and why."""
        before = self.declaration.facts.contested
        contested = {key: why for key, why in before.items() if not self.snapshot.knows(Ref.parse(key))}
        ancestors = self._ancestor_uids(new)
        new_ref = Ref.of(new)
        for ref in self._dependents_within_reach(new):
            live = self.snapshot.objects.get(ref)
            if live is None:
                continue
            for reference in owner_references(live):
                is_old = reference["uid"] == _uid(old)
                is_new = Kind.of(reference) == new_ref.kind and reference["name"] == new_ref.name
                if reference.get("controller") and not is_old and not is_new:
                    controller = f"{reference['kind']} {reference['name']}"
                    contested[ref.key] = f"{controller} controls it, and is not among previousOwners"
            if _uid(live) in ancestors:
                contested[ref.key] = "it owns that owner"
        return contested

    def _ancestor_uids(self, obj: Obj) -> set[str]:
        """Return the uids of an object's owners, of their owners, and so on."""
        waiting = [reference["uid"] for reference in owner_references(obj)]
        if not waiting:
            return set()
        by_uid = {_uid(live): live for live in self.snapshot.objects.values()}
        ancestors = set()
        while waiting:
            uid = waiting.pop()
            if uid not in ancestors and uid in by_uid:
                waiting += [reference["uid"] for reference in owner_references(by_uid[uid])]
            ancestors.add(uid)
        return ancestors


def _uid(obj: Obj | None) -> str:
    return dig(obj, "metadata", "uid") or ""


def _identity(owner: Obj) -> OwnerIdentity:
    return OwnerIdentity(object=Ref.of(owner).key, api_version=owner["apiVersion"], uid=_uid(owner))


def _reference_to(obj: Obj, uid: str) -> Obj | None:
    for reference in owner_references(obj):
        if reference["uid"] == uid:
            return reference
    return None


def _managers_of_reference(obj: Obj, uid: str) -> set[str]:
    indexes = [index for index, reference in enumerate(owner_references(obj)) if reference["uid"] == uid]
    return {
        manager.name
        for manager in managers_of(obj, include_status=True)
        for index in indexes
        if manager.owns(obj, ("metadata", "ownerReferences", index))
    }


def _has_demoted(obj: Obj, new_uid: str, old_uid: str) -> bool:
    """Say whether step 2 has landed on a dependent: the applier holds the old reference alone, so it can drop it."""
    if not dig(_reference_to(obj, new_uid), "controller"):
        return False
    if _reference_to(obj, old_uid) is None:
        return True
    return _managers_of_reference(obj, old_uid) <= _managers_of_reference(obj, new_uid)


def _must_block(obj: Obj, new_uid: str, old_uid: str) -> bool:
    """Say whether a dependent's demoted reference must set `blockOwnerDeletion`.

    A reference that is no controller already has to change in that field, or the applier would only share it. Once
    the change has landed, it is kept.
    """
    reference = _reference_to(obj, old_uid)
    if reference is None or reference.get("controller"):
        return False
    blocks_now = bool(reference.get("blockOwnerDeletion"))
    if _has_demoted(obj, new_uid, old_uid):
        return blocks_now
    return not blocks_now
