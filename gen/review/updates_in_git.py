"""Compares two manifests of one object. What git drops is not always what the cluster loses."""

from collections.abc import Iterator
from dataclasses import replace

from gen import appliers, secrets
from gen.apiserver.normal_forms import as_sent, as_stored
from gen.appliers.applier import Effect
from gen.kube.kinds import DEPLOYMENT, STATEFUL_SET
from gen.kube.merge import copy_field
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import ABSENT, get, with_value
from gen.model.changes import Action, Change, Note, NoteCode, Risk, RiskCode
from gen.model.documents import Document
from gen.review import compare, lingering
from gen.review.freeing import names_in_tree
from gen.review.isolation import NETWORK_POLICY, why_types_are_stale
from gen.review.two_revisions import Revisions

_REPLICAS = ("spec", "replicas")
_LIVE_COUNT = "(live count)"
_POLICY_TYPES = ("spec", "policyTypes")


def comparable(manifest: Obj) -> Obj:
    """Return a manifest without what would show as a change that is none."""
    obj = secrets.without_envelope(manifest)  # which is rewritten whenever a value is
    has_no_count = Kind.of(obj) in (DEPLOYMENT, STATEFUL_SET) and dig(obj, *_REPLICAS) is None
    if has_no_count and appliers.keeps_live_replicas(obj):
        obj = with_value(obj, _REPLICAS, _LIVE_COUNT)  # and not the default of 1
    return obj


def update(revisions: Revisions, old: Document, new: Document) -> tuple[Change | None, list[Note]]:
    """Return the change from one manifest to the other, and notes on the fields that will stay live."""
    ref = Ref.of(new.obj)
    before, after = comparable(old.obj), comparable(new.obj)
    messages = []
    if ref.kind == NETWORK_POLICY and get(before, _POLICY_TYPES) is ABSENT:
        stored = as_stored(before)
        if message := why_types_are_stale(after, stored):
            messages.append(message)
            after = with_value(after, _POLICY_TYPES, get(stored, _POLICY_TYPES))
    change = compare.update(revisions.env, new.app, before, after, revisions.schemas.schema(new.obj))
    if change is None:
        return None, []

    instruction = revisions.instruction(new, old)
    if instruction is None or instruction.effect is Effect.RECREATE_IF_REFUSED:
        change, more = _without_held_fields(revisions, change, as_sent(before), as_sent(after))
        messages += more
    elif instruction.effect is Effect.REPLACE and revisions.instruction(old, old) is None:
        message = f"fields that others have set will be removed on every sync, because of {instruction.mark}"
        change = compare.add_risks(change, [Risk(RiskCode.FIELD_REMOVED, message)])
    change = compare.add_risks(change, _count_let_go(revisions, before, after))
    return change, [Note(NoteCode.LINGERING, revisions.env, new.app, ref, message) for message in messages]


def _without_held_fields(revisions: Revisions, change: Change, before: Obj, after: Obj) -> tuple[Change, list[str]]:
    """Take out of a change the removal of fields that other managers hold, and describe those."""
    held, earlier = revisions.held.get(change.ref), revisions.earlier.get(change.ref, ())
    holders = dict(lingering.holders_of_dropped_fields(change, before, after, held, earlier)) if held else {}
    if not holders:
        return change, []
    for path in holders:
        after = copy_field(after, before, path)
    without_them = compare.update(revisions.env, change.app, before, after, revisions.schemas.schema(after))
    fields = lingering.describe(list(holders), {name for each in holders.values() for name in each})
    message = f"{fields} at the last `observe`. `gitops-gen plan {revisions.env}` prints the command that frees that"
    if any(risk.code == RiskCode.RESTART for risk in change.risks):
        message += ", after which the pods restart"
    return replace(without_them or replace(change, fields=(), risks=()), action=Action.UPDATE), [message]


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
