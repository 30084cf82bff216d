"""What the server does to an update because of the old object: it keeps some fields, and clears others."""

from collections.abc import Callable

from gen.equality import is_same
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import find, with_value, without

_ROLLING_UPDATE = ("spec", "updateStrategy", "rollingUpdate")
_DEFAULT_TOLERATIONS = frozenset({"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"})
_ALLOCATED_FIELDS = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort")


def as_updated(new: Obj, old: Obj) -> Obj:
    """Return what the server makes of a request to update `old` to `new`, defaults aside."""
    adjust = _ADJUSTMENTS.get(Kind.of(old))
    return adjust(new, old) if adjust else new


def _service(service: Obj, live: Obj) -> Obj:
    """Keep the addresses and ports that were allocated, and clear what only the old type of Service needed."""
    old = live.get("spec") or {}
    spec = dict(service.get("spec") or {})
    needed = _fields_needed(spec)
    for key in _fields_needed(old) & old.keys():
        if key not in needed:
            if is_same(spec.get(key), old[key]):
                del spec[key]
        elif key in _ALLOCATED_FIELDS and not spec.get(key):
            spec[key] = old[key]
    node_ports = {port.get("name"): port.get("nodePort") for port in old.get("ports") or ()}
    for path, port in find(spec, "ports[]"):
        allocated = node_ports.get(dig(port, "name") or None)
        if allocated and spec.get("type") not in ("NodePort", "LoadBalancer"):
            spec = without(spec, (*path, "nodePort"))
        elif allocated and not port.get("nodePort"):
            spec = with_value(spec, (*path, "nodePort"), allocated)
    return service | {"spec": spec}


def _fields_needed(spec: Obj) -> set[str]:
    """Return those fields of a Service that its type calls for, and that another type has no use for."""
    service_type = spec.get("type")
    if service_type == "ExternalName":
        return set()
    needed = {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"}
    if service_type in ("NodePort", "LoadBalancer") or spec.get("externalIPs"):
        needed.add("externalTrafficPolicy")
    if service_type == "LoadBalancer":
        needed |= {"allocateLoadBalancerNodePorts", "loadBalancerClass"}
        if spec.get("externalTrafficPolicy") == "Local":
            needed.add("healthCheckNodePort")
    return needed


def _stateful_set(stateful_set: Obj, live: Obj) -> Obj:
    """Drop `maxUnavailable` if its feature gate is seen to be off. With the gate on, it would have a default."""
    rolling_update = dig(live, *_ROLLING_UPDATE)
    if rolling_update and "maxUnavailable" not in rolling_update:
        wanted = dig(stateful_set, *_ROLLING_UPDATE)
        if isinstance(wanted, dict) and "maxUnavailable" in wanted:
            rest = {key: value for key, value in wanted.items() if key != "maxUnavailable"}
            return dict(with_value(stateful_set, _ROLLING_UPDATE, rest))
    return stateful_set


def _pod(pod: Obj, live: Obj) -> Obj:
    """Put back the priority and the tolerations that admission gave the live Pod, as admission does."""
    old = live.get("spec") or {}
    spec = dict(pod.get("spec") or {})
    for key in ("priority", "preemptionPolicy"):
        if spec.get(key) is None and key in old:
            spec[key] = old[key]
    own = spec.get("tolerations") or []
    missing = _DEFAULT_TOLERATIONS - {dig(toleration, "key") for toleration in own}
    if added := [toleration for _, toleration in find(old, "tolerations[]") if dig(toleration, "key") in missing]:
        spec["tolerations"] = [*own, *added]
    return pod | {"spec": spec}


def _namespace(namespace: Obj, live: Obj) -> Obj:
    """Keep the spec, which only a subresource can change."""
    return namespace | {"spec": live["spec"]} if "spec" in live else namespace


_ADJUSTMENTS: dict[Kind, Callable[[Obj, Obj], Obj]] = {
    kinds.NAMESPACE: _namespace,
    kinds.POD: _pod,
    kinds.SERVICE: _service,
    kinds.STATEFUL_SET: _stateful_set,
}
