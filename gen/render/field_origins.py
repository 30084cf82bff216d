"""Says which source set each field of a manifest."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from gen.equality import is_same
from gen.kube.differences import children, differences
from gen.kube.objects import Kind
from gen.kube.paths import ABSENT, Path, format_path, get, leaves, positions
from gen.model.manifest import Manifest
from gen.render.probing import FieldOf


def field_origins(manifest: Manifest) -> dict[str, str]:
    """Return, for each field of the manifest, the step of its history that gave the field its final value."""
    origins = {}
    for path, value in _leaf_fields(manifest.ref.kind, (), manifest.obj):
        for cause, obj in reversed(manifest.history):
            if not is_same(get(obj, path), value):
                break
            origins[format_path(path)] = cause
    return origins


def removed_fields(manifest: Manifest) -> dict[str, str]:
    """Return, for each field that the manifest once had and now lacks, the step of its history that removed it."""
    removed = {}
    for (_, before), (cause, after) in pairwise(manifest.history):
        for path, _, value in differences(manifest.ref.kind, before, after):
            if value is ABSENT and get(manifest.obj, path) is ABSENT:
                removed[format_path(path)] = cause
    return removed


def fields_from_source(manifest: Manifest) -> dict[FieldOf, str]:
    """Return the scalars that are still as the template or the chart gave them, each with the name of its field."""
    origins, source = field_origins(manifest), manifest.history[0].obj
    fields = {}
    for path, value in _leaf_fields(manifest.ref.kind, (), manifest.obj):
        if origins[format_path(path)] == manifest.origin.name:
            for inner, _ in leaves(value, positions(source, path)):
                fields[FieldOf(manifest.ref, inner)] = format_path(path)
    return fields


def _leaf_fields(kind: Kind, path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
    """Yield the path and value of each leaf. A list whose elements have no keys counts as one leaf."""
    inside = children(kind, path, value)
    if not inside:
        yield path, value
        return
    for step, child in inside.items():
        yield from _leaf_fields(kind, (*path, step), child)
