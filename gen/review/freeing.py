"""Builds the command that frees fields from other managers, so that the next sync removes them.

The command edits `managedFields` alone. It gives each field to the applier, and changes nothing that runs.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any

from jsonpointer import JsonPointer

from gen.apiserver.managed_fields import FieldTree, Manager, item_named, managers_of
from gen.kube.kubectl import kubectl
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, Path, get, locate

_ENTRIES = ("metadata", "managedFields")
# The time of an entry that the command makes for the applier. It tells us that the applier has not been there yet.
_NEVER = "1970-01-01T00:00:00Z"
# Other tools keep their own records in these, so they are freed key by key.
_SHARED_MAPPINGS = (("metadata", "annotations"), ("metadata", "labels"))


def outermost_missing(manifest: Obj, path: Path) -> Path:
    """Return the path of the largest field around this one that the manifest lacks.

    That is what must be freed. A probe whose handler alone went would be invalid.
    """
    for length in range(1, len(path)):
        if path[:length] not in _SHARED_MAPPINGS and get(manifest, path[:length]) in (ABSENT, None):
            return path[:length]
    return path


def names_in_tree(tree: FieldTree, obj: Obj, path: Path) -> list[str] | None:
    """Return the names that lead to a field in a manager's tree, or None if it has no node of its own there."""
    names = []
    value: Any = obj
    for step in path:
        key = locate(value, step)
        if key is None:
            return None
        value = value[key]
        if isinstance(key, str):
            name = f"f:{key}"
        else:
            name = next((each for each in tree if each.startswith("k:") and item_named(each).matches(value)), "")
        if name not in tree:
            return None
        names.append(name)
        tree = tree[name]
    return names


def holders_of(managers: Iterable[Manager], obj: Obj, path: Path) -> set[str]:
    """Return the names of the managers that hold a field by itself, and not only a whole list that it is in."""
    return {manager.name for manager in managers if names_in_tree(manager.fields, obj, path)}


def is_unheld(live: Obj, path: Path) -> bool:
    """Say whether a live field outside any list has no manager, as a default that the server filled in may have."""
    if not all(isinstance(step, str) for step in path) or get(live, path) is ABSENT:
        return False
    return not any(names_in_tree(each.fields, live, path) or each.owns(live, path) for each in managers_of(live))


def command_to_free(live: Obj, paths: Sequence[Path], field_manager: str) -> str:
    """Return the command that gives these fields to the applier's field manager. Empty if there is nothing to do."""
    entries = deepcopy(live["metadata"].get("managedFields") or [])
    freed = [[f"f:{step}" for step in path] for path in paths if is_unheld(live, path)]
    if freed and not entries:  # as in an object that was created empty
        return _patch_command(live, [_operation("add", (), [_new_entry(live, freed, field_manager)])])
    own = next((index for index, entry in enumerate(entries) if _is_own(entry, field_manager)), None)
    operations: list[Obj] = []
    for index, entry in enumerate(entries):
        held = [names for path in paths if (names := names_in_tree(entry.get("fieldsV1") or {}, live, path))]
        if held and index != own:
            # The server keeps the entries sorted by time, so the command checks that it still has the right one.
            operations.append(_operation("test", (index, "manager"), entry["manager"]))
            operations += [{"op": "remove", "path": _pointer((index, "fieldsV1", *names))} for names in held]
            freed += held
    if not freed:
        return ""
    if own is None:
        operations.append(_operation("add", ("-",), _new_entry(live, freed, field_manager)))
    else:
        operations.append(_operation("test", (own, "manager"), field_manager))
        for names, node in _add_nodes(entries[own]["fieldsV1"], freed):
            operations.append(_operation("add", (own, "fieldsV1", *names), node))
    return _patch_command(live, operations)


def with_nodes(tree: FieldTree, fields: Iterable[list[str]]) -> FieldTree:
    """Return a manager's tree with these fields too, each given by the names that lead to it."""
    result = deepcopy(tree)
    list(_add_nodes(result, fields))
    return result


def without_freed_fields(live: Obj) -> Obj:
    """Return the object without the entry that such a command has made, which is no sign that anything applies it."""
    entries = live["metadata"].get("managedFields") or []
    kept = [entry for entry in entries if entry.get("time") != _NEVER]
    if len(kept) == len(entries):
        return live
    return live | {"metadata": live["metadata"] | {"managedFields": kept}}


def _is_own(entry: Obj, field_manager: str) -> bool:
    return (entry.get("manager"), entry.get("operation"), entry.get("subresource")) == (field_manager, "Apply", None)


def _new_entry(live: Obj, freed: Iterable[list[str]], field_manager: str) -> Obj:
    return {
        "manager": field_manager,
        "operation": "Apply",
        "apiVersion": live["apiVersion"],
        "time": _NEVER,
        "fieldsType": "FieldsV1",
        "fieldsV1": with_nodes({}, freed),
    }


def _add_nodes(tree: FieldTree, fields: Iterable[list[str]]) -> Iterator[tuple[list[str], FieldTree]]:
    """Add each field to the tree, and yield each node that this adds, after the names that lead to it."""
    for names in fields:
        parent = tree
        for depth, name in enumerate(names):
            if name not in parent:
                node: FieldTree = {}
                for inner in reversed(names[depth + 1 :]):
                    node = {inner: node}
                parent[name] = node
                yield names[: depth + 1], deepcopy(node)
                break
            parent = parent[name]


def _pointer(below_entries: Sequence[str | int]) -> str:
    return str(JsonPointer.from_parts([*_ENTRIES, *below_entries]).path)


def _operation(name: str, below_entries: Sequence[str | int], value: Any) -> Obj:
    return {"op": name, "path": _pointer(below_entries), "value": value}


def _patch_command(live: Obj, operations: Sequence[Obj]) -> str:
    return kubectl("patch", Ref.of(live), "--type=json", "-p", json.dumps(operations, separators=(",", ":")))
