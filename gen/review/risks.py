"""What can go wrong with a change to one object, as far as its two versions show. `plan` and `diff` share this."""

from collections.abc import Callable, Iterator

from gen import appliers, secrets
from gen.generators import GENERATORS
from gen.kube import controllers, kinds
from gen.kube.list_index import ListIndex
from gen.kube.objects import Obj, owner_references
from gen.kube.paths import ABSENT, format_path
from gen.model.changes import Risk, RiskCode
from gen.review import validity, workloads
from gen.review.edit import Edit
from gen.review.rbac import gained_permissions
from gen.words import short_list

_LOST_ON_DELETION = {
    kinds.NAMESPACE: "deleting a Namespace deletes everything in it",
    kinds.CRD: "deleting a CRD deletes every object of its kind",
    kinds.PVC: "deleting a claim deletes its data, unless the volume is set to Retain",
    kinds.PV: "deleting a volume cuts its claim off from the data",
    kinds.SECRET: "the Secret's values are deleted",
}


def risks_of(edit: Edit) -> tuple[Risk, ...]:
    return tuple(dict.fromkeys(risk for check in _CHECKS for risk in check(edit)))


def _deleted_data(edit: Edit) -> Iterator[Risk]:
    if edit.after is None and edit.ref.kind in _LOST_ON_DELETION:
        yield Risk(RiskCode.DATA_LOSS, _LOST_ON_DELETION[edit.ref.kind])


def _deleted_by_a_controller(edit: Edit) -> Iterator[Risk]:
    if edit.before is None or edit.after is not None:
        return
    if reason := appliers.why_deletion_cascades(edit.before) or controllers.why_deletion_cascades(edit.before):
        yield Risk(RiskCode.DATA_LOSS, reason)


def _pruning_turned_on(edit: Edit) -> Iterator[Risk]:
    if edit.before and edit.after and appliers.prunes(edit.after) and not appliers.prunes(edit.before):
        yield Risk(RiskCode.PRUNING, "pruning is turned on, so what has left git will be deleted")


def _erased_secret_keys(edit: Edit) -> Iterator[Risk]:
    if edit.ref.kind != kinds.SECRET:
        return
    erased = [format_path(each.path) for each in edit.differences if each.path[0] == "data" and each.after is ABSENT]
    if erased:
        yield Risk(RiskCode.DATA_LOSS, f"erases {short_list(erased)}")


def _keys_dropped_by_a_stand_in(edit: Edit) -> Iterator[Risk]:
    kind = secrets.STAND_INS.get(edit.ref.kind)
    if not (kind and edit.before and edit.after) or "data" not in kind.replaces(edit.after, None):
        return
    if erased := sorted(kind.outline(edit.before)["data"].keys() - kind.outline(edit.after)["data"].keys()):
        yield Risk(RiskCode.DATA_LOSS, f"the controller erases {short_list(erased)} from the Secret")


def _volume_no_longer_retained(edit: Edit) -> Iterator[Risk]:
    if edit.ref.kind != kinds.PV:
        return
    policy = ("spec", "persistentVolumeReclaimPolicy")
    if any(each.path == policy and each.before == "Retain" for each in edit.differences):
        yield Risk(RiskCode.DATA_LOSS, "the data will now be deleted when the claim goes, or at once if it has gone")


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


def _field_removed(edit: Edit) -> Iterator[Risk]:
    get = ListIndex().get
    gone = [each for each in edit.differences if each.before is not ABSENT and get(edit.written, each.path) is ABSENT]
    removed = [format_path(each.path) for each in gone if each.after is ABSENT]
    reset = [format_path(each.path) for each in gone if each.after is not ABSENT]
    if removed:
        yield Risk(RiskCode.FIELD_REMOVED, f"removes {short_list(removed, 3)}")
    if reset:
        yield Risk(RiskCode.FIELD_REMOVED, f"resets {short_list(reset, 3)} to the default")


_CHECKS: tuple[Callable[[Edit], Iterator[Risk]], ...] = (
    _deleted_data,
    _deleted_by_a_controller,
    workloads.deleted_claims,
    _erased_secret_keys,
    _keys_dropped_by_a_stand_in,
    _volume_no_longer_retained,
    validity.immutable,
    validity.invalid,
    _pruning_turned_on,
    _rbac,
    _owner_change,
    _known_to_generators,
    workloads.restart,
    _field_removed,
)
