"""Copies fields from one version of an object to another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from gen.kube.list_index import ListIndex, key_of
from gen.kube.paths import ABSENT, Item, Path, Step, get


def copy_field(target: Any, source: Any, path: Path) -> Any:
    """Return a copy of `target` whose field at `path` is as in `source`."""
    return copy_fields(target, source, [path])


def copy_fields(target: Any, source: Any, paths: Sequence[Path]) -> Any:
    """Return `target` with the fields at these paths as in `source`. Each mapping and list on the way is copied once.

    If `source` lacks a field, it is removed, along with any emptied parent that `source` also lacks.
    """
    if not paths:
        return target
    if () in paths:
        return source
    container = dict if isinstance(paths[0][0], str) else list
    if not isinstance(target, container):
        return copy_fields(container(), source, paths) or (ABSENT if target is None else target)
    inner_paths: dict[Step, list[Path]] = defaultdict(list)
    for path in paths:
        inner_paths[path[0]].append(path[1:])
    if isinstance(target, list):
        return _copy_elements(target, source, inner_paths)
    copy = dict(target)
    for key, inner in inner_paths.items():
        copy[key] = _copy_child(target.get(key, ABSENT), get(source, (key,)), inner)
    return {key: child for key, child in copy.items() if child is not ABSENT}


def _copy_child(child: Any, source_child: Any, paths: Sequence[Path]) -> Any:
    """Return a child with these fields copied, or ABSENT if it goes."""
    result = copy_fields(child, source_child, paths)
    return ABSENT if source_child is ABSENT and not result else result


def _copy_elements(target: list[Any], source: Any, inner_paths: Mapping[Step, Sequence[Path]]) -> list[Any]:
    """Return the list with fields of its elements copied.

    A new element goes after the nearest one that precedes it in `source`, or else first.
    """
    index = ListIndex()
    kept = list(target)
    added: dict[Item, Any] = {}
    for step, inner in inner_paths.items():
        position = index.locate(target, step)
        if isinstance(position, int):
            kept[position] = _copy_child(target[position], index.get(source, (step,)), inner)
        elif isinstance(step, Item) and (new := copy_fields(ABSENT, index.get(source, (step,)), inner)) is not ABSENT:
            added[step] = new if () in inner else dict(step.key) | new  # a part needs the element's key beside it

    added_after: dict[int, list[Any]] = defaultdict(list)
    for fields in {tuple(name for name, _ in item.key): None for item in added}:
        previous = -1
        for item in filter(None, (key_of(element, fields) for element in source)):
            if item in added:
                added_after[previous].append(added.pop(item))
            elif isinstance(position := index.locate(target, item), int):
                previous = position
    result = added_after[-1]
    for position, element in enumerate(kept):
        result += [element, *added_after.get(position, ())]
    return [element for element in result if element is not ABSENT]
