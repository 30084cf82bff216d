"""Writes users' text into Markdown so that it is never read as markup."""

import re

from gen.words import printable

_MAX_LINE_LENGTH = 400
_PLAIN_WORD = re.compile(r"(\(?[A-Za-z0-9][A-Za-z0-9'-]*\)?[,.;:]?)?")
# A word, or several words in backticks, and then the mark that ends the clause.
_WORD = re.compile(r"(?:`(?P<quoted>[^`]+)`|(?P<bare>[^ ]+?))(?P<stop>[,.;:]?)(?= |$)")


def safe_line(text: str) -> str:
    """Return the text as one printable line, cut short if it is long."""
    line = printable(text)
    return line if len(line) <= _MAX_LINE_LENGTH else f"{line[:_MAX_LINE_LENGTH]}... (cut)"


def fence_for(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in the text."""
    longest = max((len(run) for run in re.findall("`+", text)), default=0)
    return "`" * max(min_length, longest + 1)


def code(text: str) -> str:
    """Return the text as inline code, cut short if it is long."""
    return inline_code(safe_line(text))


def inline_code(line: str) -> str:
    fence = fence_for(line, 1)
    pad = " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def prose(text: str) -> str:
    """Return the text with each word in inline code that could be read as markup, a link or a mention."""
    return _WORD.sub(_word_in_markdown, safe_line(text))


def _word_in_markdown(match: re.Match[str]) -> str:
    if _PLAIN_WORD.fullmatch(match[0]):
        return match[0]
    return code(match["quoted"] or match["bare"]) + match["stop"]
