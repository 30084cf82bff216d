"""A model of forced server-side apply: what an object holds afterwards.

The server merges the manifest into the object. Then it removes each field that the applier's manager owned before
and that nobody owns now. A field goes with all that is inside it.
"""

import json
from collections.abc import Sequence
from typing import Any

from gen.apiserver.carried_over import as_updated
from gen.apiserver.defaults import field_schema
from gen.apiserver.managed_fields import FieldTree, element_tree, item_named
from gen.equality import is_same
from gen.kube.list_keys import elements_by_key, merge_key
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Item, Path

# Mappings of built-in kinds that are replaced whole.
_ATOMIC = frozenset(
    {"selector", "nodeSelector", "labelSelector", "namespaceSelector", "objectSelector", "podSelector", "roleRef"}
    | {"secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef", "secretRef"}
    | {"nodePublishSecretRef", "nodeStageSecretRef", "nodeExpandSecretRef"}
    | {"controllerPublishSecretRef", "controllerExpandSecretRef", "dataSource"}
    | {"requiredDuringSchedulingIgnoredDuringExecution", "required", "scopeSelector", "port", "resource"}
    | {"matchConstraints", "matchResources", "paramKind", "paramRef"}
)
# Lists that are merged by key, but whose elements are replaced whole.
_ATOMIC_ELEMENTS = frozenset({"ownerReferences", "secrets", "variables"})


def server_side_apply(
    live: Obj, manifest: Obj, released: Sequence[FieldTree], held: Sequence[FieldTree], schema: Obj | None = None
) -> Obj:
    """Return what the live object holds after the manifest is applied.

    `released` are the field trees of the applier's manager, and `held` are those of every other manager.
    """
    kind = Kind.of(live)
    result: Obj = _merge(kind, live, manifest, (), list(released), list(held), schema or {})
    return as_updated(result, live)


def _merge(
    kind: Kind, old: Any, new: Any, path: Path, ours: list[FieldTree], theirs: list[FieldTree], schema: Obj
) -> Any:
    """Merge the manifest's value `new`, which may be ABSENT, into the live value `old`.

    `ours` are the applier's field trees for this value, and `theirs` are those of the other managers.
    """
    if new is ABSENT:
        # The value stays, less whatever inside it only the applier owned.
        if ours and isinstance(old, dict):
            return _merge_mapping(kind, old, {}, path, ours, theirs, schema)
        if ours and isinstance(old, list):
            return _merge_list(kind, old, ABSENT, path, ours, theirs, schema)
        return old
    if new is None and old and isinstance(old, dict | list) and kind.builtin:
        # A null gives up what is inside the field, as an empty value does. What others own there stays.
        return _merge(kind, old, type(old)(), path, ours, theirs, schema) or None
    if isinstance(old, dict) and isinstance(new, dict) and not _is_atomic(kind, path, [*ours, *theirs], schema):
        return _merge_mapping(kind, old, new, path, ours, theirs, schema)
    if isinstance(old, list) and isinstance(new, list):
        return _merge_list(kind, old, new, path, ours, theirs, schema)
    return new


def _merge_mapping(
    kind: Kind, old: Obj, new: Obj, path: Path, ours: list[FieldTree], theirs: list[FieldTree], schema: Obj
) -> Obj | None:
    result = dict(new)
    for key, value in old.items():
        wanted = new.get(key, ABSENT)
        if is_same(wanted, value):
            continue
        name = f"f:{key}"
        our_trees = [tree[name] for tree in ours if name in tree]
        their_trees = [tree[name] for tree in theirs if name in tree]
        field_path = (*path, key)
        if wanted is ABSENT and our_trees and not their_trees and field_path != ("metadata",):
            continue  # the applier gave the field up and nobody else owns it, so it is removed
        result[key] = _merge(kind, value, wanted, field_path, our_trees, their_trees, field_schema(schema, key))
    if old and not result and kind.builtin:
        return None  # a mapping goes with its last field. If the manifest has it, the next apply brings it back
    return result


def _merge_list(
    kind: Kind, old: list[Any], new: Any, path: Path, ours: list[FieldTree], theirs: list[FieldTree], schema: Obj
) -> Any:
    fields = _list_key(kind, path, [*ours, *theirs], schema)
    before = _elements_by_key(old, fields)
    after = _elements_by_key([] if new is ABSENT else new, fields)
    if before is None or after is None:
        return old if new is ABSENT else new
    result = dict(after)
    for key, element in before.items():
        our_trees = _element_trees(ours, element)
        their_trees = _element_trees(theirs, element)
        if key not in after and not any(map(_owns_element, their_trees)) and any(map(_owns_element, our_trees)):
            continue  # the applier gave the element up and nobody else owns it, so it is removed
        wanted = after.get(key, ABSENT)
        result[key] = _merge(kind, element, wanted, (*path, key), our_trees, their_trees, schema.get("items") or {})
    return [result[key] for key in _merged_order(list(before), list(after)) if key in result]


def _is_atomic(kind: Kind, path: Path, trees: Sequence[FieldTree], schema: Obj) -> bool:
    """Say whether the mapping at `path` is replaced whole. It is not if a manager owns single fields of it."""
    if not path or any(trees):
        return False
    if kind.builtin:
        return path[-1] in _ATOMIC or (isinstance(path[-1], Item) and path[-2] in _ATOMIC_ELEMENTS)
    return schema.get("x-kubernetes-map-type") == "atomic"


def _list_key(kind: Kind, path: Path, trees: Sequence[FieldTree], schema: Obj) -> tuple[str, ...] | None:
    """Return the key fields of the list at `path`: () for a set, and None for a list that is replaced whole.

    The managers' field trees come first, because they show how the server really treats the list.
    """
    for tree in trees:
        for name in tree:
            if name.startswith("k:"):
                return tuple(field for field, _ in item_named(name).key)
            if name != ".":
                return ()
    if path == ("metadata", "finalizers") or schema.get("x-kubernetes-list-type") == "set":
        return ()
    fields = merge_key(kind, path) or tuple(schema.get("x-kubernetes-list-map-keys") or ())
    return fields or None


def _elements_by_key(elements: list[Any], fields: tuple[str, ...] | None) -> dict[Any, Any] | None:
    """Return the elements by their keys, or None if the list cannot be merged. In a set, the value is the key."""
    if fields is None:
        return None
    if fields:
        return elements_by_key(elements, fields)
    members = {json.dumps(element): element for element in elements}
    return members if len(members) == len(elements) else None


def _element_trees(trees: Sequence[FieldTree], element: Any) -> list[FieldTree]:
    """Return the parts of a list's field trees that describe this element."""
    found = []
    for tree in trees:
        subtree = element_tree(tree, element)
        if subtree is not None:
            found.append(subtree)
    return found


def _owns_element(tree: FieldTree) -> bool:
    """Say whether a tree owns the element itself, and not only fields inside it."""
    return not tree or "." in tree


def _merged_order(old: list[Any], new: list[Any]) -> list[Any]:
    """Return the keys in the manifest's order, with each that only `old` has kept after those that it followed."""
    order: list[Any] = []
    remaining = list(old)
    for key in new:
        while remaining and (remaining[0] not in new or remaining[0] in order):
            passed = remaining.pop(0)
            if passed not in order:
                order.append(passed)
        order.append(key)
    return order + [key for key in remaining if key not in order]
