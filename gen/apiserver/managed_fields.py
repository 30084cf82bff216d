"""Reads `metadata.managedFields`: who wrote which field of a live object.

Each entry's `fieldsV1` is a tree. `f:NAME` is a field, `k:{...}` the list element with that key, `v:...` a
member of a set, and `.` the node itself. A node with no children is owned whole.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gen.kube.objects import Obj, labels
from gen.kube.paths import Item, Path, locate

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
FLUX_MANAGER = "kustomize-controller"
ARGO_MANAGER = "argocd-controller"

FieldTree = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Manager:
    name: str
    operation: str  # "Apply" or "Update"
    subresource: str
    fields: FieldTree

    def owns(self, obj: Obj, path: Path) -> bool:
        """Whether it wrote the field of `obj` at `path`, or something inside it."""
        tree: FieldTree | None = self.fields
        value: Any = obj
        for step in path:
            if tree is None or (at := locate(value, step)) is None:
                return False
            if not tree and isinstance(value, list):
                return True
            tree = tree.get(f"f:{at}") if isinstance(at, str) else element_tree(tree, value[at])
            value = value[at]
        return tree is not None


def managers_of(obj: Obj, *, of_status: bool = False) -> list[Manager]:
    """Those who wrote the object. Those who report its status can hold annotations too, but are no authors."""
    return [
        Manager(
            entry.get("manager", ""),
            entry.get("operation", ""),
            entry.get("subresource", ""),
            entry.get("fieldsV1") or {},
        )
        for entry in obj["metadata"].get("managedFields") or ()
        if of_status or (entry.get("subresource") != "status" and set(entry.get("fieldsV1") or ()) != {"f:status"})
    ]


def element_tree(tree: FieldTree, element: Any) -> FieldTree | None:
    """The part of a list's tree that is about this element."""
    for name, child in tree.items():
        if name.startswith("k:") and item_named(name).matches(element):
            return dict(child)
        if name.startswith("v:") and json.loads(name[2:]) == element:
            return dict(child)
    return None


@lru_cache(maxsize=4096)
def item_named(name: str) -> Item:
    return Item(tuple(json.loads(name[2:]).items()))


def is_held_by_others(live: Obj, path: Path, label: str) -> bool:
    """Whether the field has a manager besides those who wrote this label, or the label is missing."""
    holders, labellers = (
        {each.name for each in managers_of(live) if each.owns(live, at)} for at in (path, ("metadata", "labels", label))
    )
    return label not in labels(live) or not holders <= labellers
