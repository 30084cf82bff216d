"""The patterns for a value in text, and how to tell whether a match of them is a literal value."""

import re
from typing import NamedTuple

from gen.credentials.literals import is_name
from gen.credentials.telling_names import Hint, is_telling_word, words_of


class Setting(NamedTuple):
    hint: Hint
    value: str
    what: str


# A pattern puts its value into one of three groups. Only what is in `bare` can be code or a word of a sentence.
QUOTED = r"""\\?(?:"{2})?"(?P<double>[^"\n]{0,2000}?)\\?"|'(?P<text>[^'\n]{0,2000}+)'"""
VALUE = rf"""(?:{QUOTED}|(?P<bare>[^\s"'\\]{{1,500}}+))"""
ARGUMENT = rf"(?![-<>|&;]){VALUE}"

_EXPRESSION = re.compile(
    r"[A-Za-z_][\w.:]*[!?]?\((\)|$|[a-z_.]+[,)]|[${\[])"  # a call
    r"|[A-Za-z_][\w.:]*\[($|[\w.]+\])"  # a subscript
    r"|[*&][a-z_-]+$|![a-z]+$"  # YAML's aliases, anchors and tags
    r"|[(\[{<]"
)
_IDENTIFIER = re.compile(r"[$@]|[A-Za-z_][\w.-]*([(\[]|$)")
_END_OF_BARE_VALUE = re.compile(r"[;&,](?=[\w. -]{1,40}=|$)|[;,)}\]]+:?$|</|/>$")
_MESSAGE = re.compile(r"""\b(echo|print\w*|log[\w.]*)[ (]+["'][^"'\n]*: [^"'\n]*$""")
_NEXT_WORD = re.compile(r"[ \t]+[A-Za-z%$(\[<{]")
_TITLE = re.compile(r"([A-Za-z]+) [a-z]+")
_LOOK_BACK = 200  # characters


def value_of(found: re.Match[str], *, is_code: bool = False) -> str | None:
    """Return the literal value in a match, or None if it has code or prose in that place."""
    groups = found.groupdict()
    if quoted := groups.get("double") or groups.get("text"):
        is_between_two_strings = quoted != quoted.strip() or quoted.startswith((",", ")", "+"))
        return None if is_between_two_strings else quoted
    bare = groups.get("bare")
    if not bare or _EXPRESSION.match(bare):
        return None
    value = _END_OF_BARE_VALUE.split(bare, maxsplit=1)[0]
    if is_code and _IDENTIFIER.match(value) and not _is_inside_a_string(found):
        return None
    if is_name(value) and (_is_attribute(value) or _is_prose(found)):
        return None
    return value


def _is_attribute(value: str) -> bool:
    """Say whether a name reads as `var.db_password` does."""
    return "." in value and any(map(is_telling_word, words_of(value)))


def _is_prose(found: re.Match[str]) -> bool:
    """Say whether a match is a title such as `Password resets`, or a part of a sentence or a message."""
    if title := _TITLE.fullmatch(found.string):
        return is_telling_word(title[1].lower())
    if ":" in found[0] and _NEXT_WORD.match(found.string, found.end("bare")):
        return True
    return bool(_MESSAGE.search(_line_before(found)))


def _is_inside_a_string(found: re.Match[str]) -> bool:
    """Say whether a value is between quotes on its line, as the password in a program's connection string is."""
    before = _line_before(found)
    return before.count('"') % 2 == 1 or before.count("'") % 2 == 1


def _line_before(found: re.Match[str]) -> str:
    start = found.start("bare")
    return found.string[max(start - _LOOK_BACK, 0) : start].rpartition("\n")[2]
