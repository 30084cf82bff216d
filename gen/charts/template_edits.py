"""Edits to a copy of a chart, for what `helm template` has no flag: the clock, chance, old APIs, and upgrade hooks."""

import re
from collections.abc import Container
from typing import Any

from gen.clean.helm_marks import HOOK

FIXED_TIME = "2000-01-01T00:00:00Z"
OTHER_TIME = "2011-12-13T14:15:16Z"  # which differs from that in every part

_ACTION = re.compile(rb"\{\{.*?\}\}", re.DOTALL)
_QUOTED_OR_NOW = re.compile(rb'"(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w.$])(?P<now>now)(?!\w)')
_CLOCK = "(toDate `2006-01-02T15:04:05Z07:00` `{time}`)"
_CLOCK_IN_OUTPUT = re.compile(r"\(toDate\s+`2006-01-02T15:04:05Z07:00`\s+`[\dTZ:-]+`\)")
_IS_UPGRADE_OR_INSTALL = re.compile(rb"[$\w.]*\.Release\.Is(?:(?P<upgrade>Upgrade)|Install)\b")
# These functions have so few outcomes that two runs may well agree.
_FEW_OUTCOMES = (b"randInt", b"shuffle")
_QUOTED = rb""""(?:[^"\\]|\\.)*"|`[^`]*`|'(?:[^'\\]|\\.)*'"""
# As Go reads it, so `}}` in quotes does not end it.
_COMMENT_OR_ACTION = re.compile(rb"""\{\{(?:-\s)?/\*.*?\*/|(?P<action>\{\{(?:%b|[^"`'])*?\}\})""" % _QUOTED, re.DOTALL)
_QUOTED_OR_FEW_OUTCOMES = re.compile(
    rb"%b|(?<![\w.$])(?P<call>%b)(?![\w\x80-\xff])" % (_QUOTED, b"|".join(_FEW_OUTCOMES))
)
_API_QUESTION = re.compile(rb'(APIVersions\.Has\s+\(?["`])([\w.-]+/v\w+)(["`])')


def with_time(template: bytes, time: str) -> bytes:
    """Return a template in which `now` gives this time."""
    if b"now" not in template:
        return template
    clock = _CLOCK.format(time=time).encode()

    def in_action(action: re.Match[bytes]) -> bytes:
        return _QUOTED_OR_NOW.sub(lambda found: clock if found["now"] else found[0], action[0])

    return _ACTION.sub(in_action, template)


def values_with_time(values: Any, time: str) -> Any:
    """Set the clock in values too, since charts run many of them as templates."""
    if isinstance(values, dict):
        return {key: values_with_time(value, time) for key, value in values.items()}
    if isinstance(values, list):
        return [values_with_time(value, time) for value in values]
    if isinstance(values, str):
        return with_time(values.encode(), time).decode()
    return values


def without_time(output: str) -> str:
    """Undo `with_time` in text that the chart has copied and not run, such as another program's template."""
    return _CLOCK_IN_OUTPUT.sub("now", output)


def names_few_outcomes(text: bytes) -> bool:
    """Say whether a text has the name of a random function with few outcomes."""
    return any(name in text for name in _FEW_OUTCOMES)


def failing_at_few_outcomes(template: bytes) -> bytes:
    """Return a template that fails where this one calls a random function with few outcomes, and is otherwise equal."""
    if not names_few_outcomes(template):
        return template

    def in_action(part: re.Match[bytes]) -> bytes:
        if not part["action"]:
            return part[0]
        return _QUOTED_OR_FEW_OUTCOMES.sub(lambda found: b"fail" if found["call"] else found[0], part[0])

    return _COMMENT_OR_ACTION.sub(in_action, template)


def with_only_apis(template: bytes, served: Container[str]) -> bytes:
    """Return a template that finds no API but these.

    `--api-versions` only adds to a list that Helm has built in, and that still has `policy/v1beta1` and its like.
    """

    def ask(question: re.Match[bytes]) -> bytes:
        if question[2].decode() in served:
            return question[0]
        return question[1] + question[2] + b"/not-served" + question[3]

    return _API_QUESTION.sub(ask, template)


def as_on_upgrade(template: bytes) -> bytes:
    """Return a template with a hook as it runs on an upgrade, and any other as it is.

    `--is-upgrade` would make many charts stop elsewhere, for want of their live passwords.
    """
    if HOOK.encode() not in template:
        return template

    def in_action(action: re.Match[bytes]) -> bytes:
        return _IS_UPGRADE_OR_INSTALL.sub(lambda found: b"true" if found["upgrade"] else b"false", action[0])

    return _ACTION.sub(in_action, template)
