"""Brings the lock up to date with a snapshot. What the snapshot did not see keeps its previous facts."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping

from gen.adopt import noise
from gen.kube.kinds import HPA
from gen.kube.objects import Kind, Obj, Ref, labels
from gen.kube.references import scale_targets
from gen.kube.snapshot import EVERYWHERE, Identity, Snapshot
from gen.model.lock import ClusterId, Coverage, Lock


def is_same_cluster(known: ClusterId, seen: Identity) -> bool | None:
    """None where the two have nothing to compare. A CA can be rotated or shared, so the uid goes first."""
    for before, now in ((known.uid, seen.uid), (known.ca, seen.ca)):
        if before and now:
            return before == now
    return None


def lock_to_keep(lock: Lock | None, snapshot: Snapshot, new_cluster: bool) -> Lock:
    """Facts about one cluster say nothing about another."""
    return Lock() if lock is None or (new_cluster and not is_same_cluster(lock.cluster, snapshot.identity)) else lock


def updated_lock(lock: Lock, snapshot: Snapshot, adopted: Mapping[Ref, Obj], rendered: Container[Ref]) -> Lock:
    identity = snapshot.identity
    return lock.model_copy(
        update={
            "cluster": ClusterId(uid=identity.uid or lock.cluster.uid, ca=identity.ca or lock.cluster.ca),
            "read": _coverage(lock, snapshot),
            "outside_labels": _outside_labels(lock, snapshot, adopted),
            "autoscaled": _autoscaled(lock, snapshot, rendered),
        }
    )


def _autoscaled(lock: Lock, snapshot: Snapshot, rendered: Container[Ref]) -> tuple[str, ...]:
    """An autoscaler in git speaks for itself. Were it recorded too, each sync would change the lock."""
    targets = scale_targets(obj for ref, obj in snapshot.objects.items() if ref.kind == HPA and ref not in rendered)
    seen = (ref for ref in targets if ref in rendered)
    return _merged(lock.autoscaled, seen, lambda ref: snapshot.covers(HPA, ref.namespace))


def _coverage(lock: Lock, snapshot: Snapshot) -> tuple[Coverage, ...]:
    places: dict[str, set[str]] = defaultdict(set)
    for entry in lock.read:
        for name in entry.kinds:
            if snapshot.serves(Kind.parse(name)) is not False:
                places[name].update(entry.namespaces)
    for kind, namespace in snapshot.listed:
        resource = (snapshot.resources or {}).get(kind)
        places[str(kind)].update([namespace] if resource is None or resource.namespaced else [])
    kinds_in: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, namespaces in sorted(places.items()):
        kinds_in[(EVERYWHERE,) if EVERYWHERE in namespaces else tuple(sorted(namespaces))].append(name)
    return tuple(Coverage(namespaces=where, kinds=tuple(names)) for where, names in sorted(kinds_in.items()))


def _outside_labels(lock: Lock, snapshot: Snapshot, adopted: Mapping[Ref, Obj]) -> dict[str, tuple[str, ...]]:
    """Helm's label is the only one that cleaning drops and that an overlay might want to set."""
    key = noise.HELM_LABEL
    seen = (
        ref
        for ref, obj in adopted.items()
        if key not in labels(obj) and ref in snapshot.objects and labels(snapshot.objects[ref]).get(key) == "Helm"
    )
    holders = _merged(lock.outside_labels.get(key, ()), seen, lambda ref: snapshot.knows(ref) or ref not in adopted)
    return {key: holders} if holders else {}


def _merged(before: Iterable[str], seen: Iterable[Ref], settled: Callable[[Ref], bool]) -> tuple[str, ...]:
    """The keys of what was seen, and of what was there before unless this read settles it."""
    return tuple(sorted({ref.key for ref in seen} | {key for key in before if not settled(Ref.parse(key))}))
