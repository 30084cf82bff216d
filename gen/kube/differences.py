"""Finds the fields in which two versions of an object differ. List elements are matched by their keys."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gen.equality import is_same
from gen.kube.list_keys import elements_by_key, merge_key
from gen.kube.objects import Kind
from gen.kube.paths import ABSENT, Item, Path


class Difference(NamedTuple):
    """One field that differs, with its value on each side."""

    path: Path
    before: Any  # or ABSENT
    after: Any


def differences(kind: Kind, before: Any, after: Any, path: Path = ()) -> Iterator[Difference]:
    """Yield each field in which `before` and `after` differ.

    A list element that is added or removed is one difference, and so is a list whose order changes.
    """
    if is_same(before, after):
        return
    old = children(kind, path, before)
    new = children(kind, path, after)
    # Any other container that is added or removed is reported child by child.
    is_element = bool(path) and isinstance(path[-1], Item)
    if not is_element and before is ABSENT and new:
        old = {}
    elif not is_element and after is ABSENT and old:
        new = {}
    if old is None or new is None or _is_reordered(old, new) or {type(before), type(after)} == {dict, list}:
        yield Difference(path, before, after)
        return
    for step in old | new:
        yield from differences(kind, old.get(step, ABSENT), new.get(step, ABSENT), (*path, step))


def children(kind: Kind, path: Path, value: Any) -> dict[Any, Any] | None:
    """Return the children of a mapping or a list, by the path step that leads to each.

    The result is None for a scalar, and for a list whose elements have no keys.
    """
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        # Even in a list that the server replaces whole, people know the elements by name.
        return elements_by_key(value, merge_key(kind, path) or ("name",))
    return None


def _is_reordered(old: dict[Any, Any], new: dict[Any, Any]) -> bool:
    """Say whether the list elements that both sides have are in a different order."""
    old_order = [step for step in old if isinstance(step, Item) and step in new]
    new_order = [step for step in new if isinstance(step, Item) and step in old]
    return old_order != new_order
