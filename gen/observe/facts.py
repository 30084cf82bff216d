"""Brings the lock up to date with a snapshot. What the snapshot did not see keeps its previous facts."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping

from gen.kube.kinds import HPA
from gen.kube.objects import Kind, Obj, Ref, labels
from gen.kube.references import scale_targets
from gen.model import names
from gen.model.lock import AppFacts, ClusterId, Coverage, Lock, OwnerFacts, Step
from gen.model.snapshot import EVERYWHERE, Identity, Snapshot


def is_same_cluster(known: ClusterId, seen: Identity) -> bool | None:
    """None where the two have nothing to compare. A CA can be rotated or shared, so the uid goes first."""
    for before, now in ((known.uid, seen.uid), (known.ca, seen.ca)):
        if before and now:
            return before == now
    return None


def lock_to_keep(lock: Lock | None, snapshot: Snapshot, new_cluster: bool) -> Lock:
    """Facts about one cluster say nothing about another. The names and settings that git now has are no such facts."""
    if lock is None or not new_cluster or is_same_cluster(lock.cluster, snapshot.identity):
        return lock or Lock()
    apps = {
        app: AppFacts(components={name: each for name, each in facts.components.items() if each.found})
        for app, facts in lock.apps.items()
    }
    owners = {
        key: OwnerFacts(
            declaration=facts.declaration,
            previous=facts.previous,
            settings=facts.settings,
            step=facts.step and Step.DONE,
        )
        for key, facts in lock.owners.items()
    }
    return Lock(apps=apps, owners=owners)


def updated_lock(lock: Lock, snapshot: Snapshot) -> Lock:
    """With which cluster this is, and what was read of it."""
    cluster = ClusterId(uid=snapshot.identity.uid or lock.cluster.uid, ca=snapshot.identity.ca or lock.cluster.ca)
    return lock.model_copy(update={"cluster": cluster, "read": _coverage(lock, snapshot)})


def rendered_facts(lock: Lock, snapshot: Snapshot, objects: Mapping[Ref, Obj], common_labels: Iterable[str]) -> Lock:
    """With what others do to the objects that we render, which are given without our marks."""
    keys = sorted({*names.RECOMMENDED_LABELS, *common_labels})
    outside = {key: holders for key in keys if (holders := _outside(key, lock, snapshot, objects))}
    return lock.model_copy(update={"outside_labels": outside, "autoscaled": _autoscaled(lock, snapshot, objects)})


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
    return tuple(Coverage(namespaces=where, kinds=tuple(kinds)) for where, kinds in sorted(kinds_in.items()))


def _outside(key: str, lock: Lock, snapshot: Snapshot, objects: Mapping[Ref, Obj]) -> tuple[str, ...]:
    """Those that had this label before our first sync. A value that came later is ours, or is drift."""
    before = set(lock.outside_labels.get(key, ()))
    live = ((ref, labels(obj)) for ref, obj in snapshot.objects.items() if key in labels(obj) and ref in objects)
    seen = (
        ref
        for ref, held in live
        if key not in labels(objects[ref]) and (names.APP_LABEL not in held or ref.key in before or held[key] == "Helm")
    )
    return _merged(before, seen, lambda ref: snapshot.knows(ref) or ref not in objects)


def _merged(before: Iterable[str], seen: Iterable[Ref], settled: Callable[[Ref], bool]) -> tuple[str, ...]:
    """The keys of what was seen, and of what was there before unless this read settles it."""
    return tuple(sorted({ref.key for ref in seen} | {key for key in before if not settled(Ref.parse(key))}))
