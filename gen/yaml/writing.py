"""Writes plain data as YAML in kubectl's style, through ruamel.yaml's C emitter."""

import io
import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from _ruamel_yaml import CEmitter
from ruamel.yaml.events import (
    DocumentEndEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
    StreamStartEvent,
)

from gen.yaml.scalars import needs_quotes

_STREAM_START = StreamStartEvent()
_DOCUMENT_START = DocumentStartEvent()
_DOCUMENT_END = DocumentEndEvent()
_MAPPING_START = MappingStartEvent(None, None, True, flow_style=False)
_MAPPING_END = MappingEndEvent()
_SEQUENCE_START = SequenceStartEvent(None, None, True, flow_style=False)
_SEQUENCE_END = SequenceEndEvent()

# These characters survive only as escapes in double quotes. A tab that opens a block is taken for indentation.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|\A\t")

# libyaml escapes emoji, and gives up on a block that holds one, a tab or a trailing space, although every reader
# takes them. They pass through it masked, as hexadecimal between two private-use characters.
_MASK = "\ue000"
_NEEDS_MASK = re.compile(f"[{_MASK}\U00010000-\U0010ffff]+")
_NEEDS_MASK_IN_BLOCK = re.compile(rf"{_NEEDS_MASK.pattern}|\t+|(?<= )$", re.MULTILINE)
_MASKED = re.compile(f"{_MASK}([0-9a-f]*){_MASK}")


def dump(value: Any) -> str:
    """Return the value as one document, with keys in the order given and no `---` or `...` around it."""
    stream = io.StringIO()
    emit = CEmitter(stream, allow_unicode=True, width=-1).emit
    emit(_STREAM_START)
    emit(_DOCUMENT_START)
    _emit(value, emit)
    # This flushes. Ending the stream as well would only add `...` after some scalars.
    emit(_DOCUMENT_END)
    return _MASKED.sub(lambda masked: bytes.fromhex(masked[1]).decode(), stream.getvalue())


def _emit(value: Any, emit: Callable[[Any], None]) -> None:
    if isinstance(value, str):
        emit(_string_event(value))
    elif isinstance(value, dict):
        emit(_MAPPING_START)
        for key, item in value.items():
            emit(_string_event(key))
            if type(item) is str:  # which saves a call for most values
                emit(_string_event(item))
            else:
                _emit(item, emit)
        emit(_MAPPING_END)
    elif isinstance(value, list | tuple):
        emit(_SEQUENCE_START)
        for item in value:
            _emit(item, emit)
        emit(_SEQUENCE_END)
    else:
        emit(_scalar_event(_literal(value), None))


@lru_cache(maxsize=1 << 12)
def _string_event(text: str) -> ScalarEvent:
    """Return the event for a string, in a style that every reader takes for that same string."""
    if _NEEDS_ESCAPE.search(text) or needs_quotes(text):
        style = '"'
    elif "\n" in text:
        style = "|"
    else:
        style = None
    needs_mask = _NEEDS_MASK_IN_BLOCK if style == "|" else _NEEDS_MASK
    plain = str.__str__(text)  # the emitter takes no subclass of str
    masked = needs_mask.sub(lambda found: _MASK + found[0].encode().hex() + _MASK, plain)
    return _scalar_event(masked, style)


@lru_cache(maxsize=256)
def _scalar_event(text: str, style: str | None) -> ScalarEvent:
    return ScalarEvent(None, None, (True, True), text, style=style)


def _literal(value: Any) -> str:
    """Return the YAML text of null, a boolean or a number."""
    if value is None:
        return "null"
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        # PyYAML reads a number with an exponent but no point as a string.
        return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    raise TypeError(f"this {type(value).__name__} is not JSON data")
