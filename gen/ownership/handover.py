"""Works out from the live cluster which step a handover is at. Nothing is counted, so any run can be repeated."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from gen.apiserver.managed_fields import managers_of
from gen.errors import InputError
from gen.kube.kinds import HOLDS_DATA, NEVER_OWNED
from gen.kube.kubectl import kubectl
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, owner_references
from gen.model import names
from gen.model.lock import OwnerFacts, OwnerIdentity, Step
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.ownership.declarations import OwnerDeclaration
from gen.ownership.owner_references import can_own

_NEXT = {
    Step.CREATE: "step 1 of 4: {new} is created. Next, the dependents will list it as their controller",
    Step.DEMOTE: "step 2 of 4: the dependents list {new} as controller, beside {old}. Next, they will drop that",
    Step.DROP: "step 3 of 4: the dependents drop {old}. Next, once nothing refers to it, it will leave git",
    Step.UNPROTECT: "step 4 of 4: {old} loses its protection from pruning. Next, it will leave git",
    Step.REMOVE: "step 4 of 4: {old} leaves git. The handover is done when it is deleted",
}
_GO_ON = "Commit, let it sync, and run `gitops-gen observe`."
_MOST_BLOCKERS = 20


def progress(seat: OwnerDeclaration) -> Iterator[str]:
    """What the user should know, from the lock."""
    facts, new = seat.facts, f"{seat.owner.kind} {seat.name}"
    if facts.previous and facts.step in _NEXT:
        step = _NEXT[facts.step].format(new=new, old=Ref.parse(facts.previous.object))
        held = "".join(f"\n  held by: {blocker}" for blocker in facts.blockers)
        yield f"{seat.key}: handover, {step}. {_GO_ON}{held}"
    elif facts.owner is None:
        yield f"{seat.key}: a step is pending: {new} has not been seen, so nothing refers to it. {_GO_ON}"
    for key, reason in facts.contested.items():
        yield f"{seat.key}: {Ref.parse(key)} gets no reference to {new}: {reason}."


@dataclass(frozen=True)
class Survey:
    seat: OwnerDeclaration
    snapshot: Snapshot
    dependents: Collection[Ref]  # the rendered objects that the seat is over
    settings_of: Callable[[Obj], Obj]  # gives the part of a live owner that may go to git

    def facts(self) -> OwnerFacts:
        before, old = self.seat.facts, self._previous()
        known = before.model_copy(update={"previous": _seen(old)}) if old else before
        places = self.seat.refs(self.seat.owner, replace(self.seat, stored=known).name)
        new = next(filter(None, map(self._live, places)), None)
        if new is None and not self.snapshot.knows(places[0]):
            return self._at(known, Step.CREATE, old) if old and not before.step else before
        known = known.model_copy(update={"owner": new and _seen(new)})
        if old is None and before.step not in (None, Step.DONE) and not self._knows_previous():
            return known.model_copy(update={"blockers": ("the previous owner's kind could not be listed",)})
        known = known.model_copy(update={"contested": self._contested(new, old), "blocking": (), "blockers": ()})
        if old is None:
            return known.model_copy(update={"step": Step.DONE if before.previous else None})
        return self._at(known, Step.CREATE, old) if new is None else self._advanced(known, new, old)

    def _at(self, facts: OwnerFacts, step: Step, old: Obj, **more: object) -> OwnerFacts:
        # Once the new owner exists, the old one's settings have been converted and are git's.
        is_converted = step != Step.CREATE and facts.settings is not None
        settings = facts.settings if is_converted else self.settings_of(old)
        return facts.model_copy(update={"step": step, "settings": settings, **more})

    def _advanced(self, facts: OwnerFacts, new: Obj, old: Obj) -> OwnerFacts:
        new_uid, old_uid = _uid(new), _uid(old)
        reachable = (ref for ref in self.dependents if can_own(_seen(new), ref) and ref.key not in facts.contested)
        dependents = sorted(reachable)
        live = {ref: self.snapshot.objects[ref] for ref in dependents if ref in self.snapshot.objects}
        unread = sorted({f"{ref.kind.label} could not be listed" for ref in dependents if not self.snapshot.knows(ref)})
        if unread and self.seat.facts.owner == facts.owner and (self.seat.facts.step or 0) > Step.CREATE:
            return self.seat.facts.model_copy(update={"blockers": tuple(unread)})
        if unread or not all(_has_demoted(obj, new_uid, old_uid) for obj in live.values()):
            blocking = tuple(ref.key for ref, obj in live.items() if _must_block(obj, new_uid, old_uid))
            return self._at(facts, Step.DEMOTE, old, blocking=blocking, blockers=tuple(unread))
        blockers = list(self._blockers(old, live))
        if blockers or any(_entry(obj, old_uid) for obj in live.values()):
            more = [f"{len(blockers) - _MOST_BLOCKERS} more"] if len(blockers) > _MOST_BLOCKERS else []
            return self._at(facts, Step.DROP, old, blockers=(*blockers[:_MOST_BLOCKERS], *more))
        is_unprotected = annotations(old).get(names.ROLE) == names.RETIRED
        return self._at(facts, Step.REMOVE if is_unprotected else Step.UNPROTECT, old)

    def _blockers(self, old: Obj, dependents: Collection[Ref]) -> Iterator[str]:
        snapshot, ref = self.snapshot, Ref.of(old)
        for other, obj in sorted(snapshot.objects.items()):
            if other not in dependents and _entry(obj, _uid(old)):
                remedy = "Adopt it and list it under alsoOwned" if other.kind in HOLDS_DATA else "Adopt it"
                yield f"{other} refers to it, and is no dependent in git. {remedy}, or remove the reference"
        if snapshot.resources is None and not snapshot.complete:
            yield "a dump cannot show that nothing else refers to it. Pass --complete, or read the cluster"
        for kind in sorted((snapshot.resources or {}).keys() - NEVER_OWNED):
            if not snapshot.covers(kind, ref.namespace or EVERYWHERE):
                yield f"{kind.label} could not be listed"
        yield from (f"the API group {gap.kind.group} could not be listed" for gap in snapshot.gaps if not gap.kind.name)
        if finalizers := dig(old, "metadata", "finalizers"):
            clear = kubectl("patch", ref, "--type=merge", "-p", json.dumps({"metadata": {"finalizers": None}}))
            yield f"its finalizer {', '.join(finalizers)} needs the old operator. Stop that, then run: {clear}"

    def _previous(self) -> Obj | None:
        kinds = {each.full_kind for each in self.seat.previous}
        found = sorted(ref for ref in self.snapshot.objects if ref.kind in kinds and self.seat.is_previous(ref))
        if len(found) > 1:
            raise InputError(
                f"several objects could be the previous owner of {self.seat.key}: {', '.join(map(str, found))}",
                "Give previousOwners one kind and name at a time.",
            )
        return self.snapshot.objects[found[0]] if found else None

    def _knows_previous(self) -> bool:
        return all(
            self.snapshot.covers(each.full_kind, each.namespace or self.seat.namespace) for each in self.seat.previous
        )

    def _live(self, ref: Ref) -> Obj | None:
        """An owner that is being deleted would take a new dependent with it."""
        obj = self.snapshot.objects.get(ref)
        return obj if obj and _uid(obj) and not dig(obj, "metadata", "deletionTimestamp") else None

    def _contested(self, new: Obj | None, old: Obj | None) -> dict[str, str]:
        """The dependents that must not refer to the new owner, and why."""
        if new is None:
            return {}
        kept = {key: why for key, why in self.seat.facts.contested.items() if not self.snapshot.knows(Ref.parse(key))}
        above = set(self._ancestors(new))
        for ref in sorted(ref for ref in self.dependents if can_own(_seen(new), ref)):
            obj = self.snapshot.objects.get(ref) or {"metadata": {}}
            for entry in owner_references(obj):
                is_expected = entry.get("uid") == _uid(old) or (Kind.of(entry), entry.get("name")) == Ref.of(new)[::2]
                if entry.get("controller") and not is_expected:
                    kept[ref.key] = f"{entry['kind']} {entry['name']} controls it, and is not among previousOwners"
            if _uid(obj) in above:
                kept[ref.key] = "it owns that owner"
        return kept

    def _ancestors(self, obj: Obj) -> Iterator[str]:
        seen: set[str] = set()
        waiting = [entry["uid"] for entry in owner_references(obj)]
        by_uid = {_uid(each): each for each in self.snapshot.objects.values()} if waiting else {}
        while waiting:
            if (uid := waiting.pop()) not in seen:
                seen.add(uid)
                yield uid
                waiting += [entry["uid"] for entry in owner_references(by_uid[uid])] if uid in by_uid else []


def _uid(obj: Obj | None) -> str:
    return dig(obj, "metadata", "uid") or ""


def _seen(obj: Obj) -> OwnerIdentity:
    return OwnerIdentity(object=Ref.of(obj).key, apiVersion=obj["apiVersion"], uid=_uid(obj))


def _entry(obj: Obj, uid: str) -> Obj | None:
    return next((entry for entry in owner_references(obj) if entry.get("uid") == uid), None)


def _holders(obj: Obj, uid: str) -> set[str]:
    indexes = [index for index, entry in enumerate(owner_references(obj)) if entry.get("uid") == uid]
    return {
        each.name
        for each in managers_of(obj, of_status=True)
        for index in indexes
        if each.owns(obj, ("metadata", "ownerReferences", index))
    }


def _has_demoted(obj: Obj, new_uid: str, old_uid: str) -> bool:
    """Whether step 2 has landed: the applier holds the old entry alone, so it can drop it."""
    if not dig(_entry(obj, new_uid), "controller"):
        return False
    return _entry(obj, old_uid) is None or _holders(obj, old_uid) <= _holders(obj, new_uid)


def _must_block(obj: Obj, new_uid: str, old_uid: str) -> bool:
    """Which `blockOwnerDeletion` changes an entry that is no controller already, or keeps the change made."""
    entry = _entry(obj, old_uid)
    if entry is None or entry.get("controller"):
        return False
    return bool(entry.get("blockOwnerDeletion")) == _has_demoted(obj, new_uid, old_uid)
