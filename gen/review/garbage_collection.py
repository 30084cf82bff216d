"""The risks of owner references: the garbage collector deletes an object once none of its owners is there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig, owner_references
from gen.model.changes import Risk
from gen.model.snapshot import Snapshot
from gen.words import count, short_list

# Made again by whatever replaces their owner.
_REPLACEABLE = kinds.CHILD_KINDS | kinds.RUNTIME_KINDS | {kinds.JOB, kinds.ENDPOINTS}


def targets(dependent: Ref, reference: Obj) -> tuple[Ref, Ref]:
    """Where the collector looks: in the dependent's namespace, or among cluster-scoped objects."""
    kind, name = Kind.of(reference), reference.get("name", "")
    return Ref(kind, dependent.namespace, name), Ref(kind, "", name)


def stale_references(manifest: Obj, outcome: Obj, snapshot: Snapshot) -> Iterator[Risk]:
    ref = Ref.of(manifest)

    def is_stale(reference: Obj) -> bool:
        places = targets(ref, reference)
        live = next(filter(None, map(snapshot.objects.get, places)), None)
        return dig(live, "metadata", "uid") != reference.get("uid") and (live is not None or snapshot.knows(places[0]))

    stale = list(filter(is_stale, owner_references(manifest)))
    for each in stale:
        yield Risk(
            "stale-owner",
            f"no {each.get('kind')} {each.get('name')} has the uid that git refers to; run `gitops-gen observe`",
        )
    if stale and all(map(is_stale, owner_references(outcome))):
        yield Risk("data-loss", "none of its owners exists, so the garbage collector will delete it at once")


def unseen_owners(manifest: Obj, snapshot: Snapshot) -> Iterator[Ref]:
    for places in (targets(Ref.of(manifest), each) for each in owner_references(manifest)):
        if not snapshot.knows(places[0]) and places[1] not in snapshot.objects:
            yield places[0]


class Cascades:
    """What the deletion of an object would take with it."""

    def __init__(self, objects: Iterable[Obj], leaving: Iterable[Ref]) -> None:
        gone = set(leaving)
        self._lost: dict[Ref, set[Ref]] = defaultdict(set)
        for obj in objects if gone else ():
            ref = Ref.of(obj)
            owners = [gone.intersection(targets(ref, each)) for each in owner_references(obj)]
            if all(owners) and ref not in gone and ref.kind not in _REPLACEABLE:
                for owner in set().union(*owners):
                    self._lost[owner].add(ref)

    def risks(self, owner: Ref) -> Iterator[Risk]:
        if lost := sorted(self._lost.get(owner, ())):
            yield Risk("data-loss", f"deleting this owner deletes {count(len(lost), 'object')}: {short_list(lost, 3)}")
