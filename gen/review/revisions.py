"""Compares an environment's output at two revisions, with no cluster."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from gen.apiserver.defaults import CrdSchemas
from gen.appliers.tracking import tells_flux
from gen.errors import well_formed
from gen.kube.kinds import DEPLOYMENT, STATEFUL_SET
from gen.kube.objects import Obj, Ref, annotations, dig, owner_references
from gen.kube.paths import with_value, without
from gen.model import names
from gen.model.changes import Change, Risk
from gen.model.sources import Document
from gen.review.compare import add_risks, compare
from gen.review.garbage_collection import Cascades


@dataclass(frozen=True)
class Revisions:
    env: str
    # The objects in the files that differ.
    before: Mapping[Ref, Document]
    after: Mapping[Ref, Document]
    definitions: CrdSchemas
    owned: Collection[Obj]  # the objects that had owners before, whether or not they have changed
    retired: Collection[str]  # the uids of owners that had left git

    def changes(self) -> Iterator[Change]:
        # An object that loses its reference in the same commit may not have lost it yet when the owner goes.
        cascades = Cascades(self.owned, self.before.keys() - self.after.keys())
        for ref in sorted(self.before.keys() | self.after.keys()):
            old, new = self.before.get(ref), self.after.get(ref)
            if latest := new or old:
                with well_formed(f"{latest.path}: {ref}"):
                    schema = self.definitions.schema(latest.obj)
                    if change := compare(self.env, latest.app, _comparable(old), _comparable(new), schema):
                        yield add_risks(change, self._risks(old, new, list(cascades.risks(ref))))

    def _risks(self, old: Document | None, new: Document | None, cascade: list[Risk]) -> Iterator[Risk]:
        yield from cascade
        if old and not new and not cascade and annotations(old.obj).get(names.ROLE) not in (None, names.RETIRED):
            yield Risk("data-loss", "deleting this owner deletes all that it owns")
        if old and new and old.app != new.app:
            yield Risk("moved", f"moves from app {old.app} to {new.app}. If the first prunes, it may be deleted")
        for reference in owner_references(new.obj) if new else ():
            if reference.get("uid") in self.retired:
                owner = f"{reference.get('kind')} {reference.get('name')}"
                yield Risk("data-loss", f"refers again to the retired {owner}, so the garbage collector may delete it")


def _comparable(document: Document | None) -> Obj | None:
    if document is None:
        return None
    obj = without(document.obj, ("sops",))  # which sops rewrites whenever it rewrites a value
    has_no_count = Ref.of(obj).kind in (DEPLOYMENT, STATEFUL_SET) and dig(obj, "spec", "replicas") is None
    return (
        with_value(obj, ("spec", "replicas"), "(live count)")
        if has_no_count and tells_flux(obj, "ssa", "merge")
        else obj
    )
