"""The objects and fields that hold for one cluster only, so that no other environment may inherit them."""

import re

from gen import secrets
from gen.kube import kinds
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Path, get, without

BOUND_FIELDS: dict[Kind, tuple[Path, ...]] = {
    kinds.PVC: (("spec", "volumeName"),),
    kinds.SERVICE: (("spec", "clusterIP"), ("spec", "clusterIPs"), ("spec", "externalIPs"), ("spec", "loadBalancerIP")),
}
CLUSTER_SETTINGS: tuple[Path, ...] = (("context",), ("applier", "destination"))  # of an overlay
# People may have meant these for every cluster, or for this one.
_MAY_BE_BOUND = re.compile(r"nodeName|nodePort|healthCheckNodePort|caBundle|.*[-./](eip|ip|ips|ipv4|subnets?)(-.*)?")
_OWNERS = ("metadata", "ownerReferences")


def is_bound(kind: Kind, path: Path) -> bool:
    return path in BOUND_FIELDS.get(kind, ())


def may_be_bound(path: Path) -> bool:
    return bool(path) and bool(_MAY_BE_BOUND.fullmatch(str(path[-1])))


def why_bound(obj: Obj) -> str | None:
    """Return why a whole object holds for one cluster only, or None."""
    kind = Kind.of(obj)
    if kind == kinds.SECRET or kind in secrets.STAND_INS or secrets.is_encrypted(obj):
        return "each environment keeps its own Secrets"
    if kind == kinds.PV:
        return "a volume belongs to one cluster"
    return None


def without_bound_fields(kind: Kind, obj: Obj) -> Obj:
    """Remove those fields from an object or a patch. A Service without an address stays one."""
    for path in (*BOUND_FIELDS.get(kind, ()), _OWNERS):
        if get(obj, path) not in ("None", ["None"]):
            obj = without(obj, path)
    return obj
