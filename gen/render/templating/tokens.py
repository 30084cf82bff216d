"""Carries printed values through the YAML parser as opaque tokens, and puts them back afterwards."""

import json
import re
from typing import Any, NoReturn

import jinja2

from gen.errors import InputError
from gen.words import printable

# Icon fonts use private-use characters too. The digits keep a user's text from being taken for a token.
_START, _END = "\ue001739104628551\ue001", "\ue002"
# Its group is the value as JSON, in hexadecimal.
TOKEN = re.compile(f"{_START}((?:[0-9a-f]{{2}})*+){_END}")
_LEFT_OUT_TOKEN = _START + _END
# What the filter `optional` gives for null.
LEFT_OUT = object()
_MISPLACED_OPTIONAL = "`optional` is not the whole value of a key"


def _refuse_unprintable(value: Any) -> NoReturn:
    """Raise the error for a value that has no JSON form."""
    if isinstance(value, jinja2.Undefined):
        str(value)  # raises, with the name
    if value is LEFT_OUT:
        raise TypeError(_MISPLACED_OPTIONAL)
    raise TypeError(f"a {type(value).__name__} cannot be printed; for a sequence, add `| list`")


as_json = json.JSONEncoder(default=_refuse_unprintable).encode


def as_text(value: Any) -> str:
    """Return a string as a plain string, and any other value as JSON."""
    return str(value) if isinstance(value, str) else as_json(value)


def as_yaml(value: Any) -> str:
    """Return what stands for a value in a template's output: a token, unless it is a number, a boolean or null."""
    if value is None or isinstance(value, int | float):
        return as_json(value)
    if value is LEFT_OUT:
        return _LEFT_OUT_TOKEN
    return f"{_START}{as_json(value).encode().hex()}{_END}"


def value_of(token: re.Match[str]) -> Any:
    return json.loads(bytes.fromhex(token[1]).decode()) if token[1] else None


def expand(text: str) -> str:
    """Replace the tokens inside a text. A string goes in as it is, and a collection as JSON."""
    return TOKEN.sub(lambda token: as_text(value_of(token)), text) if _START in text else text


def expand_in_message(message: str) -> str:
    """Replace the tokens in an error message, which has their private-use characters escaped."""
    for marker in (_START, _END):
        message = message.replace(ascii(marker)[1:-1], marker)
    return TOKEN.sub(lambda token: printable(expand(token[0])), message)


def restored(value: Any, source: str) -> Any:
    """Return parsed output with each token replaced by its value."""
    if isinstance(value, list):
        return [restored(item, source) for item in value]
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item != _LEFT_OUT_TOKEN}
        mapping = {as_text(restored(key, source)): restored(item, source) for key, item in value.items()}
        if len(mapping) < len(value):
            raise InputError(f"{source}: a mapping has the same key twice: {', '.join(mapping)}", "Remove one.")
        return mapping
    if not isinstance(value, str) or _START not in value:
        return value
    if _LEFT_OUT_TOKEN in value:
        raise InputError(f"{source}: {_MISPLACED_OPTIONAL}", "Write `key: {{ value | optional }}`.")
    token = TOKEN.fullmatch(value)
    return value_of(token) if token else expand(value)
