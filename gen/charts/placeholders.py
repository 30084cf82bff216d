"""Values that are withheld from git, and the placeholders with which a chart is rendered in their place."""

import hashlib
import re
from typing import Any, NamedTuple

from gen.kube.objects import Obj
from gen.kube.paths import Path, format_path, leaves, with_value

WITHHELD = "<withheld>"
WITHHELD_ADVICE = f"Have the chart read it from a Secret or, if git may have it, write it in place of {WITHHELD}."
_MARK = re.compile(r"<withheld(?: (?P<length>[1-9]\d{0,3}))?>")
_USUAL_LENGTH = 16


class Filled(NamedTuple):
    values: Obj
    placeholders: dict[str, Path]  # with the value that each stands for


def mark_with_length(value: Any) -> str:
    """Return the mark for a value whose length the chart checks."""
    return f"<withheld {len(str(value))}>"


def is_mark(value: Any) -> bool:
    return isinstance(value, str) and bool(_MARK.fullmatch(value))


def fill(values: Obj, variant: str = "") -> Filled:
    """Give each withheld value a placeholder of its own. Another `variant` gives other ones."""
    placeholders = {}
    filled = values
    for path, value in leaves(values):
        if isinstance(value, str) and (mark := _MARK.fullmatch(value)):
            digits = hashlib.shake_128(f"{variant}/{format_path(path)}".encode()).hexdigest(5000)
            placeholder = f"w{digits}"[: int(mark["length"] or _USUAL_LENGTH)]
            placeholders[placeholder] = path
            filled = with_value(filled, path, placeholder)
    return Filled(filled, placeholders)
