"""Adds labels and claim annotations to top-level metadata, and nowhere else.

A selector cannot be changed, and a change to a pod template restarts the pods.
"""

from collections.abc import Mapping

from gen.apiserver.naming_rules import LABEL_VALUE, is_legal
from gen.kube.objects import Obj, labels, with_metadata
from gen.model import names
from gen.model.documents import digest_of
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.ownership.claims import Claim, add_claims


class Labeller:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._overlay_path = sources.layout.overlay
        self._only_live = {(label, key) for label, keys in sources.facts.outside_labels.items() for key in keys}

    def add_labels(self, manifest: Manifest) -> Manifest:
        manifest = manifest.after_mark(self._add_missing(manifest, self._sources.overlay.labels), self._overlay_path)
        obj = manifest.obj
        # A label that a published chart or file lacks could make one of its selectors match more.
        if manifest.is_templated and not self._sources.is_published(manifest):
            if not manifest.as_adopted:
                obj = self._add_missing(manifest, self._recommended_labels(manifest))
            obj = add_claims(obj, self._claims(manifest))
        return manifest.after_mark(with_metadata(obj, "labels", self._own_labels(manifest)))

    def _add_missing(self, manifest: Manifest, wanted: Mapping[str, str]) -> Obj:
        """Add labels, but change neither git's value of one nor a value that only the live object has."""
        present = labels(manifest.obj)
        missing = {
            label: value
            for label, value in wanted.items()
            if label not in present and (label, manifest.ref.key) not in self._only_live
        }
        return with_metadata(manifest.obj, "labels", missing)

    def _recommended_labels(self, manifest: Manifest) -> dict[str, str]:
        product = self._sources.overlay.apps[manifest.app].template or manifest.app
        version = manifest.version if is_legal(LABEL_VALUE, manifest.version) else ""
        values = (product, manifest.app, version, manifest.component, product, names.TOOL_NAME)
        return {label: value for label, value in zip(names.RECOMMENDED_LABELS, values, strict=True) if value}

    def _claims(self, manifest: Manifest) -> list[Claim]:
        """Return a claim for each instance that needs the object. All of them need what is rendered for the cluster."""
        instances = self._sources.overlay.apps[manifest.app].instances
        return [
            Claim((instances[name].namespace or name, name, manifest.app)) for name in manifest.instances or instances
        ]

    def _own_labels(self, manifest: Manifest) -> dict[str, str]:
        own = {names.APP_LABEL: manifest.app}
        if manifest.component:
            own[names.COMPONENT_LABEL] = manifest.component
        if manifest.is_marked_as_adopted:
            # Once an adopted object is edited, its live copy says which edit it has. `adopt --refresh` needs that.
            # It is a label because `kubectl rollout undo` brings back old annotations.
            record = self._sources.records.get(manifest.ref)
            revision = digest_of(manifest.unmarked)
            if record is None or not record.is_as_adopted(revision):
                own[names.REVISION_LABEL] = revision
        return own
