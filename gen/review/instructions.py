"""What becomes of an object that tells the applier to do more than apply it. `plan` and `diff` share this."""

from collections.abc import Sequence
from dataclasses import replace

from gen.appliers.applier import Effect, Instruction
from gen.kube import kinds
from gen.model.changes import REFUSALS, Action, Change, Note, NoteCode, Risk, RiskCode
from gen.review.object_changes import add_risks

_KEEP_PODS_RUNNING = (
    kinds.DAEMON_SET,
    kinds.DEPLOYMENT,
    kinds.POD,
    kinds.REPLICA_SET,
    kinds.REPLICATION_CONTROLLER,
    kinds.STATEFUL_SET,
)


def deletes_it(instruction: Instruction, change: Change) -> bool:
    """Say whether the applier deletes the live object, given what a plain apply would do."""
    if change.action == Action.CREATE:
        return False
    if instruction.effect is Effect.RECREATE_IF_REFUSED:
        return any(risk.code in REFUSALS for risk in change.risks)
    return instruction.effect in (Effect.RECREATE, Effect.DELETE_AFTERWARDS)


def follow(instruction: Instruction, change: Change, if_deleted: Sequence[Risk]) -> tuple[Change, list[Note]]:
    """Return what a sync of its app does to an object.

    `change` is what a plain apply would do, with the action ADOPT if that is nothing. `if_deleted` are the risks of
    deleting the object.
    """
    effect, because = instruction.effect, f"because of {instruction.mark}"
    if effect is Effect.FAIL:
        return add_risks(change, [Risk(RiskCode.INVALID, f"the sync will fail {because}")]), []
    if not deletes_it(instruction, change):
        return change, []

    change = _without_risk(change, RiskCode.IMMUTABLE)  # no field is immutable in an object that is made anew
    if any(risk.code in REFUSALS for risk in change.risks):
        message = f"the applier may delete it {because}, and then fail to create it again"
        return add_risks(change, [Risk(RiskCode.DATA_LOSS, message), *if_deleted]), []
    # To run these again is what such instructions are for.
    if change.ref.kind == kinds.JOB or (change.ref.kind == kinds.POD and instruction.is_hook):
        return change, [Note(NoteCode.RUNS_AGAIN, change.env, change.app, change.ref, because)]
    if effect is Effect.DELETE_AFTERWARDS:
        deleted = Risk(RiskCode.DATA_LOSS, f"the applier deletes it at the end of each sync, {because}")
        return replace(change, action=Action.DELETE, fields=(), risks=(deleted, *if_deleted)), []

    when = "" if effect is Effect.RECREATE_IF_REFUSED else " on every sync"
    risks = [Risk(RiskCode.RECREATED, f"the applier deletes it and creates it again{when}, {because}"), *if_deleted]
    if change.ref.kind in _KEEP_PODS_RUNNING:
        change = _without_risk(change, RiskCode.RESTART)
        risks.append(Risk(RiskCode.RESTART, "all its pods stop, and new ones start"))
    return add_risks(change, risks), []


def _without_risk(change: Change, code: RiskCode) -> Change:
    return replace(change, risks=tuple(risk for risk in change.risks if risk.code != code))
