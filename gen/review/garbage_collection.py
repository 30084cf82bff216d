"""The risks of owner references: the garbage collector deletes an object once none of its owners is there."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, owner_references
from gen.model.changes import Risk, RiskCode
from gen.model.snapshot import Snapshot
from gen.words import count, short_list

# Made again by whatever replaces their owner.
_REPLACEABLE = kinds.CHILD_KINDS | kinds.RUNTIME_KINDS | {kinds.JOB, kinds.ENDPOINTS}


def _possible_owners(dependent: Ref, reference: Obj) -> tuple[Ref, Ref]:
    """Return what a reference names if its kind is namespaced, and what if it is cluster-scoped."""
    kind = Kind.of(reference)
    name = reference.get("name", "")
    return Ref(kind, dependent.namespace, name), Ref(kind, "", name)


def stale_references(manifest: Obj, outcome: Obj, snapshot: Snapshot) -> Iterator[Risk]:
    """Yield the risks of references in a manifest whose uid is not live. `outcome` is the object after the sync."""
    ref = Ref.of(manifest)
    stale = [reference for reference in owner_references(manifest) if _is_stale(ref, reference, snapshot)]
    for reference in stale:
        owner = f"{reference.get('kind')} {reference.get('name')}"
        yield Risk(RiskCode.STALE_OWNER, f"no {owner} has the uid that git refers to; run `gitops-gen observe`")
    if stale and all(_is_stale(ref, reference, snapshot) for reference in owner_references(outcome)):
        yield Risk(RiskCode.DATA_LOSS, "none of its owners exists, so the garbage collector will delete it at once")


def _is_stale(dependent: Ref, reference: Obj, snapshot: Snapshot) -> bool:
    namespaced, cluster_scoped = _possible_owners(dependent, reference)
    live = snapshot.objects.get(namespaced) or snapshot.objects.get(cluster_scoped)
    if live is None:
        return snapshot.knows(namespaced)
    return bool(dig(live, "metadata", "uid") != reference.get("uid"))


def unseen_owners(manifest: Obj, snapshot: Snapshot) -> Iterator[Ref]:
    """Yield the owners of a manifest of which the snapshot does not tell whether they exist."""
    for reference in owner_references(manifest):
        namespaced, cluster_scoped = _possible_owners(Ref.of(manifest), reference)
        if not snapshot.knows(namespaced) and cluster_scoped not in snapshot.objects:
            yield namespaced


def _account_of_token(ref: Ref, obj: Obj) -> Ref | None:
    """Return the ServiceAccount that a Secret goes with, if it is a token that somebody asked for."""
    name = annotations(obj).get("kubernetes.io/service-account.name")
    if ref.kind != kinds.SECRET or not name or re.fullmatch(rf"{re.escape(name)}-token-\w{{5}}", ref.name):
        return None
    return Ref(kinds.SERVICE_ACCOUNT, ref.namespace, name)


class Cascades:
    """What the deletion of some objects would take with it."""

    def __init__(self, objects: Iterable[Obj], leaving: Iterable[Ref]) -> None:
        self._lost: dict[Ref, set[Ref]] = defaultdict(set)
        gone = set(leaving)
        if not gone:
            return
        for obj in objects:
            ref = Ref.of(obj)
            gone_owners = [gone.intersection(_possible_owners(ref, each)) for each in owner_references(obj)]
            if account := _account_of_token(ref, obj):
                gone_owners = [gone & {account}]
            if all(gone_owners) and ref not in gone and ref.kind not in _REPLACEABLE:
                for owner in set().union(*gone_owners):
                    self._lost[owner].add(ref)

    def risks(self, owner: Ref) -> list[Risk]:
        lost = sorted(self._lost.get(owner, ()))
        if not lost:
            return []
        message = f"deleting this owner deletes {count(len(lost), 'object')}: {short_list(lost, 3)}"
        return [Risk(RiskCode.DATA_LOSS, message)]
