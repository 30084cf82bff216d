"""Adds labels to top-level metadata, and nowhere else.

A selector cannot be changed, and a change to a pod template restarts the pods.
"""

from collections.abc import Mapping

from gen.kube.objects import Obj
from gen.model import names
from gen.model.rendering import Manifest, revision_of
from gen.model.sources import Sources


def with_metadata(obj: Obj, field: str, entries: Mapping[str, str]) -> Obj:
    """The object with these `labels` or `annotations` set. The same object, if it has them."""
    present = obj["metadata"].get(field) or {}
    if entries.items() <= present.items():
        return obj
    return {**obj, "metadata": {**obj["metadata"], field: {**present, **entries}}}


def with_missing_labels(obj: Obj, labels: Mapping[str, str]) -> Obj:
    present = obj["metadata"].get("labels") or {}
    return with_metadata(obj, "labels", {key: value for key, value in labels.items() if key not in present})


def labelled(manifests: list[Manifest], sources: Sources) -> list[Manifest]:
    outside = sources.lock.outside_labels if sources.lock else {}
    held = {(key, holder) for key, holders in outside.items() for holder in holders}

    def label(manifest: Manifest) -> Manifest:
        key = manifest.ref.key
        common = {name: value for name, value in sources.overlay.labels.items() if (name, key) not in held}
        manifest = manifest.marked(with_missing_labels(manifest.obj, common), sources.overlay_path)
        obj = with_metadata(manifest.obj, "labels", {names.APP_LABEL: manifest.app})
        return manifest.marked(with_metadata(obj, "annotations", _revision(manifest, sources)))

    return list(map(label, manifests))


def _revision(manifest: Manifest, sources: Sources) -> dict[str, str]:
    """Once an adopted object is edited, its live copy says which edit it has, for `adopt --refresh` to merge from."""
    if "/adopted/" not in manifest.origin:
        return {}
    record, revision = sources.records.get(manifest.ref), revision_of(manifest.unmarked)
    return {} if record and record.revision == revision else {names.REVISION: revision}
