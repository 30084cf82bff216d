"""Finds fields of one object that the server does not accept together."""

from collections.abc import Iterable, Iterator
from typing import Any

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, dig, owner_references
from gen.kube.paths import Path, find, format_path

_PROBE_HANDLERS = ("exec", "grpc", "httpGet", "tcpSocket")
# Places in a container, each with the fields of which at most one may be set.
_ONE_OF = {
    "env[]": ("value", "valueFrom"),
    "livenessProbe": _PROBE_HANDLERS,
    "readinessProbe": _PROBE_HANDLERS,
    "startupProbe": _PROBE_HANDLERS,
}


def contradictions(obj: Obj) -> Iterator[str]:
    """Yield a message for each set of fields that the server does not accept together.

    This happens when a manifest picks one alternative and another field manager keeps the other.
    """
    kind = Kind.of(obj)
    controllers = [owner for owner in owner_references(obj) if owner.get("controller")]
    if len(controllers) > 1:
        yield "it would have two controllers among its owners"
    if kind not in kinds.POD_TEMPLATES:
        return
    selected = dig(obj, "spec", "selector", "matchLabels") or {}
    pod_labels = dig(obj, "spec", "template", "metadata", "labels") or {}
    if not selected.items() <= pod_labels.items():
        yield "spec.selector would not match the labels of the pod template"
    strategy = dig(obj, "spec", "strategy")
    if dig(strategy, "type") == "Recreate" and dig(strategy, "rollingUpdate"):
        yield "spec.strategy would have both type Recreate and rollingUpdate"
    pod_spec = (*kinds.POD_TEMPLATES[kind], "spec")
    for name in kinds.CONTAINER_LISTS:
        for pattern, alternatives in _ONE_OF.items():
            for path, value in find(obj, f"{name}[].{pattern}", pod_spec):
                yield from _check_one_of(path, value, alternatives)
    for path, volume in find(obj, "volumes[]", pod_spec):
        sources = [key for key in sorted(volume or ()) if key != "name"]
        yield from _check_one_of(path, volume, sources)


def _check_one_of(path: Path, value: Any, alternatives: Iterable[str]) -> Iterator[str]:
    """Yield a message if the mapping sets more than one of these fields."""
    chosen = [key for key in alternatives if dig(value, key) not in (None, "")]
    if len(chosen) > 1:
        yield f"{format_path(path)} would have both {' and '.join(chosen)}"
