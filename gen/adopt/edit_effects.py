"""Judges a proposed edit by all that it changes in the rendered objects."""

from collections.abc import Mapping
from typing import NamedTuple

from gen.adopt.field_edits import FieldEdit
from gen.charts.checksums import is_checksum
from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.images import images_in
from gen.kube.objects import Obj, Ref
from gen.kube.paths import Path, format_path, get
from gen.model.decisions import PinnedField
from gen.model.manifest import Manifest


class Effects(NamedTuple):
    reached: list[tuple[Ref, Path]]  # the fields that are now as they are wanted
    followers: list[tuple[Ref, Path]]  # the other fields that a promoted value sets
    pins: dict[str, dict[str, PinnedField]]  # the checksums that must stay as they are live


def effects_of(
    edit: FieldEdit,
    before: Mapping[Ref, Manifest],
    after: Mapping[Ref, Manifest],
    wanted: Mapping[Ref, Obj],
    *,
    is_promotion: bool,
) -> Effects | None:
    """Return what a proposal achieves, or None if it misses its field or changes what nobody asked for.

    A version may show in other fields too, such as a label. So a promotion may change anything but another image.
    """
    if before.keys() != after.keys() or not is_same(get(after[edit.manifest.ref].obj, edit.path), edit.new):
        return None
    effects = Effects([(edit.manifest.ref, edit.path)], [], {})
    for ref, old in before.items():
        new = after[ref]
        if not is_promotion and _secret_keys(old) != _secret_keys(new):
            return None
        for path, old_value, new_value in differences(ref.kind, old.obj, new.obj):
            are_texts = isinstance(old_value, str) and isinstance(new_value, str)
            if ref in wanted and is_same(new_value, get(wanted[ref], path)):
                effects.reached.append((ref, path))
            elif is_promotion:
                if path[-1] == "image" or _images(old_value) != _images(new_value):
                    return None
                effects.followers.append((ref, path))
            elif new.from_chart and are_texts and is_checksum(path, new_value):  # a new one would restart the pods
                pin = PinnedField(rendered=get(new.history[0].obj, path), live=old_value)
                effects.pins.setdefault(ref.key, {})[format_path(path)] = pin
            else:
                return None
    return effects


def _secret_keys(manifest: Manifest) -> object:
    return manifest.from_chart and manifest.from_chart.secret_keys


def _images(value: object) -> list[str]:
    return [str(image) for _, image in images_in(value)] if isinstance(value, dict | list) else []
