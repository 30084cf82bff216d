"""Merges layers of settings: values over a template's defaults, an overlay over its base."""

from collections.abc import Container
from typing import Any


def merge_values(base: Any, over: Any, appended: Container[str] = ()) -> Any:
    """Merge one layer over another.

    Mappings merge, and anything else replaces what is below it. Lists under the keys `appended` add up, except inside
    `values`, whose keys are the user's.
    """
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    result = dict(base)
    for key, value in over.items():
        below = base.get(key)
        if key in appended and isinstance(below, list) and isinstance(value, list):
            result[key] = below + value
        elif key == "values":
            result[key] = merge_values(below, value)
        else:
            result[key] = merge_values(below, value, appended)
    return result
