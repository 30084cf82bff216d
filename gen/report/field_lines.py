"""The lines that show a change's fields, in the manner of a unified diff."""

import difflib
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gen import yaml
from gen.errors import InputError
from gen.kube.paths import ABSENT, show
from gen.model.changes import FieldChange

_SHORT = 60
_CONTEXT = 2


def field_lines(change: FieldChange) -> Iterator[str]:
    name, before, after = show(change.path), change.before, change.after
    if all(value is ABSENT or _is_short(value) for value in (before, after)):
        if before is ABSENT or after is ABSENT:
            yield f"+ {name}: {_inline(after)}" if before is ABSENT else f"- {name}: {_inline(before)}"
        else:
            yield f"! {name}: {_inline(before)} -> {_inline(after)}"
        return
    yield f"{'+' if before is ABSENT else '-' if after is ABSENT else '!'} {name}:"
    old, new = _lines(before), _lines(after)
    if old == new:  # they differ only in their spacing
        old, new = [_inline(before)], [_inline(after)]
    hunks = list(difflib.unified_diff(old, new, n=_CONTEXT, lineterm=""))[3:]
    yield from ("    ..." if line.startswith("@@") else f"{line[0]}   {line[1:]}" for line in hunks)


def _is_short(value: Any) -> bool:
    text = _inline(value)
    return len(text) <= _SHORT * (1 if isinstance(value, dict | list) or _embedded(value) else 2) and "\\n" not in text


def _inline(value: Any) -> str:
    is_plain = isinstance(value, str) and value.isprintable() and yaml.dump(value) == f"{value}\n"
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _lines(value: Any) -> list[str]:
    if value is ABSENT:
        return []
    if data := _embedded(value):
        return json.dumps(data, indent=2, ensure_ascii=False).split("\n")
    return (value if isinstance(value, str) else yaml.dump(value)).removesuffix("\n").split("\n")


def _embedded(value: Any) -> Any:
    """JSON, or YAML in flow style, on one line inside a string."""
    if isinstance(value, str) and value.startswith(("{", "[")) and "\n" not in value.rstrip():
        with suppress(InputError):
            return yaml.load(value, "")
    return None
