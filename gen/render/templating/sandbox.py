"""Jinja's sandbox, changed so that nothing of Python shows in the output and all work is counted."""

from collections.abc import Callable, ItemsView, Iterable, KeysView
from functools import partial
from types import BuiltinMethodType
from typing import Any, NoReturn

import jinja2
from jinja2.runtime import Context, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from gen.errors import InputError
from gen.render.templating.budget import Budget, check_bits, check_size
from gen.render.templating.filters import FILTERS, Filter, budget_of, join_counted
from gen.render.templating.formatting import brace_format, percent_format
from gen.render.templating.fragments import Fragment, Literal, joined, printed, transformed
from gen.render.templating.growth import check_growth

_SEQUENCE = (str, bytes, list, tuple)


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "-", "*", "**", "%"})

    def __init__(self, loader: jinja2.BaseLoader | None = None) -> None:
        super().__init__(
            loader=loader,
            undefined=jinja2.StrictUndefined,
            finalize=_print_value,
            keep_trailing_newline=True,
            extensions=["jinja2.ext.loopcontrols"],
            optimized=False,  # or Jinja would work out constants while it compiles, outside any budget
            auto_reload=False,
        )
        self.budget = Budget()
        self.filters = FILTERS | _FOR_REWRITTEN_NODES
        self.tests["in"] = jinja2.pass_context(lambda context, value, seq: value in _searched(context, seq))
        self.globals["fail"] = _fail
        del self.globals["lipsum"], self.globals["namespace"]

    def output_of(self, pieces: Iterable[str]) -> str:
        """Join what a template, a macro or a block prints."""
        texts = []
        size = 0
        for piece in pieces:
            texts.append(printed(piece) if isinstance(piece, Fragment) else piece)  # `{% call %}` gives a fragment
            size += len(texts[-1])
            check_size(size)
        return self.budget.keep("".join(texts))

    def concat(self, pieces: Iterable[str]) -> Fragment:
        """Return the output of a macro or a block."""
        return Fragment.of(self.output_of(pieces))

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Look up a key or an attribute, but never a method, so that `values.items` means the key."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return self._unless_method(obj, attribute, super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._unless_method(obj, argument, super().getitem(obj, argument))

    def _unless_method(self, obj: Any, name: Any, found: Any) -> Any:
        return self.undefined(obj=obj, name=name) if isinstance(found, BuiltinMethodType) else found

    def wrap_str_format(self, value: Any) -> None:
        """Leave `str.format` unwrapped. Only `_call_method` can reach it, and that uses a formatter in the sandbox."""

    def method(self, obj: Any, name: str) -> Any:
        """Return what `obj.name(...)` calls."""
        if isinstance(obj, dict) and callable(obj.get(name)):
            return obj[name]
        found = super().getattr(obj, name)
        return partial(self._call_method, obj, name) if isinstance(found, BuiltinMethodType) else found

    def _call_method(self, obj: Any, name: str, /, *arguments: Any, **options: Any) -> Any:
        def call(subject: Any, /, *given: Any, **named: Any) -> Any:
            if isinstance(subject, str) and name == "format":
                return brace_format(self, self.budget, subject, given, named)
            if isinstance(subject, str) and name == "format_map":
                return brace_format(self, self.budget, subject, (), dict(*given))
            check_growth(name, subject, given, named)
            return getattr(subject, name)(*given, **named)

        if isinstance(obj, dict) and name == "get":
            return obj.get(*arguments, **options)
        self.budget.scan(obj)
        if isinstance(obj, str) and name == "join":
            text = join_counted(self.budget, obj, *arguments)
            return text if isinstance(obj, Fragment) else str(text)
        if isinstance(obj, Fragment) and name != "format_map":
            return self.budget.keep(transformed(obj, name, call, *arguments, **options))
        return self.budget.keep(call(obj, *arguments, **options))

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        self.budget.spend(10 + len(arguments) + len(options))
        result = super().call(context, function, *arguments, **options)
        return self.budget.keep(result) if function is dict else result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Evaluate an operator, unless its result would be too large."""
        budget = self.budget
        evaluate = partial(self.binop_table[operator], left, right)
        if operator == "%" and isinstance(left, str):
            return budget.keep(self._percent(left, right))
        if operator == "+" and isinstance(left, str) and isinstance(right, str):
            return budget.build(len(left) + len(right), lambda: joined([left, right]))
        if operator == "+" and isinstance(left, _SEQUENCE):
            return budget.build(budget.size_of(left) + budget.size_of(right), evaluate)
        if operator == "*" and isinstance(left, _SEQUENCE) and isinstance(right, int):
            return self._repeat(left, right)
        if operator == "*" and isinstance(right, _SEQUENCE) and isinstance(left, int):
            return self._repeat(right, left)
        if operator == "-" and isinstance(left, KeysView | ItemsView):
            removed = set(budget.copy(right))  # Python would give a set, whose order differs from run to run
            return [each for each in budget.copy(left) if each not in removed]
        if operator == "**" and isinstance(left, int) and isinstance(right, int):
            check_bits((left.bit_length() - 1) * right)
        return budget.keep(evaluate())

    def _percent(self, text: str, operand: Any) -> Any:
        if isinstance(text, Fragment) and not isinstance(operand, dict):
            values = operand if isinstance(operand, tuple) else (operand,)
            return transformed(text, "%", lambda each, *given: percent_format(self.budget, each, given), *values)
        return percent_format(self.budget, text, operand)

    def _repeat(self, sequence: Any, times: int) -> Any:
        if isinstance(sequence, Fragment):
            return self.budget.build(len(printed(sequence)) * times, lambda: Fragment.of(printed(sequence) * times))
        return self.budget.build(self.budget.size_of(sequence) * max(times, 0), lambda: sequence * times)


def _fail(message: Any, next_step: Any = "Correct the template or its values.") -> NoReturn:
    raise InputError(str(message), str(next_step))


@jinja2.pass_context  # or Jinja would apply it to constants ahead of time
def _print_value(context: Context, value: Any) -> str:
    """Return what `{{ value }}` prints."""
    text = printed(value)
    budget = budget_of(context)
    budget.spend(3)
    budget.scan(text)  # a block holds all that it prints until it ends
    check_size(len(text))
    return text


def _searched(context: Context, container: Any) -> Any:
    return container if isinstance(container, dict | range) else budget_of(context).copy(container)


def _concat(context: Context, *parts: Any) -> str:
    budget = budget_of(context)
    return budget.build(sum(map(budget.size_of, parts)), lambda: joined(parts))


def _slice(context: Context, value: Any, *bounds: int | None) -> Any:
    def cut(sequence: Any) -> Any:
        return sequence[slice(*bounds)]

    return budget_of(context).keep(transformed(value, "slice", cut) if isinstance(value, Fragment) else cut(value))


_BY_SHORT_NAME: dict[str, Callable[..., Any]] = {
    "compared": lambda context, value: budget_of(context).copy(value),
    "concat": _concat,
    "keep": lambda context, value: budget_of(context).keep(value),
    "literal": lambda _, text: Literal(text),
    "method": lambda context, obj, name: context.environment.method(obj, name),
    # Our variable has the name of Jinja's function. Only a call can mean the function.
    "namespace": lambda _, found: found if isinstance(found, Macro) else Namespace,
    "print": _print_value,
    "searched": _searched,
    "slice": _slice,
    "spend": lambda context, steps: budget_of(context).spend(steps),
}
_FOR_REWRITTEN_NODES: dict[str, Filter] = {
    f"our {name}": jinja2.pass_context(function) for name, function in _BY_SHORT_NAME.items()
}
