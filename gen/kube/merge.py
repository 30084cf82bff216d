"""Carries a change that was found in one version of an object over to another."""

from typing import Any

from gen.kube.paths import ABSENT, Item, Path, get, locate


def copy_field(target: Any, source: Any, path: Path) -> Any:
    """A copy of `target` that has at `path` what `source` has there, be that nothing."""
    if not path or target is ABSENT or target is None:
        return _only(source, path)
    step, inner = path[0], get(source, path[:1])
    at, copy = locate(target, step), target.copy()
    if at is None and (new := _only(inner, path[1:])) is not ABSENT:
        if isinstance(step, Item):
            copy.insert(_place(target, source, step), dict(step.key) | new if path[1:] else new)
        else:
            copy[step] = new
    elif at is not None:
        copy[at] = copy_field(target[at], inner, path[1:])
        if copy[at] is ABSENT or (inner is ABSENT and not copy[at]):
            del copy[at]
    return copy


def _only(source: Any, path: Path) -> Any:
    """The field with its parents, and nothing else of theirs."""
    if not path:
        return source
    if get(source, path) is ABSENT:
        return ABSENT
    inner = _only(get(source, path[:1]), path[1:])
    return [inner] if isinstance(path[0], Item) else {path[0]: inner}


def _place(target: list[Any], source: list[Any], item: Item) -> int:
    """Behind the nearest element that precedes it in `source`."""
    fields = tuple(name for name, _ in item.key)
    index = next(index for index, element in enumerate(source) if item.matches(element))
    found = (locate(target, Item.of(element, fields)) for element in reversed(source[:index]))
    return next((at + 1 for at in found if isinstance(at, int)), 0)
