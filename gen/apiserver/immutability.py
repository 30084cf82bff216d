"""Finds changes that the server refuses because the field is immutable."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gen.apiserver.defaults import field_schema
from gen.apiserver.quantities import parse_quantity
from gen.equality import is_same
from gen.kube import kinds
from gen.kube.differences import Difference
from gen.kube.list_keys import elements_by_key
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import ABSENT, Path, find

# Each field is immutable with all that is inside it. One that starts with `!` is an exception to those before it.
IMMUTABLE: dict[Kind, str] = {
    kinds.DEPLOYMENT: "spec.selector",
    kinds.DAEMON_SET: "spec.selector",
    kinds.REPLICA_SET: "spec.selector",
    kinds.STATEFUL_SET: "spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates",
    kinds.JOB: "spec.selector spec.template spec.completions spec.completionMode spec.podFailurePolicy "
    "spec.backoffLimitPerIndex spec.successPolicy spec.managedBy spec.manualSelector "
    "spec.scheduling !spec.scheduling.schedulingPolicy.gang.minCount",
    kinds.POD: "spec !spec.containers.image !spec.initContainers.image",
    kinds.SERVICE: "spec.clusterIP spec.ipFamilies spec.healthCheckNodePort spec.loadBalancerClass",
    kinds.PVC: "spec",
    kinds.PV: "spec !spec.capacity !spec.accessModes !spec.claimRef !spec.mountOptions !spec.storageClassName "
    "!spec.persistentVolumeReclaimPolicy",
    kinds.SECRET: "type",
    kinds.ROLE_BINDING: "roleRef",
    kinds.CLUSTER_ROLE_BINDING: "roleRef",
    kinds.STORAGE_CLASS: "provisioner parameters reclaimPolicy volumeBindingMode",
    kinds.CRD: "spec.scope spec.names.kind",
    kinds.ENDPOINT_SLICE: "addressType",
    Kind("", "ResourceQuota"): "spec.scopes",
    Kind("certificates.k8s.io", "ClusterTrustBundle"): "spec.signerName",
    Kind("networking.k8s.io", "IngressClass"): "spec.controller",
    Kind("networking.k8s.io", "ServiceCIDR"): "spec.cidrs",
    Kind("node.k8s.io", "RuntimeClass"): "handler",
    Kind("resource.k8s.io", "ResourceClaim"): "spec",
    Kind("resource.k8s.io", "ResourceClaimTemplate"): "spec",
    Kind("scheduling.k8s.io", "PriorityClass"): "value preemptionPolicy",
    Kind("storage.k8s.io", "CSIDriver"): "spec.attachRequired spec.volumeLifecycleModes",
    Kind("storage.k8s.io", "VolumeAttributesClass"): "driverName parameters",
    Kind("storagemigration.k8s.io", "StorageVersionMigration"): "spec.resource",
}
# The fields of a ConfigMap or Secret that `immutable: true` makes immutable.
_MARKED_IMMUTABLE = ("data", "binaryData", "immutable")


class _Update(NamedTuple):
    """One difference, with the two versions of the whole object."""

    change: Difference
    before: Obj
    after: Obj

    def specs(self, *keys: str) -> tuple[Any, Any]:
        """Return a field of the spec, before and after."""
        return dig(self.before, "spec", *keys), dig(self.after, "spec", *keys)


def _was_unset(*keys: str) -> Callable[[_Update], bool]:
    return lambda update: update.specs(*keys)[0] is None


def _comes_or_goes(update: _Update) -> bool:
    return ABSENT in (update.change.before, update.change.after)


def _only_grows(update: _Update) -> bool:
    old, new = update.change.before, update.change.after
    return _comes_or_goes(update) or (isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old)


def _keeps_first_family(update: _Update) -> bool:
    old, new = update.specs("ipFamilies")
    return not old or not new or old[0] == new[0] or update.specs("clusterIP")[1] == "None"


def _changes_type(update: _Update) -> bool:
    old, new = update.specs("type")
    return bool(old != new)


def _may_be_bound(claim: Obj) -> bool:
    return dig(claim, "status", "phase") in (None, "Bound")


def _is_resized(update: _Update) -> bool:
    """Say whether a claim grows. It may also shrink back to more than it has, after growing has failed."""
    old, new = (parse_quantity(size) or 0 for size in update.specs("resources", "requests", "storage"))
    capacity = parse_quantity(dig(update.before, "status", "capacity", "storage"))
    return _may_be_bound(update.before) and new > min(old, capacity or old)


def _is_waiting_job(update: _Update) -> bool:
    """Say whether a Job is suspended and has never started. One with no status is taken to be so."""
    return bool(dig(update.before, "spec", "suspend")) and not dig(update.before, "status", "startTime")


def _is_elastic(update: _Update) -> bool:
    """Say whether an Indexed Job's completions go on being equal to its parallelism."""
    mode, completions, parallelism = (update.specs(key)[1] for key in ("completionMode", "completions", "parallelism"))
    return mode == "Indexed" and is_same(completions, parallelism)


def _keeps_tolerations(update: _Update) -> bool:
    old, new = ([each | {"tolerationSeconds": 0} for each in side or ()] for side in update.specs("tolerations"))
    return all(each in new for each in old)


def _shortens_deadline(update: _Update) -> bool:
    old, new = update.specs("activeDeadlineSeconds")
    return old is None or (isinstance(old, int) and isinstance(new, int) and new < old)


def _is_removal(update: _Update) -> bool:
    return update.change.after is ABSENT


def _narrows_gated_pod(update: _Update) -> bool:
    return bool(update.specs("schedulingGates")[0]) and update.change.before is ABSENT


_JOB_SCHEDULING = ("nodeSelector", "tolerations", "schedulingGates", "affinity.nodeAffinity")
# Immutable fields that can change all the same, each with the condition.
_MUTABLE_IF: dict[Kind, dict[str, Callable[[_Update], bool]]] = {
    kinds.JOB: {
        "spec.completions": _is_elastic,
        "spec.manualSelector": lambda update: update.change.after is True,
        "spec.template.metadata.labels": _is_waiting_job,
        "spec.template.metadata.annotations": _is_waiting_job,
        **{f"spec.template.spec.{field}": _is_waiting_job for field in _JOB_SCHEDULING},
        # From Kubernetes 1.36.
        **{f"spec.template.spec.{name}.resources": _is_waiting_job for name in kinds.CONTAINER_LISTS},
    },
    kinds.POD: {
        "spec.tolerations": _keeps_tolerations,
        "spec.activeDeadlineSeconds": _shortens_deadline,
        "spec.schedulingGates": _is_removal,
        "spec.nodeSelector": _narrows_gated_pod,
        "spec.affinity.nodeAffinity": _narrows_gated_pod,
    },
    kinds.SERVICE: {
        "spec.clusterIP": _comes_or_goes,
        "spec.ipFamilies": _keeps_first_family,
        "spec.healthCheckNodePort": _comes_or_goes,
        "spec.loadBalancerClass": _changes_type,
    },
    kinds.PVC: {
        "spec.volumeName": _was_unset("volumeName"),
        "spec.storageClassName": _was_unset("storageClassName"),
        "spec.resources.requests.storage": _is_resized,
        "spec.volumeAttributesClassName": lambda update: _may_be_bound(update.before),
    },
    kinds.PV: {
        "spec.nodeAffinity": _was_unset("nodeAffinity"),
        "spec.csi.controllerExpandSecretRef": _was_unset("csi", "controllerExpandSecretRef"),
        "spec.volumeAttributesClassName": lambda update: not _is_removal(update),
    },
    Kind("networking.k8s.io", "ServiceCIDR"): {"spec.cidrs": _only_grows},
}


def is_immutable(before: Obj, after: Obj, change: Difference) -> bool:
    """Say whether the server refuses this difference between two versions of a built-in object."""
    kind = Kind.of(before)
    field = "".join(f"{step}." for step in change.path if isinstance(step, str))
    for name, is_allowed in _MUTABLE_IF.get(kind, {}).items():
        if field.startswith(f"{name}.") and is_allowed(_Update(change, before, after)):
            return False
    rules = IMMUTABLE.get(kind, "").split()
    if kind in (kinds.CONFIG_MAP, kinds.SECRET) and before.get("immutable"):
        rules.extend(_MARKED_IMMUTABLE)
    for rule in reversed(rules):  # the last one that matches decides
        if field.startswith(f"{rule.removeprefix('!')}."):
            return not rule.startswith("!")
    return False


def fixed_by_schema(schema: Obj, before: Any, after: Any, path: Path = ()) -> Iterator[Path]:
    """Yield each changed field on which a CRD has the rule `self == oldSelf`.

    Such a rule applies only where both versions have a value. In a list, that takes keys to pair the elements by.
    """
    if before is None or after is None or is_same(before, after):
        return
    rules = {"".join(str(rule).split()) for _, rule in find(schema, "x-kubernetes-validations[].rule")}
    if rules & {"self==oldSelf", "oldSelf==self"} and not _is_only_reordered(schema, before, after):
        yield path
    elif isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            yield from fixed_by_schema(field_schema(schema, key), value, after.get(key), (*path, key))
    elif isinstance(before, list) and isinstance(after, list):
        fields = tuple(schema.get("x-kubernetes-list-map-keys") or ())
        new = elements_by_key(after, fields) or {}
        for item, element in (elements_by_key(before, fields) or {}).items():
            yield from fixed_by_schema(schema.get("items") or {}, element, new.get(item), (*path, item))


def _is_only_reordered(schema: Obj, before: Any, after: Any) -> bool:
    """Say whether two lists have the same elements, and are of a type whose order CEL ignores."""
    if schema.get("x-kubernetes-list-type") not in ("set", "map") or not isinstance(after, list):
        return False
    return len(before) == len(after) and all(any(is_same(old, new) for new in after) for old in before)


def dropped_stored_versions(before: Obj, after: Obj) -> list[str]:
    """Return the versions that a CRD loses although objects may be stored in them.

    Without a status to list them, only the old storage version is known to be one.
    """
    marked = [version.get("name") for _, version in find(before, "spec.versions[]") if version.get("storage")]
    kept = {name for _, name in find(after, "spec.versions[].name")}
    return [name for name in dig(before, "status", "storedVersions") or marked if name not in kept]
