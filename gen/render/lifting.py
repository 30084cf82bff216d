"""Reads a template's values from the objects that stand for its components."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, get, parse_path
from gen.model.app import AppSpec, Lift

Matches = Mapping[str, Sequence[Obj]]  # the objects for each component


def lifted_values(spec: AppSpec, found: Matches) -> dict[str, Any]:
    """Return the values that the components show, by their keys in `lift`.

    Where they disagree, most of them decide. The others end up pinned by a patch.
    """
    shown: dict[str, list[Any]] = defaultdict(list)
    for name, component in spec.components.items():
        if len(found[name]) != 1:
            continue
        for key, places in component.lift.items():
            values = shown[key]
            value = _value_shown(found[name][0], places)
            if value is not ABSENT:
                values.append(value)
    return {key: _commonest(values) for key, values in shown.items() if values}


def _value_shown(live: Obj, places: Sequence[Lift]) -> Any:
    """Return the value at the first of these places that has one, or ABSENT."""
    for place in places:
        value = get(live, parse_path(place.path))
        if place.pattern is None and value is not ABSENT:
            return value
        if place.pattern and isinstance(value, str) and (match := re.search(place.pattern, value)):
            return match[1]
    return ABSENT


def _commonest(values: Sequence[Any]) -> Any:
    counts = Counter(repr(value) for value in values)  # a mapping or a list cannot be counted itself
    return max(values, key=lambda value: counts[repr(value)])
