"""The built-in kinds that the code names, and the families that they fall into."""

from gen.kube.objects import Kind

API_SERVICE = Kind("apiregistration.k8s.io", "APIService")
PVC = Kind("", "PersistentVolumeClaim")
CLUSTER_ROLE = Kind("rbac.authorization.k8s.io", "ClusterRole")
CLUSTER_ROLE_BINDING = Kind("rbac.authorization.k8s.io", "ClusterRoleBinding")
CONFIG_MAP = Kind("", "ConfigMap")
CRD = Kind("apiextensions.k8s.io", "CustomResourceDefinition")
CRON_JOB = Kind("batch", "CronJob")
DAEMON_SET = Kind("apps", "DaemonSet")
DEPLOYMENT = Kind("apps", "Deployment")
ENDPOINTS = Kind("", "Endpoints")
ENDPOINT_SLICE = Kind("discovery.k8s.io", "EndpointSlice")
HPA = Kind("autoscaling", "HorizontalPodAutoscaler")
INGRESS = Kind("networking.k8s.io", "Ingress")
JOB = Kind("batch", "Job")
MUTATING_WEBHOOKS = Kind("admissionregistration.k8s.io", "MutatingWebhookConfiguration")
NAMESPACE = Kind("", "Namespace")
POD = Kind("", "Pod")
REPLICA_SET = Kind("apps", "ReplicaSet")
REPLICATION_CONTROLLER = Kind("", "ReplicationController")
ROLE = Kind("rbac.authorization.k8s.io", "Role")
ROLE_BINDING = Kind("rbac.authorization.k8s.io", "RoleBinding")
SECRET = Kind("", "Secret")
SERVICE = Kind("", "Service")
SERVICE_ACCOUNT = Kind("", "ServiceAccount")
STATEFUL_SET = Kind("apps", "StatefulSet")
STORAGE_CLASS = Kind("storage.k8s.io", "StorageClass")
VALIDATING_WEBHOOKS = Kind("admissionregistration.k8s.io", "ValidatingWebhookConfiguration")
PV = Kind("", "PersistentVolume")

# Where each kind keeps its pod: the mapping with the pod's `metadata` and `spec`.
POD_TEMPLATES: dict[Kind, tuple[str, ...]] = {
    CRON_JOB: ("spec", "jobTemplate", "spec", "template"),
    DAEMON_SET: ("spec", "template"),
    DEPLOYMENT: ("spec", "template"),
    JOB: ("spec", "template"),
    Kind("", "PodTemplate"): ("template",),
    POD: (),
    REPLICA_SET: ("spec", "template"),
    REPLICATION_CONTROLLER: ("spec", "template"),
    STATEFUL_SET: ("spec", "template"),
}

# These run to their end once they are created.
RUN_ONCE = (JOB, POD)

# Deleting one of these deletes data, or every object of a namespace or a kind.
HOLDS_DATA = frozenset({NAMESPACE, CRD, PV, PVC})

# Where each kind keeps the CA certificate of a service that the API server calls.
CA_BUNDLES = {
    API_SERVICE: "spec.caBundle",
    CRD: "spec.conversion.webhook.clientConfig.caBundle",
    MUTATING_WEBHOOKS: "webhooks[].clientConfig.caBundle",
    VALIDATING_WEBHOOKS: "webhooks[].clientConfig.caBundle",
}

# Where a kind selects pods by their labels alone.
POD_SELECTORS = {
    SERVICE: ("spec", "selector"),
    Kind("policy", "PodDisruptionBudget"): ("spec", "selector", "matchLabels"),
    Kind("networking.k8s.io", "NetworkPolicy"): ("spec", "podSelector", "matchLabels"),
}

CONTAINER_LISTS = ("initContainers", "containers")

# A running cluster's record of itself. Nobody authors these, so they are never downloaded.
RUNTIME_KINDS = frozenset(
    Kind.parse(name)
    for name in (
        "CSINode.storage.k8s.io",
        "CSIStorageCapacity.storage.k8s.io",
        "CertificateSigningRequest.certificates.k8s.io",
        "ComponentStatus",
        "CompositePodGroup.scheduling.k8s.io",
        "ControllerRevision.apps",
        "Event",
        "Event.events.k8s.io",
        "Eviction.lifecycle.k8s.io",
        "EvictionRequest.lifecycle.k8s.io",
        "IPAddress.networking.k8s.io",
        "Lease.coordination.k8s.io",
        "Node",
        "NodeMetrics.metrics.k8s.io",
        "PodCertificateRequest.certificates.k8s.io",
        "PodMetrics.metrics.k8s.io",
        "ResourcePoolStatusRequest.resource.k8s.io",
        "ResourceSlice.resource.k8s.io",
        "VolumeAttachment.storage.k8s.io",
    )
)

# The runtime kinds that a search for owned objects leaves out.
NEVER_OWNED = frozenset(kind for kind in RUNTIME_KINDS if kind.name.endswith(("Event", "Metrics", "ComponentStatus")))

# Numerous, and nearly always a controller's children, whose metadata is all that we need.
CHILD_KINDS = frozenset({POD, REPLICA_SET, ENDPOINT_SLICE})

# The other built-in kinds are namespaced.
CLUSTER_SCOPED = frozenset(
    {
        API_SERVICE,
        CLUSTER_ROLE,
        CLUSTER_ROLE_BINDING,
        CRD,
        MUTATING_WEBHOOKS,
        NAMESPACE,
        STORAGE_CLASS,
        VALIDATING_WEBHOOKS,
        PV,
    }
) | {
    Kind.parse(name)
    for name in (
        "CSIDriver.storage.k8s.io",
        "CSINode.storage.k8s.io",
        "CertificateSigningRequest.certificates.k8s.io",
        "ClusterTrustBundle.certificates.k8s.io",
        "ComponentStatus",
        "DeviceClass.resource.k8s.io",
        "DeviceTaintRule.resource.k8s.io",
        "FlowSchema.flowcontrol.apiserver.k8s.io",
        "IPAddress.networking.k8s.io",
        "IngressClass.networking.k8s.io",
        "MutatingAdmissionPolicy.admissionregistration.k8s.io",
        "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io",
        "Node",
        "PriorityClass.scheduling.k8s.io",
        "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io",
        "ResourcePoolStatusRequest.resource.k8s.io",
        "ResourceSlice.resource.k8s.io",
        "RuntimeClass.node.k8s.io",
        "ServiceCIDR.networking.k8s.io",
        "StorageVersionMigration.storagemigration.k8s.io",
        "ValidatingAdmissionPolicy.admissionregistration.k8s.io",
        "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
        "VolumeAttachment.storage.k8s.io",
        "VolumeAttributesClass.storage.k8s.io",
    )
}

_GROUP_BY_NAME = {
    kind.name: kind.group
    for kind in (*POD_TEMPLATES, *POD_SELECTORS, *CLUSTER_SCOPED, HPA, ROLE, ROLE_BINDING, ENDPOINT_SLICE, INGRESS)
}


def parse_kind(text: str) -> Kind:
    """Return the kind that people mean by `Deployment`, or by `Route.route.openshift.io`."""
    if "." in text:
        return Kind.parse(text)
    return Kind(_GROUP_BY_NAME.get(text, ""), text)
