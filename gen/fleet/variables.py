"""Decides what fills each hole: a value of its own, one that it shares, or a text around those."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from gen.equality import is_same
from gen.fleet.environment_names import Place, are_same, as_whole_word
from gen.fleet.pairing import first_of
from gen.fleet.roles import VERSION_ROLES, names_a_version, role_of, setting_in
from gen.fleet.skeleton import Hole
from gen.kube.images import Image

Texts = Mapping[Place, str]

# Many fields have such a value by chance, so it does not show that two fields belong together.
_COMMONPLACE = re.compile(r"|-?\d+[A-Za-z]{0,2}|true|false|yes|no|on|off|enabled|disabled", re.IGNORECASE)
_ABOUT_A_VERSION = re.compile(r"version|tag|image|digest|release", re.IGNORECASE)
_MOST_LINES_WITH_HOLES = 8


@dataclass(eq=False)
class Variable:
    values: dict[Place, Any]
    name: tuple[str, ...] = ()  # as a template spells it. A new one has none yet.
    uses: list[tuple[Hole, str]] = field(default_factory=list)  # each with the role that it has there

    @property
    def is_version(self) -> bool:
        if self.name:
            return names_a_version(self.name)
        return any(role in VERSION_ROLES for _, role in self.uses)

    def may_set(self, role: str) -> bool:
        """Say whether it may be used in a field with this role. `promote` changes a version, and all that has it."""
        return not self.is_version or bool(_ABOUT_A_VERSION.search(role))

    def is_telling(self) -> bool:
        """Say whether a field that has these very values is likely to mean the same."""
        texts = [value for value in self.values.values() if isinstance(value, str)]
        if self.is_version:  # a tag such as `stable` could be any other setting too
            texts = [text for text in texts if re.search(r"\d", text)]
        return any(not _COMMONPLACE.fullmatch(text) for text in texts)


Parts = list[str | Variable]


class Filler:
    """Fills the holes of one template."""

    def __init__(self, places: Sequence[Place], known: Iterable[Variable] = ()) -> None:
        self._given = [
            Variable({place: place.env for place in places}, ("env",)),
            Variable({place: place.namespace for place in places}, ("namespace",)),
        ]
        self._by_entry: dict[tuple[Place, Any], list[Variable]] = defaultdict(list)
        self._telling: list[Variable] = []
        self._names: dict[tuple[tuple[Place, str], ...], Parts] = {}  # what objects' names were cut into
        self.new: list[Variable] = []
        for variable in known:
            self._remember(variable)

    def fill(self, holes: Iterable[Hole]) -> None:
        """Fill names first, since other fields refer to them, and a short text before those that may hold it."""

        def turn(hole: Hole) -> tuple[int, bool, bool, int]:
            is_name, is_image = hole.path == ("metadata", "name"), hole.path[-1:] == ("image",)
            return -len(hole.values), not is_name, not is_image, len(str(first_of(hole.values)))

        for hole in sorted(holes, key=turn):
            role = role_of(hole)
            if hole.is_optional or not all(isinstance(value, str) for value in hole.values.values()):
                hole.parts = [self._variable(hole, hole.values, role)]
            else:
                hole.parts = self._field(hole, role)
            hole.parts = [part for part in hole.parts if part != ""]

    def _field(self, hole: Hole, role: str) -> Parts:
        texts = hole.values
        if hole.path[-1] == "image" and (parts := self._image(hole, texts)):
            return parts
        if hole.path == ("metadata", "name"):
            parts = self._through_known(hole, texts, role) or self._around_core(hole, texts)
            self._names[tuple(texts.items())] = parts
            return parts
        if role != "namespace" and (parts := self._names.get(tuple(texts.items()))):
            return parts
        return self._text(hole, texts, role)

    def _text(self, hole: Hole, texts: Texts, role: str) -> Parts:
        if parts := self._through_known(hole, texts, role):
            return parts
        if all("\n" in text for text in texts.values()):
            return self._lines(hole, texts, role)
        settings = {place: setting_in(text, is_line=False) for place, text in texts.items()}
        return self._setting(hole, settings) or [self._variable(hole, texts, role)]

    def _setting(self, hole: Hole, settings: Mapping[Place, re.Match[str] | None]) -> Parts | None:
        """Cut texts such as `--level=debug`, if they differ only in the value."""
        found = {place: each for place, each in settings.items() if each}
        if len(found) < len(settings) or len({(each["before"], each["after"]) for each in found.values()}) > 1:
            return None
        first = first_of(found)
        values = {place: each["value"] for place, each in found.items()}
        parts = self._through_known(hole, values, first["key"]) or [self._variable(hole, values, first["key"])]
        return [first["before"], *parts, first["after"]]

    def _lines(self, hole: Hole, texts: Texts, role: str) -> Parts:
        """Cut the text of a file, so that only the lines that differ are values."""
        lines = {place: text.split("\n") for place, text in texts.items()}
        if len(set(map(len, lines.values()))) == 1:
            rows = [dict(zip(lines, row, strict=True)) for row in zip(*lines.values(), strict=True)]
            if sum(not are_same(row) for row in rows) <= _MOST_LINES_WITH_HOLES:
                return [part for row in rows for part in ("\n", *self._line(hole, row, role))][1:]
        head, middles, tail = _cut_ends(lines)
        middle = self._variable(hole, {place: "\n".join(own) for place, own in middles.items()}, role)
        return ["".join(f"{line}\n" for line in head), middle, "".join(f"\n{line}" for line in tail)]

    def _line(self, hole: Hole, texts: Texts, role: str) -> Parts:
        settings = {place: setting_in(text, is_line=True) for place, text in texts.items()}
        parts = self._through_known(hole, texts, role) or self._setting(hole, settings)
        return parts or [self._variable(hole, texts, f"{role} line")]

    def _image(self, hole: Hole, texts: Texts) -> Parts | None:
        images = {place: Image.parse(text) for place, text in texts.items()}
        repositories, tags, digests = (
            dict(zip(images, each, strict=True)) for each in zip(*images.values(), strict=True)
        )
        if any(tags.values()) != all(tags.values()):
            return None
        if any(digests.values()) != all(digests.values()):
            if not any(tags.values()):
                return None
            tags = {place: text.removeprefix(f"{repositories[place]}:") for place, text in texts.items()}
            digests = dict.fromkeys(digests, "")
        parts = self._through_known(hole, repositories, "repository") or self._repository(hole, repositories)
        for separator, values, role in ((":", tags, "tag"), ("@", digests, "digest")):
            if first_of(values):
                parts += [separator, first_of(values) if are_same(values) else self._variable(hole, values, role)]
        return parts

    def _repository(self, hole: Hole, texts: Texts) -> Parts:
        _, registries, tail = _cut_ends({place: text.split("/") for place, text in texts.items()}, head=False)
        values = {place: "/".join(own) for place, own in registries.items()}
        return [
            self._variable(hole, values, "registry" if tail else "repository"),
            "".join(f"/{each}" for each in tail),
        ]

    def _around_core(self, hole: Hole, texts: Texts) -> Parts:
        """Cut names into the words that they share, and a prefix or a suffix."""
        core = hole.subject.name
        pieces = {place: re.split(as_whole_word(re.escape(core)), text, maxsplit=1) for place, text in texts.items()}
        if not core or any(len(each) < 2 for each in pieces.values()):
            return [self._variable(hole, texts, "name")]
        parts: Parts = [core]
        for side, role in enumerate(("name prefix", "name suffix")):
            affixes = {place: each[side] for place, each in pieces.items()}
            own = self._through_known(hole, affixes, role) or [self._variable(hole, affixes, role)]
            parts = [*parts, *own] if side else [*own, *parts]
        return parts

    def _through_known(self, hole: Hole, texts: Texts, role: str) -> Parts | None:
        """Return texts as fixed parts and the variables that there are already, or None if those do not suffice."""
        if are_same(texts):
            return [first_of(texts)]
        place, text = next(iter(texts.items()))
        given = self._given[::-1] if role == "namespace" else self._given
        candidates = [
            each
            for each in (*given, *self._telling)
            if isinstance(value := each.values.get(place), str) and value and value in text and each.may_set(role)
        ]
        for variable in sorted(candidates, key=lambda each: -len(each.values[place])):
            if parts := self._through(variable, hole, texts, role):
                return parts
        return None

    def _through(self, variable: Variable, hole: Hole, texts: Texts, role: str) -> Parts | None:
        values = {place: variable.values.get(place) for place in texts}
        if are_same(values) or not all(isinstance(value, str) and value for value in values.values()):
            return None
        pieces = [re.split(as_whole_word(re.escape(str(values[place]))), text) for place, text in texts.items()]
        if len(set(map(len, pieces))) > 1 or len(pieces[0]) == 1:
            return None
        parts: Parts = []
        for row in zip(*pieces, strict=True):
            own = self._through_known(hole, dict(zip(texts, row, strict=True)), "")
            if own is None:
                return None
            parts += [variable, *own]
        is_whole = all(text == values[place] for place, text in texts.items())
        variable.uses.append((hole, role if is_whole else ""))
        return parts[1:]

    def _variable(self, hole: Hole, values: Mapping[Place, Any], role: str) -> Variable:
        """Return a variable with these values: one that there is already, if it seems to mean the same."""
        new = Variable(dict(values), uses=[(hole, role)])
        for variable in self._by_entry[next(iter(values.items()))]:
            is_equal = all(
                place in variable.values and is_same(variable.values[place], values[place]) for place in values
            )
            roles = [own for _, own in variable.uses] or variable.name[-1:]
            is_fitting = variable.may_set(role) and all(map(new.may_set, roles))
            if is_equal and is_fitting and (role in roles or (variable.is_telling() and new.is_telling())):
                variable.uses.append((hole, role))
                return variable
        self.new.append(new)
        self._remember(new)
        return new

    def _remember(self, variable: Variable) -> None:
        for entry in variable.values.items():
            self._by_entry[entry].append(variable)
        if variable.is_telling():
            self._telling.append(variable)


def _cut_ends(
    lists: Mapping[Place, list[str]], *, head: bool = True
) -> tuple[list[str], dict[Place, list[str]], list[str]]:
    """Return what lists start with, what differs, and what they end with. No middle is empty."""
    room = min(map(len, lists.values())) - 1
    start = _common_start(list(lists.values()))[:room] if head else []
    end = _common_start([each[::-1] for each in lists.values()])[: room - len(start)][::-1]
    return start, {place: each[len(start) : len(each) - len(end)] for place, each in lists.items()}, end


def _common_start(lists: Sequence[list[str]]) -> list[str]:
    return [row[0] for row in takewhile(lambda row: len(set(row)) == 1, zip(*lists, strict=False))]
