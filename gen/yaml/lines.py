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
    """Return the line number of the key or item at `path`, or else of its nearest ancestor.

    Only the first document that is not empty is searched.
    """
    line = 1
    text = text.removeprefix("\ufeff")
    with suppress(StopIteration, YAMLError, Fault, UnicodeError):
        if text.lstrip().startswith(("{", "[")):
            text = as_yaml(text)
        events = events_of(text)
        node = next(event for event in events if isinstance(event, NodeEvent) and not _is_null(event))
        line = line_at(node)
        for step in path:
            found = _find_child(node, str(step), events)
            if found is None:
                break
            line, node = found
    return line


def _is_null(event: Any) -> bool:
    return isinstance(event, ScalarEvent) and scalar_of(event) is None


def _find_child(parent: Any, wanted: str, events: Iterator[Any]) -> tuple[int, Any] | None:
    """Advance to the child with this key or index, and return its line number and its first event."""
    if not isinstance(parent, CollectionStartEvent):
        return None
    for index, event in enumerate(events):
        if isinstance(event, CollectionEndEvent):
            break
        if isinstance(parent, MappingStartEvent):
            name = key_text(scalar_of(event)) if isinstance(event, ScalarEvent) else None
            _skip(event, events)
            child = next(events)
        else:
            name = str(index)
            child = event
        if name == wanted:
            return line_at(event), child
        _skip(child, events)
    return None


def _skip(first: Any, events: Iterator[Any]) -> None:
    """Consume the remaining events of the value that starts with `first`."""
    depth = 1 if isinstance(first, CollectionStartEvent) else 0
    while depth:
        event = next(events)
        if isinstance(event, CollectionStartEvent):
            depth += 1
        elif isinstance(event, CollectionEndEvent):
            depth -= 1
