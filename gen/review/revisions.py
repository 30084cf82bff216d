"""Compares an environment's output at two revisions, with no cluster. This is the core of `diff`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gen import progress
from gen.appliers.applier import Effect
from gen.credentials import describe
from gen.kube.kinds import RUN_ONCE
from gen.kube.objects import Obj, Ref, annotations, owner_references
from gen.model import names
from gen.model.changes import Action, Change, Note, NoteCode, Risk, RiskCode
from gen.model.documents import Document
from gen.review import object_changes, outages, retirement_marks
from gen.review.chart_notes import hook_notes
from gen.review.garbage_collection import Cascades
from gen.review.instructions import deletes_it, follow
from gen.review.transition import Transition
from gen.review.two_revisions import Revisions
from gen.review.updates_in_git import Update, comparable, update


def words_to_search(before: Mapping[Ref, Document], after: Mapping[Ref, Document]) -> set[str]:
    """Return words of which an unchanged manifest has one, if it is needed to judge these changes."""
    words: set[str] = set()
    for ref in before.keys() | after.keys():
        old, new = (documents[ref].obj if ref in documents else None for documents in (before, after))
        words.update(outages.words_to_search(ref, old, new))
    return words


def changes_between(revisions: Revisions) -> list[Change | Note]:
    revisions = replace(revisions, before={**retirement_marks.leftovers(revisions), **revisions.before})
    before, after = revisions.before, revisions.after
    staying = retirement_marks.staying(revisions)
    leaving = (before.keys() - after.keys() - staying.keys()) | retirement_marks.newly_doomed(revisions)
    # An object that loses its reference in the same commit may not have lost it yet when the owner goes.
    cascades = Cascades(revisions.dependents, leaving)
    findings: list[Change | Note] = [*staying.values()]
    outcomes: dict[Ref, Obj] = {}
    for ref in progress.counted("Comparing", sorted({*leaving, *after})):
        if ref in leaving:
            findings.append(_deletion(revisions, before.get(ref) or after[ref], cascades))
        elif found := _creation_or_update(revisions, before.get(ref), after[ref]):
            findings += [found.change, *found.notes]
            outcomes[ref] = found.outcome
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
    # Where nothing runs and nothing changes, a hook that is new in git may have been adopted with the rest.
    if any(change.action != Action.CREATE or change.ref.kind in RUN_ONCE for change in ordered):
        notes += hook_notes(ordered, {ref: document.obj for ref, document in after.items()})
    return [*outages.add_outages(ordered, _transition(revisions, ordered, outcomes)), *notes]


def _deletion(revisions: Revisions, old: Document, cascades: Cascades) -> Change:
    change = object_changes.deletion(revisions.env, old.app, comparable(old.obj), revisions.schemas.schema(old.obj))
    risks = cascades.risks(change.ref)
    is_owner = annotations(old.obj).get(names.ROLE_ANNOTATION) not in (None, names.RETIRED_OWNER_ROLE)
    if is_owner and not risks:
        risks = [Risk(RiskCode.DATA_LOSS, "deleting this owner deletes all that it owns")]
    return object_changes.add_risks(change, risks)


def _creation_or_update(revisions: Revisions, old: Document | None, new: Document) -> Update | None:
    notes: list[Note] = []
    if old is None:
        change = object_changes.creation(revisions.env, new.app, comparable(new.obj), revisions.schemas.schema(new.obj))
        outcome = new.obj
    elif updated := update(revisions, old, new):
        change, outcome, notes = updated
    else:
        return None
    if revisions.applier and (reason := revisions.applier.why_skipped(new.obj, old.obj if old else None)):
        notes.append(Note(NoteCode.NOT_SYNCED, revisions.env, new.app, change.ref, reason))
    risks = []
    if credentials := revisions.credentials.get(change.ref):
        risks.append(Risk(RiskCode.CREDENTIAL, f"{describe(credentials)}, which is not in git yet"))
    if old:
        risks += _moves(revisions, old, new)
    for reference in owner_references(new.obj):
        if reference.get("uid") in revisions.retired_uids:
            owner = f"{reference.get('kind')} {reference.get('name')}"
            message = f"refers again to the retired {owner}, so the garbage collector may delete it"
            risks.append(Risk(RiskCode.DATA_LOSS, message))
    return Update(object_changes.add_risks(change, risks), outcome, notes)


def _moves(revisions: Revisions, old: Document, new: Document) -> Iterator[Risk]:
    """Yield a risk where a move begins. An object that has waited for its old app to stop pruning has none."""
    was_bound_for, is_bound_for = (annotations(each.obj).get(names.MOVING_ANNOTATION) for each in (old, new))
    if is_bound_for and is_bound_for != was_bound_for:
        yield Risk(RiskCode.MOVED, f"will move from app {new.app} to {is_bound_for}, once the first cannot prune it")
    if old.app == new.app or was_bound_for == new.app:
        return
    yield Risk(RiskCode.MOVED, f"moves from app {old.app} to {new.app}. If the first prunes, it may be deleted")
    applier, sync_object = revisions.applier, revisions.sync_object_before(old.app)
    if applier and sync_object and applier.prunes(sync_object) and not applier.why_not_pruned(old.obj, None):
        remedy = f"Before you merge, run `gitops-gen observe {revisions.env}`, which moves it in steps"
        yield Risk(RiskCode.DATA_LOSS, f"it leaves app {old.app}, which prunes, and so may be deleted. {remedy}")


def _follow_instruction(
    revisions: Revisions, document: Document, change: Change | None
) -> tuple[Change | None, list[Note]]:
    """Add what an object's instructions make the applier do, given that its app syncs."""
    ref = Ref.of(document.obj)
    old = revisions.before.get(ref) or revisions.unchanged.get(ref)
    instruction = revisions.instruction(document, old)
    if instruction is None or (old and _is_transient(revisions, old)):  # which is not there to be deleted
        return change, []
    plain = change or Change(revisions.env, document.app, ref, document.obj["apiVersion"], Action.ADOPT)
    if_deleted: Sequence[Risk] = ()
    if old and deletes_it(instruction, plain):
        if_deleted = _deletion(revisions, old, Cascades(revisions.dependents, [ref])).risks
    followed, notes = follow(instruction, plain, if_deleted)
    if change is None and followed.action == Action.ADOPT:
        return None, notes
    return followed, notes


def _is_transient(revisions: Revisions, document: Document) -> bool:
    instruction = revisions.instruction(document, None)
    return instruction is not None and instruction.effect is Effect.DELETE_AFTERWARDS


def _transition(revisions: Revisions, changes: Sequence[Change], outcomes: Mapping[Ref, Obj]) -> Transition:
    before = {**revisions.unchanged, **revisions.before}
    after = {**revisions.unchanged, **revisions.after}
    differences = {change.ref: change for change in changes if change.action != Action.ADOPT}
    for ref, change in differences.items():
        if change.action == Action.DELETE and (marked := after.pop(ref, None)):
            before.setdefault(ref, marked)
    return Transition(
        env=revisions.env,
        before={ref: document.obj for ref, document in before.items()},
        after={ref: outcomes.get(ref, document.obj) for ref, document in after.items()},
        changes=differences,
        apps={ref: document.app for ref, document in after.items()},
        transient={ref for ref, document in after.items() if _is_transient(revisions, document)},
        former_subscriptions=revisions.former_subscriptions,
    )
