"""Compares JSON data as JSON does. To Python, `True == 1` and `False == 0`, at any depth."""

from typing import Any


def is_same(one: Any, other: Any) -> bool:
    """Say whether two values are equal, and have true and false in the same places."""
    return one is other or (bool(one == other) and _booleans_agree(one, other))


def _booleans_agree(one: Any, other: Any) -> bool:
    """Say whether two values that Python takes for equal have their booleans in the same places."""
    if isinstance(one, dict):
        pairs = [(value, other[key]) for key, value in one.items() if type(value) is not str]
    elif isinstance(one, list):
        pairs = list(zip(one, other, strict=True))
    else:
        return isinstance(one, bool) == isinstance(other, bool)
    return all(first is second or _booleans_agree(first, second) for first, second in pairs)
