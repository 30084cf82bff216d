"""Changes that the server refuses: to a field that is fixed at creation, or to a form that it does not allow."""

from collections.abc import Iterator
from typing import Any

from gen.apiserver.defaults import field_schema
from gen.apiserver.quantities import amount
from gen.kube import kinds
from gen.kube.differences import Difference
from gen.kube.objects import Kind, Obj, dig, owner_references
from gen.kube.paths import ABSENT, Path, find, show

# Fields with all that is inside them. One that starts with `!` is an exception to those before it.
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
_SEALED = "data binaryData immutable"
_SET_ONCE = frozenset({"volumeName", "storageClassName", "nodeAffinity"})
# These come and go with a Service's type.
_FIXED_WHILE_SET = frozenset({"clusterIP", "healthCheckNodePort", "loadBalancerClass"})
_HANDLERS = ("exec", "grpc", "httpGet", "tcpSocket")
_ONE_OF = {"env[]": ("value", "valueFrom")} | dict.fromkeys(
    ("livenessProbe", "readinessProbe", "startupProbe"), _HANDLERS
)


def is_immutable(before: Obj, change: Difference, schema: Obj | None = None) -> bool:
    kind, names = Kind.of(before), [step for step in change.path if isinstance(step, str)]
    if kind in (kinds.PVC, kinds.PV) and change.before is ABSENT and _SET_ONCE.intersection(names[1:2]):
        return False
    if kind == kinds.SERVICE and ABSENT in (change.before, change.after) and names[-1] in _FIXED_WHILE_SET:
        return False
    if kind == kinds.PVC and names == ["spec", "resources", "requests", "storage"]:
        return (amount(change.after) or 0) < (amount(change.before) or 0)
    verdict = False
    is_sealed = kind in (kinds.CONFIG_MAP, kinds.SECRET) and before.get("immutable")
    for rule in f"{IMMUTABLE.get(kind, '')} {_SEALED if is_sealed else ''}".split():
        steps = rule.removeprefix("!").split(".")
        if names[: len(steps)] == steps:
            verdict = not rule.startswith("!")
    return verdict or _is_fixed_by(schema or {}, change.path, before)


def _is_fixed_by(schema: Obj, path: Path, before: Any) -> bool:
    """A CRD says so with a rule, which applies wherever the old object has a value."""
    for step in path:
        schema = field_schema(schema, step) if isinstance(step, str) else schema.get("items") or {}
        before = dig(before, step) if isinstance(step, str) else None
        rules = {str(dig(rule, "rule")).replace(" ", "") for rule in schema.get("x-kubernetes-validations") or ()}
        if before is not None and rules & {"self==oldSelf", "oldSelf==self"}:
            return True
    return False


def contradictions(obj: Obj) -> Iterator[str]:
    """Fields that cannot both hold, as when a manifest picks one alternative and another manager keeps the other."""
    kind = Kind.of(obj)
    if sum(bool(each.get("controller")) for each in owner_references(obj)) > 1:
        yield "it would have two controllers among its owners"
    if kind not in kinds.POD_TEMPLATES:
        return
    selected = dig(obj, "spec", "selector", "matchLabels") or {}
    if not selected.items() <= (dig(obj, "spec", "template", "metadata", "labels") or {}).items():
        yield "spec.selector would not match the labels of the pod template"
    strategy = dig(obj, "spec", "strategy")
    if dig(strategy, "type") == "Recreate" and dig(strategy, "rollingUpdate"):
        yield "spec.strategy would have both type Recreate and rollingUpdate"
    spec = (*kinds.POD_TEMPLATES[kind], "spec")
    places = [(f"{name}[].{pattern}", keys) for name in kinds.CONTAINER_LISTS for pattern, keys in _ONE_OF.items()]
    for pattern, keys in (*places, ("volumes[]", None)):
        for path, value in find(obj, pattern, spec):
            chosen = [key for key in keys or sorted(value or ()) if key != "name" and dig(value, key) not in (None, "")]
            if len(chosen) > 1:
                yield f"{show(path)} would have both {' and '.join(chosen)}"
