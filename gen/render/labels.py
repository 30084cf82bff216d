"""Adds labels and claims to top-level metadata, and nowhere else.

A selector cannot be changed, and a change to a pod template restarts the pods.
"""

from collections.abc import Mapping

from gen.apiserver.naming_rules import LABEL_VALUE, is_legal
from gen.kube.objects import Obj, labels, with_metadata
from gen.model import names
from gen.model.manifest import TOOL_NAME, Manifest, revision_of
from gen.model.sources import Sources
from gen.ownership.claims import Claim, add_claims


class Labeller:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        outside = sources.lock.outside_labels if sources.lock else {}
        self._held = {(key, holder) for key, holders in outside.items() for holder in holders}

    def labelled(self, manifest: Manifest) -> Manifest:
        sources = self._sources
        manifest = manifest.marked(self._with_missing(manifest, sources.overlay.labels), sources.overlay_path)
        obj = self._with_missing(manifest, self._recommended(manifest)) if manifest.templated else manifest.obj
        ours = {names.APP_LABEL: manifest.app} | (
            {names.COMPONENT_LABEL: manifest.component} if manifest.component else {}
        )
        obj = with_metadata(obj, "labels", ours | self._revision(manifest))
        return manifest.marked(add_claims(obj, self._claims(manifest)) if manifest.templated else obj)

    def _with_missing(self, manifest: Manifest, wanted: Mapping[str, str]) -> Obj:
        """Neither git's value of a label is changed, nor one that only the live object has."""
        present = labels(manifest.obj)
        missing = {
            key: value
            for key, value in wanted.items()
            if key not in present and (key, manifest.ref.key) not in self._held
        }
        return with_metadata(manifest.obj, "labels", missing)

    def _recommended(self, manifest: Manifest) -> dict[str, str]:
        product = self._sources.overlay.apps[manifest.app].template or manifest.app
        version = manifest.version if is_legal(LABEL_VALUE, manifest.version) else ""
        values = (product, manifest.app, version, manifest.component, product, TOOL_NAME)
        return {key: value for key, value in zip(names.RECOMMENDED_LABELS, values, strict=True) if value}

    def _claims(self, manifest: Manifest) -> list[Claim]:
        """Every instance needs what is rendered once for the cluster."""
        instances = self._sources.overlay.apps[manifest.app].instances
        return [
            Claim((instances[name].namespace or name, name, manifest.app)) for name in manifest.instances or instances
        ]

    def _revision(self, manifest: Manifest) -> dict[str, str]:
        """Once an adopted object is edited, its live copy says which edit it has. `adopt --refresh` needs that.

        It is a label because `kubectl rollout undo` brings back old annotations.
        """
        if not manifest.is_adopted:
            return {}
        record, revision = self._sources.records.get(manifest.ref), revision_of(manifest.unmarked)
        return {} if record and record.revision == revision else {names.REVISION: revision}
