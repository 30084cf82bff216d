"""Fits further copies to a template that is in use: finds their values, and opens new holes where those do not suffice.

What the template gives for the apps that have it already never changes.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gen.equality import is_same
from gen.fleet.environment_names import Place, are_same
from gen.fleet.roles import names_a_version
from gen.fleet.skeleton import NAMESPACE_FIELD, Hole, Skeleton, Subject, commonest, is_scalar, shape_of
from gen.fleet.template_text import MARK, Editable, Expression, parts_of
from gen.fleet.variables import Variable
from gen.kube.list_keys import merge_key
from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, Item, Path, get, positions, with_value
from gen.kube.text_patterns import Slot, solve
from gen.model.documents import TextFile

Name = tuple[str, ...]


@dataclass(frozen=True)
class Arrival:
    """A file of the template, and the adopted copies that it is to give."""

    file: Editable
    subject: Subject
    copies: Mapping[Place, Obj]


class _Leaf(NamedTuple):
    path: Path  # empty for a key
    node: Any  # of the template
    wanted: Any


class Joining:
    def __init__(self, defaults: Obj, members: Mapping[Place, Obj], newcomers: Sequence[Place]) -> None:
        """`members` are the apps that have the template, with their values."""
        self._members = members
        self._newcomers = newcomers
        self._values = {**members, **dict.fromkeys(newcomers, defaults)}
        self.found: dict[Place, dict[Name, Any]] = defaultdict(dict)  # what their overlays must say

    def find_values(self, arrivals: Sequence[Arrival], other_files: Sequence[TextFile]) -> None:
        """Give each value what most of the fields that it sets ask for. One that an app uses already stays."""
        votes: dict[tuple[Place, Name], list[Any]] = defaultdict(list)
        in_use = {(place, name) for place in self._members for file in other_files for name in _names_in(file.text)}
        needed = {(place, name) for place in self._newcomers for file in other_files for name in _names_in(file.text)}
        for arrival in arrivals:
            file = arrival.file
            names = [part.name for part in parts_of(file.text) if isinstance(part, Expression)]
            switch = [file.condition.name] if file.condition else []
            in_use.update((place, name) for place in self._rendering(file) for name in (*names, *switch))
            needed.update((place, name) for place in arrival.copies for name in names)
            for place in self._values:
                for name in switch:
                    votes[place, name].append(place in arrival.copies)
            for place, obj in arrival.copies.items():
                for leaf in self._leaves(arrival.subject, (), file.tree, obj, place):
                    for name, value in (self._solve(leaf.node, leaf.wanted, place) or {}).items():
                        votes[place, name].append(value)
        for (place, name), values in votes.items():
            if (place, name) not in in_use:
                self._set(place, name, commonest(values))
        for place, name in sorted(needed):  # a patch will mend the field
            if self._value(place, name) is ABSENT:
                others = (self._value(member, name) for member in self._members)
                self._set(place, name, next((value for value in others if value is not ABSENT), None))

    def known_variables(self, files: Sequence[TextFile]) -> list[Variable]:
        variables = []
        for name in sorted({name for file in files for name in _names_in(file.text)}):
            values = {place: self._value(place, name) for place in self._values}
            variables.append(Variable({place: value for place, value in values.items() if is_scalar(value)}, name))
        return variables

    def new_condition(self, arrival: Arrival) -> Hole | None:
        """Return a switch for the whole object, if the file's own does not give it to just those that have it."""
        having = {*self._rendering(arrival.file), *arrival.copies}
        if having == {place for place in self._values if self._is_on(arrival.file, place, self._values[place])}:
            return None
        return Hole(arrival.subject, (), {place: place in having for place in self._values})

    def new_tree(self, arrival: Arrival) -> Obj:
        """Return the file's object, with a hole for each scalar that the values cannot get right."""
        tree, users = arrival.file.tree, self._rendering(arrival.file)
        subject = arrival.subject._replace(places=(*users, *arrival.copies))
        objects = {**{place: self._filled(tree, place) for place in users}, **arrival.copies}
        skeleton = Skeleton(subject, objects)
        wishes: dict[Path, dict[Place, _Leaf]] = defaultdict(dict)
        for place, obj in arrival.copies.items():
            for leaf in self._leaves(subject, (), tree, obj, place):
                if leaf.path:
                    wishes[leaf.path][place] = leaf
        result = tree
        for path, leaves in wishes.items():
            if all(is_same(self._filled(leaf.node, place), leaf.wanted) for place, leaf in leaves.items()):
                continue
            node = get(tree, path)
            if isinstance(node, str) and "\n" in node and MARK in node:  # a patch is better than losing a file's values
                continue
            values = {place: self._filled(node, place) for place in users}
            values |= {place: ABSENT for place in arrival.copies if node is ABSENT}
            values |= {place: leaf.wanted for place, leaf in leaves.items()}
            present = {place: value for place, value in values.items() if is_scalar(value)}
            is_in_template = node is not ABSENT
            if path == NAMESPACE_FIELD and not is_in_template:
                present = {**{place: place.namespace for place in objects}, **present}
                is_in_template = True
            hole = skeleton.optional_hole(path, values) if len(values) == len(objects) else None
            if hole is None and is_in_template and present and not are_same(present):
                hole = Hole(subject, path, present)
            if hole:
                result = with_value(result, (*positions(tree, path[:-1]), path[-1]), hole)
        return result

    def _rendering(self, file: Editable) -> list[Place]:
        """Return the members for which a file gives its object now."""
        return [place for place, values in self._members.items() if self._is_on(file, place, values)]

    @staticmethod
    def _is_on(file: Editable, place: Place, values: Obj) -> bool:
        return file.condition is None or _look_up(file.condition.name, place, values) not in (ABSENT, None, False)

    def _value(self, place: Place, name: Name) -> Any:
        return _look_up(name, place, self._values[place])

    def _set(self, place: Place, name: Name, value: Any) -> None:
        if names_a_version(name) or not is_same(self._value(place, name), value):
            self.found[place][name] = value
            self._values[place] = with_value(self._values[place], name[1:], value)

    def _filled(self, node: Any, place: Place) -> Any:
        """Return a part of the template as it is rendered for an app."""
        if isinstance(node, dict):
            filled = {self._filled(key, place): self._filled(value, place) for key, value in node.items()}
            return {key: value for key, value in filled.items() if value is not ABSENT}
        if isinstance(node, list):
            return [self._filled(item, place) for item in node]
        if not isinstance(node, str):
            return node
        parts = parts_of(node)
        if len(parts) == 1 and isinstance(parts[0], Expression):
            value = self._value(place, parts[0].name)
            return ABSENT if value is None and parts[0].is_optional else value
        values = [part if isinstance(part, str) else self._value(place, part.name) for part in parts]
        return "".join(value if isinstance(value, str) else json.dumps(value, default=str) for value in values)

    def _solve(self, node: Any, wanted: Any, place: Place) -> dict[Name, Any] | None:
        """Return the values with which a scalar of the template gives what is wanted, or None."""
        parts = parts_of(node) if isinstance(node, str) else []
        if not any(isinstance(part, Expression) for part in parts):
            return {} if is_same(node, wanted) else None
        if wanted is ABSENT:
            only = parts[0]
            return {only.name: None} if isinstance(only, Expression) and only.is_optional else None
        pattern: list[str | Slot] = []
        for part in parts:
            value = part if isinstance(part, str) else self._value(place, part.name)
            if isinstance(part, Expression) and len(part.name) > 1:
                pattern.append(Slot(part.name, None if value is ABSENT else value))
            else:
                pattern.append(value)
        return solve(pattern, wanted)

    def _leaves(self, subject: Subject, path: Path, node: Any, wanted: Any, place: Place) -> Iterator[_Leaf]:
        """Yield each scalar of the template with the copy's, and the scalars that only the copy has."""
        if isinstance(node, dict) and isinstance(wanted, dict):
            unmatched = [key for key in wanted if key not in node]
            for key, child in node.items():
                own = key
                if key not in wanted and len(unmatched) == 1 and self._solve(key, unmatched[0], place):
                    own = unmatched.pop()
                    yield _Leaf((), key, own)
                yield from self._leaves(subject, (*path, key), child, wanted.get(own, ABSENT), place)
            for key in unmatched:
                is_filled_in = (*path, key) == NAMESPACE_FIELD and wanted[key] == place.namespace
                if is_scalar(wanted[key]) and not is_filled_in:
                    yield _Leaf((*path, key), ABSENT, wanted[key])
        elif isinstance(node, list) and isinstance(wanted, list):
            for step, child, own in self._elements(subject, path, node, wanted, place):
                yield from self._leaves(subject, (*path, step), child, own, place)
        elif is_scalar(node) and (is_scalar(wanted) or wanted is ABSENT):
            yield _Leaf(path, node, wanted)

    def _elements(
        self, subject: Subject, path: Path, node: list[Any], wanted: list[Any], place: Place
    ) -> Iterator[tuple[Item | int, Any, Any]]:
        fields = merge_key(subject.kind, path)
        if not fields or not all(isinstance(each, dict) for each in (*node, *wanted)):
            if shape_of(place, self._filled(node, place)) == shape_of(place, wanted):
                yield from zip(range(len(node)), node, wanted, strict=True)
            return
        free = {Item.of(each, fields): each for each in wanted}
        elements = {Item.of(each, fields): each for each in node}
        for item, child in elements.items():
            candidates = [item] if item in free else [other for other in free if other not in elements]
            for other in candidates:
                pairs = zip(item.key, other.key, strict=True)
                if all(self._solve(own, theirs, place) is not None for (_, own), (_, theirs) in pairs):
                    yield item, child, free.pop(other)
                    break


def _look_up(name: Name, place: Place, values: Obj) -> Any:
    return get({"values": values, **place._asdict()}, name)


def _names_in(text: str) -> list[Name]:
    return [tuple(name.split(".")) for name in re.findall(r"\bvalues(?:\.[A-Za-z]\w*)+", text)]
