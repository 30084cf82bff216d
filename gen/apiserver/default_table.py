"""The values that the API server gives to fields that an author leaves out. A test proves each row.

Rows stand in the order in which the server fills them, so a row may depend on those above it.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gen.kube import kinds
from gen.kube.images import Image
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import ABSENT

# Computes a default from the mapping that holds the field. It returns ABSENT where there is no default.
Rule = Callable[[Obj], Any]


class Default(NamedTuple):
    """The default of the fields that match a pattern, as `paths.find` reads it."""

    pattern: str
    value: Any  # or a Rule
    customary: bool = False  # people write it all the same, or validators ask for it, so adoption keeps it
    merges: bool = False  # the value is a mapping, whose keys are added to those that the author gave
    gate: str = ""  # the feature gate without which the server has no such field


def _prefixed(prefix: str, rows: Iterable[Default]) -> list[Default]:
    """Return the rows with `prefix` in front of each pattern."""
    return [row._replace(pattern=f"{prefix}.{row.pattern}".lstrip(".")) for row in rows]


def _when(condition: Callable[[Obj], object], value: Any) -> Rule:
    """Return a rule that gives `value` only if the mapping that holds the field meets the condition."""
    return lambda parent: value if condition(parent) else ABSENT


def _same_as(sibling: str) -> Rule:
    """Return a rule that gives the value of another field of the same mapping."""
    return lambda parent: parent.get(sibling, ABSENT)


def _pull_policy(container_or_volume: Obj) -> str:
    image = Image.parse(str(container_or_volume.get("image") or container_or_volume.get("reference", "")))
    if image.tag == "latest":
        return "Always"
    if image.repository and not image.tag and not image.digest:
        return "Always"
    return "IfNotPresent"


def _ip_family_policy(spec: Obj) -> Any:
    if spec.get("type") == "ExternalName" or len(spec.get("ipFamilies") or ()) > 1:
        return ABSENT
    if spec.get("clusterIP") == "None" and not spec.get("selector"):
        return "RequireDualStack"
    return "SingleStack"


def _cluster_ips(spec: Obj) -> Any:
    return [spec["clusterIP"]] if spec.get("clusterIP") else ABSENT


def _pod_replacement_policy(spec: Obj) -> str:
    return "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed"


def _backoff_limit(spec: Obj) -> int:
    return (1 << 31) - 1 if "backoffLimitPerIndex" in spec else 6


def _template_labels(spec: Obj) -> Any:
    return dig(spec, "template", "metadata", "labels") or ABSENT


def _container_limit(*sources: str) -> Rule:
    """Return a rule that gathers these mappings of a LimitRange's item for containers. The last one counts most."""

    def gather(limit: Obj) -> Any:
        given = [limit[source] for source in sources if isinstance(limit.get(source), dict)]
        amounts = {name: amount for mapping in given for name, amount in mapping.items()}
        return amounts if amounts and limit.get("type") == "Container" else ABSENT

    return gather


def _data_source(spec: Obj) -> Any:
    reference = spec.get("dataSourceRef")
    return reference if reference and not dig(reference, "namespace") else ABSENT


def _policy_types(spec: Obj) -> list[str]:
    return ["Ingress", "Egress"] if spec.get("egress") else ["Ingress"]


def _is_exposed(spec: Obj) -> bool:
    return spec.get("type") in ("NodePort", "LoadBalancer") or bool(spec.get("externalIPs"))


def _rolling_update(surge: str | int, unavailable: str | int) -> list[Default]:
    return [
        Default("type", "RollingUpdate"),
        Default("rollingUpdate", _when(lambda strategy: strategy.get("type") == "RollingUpdate", {})),
        Default("rollingUpdate.maxSurge", surge),
        Default("rollingUpdate.maxUnavailable", unavailable),
    ]


_HTTP_GET = [Default("httpGet.path", "/"), Default("httpGet.scheme", "HTTP")]
_PROBE = [
    Default("failureThreshold", 3),
    Default("periodSeconds", 10),
    Default("successThreshold", 1),
    Default("timeoutSeconds", 1),
    Default("grpc.service", ""),
    *_HTTP_GET,
]
_FIELD_SOURCE = [Default("fieldRef.apiVersion", "v1"), Default("resourceFieldRef.divisor", "0")]
_CONTAINER = [
    # Depends on the tag, so a retagged image can carry a policy that is no longer its default.
    Default("imagePullPolicy", _pull_policy),
    Default("terminationMessagePath", "/dev/termination-log"),
    Default("terminationMessagePolicy", "File"),
    Default("resources", {}),
    Default("ports[].protocol", "TCP"),
    *_prefixed("env[].valueFrom", _FIELD_SOURCE),
    Default("env[].valueFrom.fileKeyRef.optional", False, gate="EnvFiles"),
    *_prefixed("livenessProbe", _PROBE),
    *_prefixed("readinessProbe", _PROBE),
    *_prefixed("startupProbe", _PROBE),
    *_prefixed("lifecycle.*", [*_HTTP_GET, Default("sleep.seconds", 0, customary=True)]),
]
_PVC = [Default("spec.volumeMode", "Filesystem")]
# For the sources that pods and PersistentVolumes both have. Adoption keeps what says where the data is.
_DISKS = [
    Default("hostPath.type", ""),
    *(
        Default(pattern, value, customary=True)
        for pattern, value in {
            "azureDisk.cachingMode": "ReadWrite",
            "azureDisk.fsType": "ext4",
            "azureDisk.kind": "Shared",
            "azureDisk.readOnly": False,
            "iscsi.iscsiInterface": "default",
            "iscsi.lun": 0,
            "rbd.keyring": "/etc/ceph/keyring",
            "rbd.pool": "rbd",
            "rbd.user": "admin",
            "scaleIO.fsType": "xfs",
            "scaleIO.storageMode": "ThinProvisioned",
        }.items()
    ),
]
_VOLUME = [
    Default("emptyDir", _when(lambda volume: volume.keys() == {"name"}, {}), customary=True),
    Default("image.pullPolicy", _pull_policy, gate="ImageVolume"),
    *(Default(f"{source}.defaultMode", 0o644) for source in ("configMap", "downwardAPI", "projected", "secret")),
    *_DISKS,
    Default("projected.sources[].serviceAccountToken.expirationSeconds", 3600),
    *_prefixed("downwardAPI.items[]", _FIELD_SOURCE),
    *_prefixed("projected.sources[].downwardAPI.items[]", _FIELD_SOURCE),
    *_prefixed("ephemeral.volumeClaimTemplate", [Default("metadata", {}), *_PVC]),
]
_POD_SPEC = [
    Default("dnsPolicy", "ClusterFirst"),
    Default("schedulerName", "default-scheduler"),
    Default("securityContext", {}),
    Default("affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[].preference", {}, customary=True),
    Default("terminationGracePeriodSeconds", 30),
    # Each of the two restores the other. While the old name is in git, removing the new one has no effect.
    Default("serviceAccountName", _same_as("serviceAccount"), customary=True),
    Default("serviceAccount", _same_as("serviceAccountName")),
    *(row for name in kinds.CONTAINER_LISTS for row in _prefixed(f"{name}[]", _CONTAINER)),
    *_prefixed("volumes[]", _VOLUME),
]
_MATCHING = [Default("matchPolicy", "Equivalent"), Default("namespaceSelector", {}), Default("objectSelector", {})]
_WEBHOOK = [
    Default("failurePolicy", "Fail"),
    Default("timeoutSeconds", 10),
    Default("clientConfig.service.port", 443),
    Default("rules[].scope", "*"),
    *_MATCHING,
]
_MATCHED_RESOURCES = [*_MATCHING, Default("resourceRules[].scope", "*"), Default("excludeResourceRules[].scope", "*")]
_RBAC_GROUP = "rbac.authorization.k8s.io"
_BINDING = [
    Default("roleRef.apiGroup", _RBAC_GROUP, customary=True),
    Default(
        "subjects[].apiGroup",
        _when(lambda subject: subject.get("kind") != "ServiceAccount", _RBAC_GROUP),
        customary=True,
    ),
]
_FAILURE_CONDITION = Default("podFailurePolicy.rules[].onPodConditions[].status", "True", customary=True)
_DEVICE_REQUEST = [
    Default("allocationMode", "ExactCount"),
    Default("count", _when(lambda request: request.get("allocationMode") == "ExactCount", 1)),
    Default("tolerations[].operator", "Equal", gate="DRADeviceTaints"),
]
_DEVICE_CLAIM = [
    Default("devices", {}, customary=True),
    *_prefixed("devices.requests[].exactly", _DEVICE_REQUEST),
    *_prefixed("devices.requests[].firstAvailable[]", _DEVICE_REQUEST),
]
_POLICY = [Default("spec.failurePolicy", "Fail"), *_prefixed("spec.matchConstraints", _MATCHED_RESOURCES)]
_POLICY_BINDING = _prefixed("spec.matchResources", _MATCHED_RESOURCES)
_CPU_METRIC = {
    "type": "Resource",
    "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}},
}
_REPLICAS = Default("spec.replicas", 1)
_HISTORY = Default("spec.revisionHistoryLimit", 10)
_ALL_PODS_POLICY = {"type": "Percent", "value": 100, "periodSeconds": 15}
_PORT_PROTOCOL = Default("ports[].protocol", _when(lambda port: "port" in port, "TCP"))
_PROTOCOL_ALONE = Default("ports[].protocol", _when(lambda port: "port" not in port, "TCP"), customary=True)
_SPEC = Default("spec", {}, customary=True)

# The rows for the pod of a workload are added below, in DEFAULTS.
_KIND_DEFAULTS: dict[Kind, list[Default]] = {
    kinds.DEPLOYMENT: [
        _REPLICAS,
        _HISTORY,
        Default("spec.progressDeadlineSeconds", 600),
        Default("spec.strategy", {}),
        *_prefixed("spec.strategy", _rolling_update(surge="25%", unavailable="25%")),
    ],
    kinds.DAEMON_SET: [
        _HISTORY,
        Default("spec.updateStrategy", {}),
        *_prefixed("spec.updateStrategy", _rolling_update(surge=0, unavailable=1)),
    ],
    kinds.STATEFUL_SET: [
        _REPLICAS,
        _HISTORY,
        Default("spec.serviceName", ""),
        Default("spec.podManagementPolicy", "OrderedReady"),
        # Only a strategy that is left out whole gets a `rollingUpdate`.
        Default("spec.updateStrategy", {"type": "RollingUpdate", "rollingUpdate": {}}),
        Default("spec.updateStrategy.type", _when(lambda strategy: strategy.get("rollingUpdate"), "RollingUpdate")),
        Default("spec.updateStrategy.rollingUpdate.partition", 0),
        Default("spec.updateStrategy.rollingUpdate.maxUnavailable", 1, gate="MaxUnavailableStatefulSet"),
        Default("spec.ordinals.start", 0, customary=True),
        Default("spec.persistentVolumeClaimRetentionPolicy", {}),
        Default("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain"),
        Default("spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Retain"),
        Default("spec.volumeClaimTemplates[].apiVersion", "v1"),
        Default("spec.volumeClaimTemplates[].kind", "PersistentVolumeClaim"),
        Default("spec.volumeClaimTemplates[].status", {"phase": "Pending"}),
        *_prefixed("spec.volumeClaimTemplates[]", _PVC),
    ],
    kinds.REPLICA_SET: [_REPLICAS],
    kinds.REPLICATION_CONTROLLER: [_REPLICAS, Default("spec.selector", _template_labels)],
    kinds.POD: [
        Default("spec.enableServiceLinks", True),
        *(
            Default(f"spec.{name}[].resources.requests", _same_as("limits"), customary=True, merges=True)
            for name in kinds.CONTAINER_LISTS
        ),
    ],
    kinds.JOB: _prefixed(
        "spec",
        [
            # A Job that gives only `parallelism` is a work queue, and has no count of completions.
            Default("completions", _when(lambda spec: "parallelism" not in spec, 1)),
            Default("parallelism", _when(lambda spec: "completions" in spec, 1)),
            Default("backoffLimit", _backoff_limit),
            Default("completionMode", "NonIndexed"),
            Default("manualSelector", False),
            Default("suspend", False),
            Default("podReplacementPolicy", _pod_replacement_policy),
            _FAILURE_CONDITION,
        ],
    ),
    kinds.CRON_JOB: [
        Default("spec.concurrencyPolicy", "Allow"),
        Default("spec.suspend", False),
        Default("spec.successfulJobsHistoryLimit", 3),
        Default("spec.failedJobsHistoryLimit", 1),
        Default("spec.jobTemplate.metadata", {}),
        *_prefixed("spec.jobTemplate.spec", [_FAILURE_CONDITION]),
    ],
    kinds.SERVICE: _prefixed(
        "spec",
        [
            Default("type", "ClusterIP"),
            Default("sessionAffinity", "None"),
            Default("sessionAffinityConfig", _when(lambda spec: spec.get("sessionAffinity") == "ClientIP", {})),
            Default("sessionAffinityConfig.clientIP", {}),
            Default("sessionAffinityConfig.clientIP.timeoutSeconds", 10800),
            Default("internalTrafficPolicy", _when(lambda spec: spec.get("type") != "ExternalName", "Cluster")),
            Default("externalTrafficPolicy", _when(_is_exposed, "Cluster")),
            Default("allocateLoadBalancerNodePorts", _when(lambda spec: spec.get("type") == "LoadBalancer", True)),
            Default("ipFamilyPolicy", _ip_family_policy),
            Default("clusterIPs", _cluster_ips),
            Default("ports[].protocol", "TCP"),
            Default("ports[].targetPort", _same_as("port")),
        ],
    ),
    kinds.ENDPOINTS: _prefixed("subsets[]", [_PORT_PROTOCOL]),
    kinds.ENDPOINT_SLICE: [
        _PORT_PROTOCOL,
        _PROTOCOL_ALONE,
        Default("ports[].name", ""),
        Default("endpoints[].conditions", {}),
    ],
    kinds.PVC: [
        *_PVC,
        Default("spec.dataSource", _data_source, customary=True),
        Default("spec.dataSourceRef", _same_as("dataSource"), customary=True),
    ],
    kinds.PV: [*_PVC, Default("spec.persistentVolumeReclaimPolicy", "Retain"), *_prefixed("spec", _DISKS)],
    kinds.NAMESPACE: [Default("spec", {"finalizers": ["kubernetes"]})],
    kinds.SECRET: [Default("type", "Opaque")],
    kinds.ROLE_BINDING: _BINDING,
    kinds.CLUSTER_ROLE_BINDING: _BINDING,
    kinds.HPA: [
        Default("spec.minReplicas", 1),
        Default("spec.metrics", _when(lambda spec: "targetCPUUtilizationPercentage" not in spec, [_CPU_METRIC]), True),
        Default("spec.behavior.scaleDown", {}, customary=True),
        Default("spec.behavior.scaleDown.selectPolicy", "Max"),
        Default("spec.behavior.scaleDown.policies", [_ALL_PODS_POLICY], customary=True),
        Default("spec.behavior.scaleUp", {}),
        Default("spec.behavior.scaleUp.selectPolicy", "Max"),
        Default("spec.behavior.scaleUp.stabilizationWindowSeconds", 0),
        Default(
            "spec.behavior.scaleUp.policies", [{"type": "Pods", "value": 4, "periodSeconds": 15}, _ALL_PODS_POLICY]
        ),
    ],
    Kind("networking.k8s.io", "NetworkPolicy"): [
        _SPEC,
        Default("spec.podSelector", {}, customary=True),
        Default("spec.policyTypes", _policy_types, customary=True),
        *_prefixed("spec.ingress[]", [_PORT_PROTOCOL, _PROTOCOL_ALONE]),
        *_prefixed("spec.egress[]", [_PORT_PROTOCOL, _PROTOCOL_ALONE]),
    ],
    Kind("networking.k8s.io", "IngressClass"): [Default("spec.parameters.scope", "Cluster")],
    Kind("scheduling.k8s.io", "PriorityClass"): [
        Default("preemptionPolicy", "PreemptLowerPriority"),
        Default("value", 0, customary=True),
    ],
    kinds.STORAGE_CLASS: [Default("reclaimPolicy", "Delete"), Default("volumeBindingMode", "Immediate")],
    Kind("storage.k8s.io", "CSIDriver"): [
        _SPEC,
        Default("spec.attachRequired", True),
        Default("spec.fsGroupPolicy", "ReadWriteOnceWithFSType"),
        Default("spec.podInfoOnMount", False),
        Default("spec.requiresRepublish", False),
        Default("spec.seLinuxMount", False),
        Default("spec.storageCapacity", False),
        Default("spec.volumeLifecycleModes", ["Persistent"]),
        Default("spec.preventPodSchedulingIfMissing", False, gate="VolumeLimitScaling"),
    ],
    kinds.VALIDATING_WEBHOOKS: _prefixed("webhooks[]", _WEBHOOK),
    kinds.MUTATING_WEBHOOKS: _prefixed("webhooks[]", [*_WEBHOOK, Default("reinvocationPolicy", "Never")]),
    Kind("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"): _POLICY,
    Kind("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding"): _POLICY_BINDING,
    Kind("admissionregistration.k8s.io", "MutatingAdmissionPolicy"): _POLICY,
    Kind("admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding"): _POLICY_BINDING,
    Kind("resource.k8s.io", "ResourceClaim"): [_SPEC, *_prefixed("spec", _DEVICE_CLAIM)],
    Kind("resource.k8s.io", "ResourceClaimTemplate"): [
        Default("spec.metadata", {}),
        Default("spec.spec", {}, customary=True),
        *_prefixed("spec.spec", _DEVICE_CLAIM),
    ],
    Kind("", "ResourceQuota"): [_SPEC],
    Kind("policy", "PodDisruptionBudget"): [_SPEC],
    Kind("resource.k8s.io", "DeviceClass"): [_SPEC],
    Kind("", "LimitRange"): [
        _SPEC,
        Default("spec.limits[].default", _container_limit("max"), merges=True),
        Default("spec.limits[].defaultRequest", _container_limit("min", "default"), merges=True),
    ],
    Kind("flowcontrol.apiserver.k8s.io", "FlowSchema"): [Default("spec.matchingPrecedence", 1000)],
    Kind("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration"): [
        Default("spec.limited.nominalConcurrencyShares", 30),
        Default("spec.limited.lendablePercent", 0),
        Default("spec.limited.limitResponse.queuing.queues", 64, customary=True),
        Default("spec.limited.limitResponse.queuing.handSize", 8, customary=True),
        Default("spec.limited.limitResponse.queuing.queueLengthLimit", 50, customary=True),
    ],
    kinds.API_SERVICE: [Default("spec.service.port", 443)],
    kinds.CRD: [
        Default("spec.names.singular", lambda names: str(names.get("kind")).lower(), customary=True),
        Default("spec.names.listKind", lambda names: f"{names.get('kind')}List"),
        Default("spec.versions[].served", False, customary=True),
        Default("spec.versions[].storage", False, customary=True),
        Default("spec.conversion", {"strategy": "None"}),
        Default("spec.conversion.webhook.clientConfig.service.port", 443),
    ],
}


def _pod_defaults(kind: Kind, template: tuple[str, ...]) -> list[Default]:
    """Return the rows for the pod that this kind keeps at the path `template`."""
    is_job = kind in (kinds.JOB, kinds.CRON_JOB)
    rows = []
    if not is_job:  # a Job must say how it restarts
        rows.append(Default("spec.restartPolicy", "Always"))
    if is_job or kind.name == "PodTemplate":  # the other templates are selected by label, so they must have metadata
        rows.append(Default("metadata", {}))
    return _prefixed(".".join(template), [*rows, *_prefixed("spec", _POD_SPEC)])


DEFAULTS = _KIND_DEFAULTS | {
    kind: _KIND_DEFAULTS.get(kind, []) + _pod_defaults(kind, path) for kind, path in kinds.POD_TEMPLATES.items()
}
