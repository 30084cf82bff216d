"""Works out from the live cluster which step a handover is at. Nothing is counted, so any run can be repeated."""

import json
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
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
from gen.model.manifest import Manifest
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.ownership.declarations import OwnerDeclaration
from gen.ownership.owner_references import Owners, can_own

_MOST_BLOCKERS = 20


class OwnerState(NamedTuple):
    facts: OwnerFacts  # for the lock
    previous: PreviousOwner | None  # for the decisions


class _Heir(NamedTuple):
    """Another declared owner, which is to have an object that the previous owner has now."""

    key: str
    uid: str


def observe_owners(
    owners: Owners, manifests: Mapping[Ref, Manifest], snapshot: Snapshot, gate: Gate
) -> dict[str, OwnerState]:
    """Return the state of each declared owner, by its key.

    A previous owner's objects may be split among several new owners. All of them go through its handover's steps.
    """
    dependents: dict[str, list[Ref]] = defaultdict(list)
    for ref, manifest in manifests.items():
        if declaration := owners.owner_for(manifest):
            dependents[declaration.key].append(ref)
    observers = {
        each.key: OwnerObserver(each, snapshot, dependents[each.key], gate, manifests) for each in owners.declarations
    }
    alone = {key: observer.observe() for key, observer in observers.items()}

    states = dict(alone)
    arrivals = []
    for key, (facts, previous) in alone.items():
        if previous is None or facts.step in (None, HandoverStep.CREATE, HandoverStep.DONE):
            continue
        heirs = {
            ref: _Heir(other, owner.uid)
            for other, observer in observers.items()
            if other != key and (owner := alone[other].facts.owner)
            for ref in observer.dependents_to_take_from(previous.identity, alone[other].facts)
        }
        if heirs:
            states[key] = replace(observers[key], heirs=heirs).observe()
        if states[key].facts.step == HandoverStep.DEMOTE:
            arrivals += [(ref, heir, previous.identity) for ref, heir in heirs.items()]
    for ref, heir, old in arrivals:
        facts = observers[heir.key].with_arrival(states[heir.key].facts, ref, heir.uid, old)
        states[heir.key] = states[heir.key]._replace(facts=facts)
    return states


@dataclass(frozen=True)
class OwnerObserver:
    declaration: OwnerDeclaration
    snapshot: Snapshot
    dependents: Collection[Ref]  # the rendered objects that are to have this owner
    gate: Gate
    in_git: Mapping[Ref, Manifest]
    heirs: Mapping[Ref, _Heir] = field(default_factory=dict)  # by the previous owner's objects that go to another

    def observe(self) -> OwnerState:
        state = self._observe()
        return state._replace(facts=replace(state.facts, arriving={}))  # which only the other handovers can tell

    def dependents_to_take_from(self, old: OwnerIdentity, facts: OwnerFacts) -> Iterator[Ref]:
        """Yield the dependents that refer to another declaration's previous owner, and are otherwise free."""
        for ref in self.dependents:
            if facts.owner is None or not can_own(facts.owner, ref) or _reference_to(self.in_git[ref].obj, old.uid):
                continue
            if reference := _reference_to(self.snapshot.objects.get(ref, {"metadata": {}}), old.uid):
                if facts.contested.get(ref.key) in (None, _controlled_by(reference)):
                    yield ref
            elif not self.snapshot.knows(ref) and self.declaration.facts.arriving.get(ref.key) == old:
                yield ref

    def with_arrival(self, facts: OwnerFacts, ref: Ref, new_uid: str, old: OwnerIdentity) -> OwnerFacts:
        """Return these facts with a dependent that is at step 2 of the handover from `old`."""
        if live := self.snapshot.objects.get(ref):
            blocks = _must_block(live, new_uid, old.uid)
        else:
            blocks = ref.key in self.declaration.facts.blocking
        return replace(
            facts,
            arriving={**facts.arriving, ref.key: old},
            blocking=(*facts.blocking, ref.key) if blocks and ref.key not in facts.blocking else facts.blocking,
            contested={key: why for key, why in facts.contested.items() if key != ref.key},
        )

    def _observe(self) -> OwnerState:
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
        new_uids = {ref: new_uid for ref in self._dependents_within_reach(new) if ref.key not in facts.contested}
        new_uids |= {ref: heir.uid for ref, heir in self.heirs.items()}
        live = {ref: snapshot.objects[ref] for ref in new_uids if ref in snapshot.objects}
        unread = sorted({f"{ref.kind.label} could not be listed" for ref in new_uids if not snapshot.knows(ref)})

        has_begun = before.step is not None and before.step > HandoverStep.CREATE
        if unread and has_begun and before.owner == facts.owner:
            return OwnerState(replace(before, blockers=tuple(unread)), self.declaration.previous)
        if unread or not all(_has_demoted(obj, new_uids[ref], old_uid) for ref, obj in live.items()):
            own = {ref: obj for ref, obj in live.items() if ref not in self.heirs}
            blocking = tuple(ref.key for ref, obj in own.items() if _must_block(obj, new_uid, old_uid))
            return self._state(replace(facts, step=HandoverStep.DEMOTE, blocking=blocking, blockers=tuple(unread)), old)

        blockers = list(self._blockers(old, live))
        if len(blockers) > _MOST_BLOCKERS:
            blockers[_MOST_BLOCKERS:] = [f"{len(blockers) - _MOST_BLOCKERS} more"]
        if blockers or any(_reference_to(obj, old_uid) for obj in live.values()):
            return self._state(replace(facts, step=HandoverStep.DROP, blockers=tuple(blockers)), old)
        if annotations(old).get(names.ROLE_ANNOTATION) != names.RETIRED_OWNER_ROLE:
            return self._state(replace(facts, step=HandoverStep.UNPROTECT), old)
        return self._state(replace(facts, step=HandoverStep.REMOVE), old)

    def _blockers(self, old: Obj, dependents: Container[Ref]) -> Iterator[str]:
        """Yield each reason why the previous owner must not be deleted yet."""
        snapshot, ref = self.snapshot, Ref.of(old)
        for other, obj in sorted(snapshot.objects.items()):
            if other in dependents or not _reference_to(obj, _uid(old)):
                continue
            if can_own(_identity(old), other):
                yield f"{other} refers to it, and {self._why_no_dependent(other)}, or remove the reference"
            else:  # as some operators have done to cluster-scoped objects
                yield f"{other} refers to it from outside its namespace. Run: {_command_to_drop(obj, _uid(old))}"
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

    def _why_no_dependent(self, ref: Ref) -> str:
        """Return why an object is not handed over, and what would change that."""
        if ref.kind in HOLDS_DATA:
            return "is no dependent in git. Adopt it and list it under alsoOwned"
        if ref in self.in_git:
            return f"no owner takes it over in app {self.in_git[ref].app}. Give it one that can"
        return "is no dependent in git. Adopt it"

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
                    contested[ref.key] = _controlled_by(reference)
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


def _command_to_drop(obj: Obj, uid: str) -> str:
    """Return the command that removes one owner reference. It fails if the references have changed since."""
    index = [reference["uid"] for reference in owner_references(obj)].index(uid)
    path = f"/metadata/ownerReferences/{index}"
    operations = [{"op": "test", "path": f"{path}/uid", "value": uid}, {"op": "remove", "path": path}]
    return kubectl("patch", Ref.of(obj), "--type=json", "-p", json.dumps(operations))


def _controlled_by(reference: Obj) -> str:
    return f"{reference['kind']} {reference['name']} controls it, and is not among previousOwners"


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
