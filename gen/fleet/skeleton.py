"""Finds the object that most copies have in common, with a hole for each scalar that differs."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from gen.apiserver.normal_forms import as_stored
from gen.fleet.aligning import Aligned, align
from gen.fleet.bound_fields import is_bound
from gen.fleet.environment_names import Place, are_same, differ_only_by_place, neutral_forms
from gen.fleet.pairing import first_of
from gen.kube.list_keys import merge_key
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Path, get, leaves

T = TypeVar("T")

NAMESPACE_FIELD = ("metadata", "namespace")
_LABEL_MAPS = ("labels", "matchLabels", "selector", "nodeSelector")


class Subject(NamedTuple):
    """The object that a hole is in."""

    kind: Kind
    name: str  # without the environment's part
    places: tuple[Place, ...]  # that have it
    main_container: str = ""


@dataclass(eq=False)
class Hole:
    subject: Subject
    path: Path  # empty for the condition on the whole object
    values: dict[Place, Any]  # a place whose patch removes the field has none
    is_optional: bool = False  # whether null stands for a field that is left out
    role: str = ""  # a name for it, where its path gives none
    parts: list[Any] = field(default_factory=list)  # the texts and variables that fill it


class Skeleton:
    """Builds the common form of one object."""

    def __init__(self, subject: Subject, objects: Mapping[Place, Obj]) -> None:
        self._subject = subject
        self._objects = objects

    def build(self, places: Sequence[Place]) -> Obj:
        """`places` are all that have the template. One that lacks the object may turn it on, in its own namespace."""
        tree: Obj = self._node((), dict(self._objects))
        namespaces = {place: place.namespace for place in places}
        is_the_apps = all(get(obj, NAMESPACE_FIELD) == place.namespace for place, obj in self._objects.items())
        if not is_the_apps or are_same(namespaces):
            return tree
        metadata = {key: value for key, value in tree["metadata"].items() if key != "namespace"}
        if not self._subject.kind.builtin:  # for any other, `render` fills it in
            metadata["namespace"] = Hole(self._subject, NAMESPACE_FIELD, namespaces)
        return tree | {"metadata": metadata}

    def optional_hole(self, path: Path, values: Mapping[Place, Any]) -> Hole | None:
        """Return a hole for a scalar that some leave to the server, as one replica is. None for any other field."""
        if not all(is_scalar(value) or value is ABSENT for value in values.values()):
            return None
        absent = [place for place, value in values.items() if value is ABSENT]
        if is_bound(self._subject.kind, path):
            is_optional = not are_same(values)
        else:
            is_optional = bool(absent) and all(is_scalar(get(self._stored[place], path)) for place in absent)
        if not is_optional:
            return None
        return Hole(self._subject, path, {**values, **dict.fromkeys(absent)}, is_optional=True)

    @cached_property
    def _stored(self) -> dict[Place, Obj]:
        return {place: as_stored(obj) for place, obj in self._objects.items()}

    def _node(self, path: Path, values: dict[Place, Any]) -> Any:
        if are_same(values):
            return first_of(values)
        values = _commonest_group(values, lambda _, value: "scalar" if is_scalar(value) else type(value).__name__)
        first = first_of(values)
        if are_same(values):
            return first
        if isinstance(first, dict):
            return self._mapping(path, values)
        if isinstance(first, list):
            return self._list(path, values)
        return Hole(self._subject, path, values)

    def _mapping(self, path: Path, values: dict[Place, Obj]) -> Obj:
        result: dict[Any, Any] = {}
        keys = list(dict.fromkeys(key for value in values.values() for key in value))
        if path and path[-1] in _LABEL_MAPS:
            result = self._renamed_label(path, values)
            keys = [key for key in keys if not result or all(key in value for value in values.values())]
        for key in keys:
            own = {place: value[key] for place, value in values.items() if key in value}
            if hole := self.optional_hole((*path, key), {**dict.fromkeys(values, ABSENT), **own}):
                result[key] = hole
            elif len(own) * 2 > len(values):
                node = self._node((*path, key), own)
                if node not in ({}, []) or node in own.values():
                    result[key] = node
        return result

    def _renamed_label(self, path: Path, values: dict[Place, Obj]) -> dict[Any, Any]:
        """Return the one label that all have under keys of their own, such as `environment` and `stage`, if any."""
        common = set.intersection(*map(set, values.values()))
        own_keys = {place: value.keys() - common for place, value in values.items()}
        if any(len(keys) != 1 for keys in own_keys.values()):
            return {}
        keys = {place: keys.pop() for place, keys in own_keys.items()}
        texts = {place: values[place][key] for place, key in keys.items()}
        if not all(isinstance(text, str) for text in texts.values()) or not differ_only_by_place(texts):
            return {}
        label = commonest(keys.values())
        key = Hole(self._subject, (*path, label), keys, role=f"{label.rpartition('/')[2]} label")
        return {key: self._node((*path, label), texts)}

    def _list(self, path: Path, values: dict[Place, list[Any]]) -> list[Any]:
        fields = merge_key(self._subject.kind, path)
        if aligned := align(values, fields):
            elements = [aligned.elements[index] for index in _common_order(aligned)]
            return [self._node((*path, element.item), element.values) for element in elements]
        # A patch can only replace such a list, so those of another shape have no part in its holes.
        values = _commonest_group(values, shape_of)
        return [
            self._node((*path, index), {place: value[index] for place, value in values.items()})
            for index in range(len(first_of(values)))
        ]


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def commonest(values: Iterable[T]) -> T:
    """Return the value that occurs most often, or the first of those. 1 is not true here."""
    listed = list(values)
    texts = [json.dumps(value, sort_keys=True) for value in listed]
    return listed[texts.index(Counter(texts).most_common(1)[0][0])]


def shape_of(place: Place, elements: list[Any]) -> str:
    """Return what lists must share for their elements to be paired by position: their fields, flags and names."""
    shape = []
    for path, value in leaves(elements):
        name = neutral_forms(str(value), place)[0] if path[1:] == ("name",) else ""
        flag = value.partition("=")[0] if isinstance(value, str) and value.startswith("-") else ""
        shape.append(repr((path, name, flag)))
    return "".join(sorted(shape))


def _commonest_group(values: dict[Place, T], key: Callable[[Place, T], str]) -> dict[Place, T]:
    keys = {place: key(place, value) for place, value in values.items()}
    wanted = commonest(sorted(keys.values(), key=len))  # in a tie the smaller, so that patches add and do not take away
    return {place: value for place, value in values.items() if keys[place] == wanted}


def _common_order(aligned: Aligned) -> list[int]:
    """Return the elements that most lists have, in the order that most of the lists agree with."""
    kept = {index for index, each in enumerate(aligned.elements) if len(each.values) * 2 > len(aligned.orders)}
    orders = [[index for index in order if index in kept] for order in aligned.orders.values()]
    result = list(commonest(orders))
    for order in orders:
        for position, index in enumerate(order):
            if index not in result:
                result.insert(result.index(order[position - 1]) + 1 if position else 0, index)
    return result


def holes_in(tree: Any) -> Iterator[Hole]:
    if isinstance(tree, Hole):
        yield tree
    elif isinstance(tree, dict | list):
        for child in (*tree, *tree.values()) if isinstance(tree, dict) else tree:
            yield from holes_in(child)
