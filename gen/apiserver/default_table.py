"""The values that the API server gives to fields that an author leaves out. A test proves each row.

Rows stand in the order in which the server fills them, so a row may depend on those above it.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gen.kube import kinds
from gen.kube.images import Image
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT

# From the mapping that holds the field. ABSENT where there is no default.
Rule = Callable[[Obj], Any]


class Default(NamedTuple):
    pattern: str
    value: Any  # or a Rule
    customary: bool = False  # people write it all the same, or validators ask for it, so adoption keeps it


def _under(prefix: str, rows: Iterable[Default]) -> list[Default]:
    return [row._replace(pattern=f"{prefix}.{row.pattern}".lstrip(".")) for row in rows]


def _when(condition: Callable[[Obj], object], value: Any) -> Rule:
    return lambda parent: value if condition(parent) else ABSENT


def _like(sibling: str) -> Rule:
    return lambda parent: parent.get(sibling, ABSENT)


def _pull_policy(container: Obj) -> str:
    name, tag, digest = Image.parse(str(container.get("image", "")))
    return "Always" if tag == "latest" or (name and not tag and not digest) else "IfNotPresent"


def _family_policy(spec: Obj) -> Any:
    if spec.get("type") == "ExternalName" or len(spec.get("ipFamilies") or ()) > 1:
        return ABSENT
    return "RequireDualStack" if spec.get("clusterIP") == "None" and not spec.get("selector") else "SingleStack"


def _is_exposed(spec: Obj) -> bool:
    return spec.get("type") in ("NodePort", "LoadBalancer") or bool(spec.get("externalIPs"))


def _rolling(surge: str | int, unavailable: str | int) -> list[Default]:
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
    *_under("env[].valueFrom", _FIELD_SOURCE),
    *_under("livenessProbe", _PROBE),
    *_under("readinessProbe", _PROBE),
    *_under("startupProbe", _PROBE),
    *_under("lifecycle.*", _HTTP_GET),
]
_CLAIM = [Default("spec.volumeMode", "Filesystem")]
_VOLUME = [
    *(Default(f"{source}.defaultMode", 0o644) for source in ("configMap", "downwardAPI", "projected", "secret")),
    Default("hostPath.type", ""),
    Default("projected.sources[].serviceAccountToken.expirationSeconds", 3600),
    *_under("downwardAPI.items[]", _FIELD_SOURCE),
    *_under("projected.sources[].downwardAPI.items[]", _FIELD_SOURCE),
    *_under("ephemeral.volumeClaimTemplate", [Default("metadata", {}), *_CLAIM]),
]
_POD_SPEC = [
    Default("dnsPolicy", "ClusterFirst"),
    Default("schedulerName", "default-scheduler"),
    Default("securityContext", {}),
    Default("terminationGracePeriodSeconds", 30),
    # Each of the two restores the other. While the old name is in git, removing the new one has no effect.
    Default("serviceAccountName", _like("serviceAccount"), customary=True),
    Default("serviceAccount", _like("serviceAccountName")),
    *(row for name in kinds.CONTAINER_LISTS for row in _under(f"{name}[]", _CONTAINER)),
    *_under("volumes[]", _VOLUME),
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
_RBAC = "rbac.authorization.k8s.io"
_BINDING = [
    Default("roleRef.apiGroup", _RBAC, customary=True),
    Default("subjects[].apiGroup", _when(lambda subject: subject.get("kind") != "ServiceAccount", _RBAC), True),
]
_REPLICAS, _HISTORY = Default("spec.replicas", 1), Default("spec.revisionHistoryLimit", 10)
_FULL_SPEED = {"type": "Percent", "value": 100, "periodSeconds": 15}
_PORT_PROTOCOL = Default("ports[].protocol", _when(lambda port: "port" in port, "TCP"))

_OWN: dict[Kind, list[Default]] = {
    kinds.DEPLOYMENT: [
        _REPLICAS,
        _HISTORY,
        Default("spec.progressDeadlineSeconds", 600),
        Default("spec.strategy", {}),
        *_under("spec.strategy", _rolling("25%", "25%")),
    ],
    kinds.DAEMON_SET: [_HISTORY, Default("spec.updateStrategy", {}), *_under("spec.updateStrategy", _rolling(0, 1))],
    kinds.STATEFUL_SET: [
        _REPLICAS,
        _HISTORY,
        Default("spec.serviceName", ""),
        Default("spec.podManagementPolicy", "OrderedReady"),
        # Only a strategy that is left out whole gets a `rollingUpdate`.
        Default("spec.updateStrategy", {"type": "RollingUpdate", "rollingUpdate": {}}),
        Default("spec.updateStrategy.type", _when(lambda strategy: strategy.get("rollingUpdate"), "RollingUpdate")),
        Default("spec.updateStrategy.rollingUpdate.partition", 0),
        Default("spec.persistentVolumeClaimRetentionPolicy", {}),
        Default("spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain"),
        Default("spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Retain"),
        Default("spec.volumeClaimTemplates[].apiVersion", "v1"),
        Default("spec.volumeClaimTemplates[].kind", "PersistentVolumeClaim"),
        Default("spec.volumeClaimTemplates[].status", {"phase": "Pending"}),
        *_under("spec.volumeClaimTemplates[]", _CLAIM),
    ],
    kinds.REPLICA_SET: [_REPLICAS],
    kinds.REPLICATION_CONTROLLER: [_REPLICAS],
    kinds.POD: [Default("spec.enableServiceLinks", True)],
    kinds.JOB: _under(
        "spec",
        [
            # A Job that gives only `parallelism` is a work queue, and has no count of completions.
            Default("completions", _when(lambda spec: "parallelism" not in spec, 1)),
            Default("parallelism", _when(lambda spec: "completions" in spec, 1)),
            Default("backoffLimit", _when(lambda spec: "backoffLimitPerIndex" not in spec, 6)),
            Default("completionMode", "NonIndexed"),
            Default("manualSelector", False),
            Default("suspend", False),
            Default(
                "podReplacementPolicy", lambda spec: "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed"
            ),
        ],
    ),
    kinds.CRON_JOB: [
        Default("spec.concurrencyPolicy", "Allow"),
        Default("spec.suspend", False),
        Default("spec.successfulJobsHistoryLimit", 3),
        Default("spec.failedJobsHistoryLimit", 1),
        Default("spec.jobTemplate.metadata", {}),
    ],
    kinds.SERVICE: _under(
        "spec",
        [
            Default("type", "ClusterIP"),
            Default("sessionAffinity", "None"),
            Default(
                "sessionAffinityConfig",
                _when(lambda spec: spec.get("sessionAffinity") == "ClientIP", {"clientIP": {"timeoutSeconds": 10800}}),
            ),
            Default("internalTrafficPolicy", _when(lambda spec: spec.get("type") != "ExternalName", "Cluster")),
            Default("externalTrafficPolicy", _when(_is_exposed, "Cluster")),
            Default("allocateLoadBalancerNodePorts", _when(lambda spec: spec.get("type") == "LoadBalancer", True)),
            Default("ipFamilyPolicy", _family_policy),
            Default("clusterIPs", lambda spec: [spec["clusterIP"]] if spec.get("clusterIP") else ABSENT),
            Default("ports[].protocol", "TCP"),
            Default("ports[].targetPort", _like("port")),
        ],
    ),
    kinds.ENDPOINTS: _under("subsets[]", [_PORT_PROTOCOL]),
    kinds.ENDPOINT_SLICE: [_PORT_PROTOCOL, Default("ports[].name", "")],
    kinds.PVC: _CLAIM,
    kinds.PV: [*_CLAIM, Default("spec.persistentVolumeReclaimPolicy", "Retain"), Default("spec.hostPath.type", "")],
    kinds.NAMESPACE: [Default("spec", {"finalizers": ["kubernetes"]})],
    kinds.SECRET: [Default("type", "Opaque")],
    kinds.ROLE_BINDING: _BINDING,
    kinds.CLUSTER_ROLE_BINDING: _BINDING,
    kinds.HPA: [
        Default("spec.minReplicas", 1),
        Default("spec.behavior.scaleDown", {}, customary=True),
        Default("spec.behavior.scaleDown.selectPolicy", "Max"),
        Default("spec.behavior.scaleDown.policies", [_FULL_SPEED], customary=True),
        Default("spec.behavior.scaleUp", {}),
        Default("spec.behavior.scaleUp.selectPolicy", "Max"),
        Default("spec.behavior.scaleUp.stabilizationWindowSeconds", 0),
        Default("spec.behavior.scaleUp.policies", [{"type": "Pods", "value": 4, "periodSeconds": 15}, _FULL_SPEED]),
    ],
    Kind("networking.k8s.io", "NetworkPolicy"): [
        Default("spec.podSelector", {}, customary=True),
        Default("spec.policyTypes", lambda spec: ["Ingress", *(["Egress"] if spec.get("egress") else [])], True),
        *_under("spec.ingress[]", [_PORT_PROTOCOL]),
        *_under("spec.egress[]", [_PORT_PROTOCOL]),
    ],
    Kind("networking.k8s.io", "IngressClass"): [Default("spec.parameters.scope", "Cluster")],
    Kind("scheduling.k8s.io", "PriorityClass"): [Default("preemptionPolicy", "PreemptLowerPriority")],
    kinds.STORAGE_CLASS: [Default("reclaimPolicy", "Delete"), Default("volumeBindingMode", "Immediate")],
    Kind("storage.k8s.io", "CSIDriver"): [
        Default("spec.attachRequired", True),
        Default("spec.fsGroupPolicy", "ReadWriteOnceWithFSType"),
        Default("spec.podInfoOnMount", False),
        Default("spec.requiresRepublish", False),
        Default("spec.seLinuxMount", False),
        Default("spec.storageCapacity", False),
        Default("spec.volumeLifecycleModes", ["Persistent"]),
    ],
    kinds.VALIDATING_WEBHOOKS: _under("webhooks[]", _WEBHOOK),
    kinds.MUTATING_WEBHOOKS: _under("webhooks[]", [*_WEBHOOK, Default("reinvocationPolicy", "Never")]),
    Kind("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"): [
        Default("spec.failurePolicy", "Fail"),
        *_under("spec.matchConstraints", _MATCHED_RESOURCES),
    ],
    kinds.API_SERVICE: [Default("spec.service.port", 443)],
    kinds.CRD: [
        Default("spec.names.singular", lambda names: str(names.get("kind")).lower(), customary=True),
        Default("spec.names.listKind", lambda names: f"{names.get('kind')}List"),
        Default("spec.conversion", {"strategy": "None"}),
        Default("spec.conversion.webhook.clientConfig.service.port", 443),
    ],
}


def _pod_rows(kind: Kind, template: tuple[str, ...]) -> list[Default]:
    # A Job must say how it restarts, and a template that is selected by label must have metadata.
    is_job = kind in (kinds.JOB, kinds.CRON_JOB)
    rows = [] if is_job else [Default("spec.restartPolicy", "Always")]
    rows += [Default("metadata", {})] if is_job or kind.name == "PodTemplate" else []
    return _under(".".join(template), [*rows, *_under("spec", _POD_SPEC)])


DEFAULTS = _OWN | {kind: _OWN.get(kind, []) + _pod_rows(kind, path) for kind, path in kinds.POD_TEMPLATES.items()}
