"""Python's two kinds of format string, with values spelled as in JSON, and with a limit on the result."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedFormatter

from gen.render.templating.budget import Budget, check_size
from gen.render.templating.tokens import as_text

_PERCENT_FIELD = re.compile(r"%(?:\((?P<key>[^)]*)\))?(?P<options>[-#0 +\d.*]*)[hlL]?(?P<type>.?)", re.DOTALL)


def _widths(options: str) -> int:
    return sum(map(int, re.findall(r"\d+", options)))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def percent_format(budget: Budget, text: str, operand: Any) -> str:
    """Return `text % operand`."""
    waiting = list(reversed(operand)) if isinstance(operand, tuple) else [operand]
    size = 0

    def fill(field: re.Match[str]) -> str:
        nonlocal size
        if field[0] == "%%":
            return "%"
        needed = field["options"].count("*") + (field["key"] is None)
        if len(waiting) < needed:
            raise TypeError("not enough arguments for format string")
        values = [waiting.pop() for _ in range(needed)]
        if field["key"] is not None:
            if not isinstance(operand, dict) or field["key"] not in operand:
                raise jinja2.UndefinedError(f"{field['key']!r} is undefined")
            values.append(operand[field["key"]])
        *widths, value = values
        if field["type"] in "sra" and not isinstance(value, str):
            value, conversion = as_text(value), "s"
        else:
            conversion = field["type"]
        size += _widths(field["options"]) + sum(map(abs, widths)) + budget.size_of(value)
        check_size(size)
        budget.spend(5)
        return f"%{field['options']}{conversion}" % (*widths, value)

    result = _PERCENT_FIELD.sub(fill, text)
    if waiting and not isinstance(operand, dict):
        raise TypeError("not all arguments converted during string formatting")
    return result


def brace_format(
    environment: jinja2.Environment, budget: Budget, text: str, values: Sequence[Any], named: Mapping[str, Any]
) -> str:
    """Return `text.format(*values, **named)`."""
    try:
        return _Formatter(environment, budget).vformat(text, values, named)
    except KeyError as error:
        raise jinja2.UndefinedError(f"{error} is undefined") from None
    except IndexError:
        raise TypeError("not enough arguments for format string") from None


class _Formatter(SandboxedFormatter):
    def __init__(self, environment: jinja2.Environment, budget: Budget) -> None:
        super().__init__(environment)
        self._budget = budget
        self._size = 0

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion and not isinstance(value, str):
            return as_text(value)
        return super().convert_field(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> Any:
        self._size += _widths(format_spec) + self._budget.size_of(value)
        check_size(self._size)
        self._budget.spend(5)
        as_number = _is_number(value) or (isinstance(value, bool) and format_spec.endswith("d"))
        return format(value if as_number else as_text(value), format_spec)
