"""Strategic merge patches: applying one, and writing the one that turns an object into another."""

from typing import Any

from gen.kube.list_keys import by_item, server_key
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Item, Path, show

DIRECTIVE, _ORDER = "$patch", "$setElementOrder/"
_REPLACE = {DIRECTIVE: "replace"}


class BadPatch(Exception):
    """Says what is wrong with the patch, and where in it."""


def apply_patch(kind: Kind, value: Any, patch: Any, path: Path = ()) -> Any:
    """Mappings merge, and null removes a key. Lists merge by the server's key, or else are replaced."""
    if isinstance(patch, list):
        return _patched_list(kind, value, patch, path)
    if not isinstance(patch, dict):
        return patch
    for key in patch:
        is_known = key.startswith(_ORDER) or (key == DIRECTIVE and patch[key] in ("replace", "merge"))
        if key.startswith(("$patch", "$retainKeys", "$deleteFrom")) and not is_known:
            raise BadPatch(f"{show((*path, key))} is not supported here")
    result = dict(value) if isinstance(value, dict) and patch.get(DIRECTIVE) != "replace" else {}
    for key, change in patch.items():
        if change is None or change == {DIRECTIVE: "delete"}:
            result.pop(key, None)
        elif key != DIRECTIVE and not key.startswith(_ORDER):
            result[key] = apply_patch(kind, result.get(key), change, (*path, key))
    for key in (key.removeprefix(_ORDER) for key in patch if key.startswith(_ORDER)):
        order = [Item(tuple(each.items())) for each in patch[_ORDER + key]]
        if key in result:
            ranked = [
                (next((rank for rank, item in enumerate(order) if item.matches(each)), len(order)), each)
                for each in result[key]
            ]
            result[key] = [each for _, each in sorted(ranked, key=lambda pair: pair[0])]
    return result


def _patched_list(kind: Kind, value: Any, patch: list[Any], path: Path) -> list[Any]:
    fields = server_key(kind, path)
    if not fields or _REPLACE in patch:
        if any(isinstance(each, dict) and each.get(DIRECTIVE) == "delete" for each in patch):
            raise BadPatch(f"{show(path)} has no merge key, so it can only be replaced whole")
        return [each for each in patch if each != _REPLACE]
    result, changes = by_item(value if isinstance(value, list) else [], fields), by_item(patch, fields)
    if result is None or changes is None:
        raise BadPatch(f"each element of {show(path)} needs a {fields[0]} of its own")
    for item, change in changes.items():
        if change.get(DIRECTIVE) == "delete":
            result.pop(item, None)
        else:
            result[item] = apply_patch(kind, result.get(item), change, (*path, item))
    return list(result.values())


def patch_between(kind: Kind, old: Obj, new: Obj, path: Path = ()) -> Obj:
    patch: Obj = dict.fromkeys(key for key in old if key not in new)
    for key, wanted in new.items():
        present, at = old.get(key), (*path, key)
        if present == wanted:
            continue
        if isinstance(present, dict) and isinstance(wanted, dict):
            patch[key] = patch_between(kind, present, wanted, at)
        elif isinstance(present, list) and isinstance(wanted, list) and server_key(kind, at):
            patch |= _list_patch(kind, present, wanted, at)
        else:
            patch[key] = wanted
    return patch


def _list_patch(kind: Kind, old: list[Any], new: list[Any], path: Path) -> Obj:
    name, fields = str(path[-1]), server_key(kind, path)
    before, after = by_item(old, fields), by_item(new, fields)
    if before is None or after is None:
        return {name: [_REPLACE, *new]}

    def key_of(element: Obj) -> Obj:
        return {field: element[field] for field in fields if field in element}

    elements = [key_of(each) | {DIRECTIVE: "delete"} for item, each in before.items() if item not in after]
    elements += [
        key_of(each) | patch_between(kind, before.get(item, {}), each, (*path, item))
        for item, each in after.items()
        if before.get(item) != each
    ]
    # The order of env, for one, is part of the pod template.
    is_in_order = [item for item in before | after if item in after] == list(after)
    return ({name: elements} if elements else {}) | ({} if is_in_order else {_ORDER + name: list(map(key_of, new))})
