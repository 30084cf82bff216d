"""Says which source set each field of a manifest."""

from collections.abc import Iterator
from typing import Any

from gen.kube.differences import children
from gen.kube.objects import Kind
from gen.kube.paths import Path, get, show
from gen.model.manifest import Manifest


def field_origins(manifest: Manifest) -> dict[str, str]:
    """For each field, the step since which it has had its final value."""
    origins = {}
    for path, value in _fields(manifest.ref.kind, (), manifest.obj):
        for cause, obj in reversed(manifest.history):
            if get(obj, path) != value:
                break
            origins[show(path)] = cause
    return origins


def _fields(kind: Kind, path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    inside = children(kind, path, value)
    if not inside:
        yield path, value
    for step, child in (inside or {}).items():
        yield from _fields(kind, (*path, step), child)
