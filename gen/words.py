"""Formats counts, lists and untrusted text for messages."""

import re
from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """Return the number with its noun: `1 object`, `1,200 objects`."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def short_list(items: Iterable[object], most: int = 5) -> str:
    """Join the first `most` items with commas, and say how many more there are."""
    texts = list(map(str, items))
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def before_colon(key: str) -> str:
    """Cut a key short for an error message. In `{password:VALUE}`, YAML takes the value for a part of the key."""
    return re.sub(r"([:=]).+", r"\1...", key, count=1, flags=re.DOTALL)


def printable(text: str) -> str:
    """Escape the characters that are not printable.

    The result is one line, and cannot move a terminal's cursor or reverse the direction of the text.
    """
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
