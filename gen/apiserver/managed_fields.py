"""Reads `metadata.managedFields`: who wrote which field of a live object.

Each entry's `fieldsV1` is a tree. `f:NAME` is a field, `k:{...}` the list element with that key, `v:...` a
member of a set, and `.` the node itself. A node with no children is owned whole.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from gen.kube.objects import Obj, labels
from gen.kube.paths import Item, Path, Step, locate

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_ONLY_STATUS = {"f:status"}

FieldTree = dict[str, Any]


class Manager(NamedTuple):
    """One entry of `managedFields`: a field manager, and the fields that it owns."""

    name: str
    operation: str  # "Apply" or "Update"
    subresource: str
    fields: FieldTree

    def owns(self, obj: Obj, path: Path) -> bool:
        """Say whether this manager wrote the field of `obj` at `path`, or something inside it."""
        return tree_has(self.fields, obj, path, locate, element_tree)


def tree_has(
    fields: FieldTree,
    obj: Obj,
    path: Path,
    find_child: Callable[[Any, Step], str | int | None],
    find_element_tree: Callable[[FieldTree, Any], FieldTree | None],
) -> bool:
    """Say whether a tree has the field of `obj` at `path`, or something inside it. The caller says how to search."""
    tree: FieldTree | None = fields
    value: Any = obj
    for step in path:
        if tree is None:
            return False
        key = find_child(value, step)
        if key is None:
            return False
        if not tree and isinstance(value, list):  # the list is owned whole
            return True
        value = value[key]
        tree = tree.get(f"f:{key}") if isinstance(key, str) else find_element_tree(tree, value)
    return tree is not None


def managers_of(obj: Obj, *, include_status: bool = False) -> list[Manager]:
    """Return the object's field managers.

    Those that only report its status are left out unless `include_status` is set. They can own annotations too, but
    they are not the object's authors.
    """
    managers = []
    for entry in obj["metadata"].get("managedFields") or ():
        if include_status or not _is_status(entry):
            name, operation = entry.get("manager", ""), entry.get("operation", "")
            managers.append(Manager(name, operation, entry.get("subresource", ""), entry.get("fieldsV1") or {}))
    return managers


def manager_names(obj: Obj) -> list[str]:
    """Return the names of the managers that `managers_of` gives. This is quicker, since it makes none."""
    return [entry.get("manager", "") for entry in obj["metadata"].get("managedFields") or () if not _is_status(entry)]


def _is_status(entry: Obj) -> bool:
    return entry.get("subresource") == "status" or (entry.get("fieldsV1") or {}).keys() == _ONLY_STATUS


def element_tree(tree: FieldTree, element: Any) -> FieldTree | None:
    """Return the part of a list's tree that describes this element, or None if there is none."""
    for name, child in tree.items():
        if name.startswith("k:") and item_named(name).matches(element):
            return dict(child)
        if name.startswith("v:") and json.loads(name[2:]) == element:
            return dict(child)
    return None


@lru_cache(maxsize=4096)
def item_named(name: str) -> Item:
    """Return the path step for a name of the form `k:{...}`."""
    return Item(tuple(json.loads(name[2:]).items()))


def is_held_by_others(live: Obj, path: Path, label: str) -> bool:
    """Say whether the field has a manager besides those that wrote this label, or the label is missing."""
    managers = managers_of(live)
    field_owners = {manager.name for manager in managers if manager.owns(live, path)}
    label_owners = {manager.name for manager in managers if manager.owns(live, ("metadata", "labels", label))}
    return label not in labels(live) or not field_owners <= label_owners
