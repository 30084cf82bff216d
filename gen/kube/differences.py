"""The fields in which two versions of an object differ. List elements are matched by their keys."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gen.kube.list_keys import by_item, server_key
from gen.kube.objects import Kind
from gen.kube.paths import ABSENT, Item, Path


class Difference(NamedTuple):
    path: Path
    before: Any  # or ABSENT
    after: Any


def differences(kind: Kind, before: Any, after: Any, path: Path = ()) -> Iterator[Difference]:
    """A list element that comes or goes is one difference, and so is a list whose order changes."""
    if before == after:
        return
    old, new = children(kind, path, before), children(kind, path, after)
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
    """What a value holds, by step. None for a scalar, and for a list whose elements have no keys."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        # Where the server sees one value, people still know elements by name.
        return by_item(value, server_key(kind, path) or ("name",))
    return None


def _is_reordered(old: dict[Any, Any], new: dict[Any, Any]) -> bool:
    kept = [step for step in old if isinstance(step, Item) and step in new]
    return kept != [step for step in new if isinstance(step, Item) and step in old]
