"""The fields that the lab's Kubernetes drops unless a feature gate is turned on."""

from gen.kube.paths import leaves
from lab.sweep.cases import Case

# Each gate with the kinds and fields that it governs, as parts of a path that starts with the kind.
_GATED = {
    "ClusterTrustBundle": (),
    "ClusterTrustBundleProjection": ("clusterTrustBundle",),
    "ContainerRestartRules": ("restartPolicyRules", "containers.restartPolicy"),
    "ContainerStopSignals": ("stopSignal",),
    "CrossNamespaceVolumeDataSource": ("dataSourceRef.namespace",),
    "DRAConsumableCapacity": ("distinctAttribute", "exactly.capacity", "firstAvailable.capacity"),
    "DRADeviceTaints": ("exactly.tolerations", "firstAvailable.tolerations"),
    "DRAExtendedResource": ("extendedResourceName",),
    "EnvFiles": ("fileKeyRef",),
    "HPAConfigurableTolerance": ("tolerance",),
    "HostnameOverride": ("hostnameOverride",),
    "ImageVolume": ("volumes.image",),
    "MaxUnavailableStatefulSet": ("StatefulSet.spec.updateStrategy.rollingUpdate.maxUnavailable",),
    "MutableCSINodeAllocatableCount": ("nodeAllocatableUpdatePeriodSeconds",),
    "PodCertificateRequest": ("podCertificate",),
}
GATES_ON = ",".join(f"{gate}=true" for gate in _GATED)


def is_gated(case: Case) -> bool:
    """Say whether either object of a case has a field that needs a gate."""
    for obj in (case.before, case.after):
        for path, _ in leaves(obj):
            place = ".".join(["", obj["kind"], *(step for step in path if isinstance(step, str)), ""])
            if any(f".{field}." in place for fields in _GATED.values() for field in fields):
                return True
    return False
