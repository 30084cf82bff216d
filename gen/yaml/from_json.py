"""Reads JSON with the json module, which is far faster than a YAML parser and knows surrogate pairs."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from gen.yaml.faults import MAX_DEPTH, Fault
from gen.yaml.from_yaml import yaml_documents

# What may stand between two documents: white space, comments and `---`.
_GAP = re.compile(r"(?:[ \t\r\n]+|#[^\r\n]*|^---(?=\s|\Z))*+", re.MULTILINE)
_SURROGATE = re.compile(r"\\u[dD](?=[89a-fA-F])")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<lone>ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)


class NotJson(Fault):
    """The text is not JSON, but may still be YAML."""


def json_documents(text: str) -> Iterator[tuple[int, Any]]:
    """Yield the first line number and the data of each JSON object or array.

    Raises NotJson if the text holds anything else.
    """
    start = _after_gap(text, 0)
    if not text.startswith(("{", "["), start):
        raise NotJson(0, "not JSON", "Read it as YAML.")
    if _SURROGATE.search(text):
        # Half a surrogate pair cannot be written to a file. kubectl replaces it too.
        text = _ESCAPE.sub(lambda escape: r"\ufffd" if escape["lone"] else escape[0], text)
    line = 1
    previous_start = 0
    while start < len(text):
        line += text.count("\n", previous_start, start)
        previous_start = start
        if text[start] not in "{[":
            raise NotJson(line, "not valid JSON: expected an object or an array", "Mend the syntax there.")
        try:
            value, end = _DECODER.raw_decode(text, start)
            _check_depth(value)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise NotJson(error.lineno, f"not valid JSON: {cause}", "Mend the syntax there.") from None
        except (ValueError, RecursionError):
            raise _locate_fault(text[start:], line) from None
        yield line, value
        start = _after_gap(text, end)


def as_yaml(text: str) -> str:
    """Replace the characters of a JSON text that a YAML parser refuses.

    The lines stay the same and values may change, so the result is good only for finding positions.
    """
    text = re.sub(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]", "?", _SURROGATE.sub(r"\\ue", text))
    return text.replace("\t", " ")


def _after_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _locate_fault(text: str, line: int) -> Fault:
    """Return the fault in a JSON document that starts on `line`.

    The json module gives its hooks no position, so the YAML reader has to find the same fault again.
    """
    try:
        next(yaml_documents(as_yaml(text)))
    except Fault as fault:
        return Fault(line + fault.line - 1, fault.cause, fault.next_step)
    return Fault(line, "this JSON document holds a number that is too large", "Put the number in quotes.")


def _check_depth(value: Any) -> None:
    """Raise RecursionError if the value is nested deeper than MAX_DEPTH."""
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise RecursionError


def _unique_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("duplicate key")
    return mapping


def _finite_float(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        raise ValueError("too large")
    return number


# NaN and Infinity are not JSON, so kubectl reads them as YAML, where they are strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_unique_mapping, parse_float=_finite_float, parse_constant=str)
