"""Spells out the server's defaults that the applier must find in a manifest, or it never takes it to be in sync."""

from collections.abc import Iterable

from gen.apiserver.defaults import CrdSchemas, fill_defaults
from gen.equality import is_same
from gen.kube.objects import Kind, Obj
from gen.model.lock import defaults_key
from gen.model.manifest import Manifest
from gen.model.sources import Sources


class NeededDefaults:
    """A custom kind's come from its CRD if that is in git, and otherwise from the lock."""

    def __init__(self, sources: Sources, manifests: Iterable[Manifest]) -> None:
        self._applier = sources.applier
        self._crds = CrdSchemas(manifest.obj for manifest in manifests)
        self._in_lock = sources.facts.needed_defaults
        self._schemas: dict[str, Obj | None] = {}

    def add_to(self, manifest: Manifest) -> Manifest:
        obj = manifest.obj
        if Kind.of(obj).builtin:
            return manifest.after_mark(self._applier.spell_out_defaults(obj))
        schema = self._schema_for(obj)
        if schema is None:
            return manifest
        filled = fill_defaults(obj, schema)
        return manifest if is_same(filled, obj) else manifest.after_mark(filled)

    def _schema_for(self, obj: Obj) -> Obj | None:
        key = defaults_key(obj)
        if key not in self._schemas:
            schema = self._crds.schema(obj)
            self._schemas[key] = self._applier.defaults_to_spell_out(schema) if schema else self._in_lock.get(key)
        return self._schemas[key]
