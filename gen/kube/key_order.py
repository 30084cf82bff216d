"""The order in which people write the keys of a Kubernetes object. It depends on nothing but the keys."""

from typing import Any

from gen.kube.objects import Obj

_CONTAINER = (
    "name image imagePullPolicy command args workingDir ports envFrom env resources "
    "startupProbe livenessProbe readinessProbe lifecycle securityContext volumeMounts *"
)
_OBJECT = "apiVersion kind metadata type immutable spec * status"
_ITEM = "name *"
# By the key that holds the mapping, with [] for the items of a list. The keys not named go, sorted, at the star.
_ORDERS = {
    "metadata": "name generateName namespace labels annotations *",
    # Workloads, pods, Services and CRDs share the key, and hardly a field.
    "spec": (
        "group names scope schedule type replicas serviceName selector serviceAccountName * "
        "ports initContainers containers volumes versions volumeClaimTemplates jobTemplate template"
    ),
    "template": _OBJECT,
    "jobTemplate": _OBJECT,
    "volumeClaimTemplates[]": _OBJECT,
    "containers[]": _CONTAINER,
    "initContainers[]": _CONTAINER,
    "ephemeralContainers[]": _CONTAINER,
    "ports[]": "name containerPort port targetPort nodePort hostPort protocol *",
    "resources": "requests limits *",
    "selector": "matchLabels matchExpressions *",
    "matchExpressions[]": "key operator values *",
    "tolerations[]": "key operator value effect *",
    "rules[]": "name host apiGroups apiVersions resources resourceNames nonResourceURLs verbs *",
    "paths[]": "name path pathType *",
    "roleRef": "apiGroup kind name *",
    "names": "kind listKind plural singular shortNames categories *",
    "versions[]": "name served storage * schema",
}
# People choose the keys of these, so `name` or `spec` means nothing there.
_USER_KEYED = frozenset(
    {"annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "parameters", "stringData"}
    | {"properties", "volumeAttributes"}
)


def _ranks(order: str) -> dict[str, int]:
    keys = order.split()
    return {key: index - keys.index("*") for index, key in enumerate(keys)}


_RANKS = {place: _ranks(order) for place, order in _ORDERS.items()}
_OBJECT_RANKS, _ITEM_RANKS = _ranks(_OBJECT), _ranks(_ITEM)


def in_order(obj: Obj) -> Obj:
    """An equal object with its keys in conventional order. Lists keep theirs."""
    return _mapping(obj, _OBJECT_RANKS, user_keyed=False)


def _mapping(mapping: Obj, ranks: dict[str, int] | None, *, user_keyed: bool) -> Obj:
    keys = sorted(mapping)
    if ranks:
        keys.sort(key=lambda key: ranks.get(key, 0))
    return {key: _value(mapping[key], "" if user_keyed else key) for key in keys}


def _value(value: Any, place: str) -> Any:
    if isinstance(value, dict):
        ranks = _RANKS.get(place, _ITEM_RANKS if place.endswith("[]") else None)
        return _mapping(value, ranks, user_keyed=place in _USER_KEYED)
    if isinstance(value, list):
        return [_value(item, f"{place}[]") for item in value]
    return value
