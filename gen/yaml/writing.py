"""Plain data to text in kubectl's style, through ruamel.yaml's C emitter."""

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

from gen.yaml.scalars import retyped

_MAPPING = MappingStartEvent(None, None, True, flow_style=False), MappingEndEvent()
_SEQUENCE = SequenceStartEvent(None, None, True, flow_style=False), SequenceEndEvent()

# Only an escape keeps these. A tab that opens a block is taken for indentation.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|\A\t")

# libyaml escapes emoji, and gives up on a block that holds one, a tab or a trailing space, although every reader
# takes them. They pass through it masked, as hexadecimal between two private-use characters.
_MASK = "\ue000"
_HIDDEN = re.compile(f"[{_MASK}\U00010000-\U0010ffff]+")
_HIDDEN_IN_BLOCK = re.compile(rf"{_HIDDEN.pattern}|\t+|(?<= )$", re.MULTILINE)
_MASKED = re.compile(f"{_MASK}([0-9a-f]*){_MASK}")


def dump(value: Any) -> str:
    """One document, with keys in the order given and no `---` or `...` around it."""
    stream = io.StringIO()
    emit = CEmitter(stream, allow_unicode=True, width=-1).emit
    emit(StreamStartEvent())
    emit(DocumentStartEvent())
    _emit(value, emit)
    # This flushes. Ending the stream as well would only add `...` after some scalars.
    emit(DocumentEndEvent())
    return _MASKED.sub(lambda masked: bytes.fromhex(masked[1]).decode(), stream.getvalue())


def _emit(value: Any, emit: Callable[[Any], None]) -> None:
    if isinstance(value, str):
        emit(_string(value))
    elif isinstance(value, dict):
        emit(_MAPPING[0])
        for key, item in value.items():
            emit(_string(key))
            _emit(item, emit)
        emit(_MAPPING[1])
    elif isinstance(value, list | tuple):
        emit(_SEQUENCE[0])
        for item in value:
            _emit(item, emit)
        emit(_SEQUENCE[1])
    else:
        emit(_scalar(_spelling(value), None))


@lru_cache(maxsize=1 << 12)
def _string(text: str) -> ScalarEvent:
    if _NEEDS_ESCAPE.search(text) or retyped(text):
        style, hidden = '"', _HIDDEN
    elif "\n" in text:
        style, hidden = "|", _HIDDEN_IN_BLOCK
    else:
        style, hidden = None, _HIDDEN
    # The emitter takes no subclass of str.
    return _scalar(hidden.sub(lambda found: _MASK + found[0].encode().hex() + _MASK, str.__str__(text)), style)


def _scalar(text: str, style: str | None) -> ScalarEvent:
    return ScalarEvent(None, None, (True, True), text, style=style)


def _spelling(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        # PyYAML reads a number with an exponent but no point as a string.
        return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
    raise TypeError(f"this {type(value).__name__} is not JSON data")
