"""Formats a changed field in the manner of a unified diff."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gen import sequences, yaml
from gen.errors import InputError
from gen.kube.paths import ABSENT, format_path
from gen.model.changes import FieldChange

# The most characters of a value that is shown on one line.
_MAX_INLINE_COLLECTION = 60
_MAX_INLINE_SCALAR = 120
_CONTEXT_LINES = 2


def field_lines(change: FieldChange) -> Iterator[str]:
    """Yield the lines that show a change: one line if its values are short, or else a heading and a diff."""
    before, after = change.before, change.after
    heading = f"{_marker(change)} {format_path(change.path)}:"
    if not all(value is ABSENT or _is_short(value) for value in (before, after)):
        yield heading
        yield from _diff_lines(before, after)
    elif before is ABSENT:
        yield f"{heading} {_inline(after)}"
    elif after is ABSENT:
        yield f"{heading} {_inline(before)}"
    else:
        yield f"{heading} {_inline(before)} -> {_inline(after)}"


def _marker(change: FieldChange) -> str:
    if change.before is ABSENT:
        return "+"
    if change.after is ABSENT:
        return "-"
    return "!"


def _diff_lines(before: Any, after: Any) -> Iterator[str]:
    old = _lines(before)
    new = _lines(after)
    if old == new:  # they differ only in their spacing
        old = [_inline(before)]
        new = [_inline(after)]
    for number, hunk in enumerate(sequences.match(old, new).get_grouped_opcodes(_CONTEXT_LINES)):
        if number:
            yield "    ..."
        for action, old_start, old_stop, new_start, new_stop in hunk:
            if action == "equal":
                yield from (f"    {line}" for line in old[old_start:old_stop])
            else:
                yield from (f"-   {line}" for line in old[old_start:old_stop])
                yield from (f"+   {line}" for line in new[new_start:new_stop])


def _is_short(value: Any) -> bool:
    text = _inline(value)
    is_collection = isinstance(value, dict | list) or bool(_embedded_data(value))
    limit = _MAX_INLINE_COLLECTION if is_collection else _MAX_INLINE_SCALAR
    return len(text) <= limit and "\\n" not in text


def _inline(value: Any) -> str:
    """Return the value on one line: a string as it is if YAML needs no quotes for it, and anything else as JSON."""
    is_plain = isinstance(value, str) and value.isprintable() and yaml.dump(value) == f"{value}\n"
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _lines(value: Any) -> list[str]:
    """Return the value as lines to compare."""
    if value is ABSENT:
        return []
    if data := _embedded_data(value):
        return json.dumps(data, indent=2, ensure_ascii=False).split("\n")
    text = value if isinstance(value, str) else yaml.dump(value)
    return text.removesuffix("\n").split("\n")


def _embedded_data(value: Any) -> Any:
    """Return the data in a string that holds one line of JSON or of flow-style YAML, or else None."""
    if isinstance(value, str) and value.startswith(("{", "[")) and "\n" not in value.rstrip():
        with suppress(InputError):
            return yaml.load(value, "")
    return None
