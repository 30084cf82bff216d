"""Finds out what a sync really did, from the objects of the real server and controllers. It asks no part of `gen`."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from gen.kube.objects import Obj, dig
from lab.controlplane import ControlPlane
from lab.processes import wait_for

Names = tuple[str, ...]  # the path of a field, without the places in lists

_ROLLING = ("deployments", "statefulsets", "daemonsets")
_CHILDREN = {
    "revisions": ("/apis/apps/v1/namespaces/{}/replicasets", "/apis/apps/v1/namespaces/{}/controllerrevisions"),
    "pods": ("/api/v1/namespaces/{}/pods",),
    "claims": ("/api/v1/namespaces/{}/persistentvolumeclaims",),
}
# Labels and annotations that the applier, gitops-gen and the controllers keep for themselves.
_BOOKKEEPING = ("kustomize.toolkit.fluxcd.io/", "gitops-gen/", "deployment.kubernetes.io/", "deprecated.daemonset.")


@dataclass(frozen=True)
class Children:
    """The uids of what the controllers have made in a namespace, by the name of the workload."""

    revisions: dict[str, set[str]]
    pods: dict[str, set[str]]
    claims: dict[str, set[str]]

    def has_restarted(self, name: str, earlier: "Children", kind: str) -> bool:
        """Say whether a workload has a new revision, or has had some of its pods replaced with others."""
        old, new = earlier.pods[name], self.pods[name]
        is_replaced = kind != "Pod" and bool(old - new and new - old)
        if kind == "StatefulSet" and old:  # which makes a revision even where its strategy lets no pod have it
            return is_replaced
        return is_replaced or (kind != "ReplicaSet" and bool(self.revisions[name] - earlier.revisions[name]))

    def has_lost_claims(self, name: str, earlier: "Children") -> bool:
        return bool(earlier.claims[name] - self.claims[name])


def settled_children(plane: ControlPlane, namespace: str) -> Children:
    """Wait until the controllers have nothing left to do in a namespace, and return what they have made."""

    def has_seen_all() -> bool:
        lists = (plane.request("GET", f"/apis/apps/v1/namespaces/{namespace}/{kind}") for kind in _ROLLING)
        return all(_is_seen(obj) for listed in lists for obj in listed["items"])

    wait_for(has_seen_all, "the workload controllers", seconds=300)
    children = _read_children(plane, namespace)
    while children.pods or children.claims:
        time.sleep(1.5)  # the garbage collector does not say when it is done
        earlier, children = children, _read_children(plane, namespace)
        if children == earlier:
            break
    return children


def _is_seen(workload: Obj) -> bool:
    status = workload["status"]
    has_failed = any(condition["reason"] == "ReplicaSetCreateError" for condition in status.get("conditions", ()))
    return has_failed or status.get("observedGeneration") == workload["metadata"]["generation"]


def _read_children(plane: ControlPlane, namespace: str) -> Children:
    found: dict[str, dict[str, set[str]]] = {family: defaultdict(set) for family in _CHILDREN}
    for family, paths in _CHILDREN.items():
        for path in paths:
            for child in plane.request("GET", path.format(namespace))["items"]:
                metadata = child["metadata"]
                if "deletionTimestamp" not in metadata:
                    workload = metadata["name"].removeprefix("data-").partition("-")[0]
                    found[family][workload].add(metadata["uid"])
    return Children(**found)


def changed_fields(before: Obj, after: Obj) -> set[Names]:
    """Return the fields in which two versions of a live object differ."""
    return set(_differing(_written_part(before), _written_part(after or before), ()))


def _written_part(obj: Obj) -> Obj:
    metadata = {"finalizers": obj["metadata"].get("finalizers")}
    for field in ("labels", "annotations"):
        entries = obj["metadata"].get(field, {})
        metadata[field] = {key: value for key, value in entries.items() if not key.startswith(_BOOKKEEPING)}
    return obj | {"metadata": metadata, "status": None}


def _differing(old: Any, new: Any, names: Names) -> Iterator[Names]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() | new.keys():
            yield from _differing(old.get(key), new.get(key), (*names, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _differing(*pair, names)
    elif type(old) is not type(new) or old != new:
        yield names


def restarts_a_container(fields: Iterable[Names], kind: str) -> bool:
    """Say whether a kubelet would restart a container of a bare Pod. There is none here to ask."""
    return kind == "Pod" and ("spec", "containers", "image") in fields


def has_lost_data(before: Obj, after: Obj) -> bool:
    """Say whether the object was deleted, or is a Secret that has lost a key."""
    if dig(after, "metadata", "uid") != before["metadata"]["uid"] or "deletionTimestamp" in after["metadata"]:
        return True
    return before["kind"] == "Secret" and not before.get("data", {}).keys() <= after.get("data", {}).keys()
