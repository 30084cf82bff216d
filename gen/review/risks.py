"""What can go wrong with a change to one object. Each test gives the risks that it finds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gen.apiserver.immutability import contradictions, is_immutable
from gen.kube import kinds
from gen.kube.differences import Difference
from gen.kube.objects import Obj, Ref, dig, owner_references
from gen.kube.paths import ABSENT, get, show
from gen.model import names
from gen.model.changes import Risk
from gen.review.rbac import gained_rights
from gen.words import short_list

_ROLLED = (kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.STATEFUL_SET)
_TAKES_ALONG = {
    kinds.NAMESPACE: "deleting a Namespace deletes everything in it",
    kinds.CRD: "deleting a CRD deletes every object of its kind",
    kinds.PVC: "deleting a claim deletes its data, unless the volume is set to Retain",
    kinds.PV: "deleting a volume cuts its claim off from the data",
    kinds.SECRET: "the Secret's values are deleted",
}


@dataclass(frozen=True)
class Edit:
    ref: Ref
    before: Obj | None  # as stored
    after: Obj | None
    differences: Sequence[Difference] = ()
    written: Obj | None = None  # `after`, without the defaults that nobody wrote
    schema: Obj | None = None


def risks_of(edit: Edit) -> tuple[Risk, ...]:
    return tuple(risk for test in _TESTS for risk in test(edit))


def _data_loss(edit: Edit) -> Iterator[Risk]:
    kind = edit.ref.kind
    if edit.after is None and kind in _TAKES_ALONG:
        yield Risk("data-loss", _TAKES_ALONG[kind])
    if edit.after is None and dig(edit.before, "metadata", "annotations", names.PACKAGE):
        yield Risk("data-loss", "uninstalling an operator deletes its CRDs, and every object of those kinds")
    if kind == kinds.STATEFUL_SET and edit.before and dig(edit.before, "spec", "volumeClaimTemplates"):
        policy = dig(edit.after or edit.before, "spec", "persistentVolumeClaimRetentionPolicy") or {}
        if edit.after is None and policy.get("whenDeleted") == "Delete":
            yield Risk("data-loss", "the StatefulSet's claims are deleted with it")
        elif edit.after and policy.get("whenScaled") == "Delete" and _replicas(edit.after) < _replicas(edit.before):
            yield Risk("data-loss", "scaling down deletes the claims of the pods that go")
    erased = [show(each.path) for each in edit.differences if each.path[0] == "data" and each.after is ABSENT]
    if kind == kinds.SECRET and erased:
        yield Risk("data-loss", f"erases {short_list(erased)}")
    for each in edit.differences if kind == kinds.PV else ():
        if each.path == ("spec", "persistentVolumeReclaimPolicy") and each.before == "Retain":
            yield Risk("data-loss", "the data will now be deleted when the claim goes, or at once if it has gone")


def _replicas(workload: Obj) -> int:
    replicas = dig(workload, "spec", "replicas")
    return replicas if isinstance(replicas, int) else 1


def _immutable(edit: Edit) -> Iterator[Risk]:
    if fixed := [show(each.path) for each in edit.differences if is_immutable(edit.before or {}, each, edit.schema)]:
        yield Risk("immutable", f"{short_list(fixed, 3)} cannot be changed, so the sync will fail")


def _invalid(edit: Edit) -> Iterator[Risk]:
    return (
        Risk("invalid", f"{problem}, so the sync will fail")
        for problem in (contradictions(edit.after) if edit.after else ())
    )


def _restart(edit: Edit) -> Iterator[Risk]:
    changes_pods = any(each.path[:2] == ("spec", "template") for each in edit.differences)
    waits = dig(edit.after, "spec", "updateStrategy", "type") == "OnDelete" or dig(edit.after, "spec", "paused")
    if edit.ref.kind in _ROLLED and changes_pods and not waits:
        yield Risk("restart", "the pod template changes, so the pods are replaced")


def _field_removed(edit: Edit) -> Iterator[Risk]:
    gone = [each for each in edit.differences if each.before is not ABSENT and get(edit.written, each.path) is ABSENT]
    if removed := [show(each.path) for each in gone if each.after is ABSENT]:
        yield Risk("field-removed", f"removes {short_list(removed, 3)}")
    if reset := [show(each.path) for each in gone if each.after is not ABSENT]:
        yield Risk("field-removed", f"resets {short_list(reset, 3)} to the default")


def _rbac(edit: Edit) -> Iterator[Risk]:
    return (Risk("rbac", message) for message in (gained_rights(edit.before, edit.after) if edit.after else ()))


def _owner_change(edit: Edit) -> Iterator[Risk]:
    if any(each.path[:2] == ("metadata", "ownerReferences") for each in edit.differences):
        old, new = (
            short_list(f"{each.get('kind')} {each.get('name')}" for each in owner_references(obj)) or "none"
            for obj in (edit.before, edit.after)
            if obj
        )
        yield Risk(
            "owner-change", f"its references to {new} change" if old == new else f"its owners go from {old} to {new}"
        )


def _channel_change(edit: Edit) -> Iterator[Risk]:
    for path, before, after in () if edit.ref.kind.builtin else edit.differences:
        if path in (("spec", "channel"), ("spec", "source", "catalog", "channels")):
            old, new = (
                short_list(each) if isinstance(each, list) else "none" if each is ABSENT else each
                for each in (before, after)
            )
            yield Risk("channel-change", f"the channel goes from {old} to {new}")


_TESTS: tuple[Callable[[Edit], Iterator[Risk]], ...] = (
    _data_loss,
    _immutable,
    _invalid,
    _rbac,
    _owner_change,
    _channel_change,
    _restart,
    _field_removed,
)
