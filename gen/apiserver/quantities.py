"""Gives each quantity one spelling, so that `1000m` and `1` compare equal."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import Any

from gen.kube import kinds
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Path, find, get, with_value

_DECIMAL = {suffix: Fraction(1000) ** power for power, suffix in enumerate(("n", "u", "m", "", *"kMGTPE"), start=-3)}
_BINARY = {f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", start=1)}
_UNITS = _DECIMAL | _BINARY
_QUANTITY = re.compile(
    rf"([-+]?(?:\d{{1,30}}\.?\d{{0,30}}|\.\d{{1,30}})(?:[eE][-+]?\d\d?)?)({'|'.join(_UNITS)})", re.ASCII
)

_RESOURCES = ("resources.requests.*", "resources.limits.*")
_POD_FIELDS = (
    *(f"{name}[].{field}" for name in kinds.CONTAINER_LISTS for field in _RESOURCES),
    *(f"{name}[].env[].valueFrom.resourceFieldRef.divisor" for name in kinds.CONTAINER_LISTS),
    *(f"volumes[].ephemeral.volumeClaimTemplate.spec.{field}" for field in _RESOURCES),
    *_RESOURCES,
    "volumes[].emptyDir.sizeLimit",
    "volumes[].downwardAPI.items[].resourceFieldRef.divisor",
    "overhead.*",
)
_IN_POD = [(re.split(r"\W", pattern)[0], pattern) for pattern in _POD_FIELDS]
_OWN = {
    kinds.PVC: [f"spec.{field}" for field in _RESOURCES],
    kinds.STATEFUL_SET: [f"spec.volumeClaimTemplates[].spec.{field}" for field in _RESOURCES],
    kinds.PV: ["spec.capacity.*"],
    kinds.HPA: ["spec.metrics[].*.target.value", "spec.metrics[].*.target.averageValue"],
    Kind("", "ResourceQuota"): ["spec.hard.*"],
    Kind("", "LimitRange"): ["spec.limits[].*.*"],
}


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Fraction | None:
    match = _QUANTITY.fullmatch(text)
    return Fraction(match[1]) * _UNITS[match[2]] if match else None


def amount(quantity: Any) -> Fraction | None:
    """None for what is no quantity."""
    return _parsed(str(quantity).strip())


@lru_cache(maxsize=1024, typed=True)
def canonical(quantity: str | float) -> str | float:
    """The shortest spelling with a whole number. The server rounds up to thousandths."""
    exact = amount(quantity)
    if exact is None:
        return quantity
    rounded = Fraction(math.ceil(exact * 1000), 1000)
    return min((f"{rounded / unit}{suffix}" for suffix, unit in _UNITS.items() if not rounded % unit), key=len)


def quantities_in(obj: Obj) -> list[tuple[Path, Any]]:
    kind = Kind.of(obj)
    found = [field for pattern in _OWN.get(kind, ()) for field in find(obj, pattern)]
    if kind in kinds.POD_TEMPLATES:
        at = (*kinds.POD_TEMPLATES[kind], "spec")
        pod = get(obj, at)
        found += [
            ((*at, *path), each)
            for first, pattern in _IN_POD
            if isinstance(pod, dict) and first in pod
            for path, each in find(pod, pattern)
        ]
    return found


def canonical_quantities(obj: Obj) -> Obj:
    for path, quantity in quantities_in(obj):
        if isinstance(quantity, str | int | float) and (spelling := canonical(quantity)) != quantity:
            obj = with_value(obj, path, spelling)
    return obj
