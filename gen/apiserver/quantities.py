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
_DEVICES = [f"devices.requests[].{request}.capacity.requests.*" for request in ("exactly", "firstAvailable[]")]
_POD_FIELDS = (
    *(f"{name}[].{field}" for name in kinds.CONTAINER_LISTS for field in _RESOURCES),
    *(f"{name}[].env[].valueFrom.resourceFieldRef.divisor" for name in kinds.CONTAINER_LISTS),
    *(f"volumes[].ephemeral.volumeClaimTemplate.spec.{field}" for field in _RESOURCES),
    *_RESOURCES,
    "volumes[].emptyDir.sizeLimit",
    "volumes[].downwardAPI.items[].resourceFieldRef.divisor",
    "volumes[].projected.sources[].downwardAPI.items[].resourceFieldRef.divisor",
    "overhead.*",
)
# Each pattern with its first field, so that a pod without that field is not searched.
_IN_POD = [(re.split(r"\W", pattern)[0], pattern) for pattern in _POD_FIELDS]
_OUTSIDE_POD = {
    kinds.PVC: [f"spec.{field}" for field in _RESOURCES],
    kinds.STATEFUL_SET: [f"spec.volumeClaimTemplates[].spec.{field}" for field in _RESOURCES],
    kinds.PV: ["spec.capacity.*"],
    kinds.HPA: ["spec.metrics[].*.target.value", "spec.metrics[].*.target.averageValue", "spec.behavior.*.tolerance"],
    Kind("node.k8s.io", "RuntimeClass"): ["overhead.podFixed.*"],
    Kind("resource.k8s.io", "ResourceClaim"): [f"spec.{field}" for field in _DEVICES],
    Kind("resource.k8s.io", "ResourceClaimTemplate"): [f"spec.spec.{field}" for field in _DEVICES],
    Kind("", "ResourceQuota"): ["spec.hard.*"],
    Kind("", "LimitRange"): ["spec.limits[].*.*"],
}


@lru_cache(maxsize=1024)
def _parse(text: str) -> Fraction | None:
    match = _QUANTITY.fullmatch(text)
    return Fraction(match[1]) * _UNITS[match[2]] if match else None


def parse_quantity(quantity: Any) -> Fraction | None:
    """Return the exact number that a quantity stands for, or None if the value is not a quantity."""
    return _parse(str(quantity).strip())


@lru_cache(maxsize=1024, typed=True)
def canonical_quantity(quantity: str | float) -> str | float:
    """Return the shortest spelling of a quantity that has a whole number. Any other value is returned as it is.

    The amount is rounded up to thousandths, as the server does.
    """
    exact = parse_quantity(quantity)
    if exact is None:
        return quantity
    rounded = Fraction(math.ceil(exact * 1000), 1000)
    spellings = [f"{rounded / unit}{suffix}" for suffix, unit in _UNITS.items() if rounded % unit == 0]
    return min(spellings, key=len)


@lru_cache(maxsize=1024, typed=True)
def stored_quantity(quantity: str | float) -> str | float:
    """Return a quantity as the server spells it, which keeps to the kind of unit that it was written in."""
    exact = parse_quantity(canonical_quantity(quantity))
    if not exact:
        return canonical_quantity(quantity)
    text = str(quantity).strip()
    units = _DECIMAL
    if text.endswith("i") and exact >= 1024 and exact.denominator == 1:
        units = {"": Fraction(1)} | _BINARY
    elif isinstance(quantity, str) and re.search(r"[eE][-+]?\d", text):
        units = {f"e{power}" if power else "": Fraction(10) ** power for power in range(-9, 19, 3)}
    suffix = [suffix for suffix, unit in units.items() if exact % unit == 0][-1]
    return f"{exact / units[suffix]}{suffix}"


def quantities_in(obj: Obj) -> list[tuple[Path, Any]]:
    """Return the path and value of each field of the object that should hold a quantity."""
    kind = Kind.of(obj)
    found = []
    for pattern in _OUTSIDE_POD.get(kind, ()):
        found += find(obj, pattern)
    if kind not in kinds.POD_TEMPLATES:
        return found
    spec_path = (*kinds.POD_TEMPLATES[kind], "spec")
    pod_spec = get(obj, spec_path)
    if not isinstance(pod_spec, dict):
        return found
    for first_field, pattern in _IN_POD:
        if first_field in pod_spec:
            for path, quantity in find(pod_spec, pattern):
                found.append(((*spec_path, *path), quantity))
    return found


def canonical_quantities(obj: Obj, as_stored_in: Path | None = None) -> Obj:
    """Return the object with each quantity in its canonical spelling, or in the server's below `as_stored_in`."""
    for path, quantity in quantities_in(obj):
        if isinstance(quantity, str | int | float):
            keeps_unit = as_stored_in is not None and path[: len(as_stored_in)] == as_stored_in
            spelling = stored_quantity(quantity) if keeps_unit else canonical_quantity(quantity)
            if spelling != quantity:
                obj = with_value(obj, path, spelling)
    return obj
