"""The owners that templates and the overlay declare: one for an app, and one for each of its instances."""

from dataclasses import dataclass, replace
from functools import cached_property

from gen.kube.objects import Kind, Ref, dig
from gen.model.app import Owned, Owner
from gen.model.decisions import PreviousOwner
from gen.model.documents import digest_of
from gen.model.lock import OwnerFacts
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources


@dataclass(frozen=True, kw_only=True)
class OwnerDeclaration:
    app: str
    instance: str  # empty for the app's own
    namespace: str
    default_name: str
    owner: Owner
    previous_owners: tuple[Owner, ...]
    # What is stored under its key, perhaps about an earlier declaration.
    stored_facts: OwnerFacts | None
    stored_previous: PreviousOwner | None

    @property
    def key(self) -> str:
        return _key(self.app, self.instance)

    @cached_property
    def digest(self) -> str:
        """Tells whether what is stored is about this owner."""
        namespace = self.owner.namespace or self.namespace
        return digest_of({"kind": str(self.owner.full_kind), "name": self.owner.name, "in": namespace})

    @property
    def facts(self) -> OwnerFacts:
        if self.stored_facts and self.stored_facts.declaration == self.digest:
            return self.stored_facts
        return OwnerFacts(declaration=self.digest)

    @property
    def previous(self) -> PreviousOwner | None:
        """The owner from which a handover started, if one has."""
        if self.stored_previous and self.stored_previous.declaration == self.digest:
            return self.stored_previous
        return None

    @property
    def has_changed_since_lock(self) -> bool:
        stored = self.stored_facts
        return stored is not None and stored.owner is not None and stored.declaration != self.digest

    @property
    def name(self) -> str:
        """The owner's name. One that was found by its kind alone passes its name on, even over a declared one."""
        was_found_by_kind = any(owner.name is None for owner in self.previous_owners)
        if self.previous and (was_found_by_kind or not self.owner.name):
            return self.previous.identity.ref.name
        return self.owner.name or self.default_name

    @property
    def kinds(self) -> set[Kind]:
        return {owner.full_kind for owner in (self.owner, *self.previous_owners)}

    def possible_refs(self, owner: Owner, name: str) -> tuple[Ref, Ref]:
        """Return what an owner is if its kind is namespaced, and what if it is cluster-scoped."""
        return Ref(owner.full_kind, owner.namespace or self.namespace, name), Ref(owner.full_kind, "", name)

    def is_owner(self, ref: Ref) -> bool:
        return ref in self.possible_refs(self.owner, self.name)

    def is_previous_owner(self, ref: Ref) -> bool:
        if self.is_owner(ref):
            return False
        return any(ref in self.possible_refs(owner, owner.name or ref.name) for owner in self.previous_owners)

    def declares(self, ref: Ref) -> bool:
        return self.is_owner(ref) or self.is_previous_owner(ref)


def owner_declarations(sources: Sources) -> list[OwnerDeclaration]:
    found = []
    for name, app in sorted(sources.overlay.apps.items()):
        spec = sources.spec_of(name)
        found.append(_declaration(sources, name, "", sources.namespace_of(name), app, spec))
        for key, instance in sorted(app.instances.items()):
            found.append(_declaration(sources, name, key, instance.namespace or key, instance, spec.instance))
    return [declaration for declaration in found if declaration]


def declared_owners(sources: Sources) -> list[Owner]:
    """Return the owners in the API versions that people wrote, whatever the cluster serves."""
    as_written = replace(sources, lock=replace(sources.facts, served_owners={}))
    return [declaration.owner for declaration in owner_declarations(as_written)]


def _declaration(
    sources: Sources, app: str, instance: str, namespace: str, in_overlay: Owned, in_template: Owned
) -> OwnerDeclaration | None:
    owner = in_overlay.owner or in_template.owner
    if owner is None:
        return None
    if served := sources.facts.served_owners.get(str(owner.full_kind)):
        owner = Owner.model_validate(owner.model_dump(by_alias=True) | {"apiVersion": served})
    previous_owners = in_overlay.previous_owners
    if previous_owners is None:
        previous_owners = in_template.previous_owners or ()
    return OwnerDeclaration(
        app=app,
        instance=instance,
        namespace=namespace,
        default_name=instance or sources.first_name_of(app),
        owner=owner,
        previous_owners=previous_owners,
        stored_facts=sources.facts.owners.get(_key(app, instance)),
        stored_previous=sources.decisions.previous_owners.get(_key(app, instance)),
    )


def _key(app: str, instance: str) -> str:
    return f"{app}/{instance}" if instance else app


def apps_by_owner_uid(sources: Sources, snapshot: Snapshot) -> dict[str, str]:
    """Return the app of each live owner that is declared, previous owners included, by the owner's uid."""
    apps = {}
    declarations = owner_declarations(sources)
    kinds = {kind for declaration in declarations for kind in declaration.kinds}
    for ref, live in snapshot.objects.items():
        if ref.kind not in kinds:
            continue
        uid = dig(live, "metadata", "uid")
        for declaration in declarations:
            if uid and declaration.declares(ref):
                apps[uid] = declaration.app
    return apps
