"""What the workload controllers do to pods and their volume claims when a workload changes."""

from collections.abc import Iterator

from gen.kube import kinds
from gen.kube.objects import Obj, dig
from gen.model.changes import Risk, RiskCode
from gen.review.edit import Edit

_ROLLING_WORKLOADS = (kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.STATEFUL_SET)


def restart(edit: Edit) -> Iterator[Risk]:
    changes_pods = any(each.path[:2] == ("spec", "template") for each in edit.differences)
    waits = dig(edit.after, "spec", "updateStrategy", "type") == "OnDelete" or dig(edit.after, "spec", "paused")
    if edit.ref.kind in _ROLLING_WORKLOADS and changes_pods and not waits:
        yield Risk(RiskCode.RESTART, "the pod template changes, so the pods are replaced")


def deleted_claims(edit: Edit) -> Iterator[Risk]:
    if edit.ref.kind != kinds.STATEFUL_SET or not dig(edit.before, "spec", "volumeClaimTemplates"):
        return
    policy = dig(edit.after or edit.before, "spec", "persistentVolumeClaimRetentionPolicy")
    if edit.after is None:
        if dig(policy, "whenDeleted") == "Delete":
            yield Risk(RiskCode.DATA_LOSS, "the StatefulSet's claims are deleted with it")
    elif dig(policy, "whenScaled") == "Delete" and _replicas(edit.after) < _replicas(edit.before):
        yield Risk(RiskCode.DATA_LOSS, "scaling down deletes the claims of the pods that go")


def _replicas(workload: Obj | None) -> int:
    replicas = dig(workload, "spec", "replicas")
    return replicas if isinstance(replicas, int) else 1
