"""Tells the user where an owner, or its handover, stands."""

from collections.abc import Iterator

from gen.kube.objects import Ref
from gen.model.lock import HandoverStep
from gen.ownership.declarations import OwnerDeclaration

_STEPS = {
    HandoverStep.CREATE: "step 1 of 4: {new} is created. Next, the dependents will list it as their controller",
    HandoverStep.DEMOTE: "step 2 of 4: the dependents list {new} as controller, beside {old}. "
    "Next, they will drop that",
    HandoverStep.DROP: "step 3 of 4: the dependents drop {old}. Next, once nothing refers to it, it will leave git",
    HandoverStep.UNPROTECT: "step 4 of 4: {old} loses its protection from pruning. Next, it will leave git",
    HandoverStep.REMOVE: "step 4 of 4: {old} leaves git. The handover is done when it is deleted",
}
_GO_ON = "Commit, let it sync, and run `gitops-gen observe`."


def pending_steps(declaration: OwnerDeclaration) -> Iterator[str]:
    key, facts = declaration.key, declaration.facts
    new = f"{declaration.owner.kind} {declaration.name}"
    if declaration.previous and facts.step in _STEPS:
        step = _STEPS[facts.step].format(new=new, old=declaration.previous.identity.ref)
        held = "".join(f"\n  held by: {blocker}" for blocker in facts.blockers)
        yield f"{key}: handover, {step}. {_GO_ON}{held}"
    elif facts.owner is None:
        yield f"{key}: a step is pending: {new} has not been seen, so nothing refers to it. {_GO_ON}"
    for dependent, reason in facts.contested.items():
        yield f"{key}: {Ref.parse(dependent)} gets no reference to {new}: {reason}."
