"""Applies strategic merge patches, and computes the patch that turns one object into another."""

from typing import Any

from gen.equality import is_same
from gen.kube.list_keys import elements_by_key, merge_key
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Item, Path, format_path

DIRECTIVE = "$patch"
_SET_ORDER = "$setElementOrder/"
_REPLACE = {DIRECTIVE: "replace"}
_DELETE = {DIRECTIVE: "delete"}


class BadPatch(Exception):
    """A patch that cannot be applied. The message says what is wrong, and where in the patch."""


def apply_patch(kind: Kind, value: Any, patch: Any, path: Path = ()) -> Any:
    """Return the value with the patch applied.

    Mappings merge, and null removes a key. Lists merge by the server's key, or else are replaced.
    """
    if isinstance(patch, list):
        return _apply_list_patch(kind, value, patch, path)
    if not isinstance(patch, dict):
        return patch
    _check_directives(patch, path)
    result = dict(value) if isinstance(value, dict) and patch.get(DIRECTIVE) != "replace" else {}
    for key, change in patch.items():
        if change is None or change == _DELETE:
            result.pop(key, None)
        elif key != DIRECTIVE and not key.startswith(_SET_ORDER):
            result[key] = apply_patch(kind, result.get(key), change, (*path, key))
    for key, element_keys in patch.items():
        if key.startswith(_SET_ORDER):
            name = key.removeprefix(_SET_ORDER)
            order = [Item(tuple(element_key.items())) for element_key in element_keys]
            if isinstance(result.get(name), list):
                result[name] = _reorder(result[name], order)
    return result


def _check_directives(patch: Obj, path: Path) -> None:
    """Raise BadPatch if a mapping of the patch holds a directive that is malformed or not supported."""
    for key, value in patch.items():
        if key == DIRECTIVE and value in ("replace", "merge"):
            continue
        if key.startswith(("$patch", "$retainKeys", "$deleteFrom")):
            raise BadPatch(f"{format_path((*path, key))} is not supported here")
        if key.startswith(_SET_ORDER) and not (
            isinstance(value, list) and all(isinstance(each, dict) for each in value)
        ):
            raise BadPatch(f"{format_path((*path, key))} should be a list of mappings")


def _reorder(elements: list[Any], order: list[Item]) -> list[Any]:
    """Sort the elements into this order. Those that it does not name go last."""

    def position(element: Any) -> int:
        for index, item in enumerate(order):
            if item.matches(element):
                return index
        return len(order)

    return sorted(elements, key=position)


def _apply_list_patch(kind: Kind, value: Any, patch: list[Any], path: Path) -> list[Any]:
    fields = merge_key(kind, path)
    if not fields or _REPLACE in patch:
        if any(isinstance(element, dict) and element.get(DIRECTIVE) == "delete" for element in patch):
            raise BadPatch(f"{format_path(path)} has no merge key, so it can only be replaced whole")
        return [element for element in patch if element != _REPLACE]
    result = elements_by_key(value if isinstance(value, list) else [], fields)
    changes = elements_by_key(patch, fields)
    if result is None or changes is None:
        raise BadPatch(f"each element of {format_path(path)} needs a {fields[0]} of its own")
    for item, change in changes.items():
        if change.get(DIRECTIVE) == "delete":
            result.pop(item, None)
        else:
            result[item] = apply_patch(kind, result.get(item), change, (*path, item))
    return list(result.values())


def patch_between(kind: Kind, old: Obj, new: Obj, path: Path = ()) -> Obj:
    """Return the patch that turns `old` into `new`."""
    patch: Obj = {key: None for key in old if key not in new}
    for key, wanted in new.items():
        present = old.get(key)
        field_path = (*path, key)
        if is_same(present, wanted):
            continue
        if isinstance(present, dict) and isinstance(wanted, dict):
            patch[key] = patch_between(kind, present, wanted, field_path)
        elif isinstance(present, list) and isinstance(wanted, list) and merge_key(kind, field_path):
            patch |= _list_patch(kind, present, wanted, field_path)
        else:
            patch[key] = wanted
    return patch


def _list_patch(kind: Kind, old: list[Any], new: list[Any], path: Path) -> Obj:
    """Return the entries that patch a keyed list, to go in the mapping that holds the list."""
    name = str(path[-1])
    fields = merge_key(kind, path)
    before = elements_by_key(old, fields)
    after = elements_by_key(new, fields)
    if before is None or after is None:
        return {name: [_REPLACE, *new]}

    def key_of(element: Obj) -> Obj:
        return {field: element[field] for field in fields if field in element}

    changes = [key_of(element) | _DELETE for item, element in before.items() if item not in after]
    for item, element in after.items():
        if not is_same(before.get(item), element):
            changes.append(key_of(element) | patch_between(kind, before.get(item, {}), element, (*path, item)))
    patch: Obj = {}
    if changes:
        patch[name] = changes
    # Order can matter. That of env, for one, is part of the pod template.
    merged_order = [item for item in before | after if item in after]
    if merged_order != list(after):
        patch[_SET_ORDER + name] = [key_of(element) for element in new]
    return patch
