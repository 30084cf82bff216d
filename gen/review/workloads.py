"""What the workload controllers do to pods and their volume claims when a workload changes."""

from collections.abc import Iterator

from gen.kube import kinds
from gen.kube.objects import Obj, dig
from gen.model.changes import Risk, RiskCode
from gen.review.edit import Edit

_ROLLING_WORKLOADS = (kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.STATEFUL_SET)
# The fields of each kind's status that count all its pods, and those that have its present template.
_POD_COUNTS = {
    kinds.DEPLOYMENT: ("replicas", "updatedReplicas"),
    kinds.DAEMON_SET: ("currentNumberScheduled", "updatedNumberScheduled"),
    kinds.STATEFUL_SET: ("replicas", "updatedReplicas"),
}


def restart(edit: Edit) -> Iterator[Risk]:
    if edit.before is None or edit.after is None:
        return
    if edit.ref.kind == kinds.POD:
        if any(each.path[:2] == ("spec", "containers") and each.path[-1] == "image" for each in edit.differences):
            yield Risk(RiskCode.RESTART, "a container's image changes, so the container is restarted")
    elif edit.ref.kind in _ROLLING_WORKLOADS and (reason := _why_pods_are_replaced(edit, edit.before, edit.after)):
        yield Risk(RiskCode.RESTART, reason)


def _why_pods_are_replaced(edit: Edit, before: Obj, after: Obj) -> str | None:
    old, new = _ordinals(before), _ordinals(after)
    if old and new and (new.start - old.start) * (new.stop - old.stop) > 0:
        return "the ordinals shift, so pods are replaced with others"
    held = _held_back(after)
    if held is None:
        return None
    if any(each.path[:2] == ("spec", "template") for each in edit.differences):
        return "the pod template changes, so the pods are replaced"
    held_before = _held_back(before)
    if held_before is not None and held_before <= held:
        return None
    status = before.get("status") or {}
    if "observedGeneration" not in status:
        return "the rollout is no longer held back, so any pod that has an older template is replaced. `plan` can tell"
    pods, updated = (status.get(name, 0) for name in _POD_COUNTS[edit.ref.kind])
    if pods - updated > held:
        return "the rollout is no longer held back, so the pods that have an older template are replaced"
    if edit.ref.kind == kinds.DEPLOYMENT and new and not pods:
        return "the rollout is no longer held back, so the first pods start"
    return None


def _held_back(workload: Obj) -> int | None:
    """Return how many of a workload's pods a new template does not reach, or None if it reaches none of them."""
    strategy = dig(workload, "spec", "updateStrategy")
    if dig(strategy, "type") == "OnDelete" or dig(workload, "spec", "paused"):
        return None
    partition = _number(dig(strategy, "rollingUpdate", "partition"), default=0)
    return None if partition and partition >= len(_ordinals(workload)) else partition


def deleted_claims(edit: Edit) -> Iterator[Risk]:
    if edit.ref.kind != kinds.STATEFUL_SET or edit.before is None:
        return
    if not dig(edit.before, "spec", "volumeClaimTemplates"):
        return
    policy = dig(edit.after or edit.before, "spec", "persistentVolumeClaimRetentionPolicy")
    if edit.after is None:
        if dig(policy, "whenDeleted") == "Delete":
            yield Risk(RiskCode.DATA_LOSS, "the StatefulSet's claims are deleted with it")
        return
    old, new = _ordinals(edit.before), _ordinals(edit.after)
    if dig(policy, "whenScaled") == "Delete" and old and (old[0] not in new or old[-1] not in new):
        cause = "scaling down" if old.start == new.start else "moving spec.ordinals.start"
        yield Risk(RiskCode.DATA_LOSS, f"{cause} deletes the claims of the pods that go")


def _ordinals(workload: Obj) -> range:
    """Return the numbers of a StatefulSet's pods. Those of another workload would start at 0."""
    start = _number(dig(workload, "spec", "ordinals", "start"), default=0)
    return range(start, start + _number(dig(workload, "spec", "replicas"), default=1))


def _number(value: object, default: int) -> int:
    return value if isinstance(value, int) else default
