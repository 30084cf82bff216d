"""Compares an environment's output at two revisions, with no cluster. This is the core of `diff`."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from gen import appliers, secrets
from gen.apiserver.defaults import CrdSchemas
from gen.kube.kinds import DEPLOYMENT, STATEFUL_SET
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, owner_references
from gen.kube.paths import with_value
from gen.model import names
from gen.model.changes import Change, Risk, RiskCode
from gen.model.documents import Document
from gen.review import compare
from gen.review.garbage_collection import Cascades


@dataclass(frozen=True, kw_only=True)
class Revisions:
    env: str
    # The objects in the files that differ.
    before: Mapping[Ref, Document]
    after: Mapping[Ref, Document]
    schemas: CrdSchemas
    dependents: Collection[Obj]  # the objects that had owners before, whether or not they have changed
    retired_uids: Collection[str]  # of the owners that had left git


def changes_between(revisions: Revisions) -> Iterator[Change]:
    before, after = revisions.before, revisions.after
    # An object that loses its reference in the same commit may not have lost it yet when the owner goes.
    cascades = Cascades(revisions.dependents, before.keys() - after.keys())
    for ref in sorted(before.keys() | after.keys()):
        if ref not in after:
            yield _deletion(revisions, before[ref], cascades)
        elif change := _creation_or_update(revisions, before.get(ref), after[ref]):
            yield change


def _deletion(revisions: Revisions, old: Document, cascades: Cascades) -> Change:
    change = compare.deletion(revisions.env, old.app, _comparable(old.obj), revisions.schemas.schema(old.obj))
    risks = cascades.risks(change.ref)
    is_owner = annotations(old.obj).get(names.ROLE_ANNOTATION) not in (None, names.RETIRED_OWNER_ROLE)
    if is_owner and not risks:
        risks = [Risk(RiskCode.DATA_LOSS, "deleting this owner deletes all that it owns")]
    return compare.add_risks(change, risks)


def _creation_or_update(revisions: Revisions, old: Document | None, new: Document) -> Change | None:
    schema = revisions.schemas.schema(new.obj)
    change: Change | None
    if old is None:
        change = compare.creation(revisions.env, new.app, _comparable(new.obj), schema)
    else:
        change = compare.update(revisions.env, new.app, _comparable(old.obj), _comparable(new.obj), schema)
    if change is None:
        return None
    risks = []
    if old and old.app != new.app:
        message = f"moves from app {old.app} to {new.app}. If the first prunes, it may be deleted"
        risks.append(Risk(RiskCode.MOVED, message))
    for reference in owner_references(new.obj):
        if reference.get("uid") in revisions.retired_uids:
            owner = f"{reference.get('kind')} {reference.get('name')}"
            message = f"refers again to the retired {owner}, so the garbage collector may delete it"
            risks.append(Risk(RiskCode.DATA_LOSS, message))
    return compare.add_risks(change, risks)


def _comparable(manifest: Obj) -> Obj:
    """Return a manifest without what would show as a change that is none."""
    obj = secrets.without_envelope(manifest)  # which is rewritten whenever a value is
    has_no_count = Kind.of(obj) in (DEPLOYMENT, STATEFUL_SET) and dig(obj, "spec", "replicas") is None
    if has_no_count and appliers.keeps_live_replicas(obj):
        obj = with_value(obj, ("spec", "replicas"), "(live count)")  # and not the default of 1
    return obj
