"""Finds changes that the server refuses because the field is immutable."""

from typing import Any

from gen.apiserver.defaults import field_schema
from gen.apiserver.quantities import parse_quantity
from gen.kube import kinds
from gen.kube.differences import Difference
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import ABSENT, Path

# Each field is immutable with all that is inside it. One that starts with `!` is an exception to those before it.
IMMUTABLE: dict[Kind, str] = {
    kinds.DEPLOYMENT: "spec.selector",
    kinds.DAEMON_SET: "spec.selector",
    kinds.REPLICA_SET: "spec.selector",
    kinds.STATEFUL_SET: "spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates",
    kinds.JOB: "spec.selector spec.template spec.completions spec.completionMode spec.podFailurePolicy",
    kinds.POD: "spec !spec.containers.image !spec.initContainers.image !spec.tolerations !spec.activeDeadlineSeconds",
    kinds.SERVICE: "spec.clusterIP spec.healthCheckNodePort spec.loadBalancerClass",
    kinds.PVC: "spec !spec.resources.requests !spec.volumeAttributesClassName",
    kinds.PV: "spec !spec.capacity !spec.accessModes !spec.claimRef !spec.mountOptions !spec.storageClassName "
    "!spec.persistentVolumeReclaimPolicy !spec.volumeAttributesClassName",
    kinds.SECRET: "type",
    kinds.ROLE_BINDING: "roleRef",
    kinds.CLUSTER_ROLE_BINDING: "roleRef",
    kinds.STORAGE_CLASS: "provisioner parameters reclaimPolicy volumeBindingMode",
    kinds.CRD: "spec.scope spec.names.kind",
    kinds.ENDPOINT_SLICE: "addressType",
    Kind("", "ResourceQuota"): "spec.scopes",
    Kind("networking.k8s.io", "IngressClass"): "spec.controller",
    Kind("node.k8s.io", "RuntimeClass"): "handler",
    Kind("scheduling.k8s.io", "PriorityClass"): "value preemptionPolicy",
    Kind("storage.k8s.io", "CSIDriver"): "spec.attachRequired spec.volumeLifecycleModes",
}
# The fields of a ConfigMap or Secret that `immutable: true` makes immutable.
_MARKED_IMMUTABLE = ("data", "binaryData", "immutable")
# These fields in the spec of a PersistentVolume or PersistentVolumeClaim can be set later, but only once.
_SET_ONCE = frozenset({"volumeName", "storageClassName", "nodeAffinity"})
# These come and go with a Service's type.
_FIXED_WHILE_SET = frozenset({"clusterIP", "healthCheckNodePort", "loadBalancerClass"})


def is_immutable(before: Obj, change: Difference, schema: Obj | None = None) -> bool:
    """Say whether the server would refuse this change to the object `before`, because the field is immutable."""
    kind = Kind.of(before)
    names = [step for step in change.path if isinstance(step, str)]
    if kind in (kinds.PVC, kinds.PV) and change.before is ABSENT and _SET_ONCE.intersection(names[1:2]):
        return False
    if kind == kinds.SERVICE and ABSENT in (change.before, change.after) and names[-1] in _FIXED_WHILE_SET:
        return False
    if kind == kinds.PVC and names == ["spec", "resources", "requests", "storage"]:
        # A volume can grow, but not shrink.
        return (parse_quantity(change.after) or 0) < (parse_quantity(change.before) or 0)
    rules = IMMUTABLE.get(kind, "").split()
    if kind in (kinds.CONFIG_MAP, kinds.SECRET) and before.get("immutable"):
        rules.extend(_MARKED_IMMUTABLE)
    return _is_immutable_by_rules(rules, names) or _is_immutable_by_schema(schema or {}, change.path, before)


def _is_immutable_by_rules(rules: list[str], names: list[str]) -> bool:
    """Say whether rules in the form of IMMUTABLE cover the field at `names`. The last one that matches decides."""
    for rule in reversed(rules):
        steps = rule.removeprefix("!").split(".")
        if names[: len(steps)] == steps:
            return not rule.startswith("!")
    return False


def _is_immutable_by_schema(schema: Obj, path: Path, before: Any) -> bool:
    """Say whether a CRD has the rule `self == oldSelf` on this field, or on one of its parents.

    Such a rule applies only where the old object has a value.
    """
    for step in path:
        if isinstance(step, str):
            schema = field_schema(schema, step)
            before = dig(before, step)
        else:
            schema = schema.get("items") or {}
            before = None
        validations = schema.get("x-kubernetes-validations") or ()
        rules = {str(dig(validation, "rule")).replace(" ", "") for validation in validations}
        if before is not None and rules & {"self==oldSelf", "oldSelf==self"}:
            return True
    return False
