"""The output of a macro or a block, which is text to Jinja's expressions and YAML when it is printed."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

from gen.render.templating.tokens import TOKEN, as_text, as_yaml, expand, value_of

# The start of a list, a flow collection or a quoted scalar; a key; or a second line.
_STRUCTURE = re.compile(r"""\A(-\s|[\[{"'|>])|:\s|\n""")
_HARMLESS = re.compile(r"[\w ,.:/=\[\]{}-]*")
# These take the text to look for as their first argument.
_TRIMMING = {"trim", "strip", "lstrip", "rstrip"}
_SEARCHING = _TRIMMING | {"replace", "split", "rsplit", "partition", "rpartition", "removeprefix", "removesuffix"}


class Fragment(str):
    """A string that also remembers which of its parts were printed values.

    The string itself is the finished text, so whatever knows nothing of fragments works on the right text.
    """

    _yaml: str  # with a token for each value. The underscore hides it from templates.

    @classmethod
    def of(cls, yaml: str) -> Self:
        fragment = cls(expand(yaml))
        fragment._yaml = yaml
        return fragment


class JsonFragment(Fragment):
    """What `tojson` gives. It is YAML when it is printed alone, and text when it is joined to something."""


class Literal(str):
    """A string that stands in quotes in the template, and so is no outside value."""


def printed(value: Any) -> str:
    """Return what `{{ value }}` adds to the output."""
    return value._yaml if isinstance(value, Fragment) else as_yaml(value)


def joined(parts: Sequence[Any]) -> str:
    """Return the parts as one text, which is a fragment if one of them is."""
    if any(type(part) is Fragment for part in parts):
        return Fragment.of("".join(map(_inside_fragment, parts)))
    return "".join(map(as_text, parts))


def _inside_fragment(value: Any) -> str:
    """Return the YAML for something that is put into a fragment. Only the template's own text can add structure."""
    if isinstance(value, Literal) and ("\n" in value or _HARMLESS.fullmatch(value)):
        return str(value)
    if type(value) is Fragment or isinstance(value, int | float):
        return printed(value)
    return as_yaml(as_text(value))


def transformed(fragment: Fragment, name: str, operation: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    """Return the result of `operation(text, *arguments, **named)` on a fragment's text.

    It stays a fragment if the operation can be done on the YAML with the same outcome. Otherwise it is a plain value.
    """
    result = operation(str(fragment), *arguments, **named)
    if not isinstance(result, str | list | tuple):
        return result
    yaml = fragment._yaml
    has_structure = bool(_STRUCTURE.search(yaml.strip()))
    if name in _TRIMMING and has_structure and not (arguments or named):
        return Fragment.of(operation(yaml))  # the spaces at the end of its last value are a part of that value
    searched = 1 if name in _SEARCHING else 0
    inserted = list(map(_as_argument, arguments[searched:]))
    inserted_by_name = {
        key: each if key in ("old", "chars", "sep") else _as_argument(each) for key, each in named.items()
    }

    def on_yaml(text: str) -> Any:
        return operation(text, *arguments[:searched], *inserted, **inserted_by_name)

    def on_value(text: str) -> Any:
        return operation(text, *arguments, **named)

    def as_fragment(candidate: str) -> str:
        has_lost_its_values = TOKEN.search(yaml) and not TOKEN.search(candidate)
        return expand(candidate) if has_lost_its_values and not has_structure else Fragment.of(candidate)

    with suppress(ValueError, TypeError):  # the operation has damaged a token, or cannot take one
        whole = on_yaml(yaml)
        candidate = as_fragment(whole) if isinstance(whole, str) else type(whole)(map(as_fragment, whole))
        if candidate == result:
            return candidate
    with suppress(ValueError, TypeError):
        candidate = as_fragment("".join(_piece_by_piece(yaml, on_yaml, on_value)))
        if candidate == result:
            return candidate
    return result


def _as_argument(value: Any) -> Any:
    return _inside_fragment(value) if isinstance(value, str) else value


def _piece_by_piece(yaml: str, on_yaml: Callable[[str], str], on_value: Callable[[str], str]) -> Iterator[str]:
    """Yield the YAML, with the text between its tokens and the value in each token changed separately."""
    position = 0
    for token in TOKEN.finditer(yaml):
        yield on_yaml(yaml[position : token.start()])
        value = value_of(token)
        if value is None:
            yield token[0]
        else:
            text = on_value(as_text(value))
            yield as_yaml(text if isinstance(value, str) else json.loads(text))
        position = token.end()
    yield on_yaml(yaml[position:])
