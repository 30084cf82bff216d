"""Compares two manifests of one object. What git drops is not always what the cluster loses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gen import appliers, secrets
from gen.apiserver.normal_forms import as_sent
from gen.appliers.applier import Effect
from gen.kube.kinds import DEPLOYMENT, STATEFUL_SET
from gen.kube.merge import copy_fields
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import with_value
from gen.model.changes import REFUSALS, Action, Change, Note, NoteCode, Risk, RiskCode
from gen.model.documents import Document
from gen.review import lingering, object_changes
from gen.review.freeing import names_in_tree
from gen.review.kept_by_server import account_fields, stale_fields, with_kept_fields
from gen.review.two_revisions import Revisions

_REPLICAS = ("spec", "replicas")
_LIVE_COUNT = "(live count)"


class Update(NamedTuple):
    change: Change
    outcome: Obj  # the new manifest, with the fields that stay live although it lacks them
    notes: list[Note]


def comparable(manifest: Obj) -> Obj:
    """Return a manifest without what would show as a change that is none."""
    obj = secrets.without_envelope(manifest)  # which is rewritten whenever a value is
    has_no_count = Kind.of(obj) in (DEPLOYMENT, STATEFUL_SET) and dig(obj, *_REPLICAS) is None
    if has_no_count and appliers.keeps_live_replicas(obj):
        obj = with_value(obj, _REPLICAS, _LIVE_COUNT)  # and not the default of 1
    return obj


def update(revisions: Revisions, old: Document, new: Document) -> Update | None:
    """Return the change from one manifest to the other, or None where they mean the same."""
    before, after = comparable(old.obj), comparable(new.obj)
    change = object_changes.update(revisions.env, new.app, before, after, revisions.schemas.schema(new.obj))
    if change is None:
        return None

    outcome = after
    messages: list[str] = []
    instruction = revisions.instruction(new, old)
    if instruction is None or instruction.effect is Effect.RECREATE_IF_REFUSED:
        if change.action != Action.ADOPT:
            change, outcome, messages = _with_fields_that_stay(revisions, change, as_sent(before), as_sent(after))
    elif instruction.effect is Effect.REPLACE and revisions.instruction(old, old) is None:
        message = f"fields that others have set will be removed on every sync, because of {instruction.mark}"
        change = object_changes.add_risks(change, [Risk(RiskCode.FIELD_REMOVED, message)])
    change = object_changes.add_risks(change, _count_let_go(revisions, before, after))
    notes = [Note(NoteCode.LINGERING, revisions.env, new.app, change.ref, message) for message in messages]
    return Update(change, outcome, notes)


def _with_fields_that_stay(
    revisions: Revisions, promised: Change, before: Obj, after: Obj
) -> tuple[Change, Obj, list[str]]:
    """Return the real change and its outcome, and describe the fields that git drops and the cluster keeps."""
    held, earlier = revisions.held.get(promised.ref), revisions.earlier.get(promised.ref, ())
    holders = dict(lingering.holders_of_dropped_fields(promised, before, after, held, earlier)) if held else {}
    outcome = copy_fields(with_kept_fields(after, before), before, list(holders))
    if outcome is after:
        return promised, after, []

    change = object_changes.update(revisions.env, promised.app, before, outcome, revisions.schemas.schema(after))
    change = replace(change or replace(promised, fields=(), risks=()), action=Action.UPDATE)
    hint = f"`gitops-gen plan {revisions.env}` prints the command that frees"
    risks = [
        replace(risk, message=f"{risk.message}. {hint} the field")
        if risk.code in REFUSALS and risk not in promised.risks
        else risk
        for risk in change.risks
    ]
    messages = list(stale_fields(after, outcome))
    if paths := [path for path in holders if path not in account_fields(promised.ref.kind)]:
        fields = lingering.describe(paths, {name for path in paths for name in holders[path]})
        message = f"{fields} at the last `observe`. {hint} that"
        if any(risk.code == RiskCode.RESTART for risk in promised.risks):
            message += ", after which the pods restart"
        messages.append(f"{message}. Once it has run, `observe` again")
    return replace(change, risks=tuple(risks)), outcome, messages


def _count_let_go(revisions: Revisions, before: Obj, after: Obj) -> Iterator[Risk]:
    """Yield a risk where an applier that has set the replica count now leaves it out, which resets it."""
    count = dig(before, *_REPLICAS)
    if dig(after, *_REPLICAS) != _LIVE_COUNT or count in (None, 1, _LIVE_COUNT):
        return
    if not any(names_in_tree(tree, before, _REPLICAS) for _, tree in revisions.held.get(Ref.of(before), ())):
        yield Risk(
            RiskCode.FIELD_REMOVED,
            "leaving spec.replicas to the autoscaler may first reset it to 1. "
            f"`gitops-gen plan {revisions.env}` can tell, and prints the command that avoids it",
        )
