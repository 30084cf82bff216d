"""Layers of settings: values over a template's defaults, an overlay over its base."""

from collections.abc import Container
from typing import Any


def merge_values(base: Any, over: Any, appended: Container[str] = ()) -> Any:
    """Mappings merge, and anything else replaces what is below it. Lists under the keys `appended` add up."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    result = dict(base)
    for key, value in over.items():
        adds_up = key in appended and isinstance(base.get(key), list) and isinstance(value, list)
        result[key] = (
            base[key] + value if adds_up else merge_values(base.get(key), value, () if key == "values" else appended)
        )
    return result
