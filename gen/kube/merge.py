"""Copies one field from one version of an object to another."""

from typing import Any

from gen.kube.paths import ABSENT, Item, Path, get, locate


def copy_field(target: Any, source: Any, path: Path) -> Any:
    """Return a copy of `target` whose field at `path` is as in `source`.

    If `source` lacks the field, it is removed, along with any emptied parent that `source` also lacks.
    """
    if not path or target is ABSENT or target is None:
        return _extract(source, path)
    step, rest = path[0], path[1:]
    source_child = get(source, (step,))
    key = locate(target, step)
    copy = target.copy()
    if key is not None:
        copy[key] = copy_field(target[key], source_child, rest)
        if copy[key] is ABSENT or (source_child is ABSENT and not copy[key]):
            del copy[key]
        return copy
    new = _extract(source_child, rest)
    if new is ABSENT:
        return copy
    if isinstance(step, Item):
        index = _insertion_index(target, source, step)
        # Part of an element needs the element's key fields beside it.
        element = (dict(step.key) | new) if rest else new
        copy.insert(index, element)
    else:
        copy[step] = new
    return copy


def _extract(source: Any, path: Path) -> Any:
    """Return the field at `path` inside parents that hold nothing else, or ABSENT."""
    if not path:
        return source
    if get(source, path) is ABSENT:
        return ABSENT
    inner = _extract(get(source, path[:1]), path[1:])
    return [inner] if isinstance(path[0], Item) else {path[0]: inner}


def _insertion_index(target: list[Any], source: list[Any], item: Item) -> int:
    """Return the index in `target` after the nearest element that precedes the item in `source`, or else 0."""
    fields = tuple(name for name, _ in item.key)
    source_index = next(index for index, element in enumerate(source) if item.matches(element))
    for predecessor in reversed(source[:source_index]):
        index = locate(target, Item.of(predecessor, fields))
        if isinstance(index, int):
            return index + 1
    return 0
