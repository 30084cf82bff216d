"""Where an owner is declared: for an app, or for one of its instances."""

from collections.abc import Iterator
from dataclasses import dataclass

from gen.errors import InputError
from gen.kube.objects import Obj, Ref
from gen.model.app import Owned, Owner
from gen.model.lock import OwnerFacts
from gen.model.manifest import revision_of
from gen.model.sources import Sources


@dataclass(frozen=True)
class OwnerDeclaration:
    app: str
    instance: str  # empty for the app's own
    namespace: str
    owner: Owner
    previous: tuple[Owner, ...]
    stored: OwnerFacts | None  # perhaps for another declaration

    @property
    def key(self) -> str:
        return "/".join(filter(None, (self.app, self.instance)))

    @property
    def declaration(self) -> str:
        """A digest that tells whether the lock's facts are about this owner."""
        return revision_of(
            {"kind": str(self.owner.full_kind), "name": self.owner.name, "in": self.owner.namespace or self.namespace}
        )

    @property
    def facts(self) -> OwnerFacts:
        is_current = self.stored and self.stored.declaration == self.declaration
        return self.stored if self.stored and is_current else OwnerFacts(declaration=self.declaration)

    @property
    def name(self) -> str:
        old = self.facts.previous
        inherited = old and Ref.parse(old.object).name
        was_found_by_kind = any(each.name is None for each in self.previous)
        return (inherited if was_found_by_kind else None) or self.owner.name or inherited or self.instance or self.app

    def refs(self, owner: Owner, name: str) -> tuple[Ref, Ref]:
        """What the owner is if its kind is namespaced, and if it is not."""
        return Ref(owner.full_kind, owner.namespace or self.namespace, name), Ref(owner.full_kind, "", name)

    def is_owner(self, ref: Ref) -> bool:
        return ref in self.refs(self.owner, self.name)

    def is_previous(self, ref: Ref) -> bool:
        return not self.is_owner(ref) and any(ref in self.refs(each, each.name or ref.name) for each in self.previous)

    def variables(self) -> Obj:
        """For the template that renders the owner, and converts the previous one."""
        return {
            "owner": {"apiVersion": self.owner.api_version, "kind": self.owner.kind, "name": self.name},
            "previous": self.facts.settings,
        }

    def check_facts(self) -> None:
        if self.stored and self.stored.owner and self.stored.declaration != self.declaration:
            raise InputError(
                f"the owner of {self.key} has changed since cluster.lock was written",
                "Run `gitops-gen observe`. To hand the objects over, first list the old one under previousOwners.",
            )


def owner_declarations(sources: Sources) -> Iterator[OwnerDeclaration]:
    stored = sources.lock.owners if sources.lock else {}
    for name, app in sorted(sources.overlay.apps.items()):
        spec = sources.spec_of(name)
        places: list[tuple[str, str, Owned, Owned]] = [("", sources.namespace_of(name), app, spec)]
        places += [(key, each.namespace or key, each, spec.instance) for key, each in sorted(app.instances.items())]
        for instance, namespace, given, default in places:
            previous = default.previous_owners if given.previous_owners is None else given.previous_owners
            if owner := given.owner or default.owner:
                key = "/".join(filter(None, (name, instance)))
                yield OwnerDeclaration(name, instance, namespace, owner, previous or (), stored.get(key))
