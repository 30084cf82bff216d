"""Finds what the server's validation would refuse in one object."""

from collections import Counter
from collections.abc import Iterator

from gen.apiserver.normal_forms import as_stored
from gen.apiserver.rules import RULES, formats
from gen.apiserver.rules.language import Fault, Fields, refuse, unique
from gen.kube.kinds import CRD
from gen.kube.list_keys import duplicate_keys
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, format_path, get

_ANY_KIND = Fields(
    metadata=Fields(
        refuse(
            "ownerReferences",
            "would have two controllers",
            lambda it: sum(bool(owner.get("controller")) for owner in it["ownerReferences"]) > 1,
        ),
        unique("finalizers"),
        finalizers=formats.QUALIFIED_NAME,
    )
)


def contradictions(obj: Obj) -> Iterator[str]:
    """Yield a message for each thing in an object that the server does not accept."""
    return new_contradictions(None, as_stored(obj))


def new_contradictions(before: Obj | None, after: Obj) -> Iterator[str]:
    """Yield a message for each thing that the server does not accept in `after`, and that `before` lacks.

    Both are as the server stores them. It has accepted `before`, so what our rules find there is allowed: by a newer
    Kubernetes, by a feature gate, or because it was there already.
    """
    faults = _faults(after)
    known = Counter(_identity(before, fault) for fault in _faults(before)) if faults and before else Counter()
    for fault in faults:
        identity = _identity(after, fault)
        known[identity] -= 1
        if known[identity] < 0:
            yield f"{format_path(fault.path) or 'it'} {fault.problem}"


def _faults(obj: Obj) -> list[Fault]:
    kind = Kind.of(obj)
    faults = list(_ANY_KIND(obj))
    if kind.builtin and kind.name in RULES:
        faults += RULES[kind.name](obj)
    if kind.builtin and kind != CRD:
        faults += (Fault(path, "would be there twice, which an apply refuses") for path in duplicate_keys(obj))
    return list(dict.fromkeys(faults))


def _identity(obj: Obj, fault: Fault) -> tuple[object, ...]:
    """Return what makes two faults the same, even if a list has been reordered."""
    value = get(obj, fault.path)
    names = tuple(step for step in fault.path if isinstance(step, str))
    return names, fault.problem, ABSENT if isinstance(value, dict | list) else value
