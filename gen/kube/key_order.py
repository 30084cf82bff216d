"""Sorts the keys of a Kubernetes object as people write them. The order depends on nothing but the keys."""

from functools import lru_cache
from typing import Any

from gen.kube.objects import Obj

_CONTAINER = (
    "name image imagePullPolicy command args workingDir ports envFrom env resources "
    "startupProbe livenessProbe readinessProbe lifecycle securityContext volumeMounts *"
)
_OBJECT = "apiVersion kind metadata type immutable spec * status"
_ITEM = "name *"
_TOP = None  # in place of the key that holds the whole object
# By the key that holds the mapping, with [] for the items of a list. The keys not named go, sorted, at the star.
_ORDERS: dict[str | None, str] = {
    _TOP: _OBJECT,
    "metadata": "name generateName namespace labels annotations *",
    # One order serves workloads, pods, Services and CRDs, because their specs have few fields in common.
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
    """Return a sort rank for each key of an order. The star has rank 0, as do the keys that are not named."""
    keys = order.split()
    return {key: index - keys.index("*") for index, key in enumerate(keys)}


_RANKS = {parent_key: _ranks(order) for parent_key, order in _ORDERS.items()}
_ITEM_RANKS = _ranks(_ITEM)


def sort_keys(obj: Obj) -> Obj:
    """Return an equal object with its keys in conventional order. Lists keep their order."""
    return _sort_mapping(obj, _TOP)


def _sort_mapping(mapping: Obj, parent_key: str | None) -> Obj:
    result = {}
    for key in _sorted_keys(tuple(mapping), parent_key):
        value = mapping[key]
        if type(value) is not str:
            value = _sort_value(value, "" if parent_key in _USER_KEYED else key)
        result[key] = value
    return result


def _sort_value(value: Any, parent_key: str) -> Any:
    if isinstance(value, dict):
        return _sort_mapping(value, parent_key)
    if isinstance(value, list):
        return [_sort_value(item, f"{parent_key}[]") for item in value]
    return value


@lru_cache(maxsize=4096)
def _sorted_keys(keys: tuple[str, ...], parent_key: str | None) -> list[str]:
    ranks = _RANKS.get(parent_key, _ITEM_RANKS if str(parent_key).endswith("[]") else {})
    return sorted(keys, key=lambda key: (ranks.get(key, 0), key))
