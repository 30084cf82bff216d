"""Finds changes that the server refuses: to an immutable field, or to fields that contradict each other."""

from collections.abc import Iterable, Iterator
from typing import Any

from gen.apiserver.defaults import field_schema
from gen.apiserver.quantities import amount
from gen.kube import kinds
from gen.kube.differences import Difference
from gen.kube.objects import Kind, Obj, dig, owner_references
from gen.kube.paths import ABSENT, Path, find, show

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
_PROBE_HANDLERS = ("exec", "grpc", "httpGet", "tcpSocket")
# Places in a container, each with the fields of which at most one may be set.
_ONE_OF = {
    "env[]": ("value", "valueFrom"),
    "livenessProbe": _PROBE_HANDLERS,
    "readinessProbe": _PROBE_HANDLERS,
    "startupProbe": _PROBE_HANDLERS,
}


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
        return (amount(change.after) or 0) < (amount(change.before) or 0)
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


def contradictions(obj: Obj) -> Iterator[str]:
    """Yield a message for each set of fields that the server does not accept together.

    This happens when a manifest picks one alternative and another field manager keeps the other.
    """
    kind = Kind.of(obj)
    controllers = [owner for owner in owner_references(obj) if owner.get("controller")]
    if len(controllers) > 1:
        yield "it would have two controllers among its owners"
    if kind not in kinds.POD_TEMPLATES:
        return
    selected = dig(obj, "spec", "selector", "matchLabels") or {}
    pod_labels = dig(obj, "spec", "template", "metadata", "labels") or {}
    if not selected.items() <= pod_labels.items():
        yield "spec.selector would not match the labels of the pod template"
    strategy = dig(obj, "spec", "strategy")
    if dig(strategy, "type") == "Recreate" and dig(strategy, "rollingUpdate"):
        yield "spec.strategy would have both type Recreate and rollingUpdate"
    pod_spec = (*kinds.POD_TEMPLATES[kind], "spec")
    for name in kinds.CONTAINER_LISTS:
        for pattern, alternatives in _ONE_OF.items():
            for path, value in find(obj, f"{name}[].{pattern}", pod_spec):
                yield from _check_one_of(path, value, alternatives)
    for path, volume in find(obj, "volumes[]", pod_spec):
        sources = [key for key in sorted(volume or ()) if key != "name"]
        yield from _check_one_of(path, volume, sources)


def _check_one_of(path: Path, value: Any, alternatives: Iterable[str]) -> Iterator[str]:
    """Yield a message if the mapping sets more than one of these fields."""
    chosen = [key for key in alternatives if dig(value, key) not in (None, "")]
    if len(chosen) > 1:
        yield f"{show(path)} would have both {' and '.join(chosen)}"
