"""Finds where a field is written, for error messages."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent, ScalarEvent

from gen.yaml.faults import Fault
from gen.yaml.from_json import as_yaml
from gen.yaml.from_yaml import events_of, line_at, scalar_of
from gen.yaml.scalars import key_text


def line_of(text: str, path: Sequence[str | int]) -> int:
    """The line of this key or item in the first document that is not empty, or of its nearest ancestor."""
    line, text = 1, text.removeprefix("\ufeff")
    with suppress(StopIteration, YAMLError, Fault, UnicodeError):
        events = events_of(as_yaml(text) if text.lstrip().startswith(("{", "[")) else text)
        node = next(event for event in events if isinstance(event, NodeEvent) and not _is_null(event))
        line = line_at(node)
        for step in path:
            line, node = next((at, child) for name, at, child in _children(node, events) if name == str(step))
    return line


def _is_null(event: Any) -> bool:
    return isinstance(event, ScalarEvent) and scalar_of(event) is None


def _children(parent: Any, events: Iterator[Any]) -> Iterator[tuple[str | None, int, Any]]:
    """The key or index, the line and the first event of each child. Asking for the next one skips the rest."""
    if not isinstance(parent, CollectionStartEvent):
        return
    for index, event in enumerate(events):
        if isinstance(event, CollectionEndEvent):
            return
        name: str | None = str(index)
        child = event
        if isinstance(parent, MappingStartEvent):
            name = key_text(scalar_of(event)) if isinstance(event, ScalarEvent) else None
            _skip(event, events)
            child = next(events)
        yield name, line_at(event), child
        _skip(child, events)


def _skip(first: Any, events: Iterator[Any]) -> None:
    depth = int(isinstance(first, CollectionStartEvent))
    while depth:
        event = next(events)
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
