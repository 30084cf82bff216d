"""Reads the simplest form of YAML, a block mapping as we and kubectl write it, line by line.

Nearly all files of a project have this form, and they share most of their lines. So this is four times as fast as a
full parser. It reports no faults: at anything that it does not know, it leaves the whole text to `from_yaml`.
"""

import math
import re
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from gen.yaml.faults import MAX_DEPTH
from gen.yaml.scalars import resolve_plain

# In printable ASCII, without a ": ", a " #" or a space at its end.
_PLAIN = r"-{0,2}[\w/$(.](?:[!-9;-~]|:(?=[!-~])| +(?=[!\"$-9;-~]))*+"
_QUOTED = r"\"[ !#-\[\]-~]*\"|'[ -&(-~]*'"  # without escapes
_KEY = r"\w[\w./-]{0,200}"
_VALUE = "|".join((_PLAIN, _QUOTED, r"\{\}", r"\[\]", r"\|-?"))
_LINE = re.compile(f"(?P<indent> *+)(?P<dash>- )?(?:(?P<key>{_KEY}):(?: |$))?(?P<value>{_VALUE})?", re.ASCII)
_BLANK_OR_COMMENT = re.compile(r" *(#[ -~]*)?")


class NotSimple(Exception):
    """The text needs a full parser."""


class _Pending(Enum):
    """What stands for a value that a line does not give as a scalar."""

    NESTED = auto()  # on the next lines, or else null
    MAPPING = auto()  # an empty one
    LIST = auto()
    TEXT = auto()  # on the next lines
    TEXT_WITHOUT_LAST_BREAK = auto()


_PENDING = {
    None: _Pending.NESTED,
    "{}": _Pending.MAPPING,
    "[]": _Pending.LIST,
    "|": _Pending.TEXT,
    "|-": _Pending.TEXT_WITHOUT_LAST_BREAK,
}


class _Line(NamedTuple):
    indent: int
    is_item: bool  # of a list
    key: str | None
    value: Any


def block_document(text: str) -> tuple[int, dict[str, Any]]:
    """Return the first line number and the data of the only document, or raise NotSimple."""
    lines = text.split("\n")
    root: dict[str, Any] = {}
    container: Any = root  # to which lines with an indent of `level` belong
    level = 0
    outer: list[tuple[int, Any]] = []  # the levels and the containers around it
    open_key = None  # whose value may start on the next line
    first_number = end_of_text = 0
    for number, line in enumerate(map(_read_line, lines), start=1):
        if number <= end_of_text:
            continue
        if line is None:
            if _BLANK_OR_COMMENT.fullmatch(lines[number - 1]):
                continue
            raise NotSimple
        first_number = first_number or number
        indent, is_item, key, value = line

        if open_key is not None and (indent > level or (indent == level and is_item)):
            outer.append((level, container))
            container[open_key] = [] if is_item else {}
            level, container = indent, container[open_key]
        open_key = None
        while indent < level or (indent == level and not is_item and type(container) is list):
            level, container = outer.pop()
        if indent != level or is_item != (type(container) is list):
            raise NotSimple
        if is_item and key is not None:
            outer.append((level, container))
            container.append({})
            level, container = indent + len("- "), container[-1]

        if type(value) is _Pending:
            if value is _Pending.NESTED:
                open_key, value = key, None
                if len(outer) + 3 >= MAX_DEPTH:
                    raise NotSimple
            elif value is _Pending.MAPPING:
                value = {}
            elif value is _Pending.LIST:
                value = []
            else:
                block, end_of_text = _block_text(lines, number, level)
                value = f"{block}\n" if value is _Pending.TEXT else block
        if key is None:
            container.append(value)
        elif key in container:
            raise NotSimple
        else:
            container[key] = value
    if not root:
        raise NotSimple
    return first_number, root


@lru_cache(maxsize=1 << 13)
def _read_line(text: str) -> _Line | None:
    """Return the parts of a line that has a key, or a value after a dash. Return None for any other line."""
    found = _LINE.fullmatch(text)
    if found is None:
        return None
    indent, dash, key, written = found.groups()
    if key is None and not (dash and written):
        return None
    if key is not None and not isinstance(resolve_plain(key), str):
        return None
    value: Any
    if written in _PENDING:
        value = _PENDING[written]
    elif written[0] in "\"'":
        value = written[1:-1]
    else:
        value = resolve_plain(written)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return _Line(len(indent), dash is not None, key, value)


def _block_text(lines: list[str], start: int, level: int) -> tuple[str, int]:
    """Return the text after a `|`, without its last line break, and the index of the line after it."""
    first = lines[start] if start < len(lines) else ""
    margin = " " * (len(first) - len(first.lstrip(" ")))
    if len(margin) <= level or first == margin:
        raise NotSimple
    end = start
    while end < len(lines) and (lines[end].startswith(margin) or not lines[end]):
        end += 1
    block = "\n".join(line[len(margin) :] for line in lines[start:end])
    lacks_last_break = end == len(lines) and lines[-1] != ""
    is_followed_by_spaces = end < len(lines) and lines[end].isspace()
    if lacks_last_break or is_followed_by_spaces or not (block.isascii() and block.replace("\n", "").isprintable()):
        raise NotSimple
    return block.rstrip("\n"), end
