"""Finds the fields in which the copies of one object differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gen.fleet.aligning import align
from gen.fleet.environment_names import Place, are_same
from gen.kube.kinds import CONTAINER_LISTS
from gen.kube.list_keys import merge_key
from gen.kube.objects import Kind
from gen.kube.paths import ABSENT, Item, Path, get

ORDER = "(order)"  # ends the path of a list whose elements are in another order


class Field(NamedTuple):
    path: Path
    values: dict[Place, Any]  # ABSENT where the object lacks it
    is_version: bool = False  # whether the values are an image's tags and digests


def differing_fields(kind: Kind, path: Path, values: dict[Place, Any]) -> Iterator[Field]:
    """Yield the fields in which objects differ. A list element that only some have is one field."""
    if are_same(values):
        return
    present = {place: value for place, value in values.items() if value is not ABSENT}
    if len(present) < len(values) and isinstance(path[-1], Item):
        yield Field(path, values)
        yield from (field for field in differing_fields(kind, path, present) if is_image(field))
    elif all(isinstance(value, dict) for value in present.values()) and any(present.values()):
        for key in dict.fromkeys(key for value in present.values() for key in value):
            yield from differing_fields(
                kind, (*path, key), {place: get(each, (key,)) for place, each in values.items()}
            )
    elif all(isinstance(value, list) for value in present.values()):
        yield from _differing_elements(kind, path, values)
    else:
        yield Field(path, values)


def _differing_elements(kind: Kind, path: Path, values: dict[Place, Any]) -> Iterator[Field]:
    lists: dict[Place, list[Any]] = {place: [] if value is ABSENT else value for place, value in values.items()}
    aligned = align(lists, merge_key(kind, path) or ("name",))
    if aligned is None:
        lengths = {len(each) for each in lists.values()}
        if len(lengths) == 1 and all(isinstance(element, dict) for each in lists.values() for element in each):
            for index in range(lengths.pop()):
                yield from differing_fields(kind, (*path, index), {place: each[index] for place, each in lists.items()})
        else:
            yield Field(path, values)
        return
    for item, own in aligned.elements:
        yield from differing_fields(kind, (*path, item), {place: own.get(place, ABSENT) for place in values})
    in_all = {
        index: str(each.item.key[0][1]) for index, each in enumerate(aligned.elements) if len(each.values) == len(lists)
    }
    orders = {place: [in_all[index] for index in order if index in in_all] for place, order in aligned.orders.items()}
    if not are_same(orders):
        yield Field((*path, ORDER), orders)


def is_image(field: Field) -> bool:
    path = field.path
    is_there = path[-1] == "image" and len(path) > 2 and path[-3] in CONTAINER_LISTS
    return is_there and all(isinstance(value, str) for value in field.values.values())
