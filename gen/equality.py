"""Compares JSON data as JSON does. To Python, `True == 1` and `False == 0`, at any depth."""

from typing import Any


def is_same(one: Any, other: Any) -> bool:
    """Say whether two values are equal, and have true and false in the same places."""
    return one is other or (bool(one == other) and _booleans_agree(one, other))


def _booleans_agree(one: Any, other: Any) -> bool:
    """Say whether two values that Python takes for equal have their booleans in the same places."""
    if isinstance(one, dict):
        for key, value in one.items():
            if type(value) is not str and value is not other[key] and not _booleans_agree(value, other[key]):
                return False
        return True
    if isinstance(one, list):
        return all(map(_booleans_agree, one, other))
    return isinstance(one, bool) == isinstance(other, bool)
