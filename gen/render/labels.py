"""Adds labels to top-level metadata, and nowhere else.

A selector cannot be changed, and a change to a pod template restarts the pods.
"""

from collections.abc import Mapping

from gen.kube.objects import Obj
from gen.model import names
from gen.model.sources import Manifest, Sources

OURSELVES = "gitops-gen"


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
        manifest = manifest.then(sources.overlay_path, with_missing_labels(manifest.obj, common))
        return manifest.then(OURSELVES, with_metadata(manifest.obj, "labels", {names.APP_LABEL: manifest.app}))

    return list(map(label, manifests))
