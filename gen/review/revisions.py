"""Compares an environment's output at two revisions, with no cluster. This is the core of `diff`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gen import appliers, secrets
from gen.apiserver.defaults import CrdSchemas
from gen.apiserver.normal_forms import as_sent
from gen.appliers.applier import Applier, Effect, Instruction
from gen.kube.kinds import DEPLOYMENT, STATEFUL_SET
from gen.kube.merge import copy_field
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, owner_references
from gen.kube.paths import with_value
from gen.model import layout, names
from gen.model.changes import Action, Change, Note, NoteCode, Risk, RiskCode
from gen.model.documents import Document
from gen.model.held_fields import Held
from gen.review import compare, lingering, outages
from gen.review.garbage_collection import Cascades
from gen.review.instructions import deletes_it, follow
from gen.review.transition import Transition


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

    @cached_property
    def sync_objects(self) -> dict[str, Obj]:
        """The Applications or Kustomizations among the objects, by name."""
        documents = (*self.unchanged.items(), *self.after.items())
        return {ref.name: document.obj for ref, document in documents if document.app == layout.SYNC_APP}

    def instruction(self, new: Document, old: Document | None) -> Instruction | None:
        """Return what a manifest tells the applier. The old one stands for the live object."""
        if self.applier is None or new.app == layout.SYNC_APP:
            return None
        sync_object = self.sync_objects.get(names.sync_name(self.env, new.app))
        return self.applier.instruction(new.obj, old.obj if old else None, sync_object)


def words_to_search(before: Mapping[Ref, Document], after: Mapping[Ref, Document]) -> set[str]:
    """Return words of which an unchanged manifest has one, if it is needed to judge these changes."""
    words: set[str] = set()
    for ref in before.keys() | after.keys():
        old, new = (documents[ref].obj if ref in documents else None for documents in (before, after))
        words.update(outages.words_to_search(ref, old, new))
    return words


def changes_between(revisions: Revisions) -> list[Change | Note]:
    before, after = revisions.before, revisions.after
    # An object that loses its reference in the same commit may not have lost it yet when the owner goes.
    cascades = Cascades(revisions.dependents, before.keys() - after.keys())
    findings: list[Change | Note] = []
    for ref in sorted(before.keys() | after.keys()):
        if ref in after:
            findings += _creation_or_update(revisions, before.get(ref), after[ref])
        else:
            findings.append(_deletion(revisions, before[ref], cascades))
    changes = {finding.ref: finding for finding in findings if isinstance(finding, Change)}
    notes = [finding for finding in findings if isinstance(finding, Note)]

    syncing_apps = {change.app for change in changes.values()}
    for ref, document in (*after.items(), *revisions.unchanged.items()):
        if document.app in syncing_apps:
            change, more_notes = _follow_instruction(revisions, document, changes.get(ref))
            notes += more_notes
            if change:
                changes[ref] = change
    ordered = [change for _, change in sorted(changes.items())]
    return [*outages.add_outages(ordered, _transition(revisions, ordered)), *notes]


def _deletion(revisions: Revisions, old: Document, cascades: Cascades) -> Change:
    change = compare.deletion(revisions.env, old.app, _comparable(old.obj), revisions.schemas.schema(old.obj))
    risks = cascades.risks(change.ref)
    is_owner = annotations(old.obj).get(names.ROLE_ANNOTATION) not in (None, names.RETIRED_OWNER_ROLE)
    if is_owner and not risks:
        risks = [Risk(RiskCode.DATA_LOSS, "deleting this owner deletes all that it owns")]
    return compare.add_risks(change, risks)


def _creation_or_update(revisions: Revisions, old: Document | None, new: Document) -> list[Change | Note]:
    notes: list[Note] = []
    change: Change | None
    if old is None:
        change = compare.creation(revisions.env, new.app, _comparable(new.obj), revisions.schemas.schema(new.obj))
    else:
        change, notes = _update(revisions, old, new)
    if change is None:
        return []
    if revisions.applier and (reason := revisions.applier.why_skipped(new.obj, old.obj if old else None)):
        notes.append(Note(NoteCode.NOT_SYNCED, revisions.env, new.app, change.ref, reason))
    risks = []
    if old and old.app != new.app:
        message = f"moves from app {old.app} to {new.app}. If the first prunes, it may be deleted"
        risks.append(Risk(RiskCode.MOVED, message))
    for reference in owner_references(new.obj):
        if reference.get("uid") in revisions.retired_uids:
            owner = f"{reference.get('kind')} {reference.get('name')}"
            message = f"refers again to the retired {owner}, so the garbage collector may delete it"
            risks.append(Risk(RiskCode.DATA_LOSS, message))
    return [compare.add_risks(change, risks), *notes]


def _update(revisions: Revisions, old: Document, new: Document) -> tuple[Change | None, list[Note]]:
    """Compare two versions of an object. A field that git drops, and another manager holds, is no removal."""
    before, after = _comparable(old.obj), _comparable(new.obj)
    schema = revisions.schemas.schema(new.obj)
    change = compare.update(revisions.env, new.app, before, after, schema)
    if change is None:
        return None, []
    instruction = revisions.instruction(new, old)
    if instruction and instruction.effect is Effect.REPLACE and revisions.instruction(old, old) is None:
        message = f"fields that others have set will be removed on every sync, because of {instruction.mark}"
        return compare.add_risks(change, [Risk(RiskCode.FIELD_REMOVED, message)]), []
    keeps_held_fields = instruction is None or instruction.effect is Effect.RECREATE_IF_REFUSED
    if change.ref not in revisions.held or not keeps_held_fields:
        return change, []
    before, after = as_sent(before), as_sent(after)
    holders = dict(lingering.holders_of_dropped_fields(change, before, after, revisions.held[change.ref]))
    if not holders:
        return change, []
    for path in holders:
        after = copy_field(after, before, path)
    without_them = compare.update(revisions.env, new.app, before, after, schema)
    fields = lingering.describe(list(holders), {name for each in holders.values() for name in each})
    message = f"{fields} at the last `observe`. `gitops-gen plan {revisions.env}` prints the command that frees them"
    if any(risk.code == RiskCode.RESTART for risk in change.risks):
        message += ", after which the pods restart"
    return (
        replace(without_them or replace(change, fields=(), risks=()), action=Action.UPDATE),
        [Note(NoteCode.LINGERING, revisions.env, new.app, change.ref, message)],
    )


def _follow_instruction(
    revisions: Revisions, document: Document, change: Change | None
) -> tuple[Change | None, list[Note]]:
    """Add what an object's instructions make the applier do, given that its app syncs."""
    ref = Ref.of(document.obj)
    old = revisions.before.get(ref) or revisions.unchanged.get(ref)
    instruction = revisions.instruction(document, old)
    if instruction is None:
        return change, []
    plain = change or Change(revisions.env, document.app, ref, document.obj["apiVersion"], Action.ADOPT)
    if_deleted: Sequence[Risk] = ()
    if old and deletes_it(instruction, plain):
        if_deleted = _deletion(revisions, old, Cascades(revisions.dependents, [ref])).risks
    followed, notes = follow(instruction, plain, if_deleted)
    if change is None and followed.action == Action.ADOPT:
        return None, notes
    return followed, notes


def _transition(revisions: Revisions, changes: Sequence[Change]) -> Transition:
    before = {**revisions.unchanged, **revisions.before}
    after = {**revisions.unchanged, **revisions.after}
    differences = {change.ref: change for change in changes if change.action != Action.ADOPT}
    for ref, change in differences.items():
        if change.action == Action.DELETE:
            after.pop(ref, None)
    return Transition(
        env=revisions.env,
        before={ref: document.obj for ref, document in before.items()},
        after={ref: document.obj for ref, document in after.items()},
        changes=differences,
        apps={ref: document.app for ref, document in after.items()},
    )


def _comparable(manifest: Obj) -> Obj:
    """Return a manifest without what would show as a change that is none."""
    obj = secrets.without_envelope(manifest)  # which is rewritten whenever a value is
    has_no_count = Kind.of(obj) in (DEPLOYMENT, STATEFUL_SET) and dig(obj, "spec", "replicas") is None
    if has_no_count and appliers.keeps_live_replicas(obj):
        obj = with_value(obj, ("spec", "replicas"), "(live count)")  # and not the default of 1
    return obj
