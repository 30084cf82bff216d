"""A text that is made of fixed parts and of values, and the values that would give another text."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gen.kube.paths import Path


class Slot(NamedTuple):
    """The place of a value in a text."""

    name: Path  # of the value
    value: Any = None  # the one that it has now


def solve(parts: Sequence[str | Slot], wanted: Any) -> dict[Any, Any] | None:
    """Return the values, by name, with which the parts give `wanted`, or None. Each stays as it is if it can."""
    if len(parts) == 1 and isinstance(parts[0], Slot):
        return {parts[0].name: wanted}
    if not isinstance(wanted, str):
        return None
    slots = {part.name: part for part in parts if isinstance(part, Slot)}
    groups = {name: f"g{index}" for index, name in enumerate(slots)}
    # With several values on many lines, a text that does not fit would take too long to find out.
    anything = "(?s:.*)" if len(slots) == 1 else ".*"
    pattern, seen = "", set()
    for part in parts:
        if isinstance(part, str):
            pattern += re.escape(part)
        elif part.name in seen:
            pattern += f"(?P={groups[part.name]})"
        else:
            seen.add(part.name)
            present = "" if part.value is None else f"{re.escape(str(part.value))}|"
            pattern += f"(?P<{groups[part.name]}>{present}{anything})"
    found = re.fullmatch(pattern, wanted)
    return found and {name: _typed_like(slots[name].value, found[group]) for name, group in groups.items()}


def _typed_like(present: Any, text: str) -> Any:
    if type(present) is int and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    if isinstance(present, bool) and text in ("true", "false"):
        return text == "true"
    return text
