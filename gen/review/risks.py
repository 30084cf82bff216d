"""What can go wrong with a change to one object, as far as its two versions show. `plan` and `diff` share this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gen.apiserver.contradictions import contradictions
from gen.apiserver.immutability import is_immutable
from gen.generators import GENERATORS
from gen.kube import kinds
from gen.kube.differences import Difference
from gen.kube.objects import Obj, Ref, dig, owner_references
from gen.kube.paths import ABSENT, format_path, get
from gen.model.changes import Risk, RiskCode
from gen.review.rbac import gained_permissions
from gen.words import short_list

_ROLLING_WORKLOADS = (kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.STATEFUL_SET)
_LOST_ON_DELETION = {
    kinds.NAMESPACE: "deleting a Namespace deletes everything in it",
    kinds.CRD: "deleting a CRD deletes every object of its kind",
    kinds.PVC: "deleting a claim deletes its data, unless the volume is set to Retain",
    kinds.PV: "deleting a volume cuts its claim off from the data",
    kinds.SECRET: "the Secret's values are deleted",
}


@dataclass(frozen=True)
class Edit:
    ref: Ref
    before: Obj | None  # as the server stores it. None for a creation.
    after: Obj | None  # None for a deletion
    differences: Sequence[Difference] = ()  # of an update
    written: Obj | None = None  # `after`, without the defaults that nobody wrote
    schema: Obj | None = None


def risks_of(edit: Edit) -> tuple[Risk, ...]:
    return tuple(risk for check in _CHECKS for risk in check(edit))


def _deleted_data(edit: Edit) -> Iterator[Risk]:
    if edit.after is None and edit.ref.kind in _LOST_ON_DELETION:
        yield Risk(RiskCode.DATA_LOSS, _LOST_ON_DELETION[edit.ref.kind])


def _deleted_stateful_set_claims(edit: Edit) -> Iterator[Risk]:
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


def _erased_secret_keys(edit: Edit) -> Iterator[Risk]:
    if edit.ref.kind != kinds.SECRET:
        return
    erased = [format_path(each.path) for each in edit.differences if each.path[0] == "data" and each.after is ABSENT]
    if erased:
        yield Risk(RiskCode.DATA_LOSS, f"erases {short_list(erased)}")


def _volume_no_longer_retained(edit: Edit) -> Iterator[Risk]:
    if edit.ref.kind != kinds.PV:
        return
    policy = ("spec", "persistentVolumeReclaimPolicy")
    if any(each.path == policy and each.before == "Retain" for each in edit.differences):
        yield Risk(RiskCode.DATA_LOSS, "the data will now be deleted when the claim goes, or at once if it has gone")


def _immutable(edit: Edit) -> Iterator[Risk]:
    fixed = [format_path(each.path) for each in edit.differences if is_immutable(edit.before or {}, each, edit.schema)]
    if fixed:
        yield Risk(RiskCode.IMMUTABLE, f"{short_list(fixed, 3)} cannot be changed, so the sync will fail")


def _invalid(edit: Edit) -> Iterator[Risk]:
    if edit.after:
        for problem in contradictions(edit.after):
            yield Risk(RiskCode.INVALID, f"{problem}, so the sync will fail")


def _rbac(edit: Edit) -> Iterator[Risk]:
    if edit.after:
        for message in gained_permissions(edit.before, edit.after):
            yield Risk(RiskCode.RBAC, message)


def _owner_change(edit: Edit) -> Iterator[Risk]:
    if not any(each.path[:2] == ("metadata", "ownerReferences") for each in edit.differences):
        return
    old = _owners_in_words(edit.before)
    new = _owners_in_words(edit.after)
    if old == new:
        yield Risk(RiskCode.OWNER_CHANGE, f"its references to {new} change")
    else:
        yield Risk(RiskCode.OWNER_CHANGE, f"its owners go from {old} to {new}")


def _owners_in_words(obj: Obj | None) -> str:
    references = owner_references(obj) if obj else []
    return short_list(f"{each.get('kind')} {each.get('name')}" for each in references) or "none"


def _known_to_generators(edit: Edit) -> Iterator[Risk]:
    for generator in GENERATORS:
        yield from generator.risks(edit.before, edit.after, edit.differences)


def _restart(edit: Edit) -> Iterator[Risk]:
    changes_pods = any(each.path[:2] == ("spec", "template") for each in edit.differences)
    waits = dig(edit.after, "spec", "updateStrategy", "type") == "OnDelete" or dig(edit.after, "spec", "paused")
    if edit.ref.kind in _ROLLING_WORKLOADS and changes_pods and not waits:
        yield Risk(RiskCode.RESTART, "the pod template changes, so the pods are replaced")


def _field_removed(edit: Edit) -> Iterator[Risk]:
    gone = [each for each in edit.differences if each.before is not ABSENT and get(edit.written, each.path) is ABSENT]
    removed = [format_path(each.path) for each in gone if each.after is ABSENT]
    reset = [format_path(each.path) for each in gone if each.after is not ABSENT]
    if removed:
        yield Risk(RiskCode.FIELD_REMOVED, f"removes {short_list(removed, 3)}")
    if reset:
        yield Risk(RiskCode.FIELD_REMOVED, f"resets {short_list(reset, 3)} to the default")


_CHECKS: tuple[Callable[[Edit], Iterator[Risk]], ...] = (
    _deleted_data,
    _deleted_stateful_set_claims,
    _erased_secret_keys,
    _volume_no_longer_retained,
    _immutable,
    _invalid,
    _rbac,
    _owner_change,
    _known_to_generators,
    _restart,
    _field_removed,
)
