"""Whether each kind is namespaced, as far as the repository shows."""

from collections.abc import Iterable

from gen.kube.kinds import CLUSTER_SCOPED, CRD
from gen.kube.objects import Kind, Obj, dig
from gen.kube.references import defined_kind
from gen.model.lock import Lock

Scopes = dict[Kind, bool]


def scopes_of(lock: Lock | None, objects: Iterable[Obj]) -> Scopes:
    scopes = {}
    for obj in objects:
        kind = Kind.of(obj)
        if kind.builtin:
            scopes[kind] = kind not in CLUSTER_SCOPED
        if kind == CRD:
            scopes[defined_kind(obj)] = dig(obj, "spec", "scope") == "Namespaced"
    return scopes | (lock.scopes() if lock else {})
