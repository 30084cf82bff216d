"""All that `diff` knows of an environment: its output at two revisions, and what bears on that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gen.apiserver.defaults import CrdSchemas
from gen.appliers.applier import Applier, Instruction
from gen.credentials import Credential
from gen.generators.downgrades import Subscribed
from gen.kube.objects import Obj, Ref
from gen.model import layout, names
from gen.model.documents import Document
from gen.model.held_fields import Held


@dataclass(frozen=True, kw_only=True)
class Revisions:
    env: str
    applier: Applier | None  # None if the environment has been removed
    # The objects in the files that differ.
    before: Mapping[Ref, Document]
    after: Mapping[Ref, Document]
    unchanged: Mapping[Ref, Document]  # those others that `words_to_search` or an applier's words have found
    schemas: CrdSchemas
    dependents: Collection[Obj]  # the objects that had owners before, whether or not they have changed
    retired_uids: Collection[str]  # of the owners that had left git
    held: Mapping[Ref, Held]  # as the last read of the cluster showed
    credentials: Mapping[Ref, Sequence[Credential]] = field(default_factory=dict)  # the new ones
    earlier: Mapping[Ref, Sequence[Obj]] = field(default_factory=dict)  # the manifests from that read to `before`
    former_subscriptions: Sequence[Subscribed] = ()  # that had left git at the base, and now come back

    @cached_property
    def sync_objects(self) -> dict[str, Obj]:
        """The Applications or Kustomizations among the objects, by name."""
        documents = (*self.unchanged.items(), *self.after.items())
        return {ref.name: document.obj for ref, document in documents if document.app == layout.SYNC_APP}

    @cached_property
    def _sync_objects_before(self) -> dict[str, Obj]:
        documents = (*self.before.items(), *self.unchanged.items())
        return {ref.name: document.obj for ref, document in reversed(documents) if document.app == layout.SYNC_APP}

    def sync_object_before(self, app: str) -> Obj | None:
        """Return the sync object that an app had at the base, if that is among the objects."""
        return self._sync_objects_before.get(names.sync_name(self.env, app))

    def instruction(self, new: Document, old: Document | None) -> Instruction | None:
        """Return what a manifest tells the applier. The old one stands for the live object."""
        if self.applier is None or new.app == layout.SYNC_APP:
            return None
        sync_object = self.sync_objects.get(names.sync_name(self.env, new.app))
        return self.applier.instruction(new.obj, old.obj if old else None, sync_object)
