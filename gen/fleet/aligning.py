"""Lines up the elements of one list as several environments have it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gen.fleet.environment_names import Place, neutral_forms
from gen.fleet.pairing import first_of, merge_by_key
from gen.kube.list_keys import elements_by_key
from gen.kube.paths import Item


class Element(NamedTuple):
    item: Item  # its key, in the first environment that has it
    values: dict[Place, Any]


class Aligned(NamedTuple):
    elements: list[Element]
    orders: dict[Place, list[int]]  # each list, as indexes into `elements`


def align(lists: Mapping[Place, list[Any]], fields: tuple[str, ...]) -> Aligned | None:
    """Pair elements by their keys, which may hold the environment's name. Return None if some have no key."""
    by_key: dict[Item, dict[Place, tuple[Item, Any]]] = {}
    items = {}
    for place, elements in lists.items():
        keyed = elements_by_key(elements, fields)
        if keyed is None:
            return None
        items[place] = list(keyed)
        for item, element in keyed.items():
            by_key.setdefault(item, {})[place] = item, element
    groups = list(by_key.values())
    if any(len(group) < len(lists) for group in groups):
        groups = merge_by_key(groups, [{_neutral(item, place) for place in group} for item, group in by_key.items()])

    index_of = {(place, item): index for index, group in enumerate(groups) for place, (item, _) in group.items()}
    return Aligned(
        [Element(first_of(group)[0], {place: value for place, (_, value) in group.items()}) for group in groups],
        {place: [index_of[place, item] for item in own] for place, own in items.items()},
    )


def _neutral(item: Item, place: Place) -> tuple[str, ...]:
    return tuple(neutral_forms(str(value), place)[0] for _, value in item.key)
