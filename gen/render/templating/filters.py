"""Jinja's filters as templates get them, and the filters that we add."""

import base64
import hashlib
import json
from collections.abc import Callable, ItemsView, Iterable, KeysView, ValuesView
from typing import Any

import jinja2
from jinja2 import filters as builtin
from jinja2.runtime import Context

from gen import yaml
from gen.render.templating.budget import Budget, check_size
from gen.render.templating.formatting import percent_format
from gen.render.templating.fragments import Fragment, JsonFragment, joined, printed, transformed
from gen.render.templating.growth import check_growth
from gen.render.templating.tokens import LEFT_OUT, as_json, as_text

Filter = Callable[..., Any]

# Filters that work on text, and would give any other value Python's spelling.
_KEEP_FRAGMENTS = {"capitalize", "center", "format", "lower", "replace", "trim", "truncate", "upper"}
_GIVE_PLAIN_TEXT = {"e", "escape", "forceescape", "striptags", "title", "urlize", "wordcount", "wordwrap"}
# These take the same time for a value of any size.
_CHEAP = {"attr", "count", "d", "default", "first", "last", "length", "optional"}
_STEPS_TO_CALL = 8
_STEPS_ON_A_FRAGMENT = 30
# These are slow, or go through a collection to any depth.
_CHARACTERS_PER_STEP = {
    **dict.fromkeys(("pprint", "urlize", "wordwrap", "yaml_text"), 2),
    **dict.fromkeys(("b64encode", "json_text", "sha256", "string", "text", "tojson", "wordcount"), 16),
}
# What a filter gets before its value, by the name in Jinja's decorator `pass_NAME`.
_LEADING_ARGUMENTS: dict[str, Callable[[Context], tuple[Any, ...]]] = {
    "": lambda _: (),
    "context": lambda context: (context,),
    "eval_context": lambda context: (context.eval_ctx,),
    "environment": lambda context: (context.environment,),
}


def budget_of(context: Context) -> Budget:
    budget: Budget = context.environment.budget  # type: ignore[attr-defined]
    return budget


def join_counted(budget: Budget, separator: Any, items: Iterable[Any]) -> str:
    """Return the items as one text, with the separator between them."""
    parts = [part for item in items for part in (separator, item)][1:]
    budget.scan(parts)
    return budget.build(sum(map(budget.size_of, parts)), lambda: joined(parts))


@jinja2.pass_context
def _join(context: Context, items: Iterable[Any], d: Any = "", attribute: str | int | None = None) -> str:
    if attribute is not None:
        items = map(builtin.make_attrgetter(context.environment, attribute), items)
    return join_counted(budget_of(context), d, items)


@jinja2.pass_context
def _format(context: Context, text: str, /, *values: Any, **named: Any) -> str:
    if values and named:
        raise TypeError("`format` takes values by position or by name, and not both")
    return percent_format(budget_of(context), text, named or values)


@jinja2.pass_context
def _sum(context: Context, items: Iterable[Any], attribute: str | int | None = None, start: Any = 0) -> Any:
    if attribute is not None:
        items = map(builtin.make_attrgetter(context.environment, attribute), items)
    for item in items:
        start = context.environment.call_binop(context, "+", start, item)  # type: ignore[attr-defined]
    return start


@jinja2.pass_context
def _tojson(context: Context, value: Any, indent: int | str | None = None) -> str:
    lines = as_json(value).count(",") + 1
    check_size(lines * (len(indent) if isinstance(indent, str) else indent or 0))
    return JsonFragment.of(str(builtin.do_tojson(context.eval_ctx, value, indent)))  # type: ignore[arg-type]


def _indent(value: Any, *args: Any, **options: Any) -> Any:
    """Indent a macro's output. Any other value is printed as a token, so it needs no indenting."""
    if not isinstance(value, Fragment):
        return value
    return type(value).of(builtin.do_indent(printed(value), *args, **options))


def _replace(text: str, old: Any, new: Any, count: int | None = None) -> str:
    check_growth("replace", text, (as_text(old), as_text(new), count), {})
    return text.replace(as_text(old), as_text(new), -1 if count is None else count)


def _urlencode(value: Any) -> str:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return builtin.do_urlencode(as_text(value))
    pairs = value.items() if isinstance(value, dict) else value
    return builtin.do_urlencode([(as_text(key), as_text(item)) for key, item in pairs])


@jinja2.pass_context
def _xmlattr(context: Context, attributes: dict[str, Any], autospace: bool = True) -> str:
    texts = {key: as_text(value) for key, value in attributes.items() if value is not None}
    return builtin.do_xmlattr(context.eval_ctx, texts, autospace)


def _sha256(value: Any) -> str:
    """Hash a value as Python spells it. Another spelling would change every checksum, and so restart pods."""
    is_view = isinstance(value, KeysView | ValuesView | ItemsView)
    as_json(list(value) if is_view else value)  # which refuses what Python would spell with its address
    return hashlib.sha256(str(value).encode()).hexdigest()


_OURS: dict[str, Filter] = {
    "b64encode": lambda value: base64.b64encode(as_text(value).encode()).decode(),
    "format": _format,
    "indent": _indent,
    "join": _join,
    "json_text": as_json,
    "optional": lambda value: LEFT_OUT if value is None else value,
    "replace": _replace,
    "safe": lambda value: value if isinstance(value, Fragment) else Fragment.of(as_text(value)),
    "sha256": _sha256,
    "string": lambda value: value if isinstance(value, Fragment) else as_text(value),
    "sum": _sum,
    "text": as_text,
    "tojson": _tojson,
    "urlencode": _urlencode,
    "xmlattr": _xmlattr,
    "yaml_text": lambda value: yaml.dump(json.loads(as_json(value))),
}


def _adapted(name: str, function: Filter) -> Filter:
    """Return a filter that counts its work and, if it works on text, is given the right text."""
    leading = _LEADING_ARGUMENTS[getattr(getattr(function, "jinja_pass_arg", None), "name", "")]

    @jinja2.pass_context
    def adapted(context: Context, value: Any, /, *arguments: Any, **options: Any) -> Any:
        def call(subject: Any, /, *given: Any, **named: Any) -> Any:
            check_growth(name, subject, given, named)
            return function(*leading(context), subject, *given, **named)

        budget = budget_of(context)
        budget.spend(_STEPS_ON_A_FRAGMENT if isinstance(value, Fragment) else _STEPS_TO_CALL)
        budget.scan(value)
        if name in _CHARACTERS_PER_STEP:
            budget.spend(budget.size_of(value) // _CHARACTERS_PER_STEP[name])
        if name in _KEEP_FRAGMENTS and isinstance(value, Fragment):
            result = transformed(value, name, call, *arguments, **options)
        elif name in _KEEP_FRAGMENTS:
            result = call(as_text(value), *arguments, **options)
        elif name in _GIVE_PLAIN_TEXT:
            result = call(as_text(value), *arguments, **options)
            result = str(result) if isinstance(result, str) else result  # and not Markup, which escapes what it meets
        else:
            result = call(value, *arguments, **options)
        return budget.keep(result)

    return adapted


FILTERS: dict[str, Filter] = {
    name: function if name in _CHEAP else _adapted(name, function)
    for name, function in (builtin.FILTERS | _OURS).items()
    if name != "random"
}
