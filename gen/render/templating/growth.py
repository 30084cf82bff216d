"""Estimates the result of each filter and method that could fill the memory in a single call."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gen.render.templating.budget import BIT_LIMIT, SIZE_LIMIT, check_size


def _length(width: int | str | None) -> int:
    return len(width) if isinstance(width, str) else width or 0


def _padded(text: str, width: int = 0, *_: Any) -> int:
    return width


def _replaced(text: str, old: str, new: str, count: int | None = None) -> int:
    found = text.count(old)
    return len(new) * (found if count is None or count < 0 else min(count, found))


def _wrapped(
    text: str, width: int = 79, break_long_words: bool = True, wrapstring: str = "", *_: Any, **__: Any
) -> int:
    longest_word = max(map(len, text.split()), default=0)  # its rest is copied for each line that is cut from it
    width = max(width, 1)
    lines = len(text) // width + text.count("\n")
    return lines * _length(wrapstring) + longest_word**2 // width // 64


def _translated(text: str, table: dict[int, Any]) -> int:
    return len(text) * max((len(each) for each in table.values() if isinstance(each, str)), default=1)


# By name. Each takes the arguments of its filter or method, and returns about how many characters that makes.
_ESTIMATES: dict[str, Callable[..., int]] = {
    "batch": lambda value, linecount, fill_with=None: 0 if fill_with is None else linecount * 8,
    "center": _padded,
    "expandtabs": lambda text, tabsize=8: text.count("\t") * tabsize,
    "indent": lambda text, width=4, *_, **__: (str(text).count("\n") + 1) * _length(width),
    "ljust": _padded,
    "replace": _replaced,
    "rjust": _padded,
    "round": lambda number, precision=0, *_, **__: abs(precision) * SIZE_LIMIT // BIT_LIMIT,
    "slice": lambda value, slices, fill_with=None: slices * 64,
    "to_bytes": lambda number, length=1, *_, **__: length,
    "translate": _translated,
    "wordwrap": _wrapped,
    "zfill": _padded,
}


def check_growth(name: str, value: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
    """Refuse to call a filter or a method if its result would be too large."""
    if name in _ESTIMATES:
        with suppress(TypeError, AttributeError):  # the call itself says better what is wrong with its arguments
            check_size(_ESTIMATES[name](value, *arguments, **options))
