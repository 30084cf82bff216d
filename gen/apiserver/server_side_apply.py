"""A model of forced server-side apply: what an object holds afterwards.

The server merges the manifest into the object. Then it removes each field that the applier's manager owned before
and that nobody owns now. A field goes with all that is inside it.
"""

import json
from collections.abc import Sequence
from typing import Any

from gen.apiserver.defaults import field_schema
from gen.apiserver.managed_fields import FieldTree, element_tree, item_named
from gen.kube import kinds
from gen.kube.list_keys import by_item, server_key
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import ABSENT, Path, find, with_value, without

# Mappings of built-in kinds that are replaced whole.
_ATOMIC = frozenset(
    {"selector", "nodeSelector", "labelSelector", "namespaceSelector", "objectSelector", "podSelector", "roleRef"}
    | {"secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef", "secretRef"}
)
# The server carries these over from the old Service when an update leaves them out.
_ALLOCATED = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")


def server_side_apply(
    live: Obj, manifest: Obj, released: Sequence[FieldTree], held: Sequence[FieldTree], schema: Obj | None = None
) -> Obj:
    """`released` are the fields that the applier's manager has, and `held` those of every other manager."""
    kind = Kind.of(live)

    def merged(old: Any, new: Any, path: Path, mine: list[FieldTree], theirs: list[FieldTree], shape: Obj) -> Any:
        if new is ABSENT and not mine:
            return old
        if isinstance(old, dict) and (new is ABSENT or isinstance(new, dict)):
            if new is ABSENT or not _is_atomic(kind, path, [*mine, *theirs], shape):
                return merged_mapping(old, {} if new is ABSENT else new, path, mine, theirs, shape)
        elif isinstance(old, list) and (new is ABSENT or isinstance(new, list)):
            return merged_list(old, new, path, mine, theirs, shape)
        return old if new is ABSENT else new

    def merged_mapping(
        old: Obj, new: Obj, path: Path, mine: list[FieldTree], theirs: list[FieldTree], shape: Obj
    ) -> Obj:
        result = dict(new)
        for key, value in old.items():
            wanted, name = new.get(key, ABSENT), f"f:{key}"
            if wanted == value:
                continue
            mine_here = [tree[name] for tree in mine if name in tree]
            theirs_here = [tree[name] for tree in theirs if name in tree]
            if wanted is not ABSENT or theirs_here or not mine_here or (*path, key) == ("metadata",):
                result[key] = merged(value, wanted, (*path, key), mine_here, theirs_here, field_schema(shape, key))
        return result

    def merged_list(
        old: list[Any], new: Any, path: Path, mine: list[FieldTree], theirs: list[FieldTree], shape: Obj
    ) -> Any:
        fields = _list_key(kind, path, [*mine, *theirs], shape)
        before, after = _members(old, fields), _members([] if new is ABSENT else new, fields)
        if before is None or after is None:
            return old if new is ABSENT else new
        result = dict(after)
        for key, element in before.items():
            mine_here, theirs_here = _about(mine, element), _about(theirs, element)
            if key in after or any(map(_owns_itself, theirs_here)) or not any(map(_owns_itself, mine_here)):
                at, inside = (*path, key), shape.get("items") or {}
                result[key] = merged(element, after.get(key, ABSENT), at, mine_here, theirs_here, inside)
        return [result[key] for key in _interleaved(list(before), list(after)) if key in result]

    result: Obj = merged(live, manifest, (), list(released), list(held), schema or {})
    return _with_allocations(result, live) if kind == kinds.SERVICE else result


def _is_atomic(kind: Kind, path: Path, trees: Sequence[FieldTree], shape: Obj) -> bool:
    if not path or any(trees):
        return False
    return path[-1] in _ATOMIC if kind.builtin else shape.get("x-kubernetes-map-type") == "atomic"


def _list_key(kind: Kind, path: Path, trees: Sequence[FieldTree], shape: Obj) -> tuple[str, ...] | None:
    """The fields that key a list, none for a set, or None if it is replaced whole. Its managers know best."""
    for name in (name for tree in trees for name in tree if name != "."):
        return tuple(field for field, _ in item_named(name).key) if name.startswith("k:") else ()
    if path == ("metadata", "finalizers") or shape.get("x-kubernetes-list-type") == "set":
        return ()
    return server_key(kind, path) or tuple(shape.get("x-kubernetes-list-map-keys") or ()) or None


def _members(elements: list[Any], fields: tuple[str, ...] | None) -> dict[Any, Any] | None:
    if fields is None:
        return None
    return by_item(elements, fields) if fields else {json.dumps(element): element for element in elements}


def _about(trees: Sequence[FieldTree], element: Any) -> list[FieldTree]:
    return [found for tree in trees if (found := element_tree(tree, element)) is not None]


def _owns_itself(tree: FieldTree) -> bool:
    return not tree or "." in tree


def _interleaved(old: list[Any], new: list[Any]) -> list[Any]:
    """The manifest's order, with each element that it lacks kept behind those that it followed."""
    order: list[Any] = []
    left = list(old)
    for key in new:
        while left and (left[0] not in new or left[0] in order):
            if (passed := left.pop(0)) not in order:
                order.append(passed)
        order.append(key)
    return order + [key for key in left if key not in order]


def _with_allocations(service: Obj, live: Obj) -> Obj:
    old, spec = live.get("spec") or {}, service.get("spec") or {}
    kind = spec.get("type", "ClusterIP")
    if kind != "ExternalName":
        spec = spec | {key: old[key] for key in _ALLOCATED if key in old and not spec.get(key)}
    if kind == "LoadBalancer" and spec.get("externalTrafficPolicy") == "Local" and "healthCheckNodePort" in old:
        spec = {"healthCheckNodePort": old["healthCheckNodePort"], **spec}
    node_ports = {port.get("name"): port.get("nodePort") for port in old.get("ports") or ()}
    for path, port in find(spec, "ports[]"):
        allocated = node_ports.get(dig(port, "name"))
        if allocated and kind not in ("NodePort", "LoadBalancer"):
            spec = without(spec, (*path, "nodePort"))
        elif allocated and not port.get("nodePort"):
            spec = with_value(spec, (*path, "nodePort"), allocated)
    return service | {"spec": spec}
