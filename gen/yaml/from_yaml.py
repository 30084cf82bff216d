"""Builds plain data from the events of ruamel.yaml's C parser.

Its composer would hold a node for every value of a large dump at once, recurse in C, and refuse an anchor that is
defined twice, which kubectl allows.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)
from ruamel.yaml.reader import ReaderError

from gen.yaml.faults import CHARACTERS_PER_VALUE, MAX_ALIASED_VALUES, MAX_DEPTH, Fault, too_deep
from gen.yaml.scalars import TAG, Scalar, key_text, resolve_plain, resolve_tagged

# Common mistakes in pasted text, which the parser's own message would not point to.
_PASTE_MISTAKES = {
    r"^ *\t": "a tab in the indentation",
    "\u00a0": "a no-break space in place of a space",
    "^```": "a Markdown fence",
}
_MAPPING_TAG = f"{TAG}map"
_SEQUENCE_TAG = f"{TAG}seq"
_TAG_ADVICE = "Remove the tag or, if the ! is part of the value, put the value in quotes."


def yaml_documents(text: str, last_key_wins: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield the first line number and the data of each document that is not empty."""
    try:
        yield from _Builder(text, last_key_wins).documents()
    except MarkedYAMLError as error:
        raise _syntax_fault(text, error) from None
    except ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Fault(line, "a control character", "Remove it, or write it as an escape in double quotes.") from None


def _syntax_fault(text: str, error: MarkedYAMLError) -> Fault:
    line = error.problem_mark.line + 1
    cause = error.problem  # libyaml's descriptions are fixed phrases, so they quote nothing
    if error.context and error.context_mark:
        cause += f" {error.context} that starts on line {error.context_mark.line + 1}"
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    for pattern, mistake in _PASTE_MISTAKES.items():
        if re.search(pattern, nearby, re.MULTILINE):
            cause = mistake
            break
    return Fault(line, f"not valid YAML: {cause}", "Check the indentation, quotes and brackets there.")


def events_of(text: str) -> Iterator[Any]:
    """Yield the parser's events for the text.

    The C parser refuses `{image: web:1}`, which kubectl reads. The slow Python parser takes over from there.
    """
    count = 0
    try:
        for event in iter(CParser(text).get_event, None):
            count += 1
            yield event
    except MarkedYAMLError as error:
        if error.problem != "found unexpected ':'":
            raise
        try:
            yield from islice(YAML(typ="safe", pure=True).parse(text), count, None)
        except MarkedYAMLError as slow_error:
            slow_error.problem = "something is out of place"  # this parser's own message quotes the text
            raise


def line_at(event: Any) -> int:
    """Return the number of the line on which an event starts, counted from 1."""
    return int(event.start_mark.line) + 1


def scalar_of(event: Any) -> Scalar:
    """Return the value of a scalar event, with the type that kubectl gives it."""
    if event.ctag is None:
        value = event.value if event.style else resolve_plain(event.value)
    else:
        try:
            value = resolve_tagged(event.tag, event.value)
        except ValueError:
            raise Fault(line_at(event), "a tag that is unknown or does not fit its value", _TAG_ADVICE) from None
    if type(value) is float and not math.isfinite(value):
        raise Fault(line_at(event), "JSON has no infinity and no NaN", "Put the value in quotes.")
    return value


class _Builder:
    """Builds the documents of one text. Each method consumes the events of the value that it returns."""

    def __init__(self, text: str, last_key_wins: bool) -> None:
        self.last_key_wins = last_key_wins
        self.next_event: Callable[[], Any] = partial(next, events_of(text), None)
        self.anchors: dict[str, Any] = {}
        self.aliased_values = 0

    def documents(self) -> Iterator[tuple[int, Any]]:
        while event := self.next_event():
            if type(event) is DocumentStartEvent:
                self.anchors.clear()
                root = self.next_event()
                value = self.value(root, 0)
                if value is not None:
                    yield line_at(root), value

    def value(self, event: Any, depth: int) -> Any:
        value: Any
        if type(event) is ScalarEvent:
            value = scalar_of(event)
        elif type(event) is AliasEvent:
            if event.anchor not in self.anchors:
                advice = "Define the anchor first or, if the * is part of the value, put the value in quotes."
                raise Fault(line_at(event), "an alias with no finished anchor before it", advice)
            return self.copy(self.anchors[event.anchor], depth, line_at(event))
        else:
            is_mapping = type(event) is MappingStartEvent
            if depth >= MAX_DEPTH:
                raise too_deep(line_at(event))
            standard_tag = _MAPPING_TAG if is_mapping else _SEQUENCE_TAG
            if event.ctag is not None and event.tag not in ("!", standard_tag):
                raise Fault(line_at(event), "a tag that is unknown or does not fit its value", _TAG_ADVICE)
            self.anchors.pop(event.anchor, None)
            value = self.mapping(depth + 1) if is_mapping else self.sequence(depth + 1)
        if event.anchor is not None:
            self.anchors[event.anchor] = value
        return value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := self.next_event()) is not SequenceEndEvent:
            items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: set[str] = set()  # keys that came from a merge, and so may be written once more
        while type(event := self.next_event()) is not MappingEndEvent:
            if type(event) is ScalarEvent and event.value == "<<" and _is_merge(event):
                # Unlike the YAML specification, kubectl lets a merge override the keys above it.
                entries = self.merge(event, depth)
                merged |= entries.keys() - mapping.keys()
                mapping |= entries
                continue
            key = self.value(event, depth)
            if type(key) is not str:
                key = key_text(key)
                if key is None:
                    advice = "Put the key in quotes, or the whole value if it starts with {{."
                    raise Fault(line_at(event), "a key that is null, a list or a mapping", advice)
            if key in mapping and not self.last_key_wins:
                if key not in merged:
                    raise Fault(line_at(event), f"duplicate key {key[:100]!r}", "Remove one of the two.")
                merged.remove(key)
            mapping[key] = self.value(self.next_event(), depth)
        return mapping

    def merge(self, key: Any, depth: int) -> dict[str, Any]:
        """Return the entries that a `<<` key brings in. Of several mappings, the first wins."""
        value = self.value(self.next_event(), depth)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise Fault(line_at(key), "<< takes a mapping or a list of mappings", "Merge a mapping, or quote the <<.")
        return {name: item for source in reversed(sources) for name, item in source.items()}

    def copy(self, value: Any, depth: int, line: int) -> Any:
        """Return a deep copy of an anchor's value, and count it against MAX_ALIASED_VALUES."""
        self.aliased_values += 1
        if type(value) is str:
            self.aliased_values += len(value) // CHARACTERS_PER_VALUE
        if self.aliased_values > MAX_ALIASED_VALUES:
            raise Fault(line, f"aliases expand to more than {MAX_ALIASED_VALUES:,} values", "Use fewer aliases.")
        if not isinstance(value, dict | list):
            return value
        if depth >= MAX_DEPTH:
            raise too_deep(line)
        if isinstance(value, list):
            return [self.copy(item, depth + 1, line) for item in value]
        return {self.copy(key, depth, line): self.copy(item, depth + 1, line) for key, item in value.items()}


def _is_merge(key: Any) -> bool:
    """Say whether a `<<` key is a merge key, and not a quoted string."""
    return bool(key.implicit[0] or key.tag == f"{TAG}merge")
