"""Rules for the kinds that hold a pod, and for those that scale or guard pods."""

import re
from collections.abc import Iterator
from itertools import pairwise

from gen.apiserver import naming_rules
from gen.apiserver.rules import formats
from gen.apiserver.rules.formats import NOT_NEGATIVE, POSITIVE, amount
from gen.apiserver.rules.language import (
    Enum,
    Fault,
    Fields,
    Required,
    all_of,
    at_least_one,
    at_most,
    at_most_one,
    between,
    exactly_one,
    forbidden,
    matches,
    not_above,
    provided,
    refuse,
    union,
    unique,
    unless,
    value_is,
    when,
    when_set,
    with_spec,
)
from gen.apiserver.rules.pod_rules import POD_SPEC, POD_TEMPLATE
from gen.apiserver.rules.schedules import is_schedule
from gen.apiserver.rules.volume_rules import CLAIM_SPEC
from gen.kube.objects import Obj, dig
from gen.kube.paths import find, with_value

_MISMATCH = "would not match the labels of the pod template"


def _misses_own_pods(spec: Obj) -> bool:
    labels = dig(spec, "template", "metadata", "labels") or {}
    selector = spec.get("selector", {})
    if not selector.get("matchLabels", {}).items() <= labels.items():
        return True
    for requirement in selector.get("matchExpressions", ()):
        key, operator = requirement.get("key"), requirement.get("operator")
        is_there = key in labels and (operator not in ("In", "NotIn") or labels[key] in requirement.get("values", ()))
        if is_there != (operator in ("In", "Exists")):
            return True
    return False


_RUNS_FOR_EVER = Fields(spec=Fields(forbidden("activeDeadlineSeconds"), restartPolicy=Enum("Always")))
_COUNTS = Fields(replicas=NOT_NEGATIVE, minReadySeconds=NOT_NEGATIVE)
_SELECTS_PODS = Fields(
    Required("selector template"),
    refuse("selector", "should not be empty", lambda it: it.get("selector") == {}),
    refuse("selector", _MISMATCH, _misses_own_pods),
    selector=formats.LABEL_SELECTOR,
    template=_RUNS_FOR_EVER,
)
_DEPLOYMENT = Fields(
    _SELECTS_PODS,
    _COUNTS,
    refuse(
        "progressDeadlineSeconds",
        "should be above minReadySeconds",
        lambda it: it["progressDeadlineSeconds"] <= it.get("minReadySeconds", 0),
    ),
    template=POD_TEMPLATE,
    revisionHistoryLimit=NOT_NEGATIVE,
    strategy=Fields(
        refuse(
            "", "would have both type Recreate and rollingUpdate", lambda it: it["type"] == "Recreate" and len(it) > 1
        ),
        type=Enum("Recreate RollingUpdate"),
        rollingUpdate=Fields(
            refuse("", "cannot have 0 for both its limits", lambda it: not any(map(amount, it.values()))),
            maxSurge=formats.COUNT_OR_PERCENT,
            maxUnavailable=formats.COUNT_OR_SHARE,
        ),
    ),
)
_DAEMON_SET_ROLLOUT = Fields(
    refuse("", "needs 0 for one of its limits, and not for both", lambda it: [*map(amount, it.values())].count(0) != 1),
    maxSurge=formats.COUNT_OR_SHARE,
    maxUnavailable=formats.COUNT_OR_SHARE,
)
_DAEMON_SET = Fields(
    _SELECTS_PODS,
    template=POD_TEMPLATE,
    minReadySeconds=NOT_NEGATIVE,
    revisionHistoryLimit=NOT_NEGATIVE,
    updateStrategy=Fields(
        when("type", "RollingUpdate", Fields(rollingUpdate=_DAEMON_SET_ROLLOUT)), type=Enum("OnDelete RollingUpdate")
    ),
)


def _template_with_claims(spec: Obj) -> Iterator[Fault]:
    """Check a StatefulSet's pod, in which each claim template is a volume that replaces any other of its name."""
    names = {name for _, name in find(spec, "volumeClaimTemplates[].metadata.name")}
    volumes = [
        {"name": f"replaced-{path[-1]}"} if each.get("name") in names else each
        for path, each in find(spec, "template.spec.volumes[]")
    ]
    volumes += [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in sorted(names)]
    # The controller sets the host name and the subdomain itself.
    pod = spec["template"]["spec"] | {"volumes": volumes, "hostname": None, "subdomain": None}
    return Fields(template=POD_TEMPLATE)(with_value(spec, ("template", "spec"), pod))


_RETENTION = Enum("Retain Delete")
_STATEFUL_SET = Fields(
    _SELECTS_PODS,
    _COUNTS,
    Required("template.spec"),
    _template_with_claims,
    podManagementPolicy=Enum("OrderedReady Parallel"),
    serviceName=matches(f"|{naming_rules.DNS_LABEL}", "the name of a Service"),
    ordinals=Fields(start=NOT_NEGATIVE),
    persistentVolumeClaimRetentionPolicy=Fields(whenDeleted=_RETENTION, whenScaled=_RETENTION),
    updateStrategy=Fields(
        unless("type", "RollingUpdate", forbidden("rollingUpdate")),
        type=Enum("OnDelete RollingUpdate", newer="Recreate"),
        rollingUpdate=Fields(
            partition=NOT_NEGATIVE, maxUnavailable=all_of(formats.COUNT_OR_SHARE, value_is(amount, "more than 0"))
        ),
    ),
    volumeClaimTemplates=Fields(Required("spec"), spec=CLAIM_SPEC),
)
_REPLICATION_CONTROLLER = Fields(
    Required("selector template"),
    _COUNTS,
    refuse(
        "selector", _MISMATCH, lambda it: _misses_own_pods(it | {"selector": {"matchLabels": it.get("selector", {})}})
    ),
    template=Fields(POD_TEMPLATE, _RUNS_FOR_EVER),
)


def _failure_rules_fit(spec: Obj) -> Iterator[Fault]:
    containers = {name for _, name in find(spec, "template.spec.*[].name")}
    for path, rule in find(spec, "podFailurePolicy.rules[]"):
        if rule.get("action") == "FailIndex" and "backoffLimitPerIndex" not in spec:
            yield Fault((*path, "action"), "needs backoffLimitPerIndex")
        if dig(rule, "onExitCodes", "containerName") not in (None, *containers):
            yield Fault((*path, "onExitCodes", "containerName"), "would name no container of the pod")


def _success_rules_fit(spec: Obj) -> Iterator[Fault]:
    completions = spec.get("completions", 0)
    for path, rule in find(spec, "successPolicy.rules[]"):
        if rule.get("succeededCount", 0) > completions:
            yield Fault((*path, "succeededCount"), "should be at most completions")
        indexes = rule.get("succeededIndexes", "0")
        is_list = re.fullmatch(r"(\d+(-\d+)?(,|$))*", indexes, re.ASCII)
        if not is_list or not _rises([*map(int, re.findall(r"\d+", indexes)), completions or 1]):
            yield Fault((*path, "succeededIndexes"), "should be rising indexes below completions, such as 0,2-4")


def _rises(numbers: list[int]) -> bool:
    return all(one < following for one, following in pairwise(numbers))


_FAILURE_RULE = Fields(
    Required("action"),
    exactly_one("onExitCodes onPodConditions"),
    action=Enum("Count FailIndex FailJob Ignore"),
    onExitCodes=Fields(
        Required("operator values"),
        refuse("values", "should be in rising order", lambda it: not _rises(it.get("values", []))),
        when("operator", "In", Fields(values=value_is(bool, "other than 0"))),
        operator=Enum("In NotIn"),
    ),
    onPodConditions=Fields(Required("type"), type=formats.QUALIFIED_NAME, status=Enum("True False Unknown")),
)
_JOB = Fields(
    Required("template template.spec.restartPolicy"),
    when("completionMode", "Indexed", Required("completions"), Fields(parallelism=between(0, 100_000))),
    unless("completionMode", "Indexed", forbidden("backoffLimitPerIndex maxFailedIndexes successPolicy")),
    when_set("maxFailedIndexes", Required("backoffLimitPerIndex")),
    not_above("maxFailedIndexes", "completions"),
    when_set(
        "podFailurePolicy",
        Fields(template=Fields(spec=Fields(restartPolicy=Enum("Never"))), podReplacementPolicy=Enum("Failed")),
    ),
    _failure_rules_fit,
    _success_rules_fit,
    template=Fields(POD_TEMPLATE, spec=Fields(restartPolicy=Enum("OnFailure Never"))),
    parallelism=NOT_NEGATIVE,
    completions=NOT_NEGATIVE,
    activeDeadlineSeconds=NOT_NEGATIVE,
    backoffLimit=NOT_NEGATIVE,
    backoffLimitPerIndex=NOT_NEGATIVE,
    maxFailedIndexes=NOT_NEGATIVE,
    ttlSecondsAfterFinished=NOT_NEGATIVE,
    completionMode=Enum("Indexed NonIndexed"),
    podReplacementPolicy=Enum("Failed TerminatingOrFailed"),
    managedBy=formats.DOMAIN_AND_PATH,
    podFailurePolicy=Fields(at_most(20, "rules"), rules=_FAILURE_RULE),
    successPolicy=Fields(
        Required("rules"),
        rules=Fields(refuse("", "should not be empty", lambda it: not it), succeededCount=NOT_NEGATIVE),
    ),
)
_CRON_JOB = Fields(
    Required("schedule jobTemplate.spec"),
    schedule=value_is(is_schedule, "a cron schedule, without a time zone"),
    timeZone=matches(r"(?!Local$)[A-Z][\w+-]{1,13}(/[A-Z][\w.+-]{0,13})*", "a time zone such as Europe/Paris"),
    concurrencyPolicy=Enum("Allow Forbid Replace"),
    startingDeadlineSeconds=NOT_NEGATIVE,
    successfulJobsHistoryLimit=NOT_NEGATIVE,
    failedJobsHistoryLimit=NOT_NEGATIVE,
    jobTemplate=Fields(
        metadata=Fields(unique("finalizers")),
        spec=Fields(_JOB, forbidden("selector"), manualSelector=value_is(lambda is_manual: not is_manual, "false")),
    ),
)

_TARGET = Fields(
    Required("type"),
    type=Enum("Utilization Value AverageValue"),
    value=formats.POSITIVE_QUANTITY,
    averageValue=formats.POSITIVE_QUANTITY,
    averageUtilization=POSITIVE,
)
_RESOURCE_METRIC = Fields(
    Required("name target"), target=Fields(_TARGET, exactly_one("averageUtilization averageValue"))
)
_CUSTOM_METRIC = Fields(Required("metric.name target"), metric=Fields(name=formats.PATH_SEGMENT), target=_TARGET)
_OBJECT_REFERENCE = Fields(
    Required("kind name"),
    kind=formats.PATH_SEGMENT,
    name=formats.PATH_SEGMENT,
    apiVersion=matches("[^/]*(/[^/]*)?", "a group and a version"),
)
_METRIC = Fields(
    union(
        "type",
        Resource="resource",
        ContainerResource="containerResource",
        Pods="pods",
        Object="object",
        External="external",
    ),
    resource=_RESOURCE_METRIC,
    containerResource=Fields(
        _RESOURCE_METRIC, Required("container"), container=formats.DNS_LABEL, name=formats.RESOURCE_NAME
    ),
    pods=Fields(_CUSTOM_METRIC, Required("target.averageValue")),
    object=Fields(
        _CUSTOM_METRIC,
        Required("describedObject"),
        describedObject=_OBJECT_REFERENCE,
        target=Fields(at_least_one("value averageValue")),
    ),
    external=Fields(_CUSTOM_METRIC, target=Fields(exactly_one("value averageValue"))),
)
_SCALING = Fields(
    Required("policies"),
    stabilizationWindowSeconds=between(0, 3600),
    tolerance=formats.QUANTITY,
    selectPolicy=Enum("Max Min Disabled"),
    policies=Fields(
        Required("type value periodSeconds"), type=Enum("Pods Percent"), value=POSITIVE, periodSeconds=between(1, 1800)
    ),
)
_AUTOSCALER = Fields(
    Required("scaleTargetRef maxReplicas"),
    not_above("minReplicas", "maxReplicas"),
    provided(
        lambda it: not any(metric.get("type") in ("Object", "External") for metric in it.get("metrics", ())),
        "without an Object or External metric",
        Fields(minReplicas=POSITIVE),
    ),
    minReplicas=NOT_NEGATIVE,
    maxReplicas=POSITIVE,
    scaleTargetRef=Fields(
        _OBJECT_REFERENCE,
        unless(
            "kind", "ReplicationController", Required("apiVersion"), Fields(apiVersion=matches(".+/.*", "in a group"))
        ),
    ),
    metrics=_METRIC,
    behavior=Fields(scaleUp=_SCALING, scaleDown=_SCALING),
)
_DISRUPTION_BUDGET = Fields(
    at_most_one("minAvailable maxUnavailable"),
    minAvailable=formats.COUNT_OR_SHARE,
    maxUnavailable=formats.COUNT_OR_SHARE,
    selector=formats.LABEL_SELECTOR,
    unhealthyPodEvictionPolicy=Enum("AlwaysAllow IfHealthyBudget"),
)

RULES = {
    "CronJob": with_spec(_CRON_JOB),
    "DaemonSet": with_spec(_DAEMON_SET),
    "Deployment": with_spec(_DEPLOYMENT),
    "HorizontalPodAutoscaler": with_spec(_AUTOSCALER),
    "Job": with_spec(
        Fields(
            _JOB, when("manualSelector", "true", Required("selector"), refuse("selector", _MISMATCH, _misses_own_pods))
        )
    ),
    "Pod": with_spec(POD_SPEC),
    "PodDisruptionBudget": Fields(spec=_DISRUPTION_BUDGET),
    "PodTemplate": Fields(Required("template"), template=POD_TEMPLATE),
    "ReplicaSet": with_spec(Fields(_SELECTS_PODS, _COUNTS, template=POD_TEMPLATE)),
    "ReplicationController": with_spec(_REPLICATION_CONTROLLER),
    "StatefulSet": with_spec(_STATEFUL_SET),
}
