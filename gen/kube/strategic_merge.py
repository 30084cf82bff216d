"""Applies strategic merge patches, and computes the patch that turns one object into another."""

from typing import Any

from gen.equality import is_same
from gen.kube.list_edits import BadEdit, apply_edits, edits_between
from gen.kube.list_keys import elements_by_key, is_merged_by_value, merge_key
from gen.kube.list_order import merged_order
from gen.kube.objects import Kind, Obj
from gen.kube.paths import KEY_DEFAULTS, Item, Path, format_path

DIRECTIVE = "$patch"
REPLACE = {DIRECTIVE: "replace"}
_MERGE = {DIRECTIVE: "merge"}
_DELETE = {DIRECTIVE: "delete"}
EDIT = "$edit/"  # our own, for a list that Kubernetes can only replace
_SET_ORDER = "$setElementOrder/"
_DELETE_VALUES = "$deleteFromPrimitiveList/"


class BadPatch(Exception):
    """A patch that cannot be applied. The message says what is wrong, and where in the patch."""


def apply_patch(kind: Kind, value: Any, patch: Any, path: Path = ()) -> Any:
    """Return the value with the patch applied.

    Mappings merge, and null removes a key. Lists merge as the server merges them, or else are replaced.
    """
    if isinstance(patch, list):
        return _apply_list_patch(kind, value if isinstance(value, list) else [], patch, path)
    if not isinstance(patch, dict):
        return patch
    _check_directives(kind, patch, path)
    result = dict(value) if isinstance(value, dict) and patch.get(DIRECTIVE) != "replace" else {}
    for key, change in patch.items():
        if key.startswith(EDIT):
            name = key.removeprefix(EDIT)
            result[name] = _edit_list(result.get(name), change, (*path, key))
        elif change is None or _says_delete(change) or change == [_DELETE]:
            result.pop(key, None)
        elif key != DIRECTIVE and not key.startswith((_SET_ORDER, _DELETE_VALUES)):
            result[key] = apply_patch(kind, result.get(key), change, (*path, key))
    for key, listed in patch.items():
        name = key.partition("/")[2]
        if key.startswith(_SET_ORDER) and isinstance(result.get(name), list):
            result[name] = _reorder(result[name], listed)
        elif key.startswith(_DELETE_VALUES) and isinstance(result.get(name), list):
            result[name] = [element for element in result[name] if element not in listed]
    return result


def _edit_list(elements: Any, edits: Any, path: Path) -> list[Any]:
    if not isinstance(elements, list | None):
        raise BadPatch(f"{format_path(path)} is for a field that is no list")
    try:
        return apply_edits(elements or [], edits)
    except BadEdit as error:
        raise BadPatch(f"{format_path(path)}: {error}") from None


def _says_delete(patch: Any) -> bool:
    return isinstance(patch, dict) and patch.get(DIRECTIVE) == "delete"


def _is_list_of(element_type: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(element, element_type) for element in value)


def _check_directives(kind: Kind, patch: Obj, path: Path) -> None:
    """Raise BadPatch if a mapping of the patch holds a directive that is malformed or not supported."""
    for key, value in patch.items():
        if key == DIRECTIVE and value in ("replace", "merge"):
            continue
        is_about_a_list = key.startswith((_SET_ORDER, _DELETE_VALUES))
        if is_about_a_list and is_merged_by_value(kind, (*path, key.partition("/")[2])):
            if not _is_list_of(str, value):
                raise BadPatch(f"{format_path((*path, key))} should be a list of strings")
        elif key.startswith((DIRECTIVE, "$retainKeys", "$deleteFrom")):
            raise BadPatch(f"{format_path((*path, key))} is not supported here")
        elif is_about_a_list and not _is_list_of(dict, value):
            raise BadPatch(f"{format_path((*path, key))} should be a list of mappings")


def _reorder(elements: list[Any], order: list[Any]) -> list[Any]:
    """Sort the elements into the order of a `$setElementOrder`. Those that it does not name go last."""

    def position(element: Any) -> int:
        for index, entry in enumerate(order):
            if entry == element or (isinstance(entry, dict) and Item(tuple(entry.items())).matches(element)):
                return index
        return len(order)

    return sorted(elements, key=position)


def _apply_list_patch(kind: Kind, old: list[Any], patch: list[Any], path: Path) -> list[Any]:
    elements = [element for element in patch if element not in (REPLACE, _MERGE)]
    if REPLACE not in patch:
        if fields := merge_key(kind, path):
            return _merge_by_key(kind, old, elements, fields, path)
        if patch and is_merged_by_value(kind, path):  # an empty list says that there are to be none
            return _merge_by_value(old, elements, path)
    if _MERGE in patch or any(map(_says_delete, elements)):
        raise BadPatch(f"{format_path(path)} has no merge key, so it can only be replaced whole")
    return elements


def _merge_by_value(old: list[Any], patch: list[Any], path: Path) -> list[Any]:
    if not _is_list_of(str, [*old, *patch]):
        raise BadPatch(f"{format_path(path)} should be a list of strings")
    return merged_order(list(dict.fromkeys(old)), list(dict.fromkeys(patch)))


def _merge_by_key(kind: Kind, old: list[Any], patch: list[Any], fields: tuple[str, ...], path: Path) -> list[Any]:
    present, changes = elements_by_key(old, fields), elements_by_key(patch, fields)
    needed = " and a ".join(field for field in fields if field not in KEY_DEFAULTS)
    rule = f"each element of {format_path(path)} needs a {needed} of its own"
    if changes is None:
        raise BadPatch(rule)
    if present is None:
        raise BadPatch(f"{rule} in the object too, or else the patch must replace the list with `- $patch: replace`")
    deleted = {item for item, change in changes.items() if _says_delete(change)}
    patched = {
        item: apply_patch(kind, present.get(item), change, (*path, item))
        for item, change in changes.items()
        if item not in deleted
    }
    elements = present | patched
    return [elements[item] for item in merged_order([item for item in present if item not in deleted], list(patched))]


def patch_between(kind: Kind, old: Obj, new: Obj, path: Path = (), *, edits_lists: bool = False) -> Obj:
    """Return the patch that turns `old` into `new`.

    With `edits_lists`, it names only the changed elements of a list without a merge key. It then still fits, and hides
    nothing, when a later version of `old` has other elements.
    """
    patch: Obj = {key: None for key in old if key not in new}
    for key, wanted in new.items():
        present = old.get(key)
        field_path = (*path, key)
        if is_same(present, wanted):
            continue
        if isinstance(wanted, dict):
            before = present if isinstance(present, dict) else {}
            patch[key] = patch_between(kind, before, wanted, field_path, edits_lists=edits_lists)
        elif isinstance(wanted, list) and merge_key(kind, field_path):
            patch |= _patch_by_key(kind, present if isinstance(present, list) else [], wanted, field_path, edits_lists)
        elif isinstance(wanted, list) and is_merged_by_value(kind, field_path):
            patch[key] = _patch_by_value(present if isinstance(present, list) else [], wanted)
        elif edits_lists and (edits := _edits_for(present, wanted)):
            patch[EDIT + key] = edits
        else:
            patch[key] = wanted
    return patch


def _edits_for(old: Any, new: Any) -> list[Obj] | None:
    if old and isinstance(old, list) and isinstance(new, list):
        return edits_between(old, new)
    return None


def _patch_by_value(old: list[Any], new: list[Any]) -> list[Any]:
    """Return the whole of the new list, marked as a replacement unless merging it would give the same."""
    can_merge = _is_list_of(str, new) and len(set(new)) == len(new) and all(element in new for element in old)
    return new if can_merge else [REPLACE, *new]


def _patch_by_key(kind: Kind, old: list[Any], new: list[Any], path: Path, edits_lists: bool) -> Obj:
    """Return the entries that patch a keyed list, to go in the mapping that holds the list."""
    name = str(path[-1])
    fields = merge_key(kind, path)
    before = elements_by_key(old, fields)
    after = elements_by_key(new, fields)
    if before is None or after is None:
        return {name: [REPLACE, *new]}

    def key_of(element: Obj) -> Obj:
        return {field: element[field] for field in fields if field in element}

    changes = [key_of(element) | _DELETE for item, element in before.items() if item not in after]
    for item, element in after.items():
        if not is_same(before.get(item), element):
            change = patch_between(kind, before.get(item, {}), element, (*path, item), edits_lists=edits_lists)
            if any(field in change and field not in element for field in fields):
                change = REPLACE | patch_between(kind, {}, element, (*path, item))  # null cannot be a part of a key
            changes.append(key_of(element) | change)
    patch: Obj = {}
    if changes or not old:
        patch[name] = changes
    # Order can matter. That of env, for one, is part of the pod template.
    if [item for item in before | after if item in after] != list(after):
        patch[_SET_ORDER + name] = [dict(item.key) for item in after]
    return patch
