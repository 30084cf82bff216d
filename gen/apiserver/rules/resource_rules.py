"""Rules for the kinds that share out resources: quotas, limits, priorities and runtimes."""

from collections.abc import Iterator
from itertools import combinations

from gen.apiserver import naming_rules
from gen.apiserver.quantities import parse_quantity
from gen.apiserver.rules import formats
from gen.apiserver.rules.language import (
    Enum,
    Fault,
    Fields,
    Required,
    at_least_one,
    entries,
    forbidden,
    matches,
    refuse,
    unique,
    value_is,
    when,
)
from gen.kube.objects import Obj
from gen.kube.paths import find

_COUNTED = "pods|services(.nodeports|.loadbalancers)?|replicationcontrollers|resourcequotas|secrets|configmaps"
_COMPUTE = r"(requests\.|limits\.)?(cpu|memory)"
_STORAGE = r"persistentvolumeclaims|requests\.storage"
_QUOTA_NAME = (
    rf"{_COUNTED}|{_COMPUTE}|{_STORAGE}|(requests\.|limits\.)?ephemeral-storage|(requests\.)?hugepages-.+"
    rf"|(?=.*/){naming_rules.LABEL_KEY}"
)
# The standard resources that a quota may limit, by its scope.
_IN_SCOPE = {"BestEffort": "pods", "VolumeAttributesClass": _STORAGE}
_PLAIN_SCOPES = "Terminating NotTerminating BestEffort NotBestEffort CrossNamespacePodAffinity"
_SCOPE = Enum(f"{_PLAIN_SCOPES} PriorityClass VolumeAttributesClass")


def _scopes_fit(spec: Obj) -> Iterator[Fault]:
    for field, pattern in (("scopes", "scopes[]"), ("scopeSelector", "scopeSelector.matchExpressions[].scopeName")):
        scopes = {scope for _, scope in find(spec, pattern)}
        if any(f"Not{scope}" in scopes for scope in scopes):
            yield Fault((field,), "would have a scope and its opposite")
        for name in spec.get("hard", ()):
            allowed = (_IN_SCOPE.get(scope, f"pods|{_COMPUTE}") for scope in scopes)
            if "/" not in name and not all(naming_rules.is_legal(each, name) for each in allowed):
                yield Fault(("hard", name), f"does not go with {field}")


def _counts_are_whole(spec: Obj) -> Iterator[Fault]:
    for name, count in spec.get("hard", {}).items():
        if naming_rules.is_legal(f"{_COUNTED}|persistentvolumeclaims", name) and (parse_quantity(count) or 0) % 1:
            yield Fault(("hard", name), "should be a whole number")


_QUOTA = Fields(
    _scopes_fit,
    _counts_are_whole,
    hard=entries(matches(_QUOTA_NAME, "a resource such as pods or requests.cpu"), formats.QUANTITY),
    scopes=_SCOPE,
    scopeSelector=Fields(
        matchExpressions=Fields(
            Required("scopeName operator"),
            when("scopeName", _PLAIN_SCOPES, Fields(operator=Enum("Exists"))),
            when("operator", "In NotIn", Required("values")),
            when("operator", "Exists DoesNotExist", forbidden("values")),
            scopeName=_SCOPE,
            operator=Enum("In NotIn Exists DoesNotExist"),
        )
    ),
)


def _limits_are_in_order(limit: Obj) -> Iterator[Fault]:
    for low, high in combinations(("min", "defaultRequest", "default", "max"), 2):
        for name in sorted(limit.get(low, {}).keys() & limit.get(high, {}).keys()):
            if (parse_quantity(limit[low][name]) or 0) > (parse_quantity(limit[high][name]) or 0):
                yield Fault((low, name), f"would be above {high}")


_RESOURCE_NAMES = entries(formats.RESOURCE_NAME)
_LIMIT = Fields(
    Required("type"),
    _limits_are_in_order,
    when("type", "Pod", forbidden("default defaultRequest")),
    when("type", "PersistentVolumeClaim", at_least_one("min.storage max.storage")),
    type=matches("Pod|Container|PersistentVolumeClaim|[^/]+/[^/]+", "Pod, Container or PersistentVolumeClaim"),
    maxLimitRequestRatio=entries(
        formats.RESOURCE_NAME, value_is(lambda ratio: (parse_quantity(ratio) or 0) >= 1, "at least 1")
    ),
    **dict.fromkeys(("min", "max", "default", "defaultRequest"), _RESOURCE_NAMES),
)

RULES = {
    "LimitRange": Fields(spec=Fields(unique("limits", "type"), limits=_LIMIT)),
    "PriorityClass": Fields(
        refuse(
            "value",
            "should be at most 1000000000",
            lambda it: it["value"] > 10**9 and not it["metadata"]["name"].startswith("system-"),
        ),
        preemptionPolicy=Enum("Never PreemptLowerPriority"),
    ),
    "ResourceQuota": Fields(spec=_QUOTA),
    "RuntimeClass": Fields(
        Required("handler"),
        handler=formats.DNS_LABEL,
        overhead=Fields(podFixed=formats.RESOURCE_LIST),
        scheduling=Fields(unique("tolerations"), nodeSelector=formats.LABELS, tolerations=formats.TOLERATION),
    ),
}
