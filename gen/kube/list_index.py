"""Looks up many fields by their paths. `paths.get` searches a list anew for each, which is slow for a long one."""

from typing import Any

from gen.kube.paths import ABSENT, Item, Path, Step, locate


class ListIndex:
    """Does what the functions of the same names in `paths` do, and reads each list once. No list may change in use."""

    def __init__(self) -> None:
        # By a list's id and the key's fields. The list is kept too, so that no other gets its id.
        self._lists: dict[tuple[int, tuple[str, ...]], tuple[list[Any], dict[Item, int]]] = {}

    def locate(self, parent: Any, step: Step) -> str | int | None:
        if not (isinstance(step, Item) and isinstance(parent, list)):
            return locate(parent, step)
        fields = tuple(name for name, _ in step.key)
        if (id(parent), fields) not in self._lists:
            self._lists[id(parent), fields] = (parent, _first_indexes(parent, fields))
        _, indexes = self._lists[id(parent), fields]
        return indexes.get(step)

    def get(self, value: Any, path: Path) -> Any:
        for step in path:
            key = self.locate(value, step)
            if key is None:
                return ABSENT
            value = value[key]
        return value

    def positions(self, value: Any, path: Path) -> tuple[str | int, ...]:
        keys = []
        for step in path:
            key = self.locate(value, step)
            if key is None:
                break
            keys.append(key)
            value = value[key]
        return tuple(keys)


def _first_indexes(elements: list[Any], fields: tuple[str, ...]) -> dict[Item, int]:
    indexes: dict[Item, int] = {}
    for index, element in enumerate(elements):
        if item := key_of(element, fields):
            indexes.setdefault(item, index)
    return indexes


def key_of(element: Any, fields: tuple[str, ...]) -> Item | None:
    """Return the step that selects an element by these fields, or None unless they are a mapping's scalars."""
    if not isinstance(element, dict) or any(isinstance(element.get(name), dict | list) for name in fields):
        return None
    return Item.of(element, fields)
