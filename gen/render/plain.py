"""Renders plain objects, apart from all the others.

An adopted object is plain if its manifest depends on no other object, and no other manifest depends on more than its
app, kind and namespace. Most are. Each goes through the usual steps, but with sources that have been stripped of
everything else. So its manifest follows from its file and from `PlainRenderer.context`, and may be made on any core
or be kept from an earlier run.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gen.apiserver.defaults import CrdSchemas
from gen.errors import InputError
from gen.generators import GENERATORS
from gen.kube import kinds
from gen.kube.controllers import made_from
from gen.kube.images import images_in
from gen.kube.objects import Obj, Ref
from gen.kube.references import defined_kind
from gen.model.documents import GENERATED, Document, dump_object
from gen.model.memo import fingerprint
from gen.model.overlay import Overlay
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.ownership.declarations import owner_declarations
from gen.render import pipeline
from gen.render.validation import Checker

# Other objects, or the applier's, depend on these.
_NEVER_PLAIN = frozenset({kinds.CRD, kinds.HPA, kinds.NAMESPACE, kinds.SECRET})
# The settings of an app that bear only on its Application or Kustomization.
_SYNC_SETTINGS = frozenset({"prune", "application"})


class PlainRenderer:
    def __init__(self, sources: Sources, records_digest: str, *, without_owners: bool) -> None:
        settings: dict[str, Any] = {name: getattr(sources.overlay, name) for name in Overlay.model_fields}
        settings.update(apps={}, images=())
        overlay = Overlay.model_construct(**settings)
        self._sources = Sources(
            sources.env, overlay, {}, lock=sources.lock, records=sources.records, schemas=sources.schemas
        )
        self._without_owners = without_owners
        self._overridden_images = sorted(override.name for override in sources.overlay.images)
        self._checker = Checker(self._sources, CrdSchemas(()))
        self._autoscaled = frozenset(sources.facts.autoscaled)
        inputs = (sources.env, overlay, sources.lock, sources.schemas, self._overridden_images, without_owners)
        self.context = fingerprint(records_digest, repr(inputs))

        self._is_off = not sources.steps.is_empty or any(generator.is_used(sources) for generator in GENERATORS)
        apps = [name for name, app in sources.overlay.apps.items() if not app.model_fields_set <= _SYNC_SETTINGS]
        self._apps_with_settings = frozenset({*apps, *sources.overlay.new_names})
        self._adopted_directory = f"{sources.layout.adopted}/"

    def may_be_plain(self, path: str) -> bool:
        """Say whether the settings of an adopted file's app and environment allow for plain objects."""
        app, _, _ = path.removeprefix(self._adopted_directory).partition("/")
        return not self._is_off and app not in self._apps_with_settings

    def texts(self, documents: Sequence[Document]) -> Mapping[str, str]:
        """Return the manifests of those of these objects that are plain, by the paths of their adopted files.

        Objects with faults or warnings are left to the whole pipeline, which reports those in their usual order.
        """
        sources = replace(self._sources, adopted=tuple(each for each in documents if self._is_plain(each.obj)))
        try:
            marked = pipeline.add_marks(sources, pipeline.assemble(sources), (), without_owners=self._without_owners)
        except InputError:
            return {}
        sound = filter(self._checker.passes, marked.values())
        return {manifest.origin.name: GENERATED + dump_object(manifest.obj) for manifest in sound}

    def _is_plain(self, obj: Obj) -> bool:
        ref = Ref.of(obj)
        if not ref.kind.builtin or ref.kind in _NEVER_PLAIN or any(made_from(obj)):
            return False
        if self._autoscaled and ref.key in self._autoscaled:
            return False
        if self._overridden_images:
            return not any(image.repository in self._overridden_images for _, image in images_in(obj))
        return True


def not_plain_after_all(sources: Sources, rendering: Rendering) -> Collection[Ref]:
    """Return those of the finished objects that turn out to have to do with the others."""
    finished = sources.finished
    refs = finished.keys() & {*rendering.wanted, *rendering.left_out, *rendering.autoscaled}
    declarations = owner_declarations(sources)
    owner_kinds = {kind for declaration in declarations for kind in declaration.kinds}
    crd_kinds = {defined_kind(each.obj) for ref, each in rendering.wanted.items() if ref.kind == kinds.CRD}
    for ref in finished:
        if ref.kind in crd_kinds or (ref.kind in owner_kinds and any(each.declares(ref) for each in declarations)):
            refs.add(ref)
    return refs
