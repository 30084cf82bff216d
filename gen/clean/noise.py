"""What a live object holds that its author never wrote, defaults aside."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gen import appliers
from gen.kube import kinds
from gen.kube.objects import Kind
from gen.kube.paths import Path

# Labels and annotations that are other tools' records, or ours. They go whoever wrote them.
_BOOKKEEPING = re.compile(
    "|".join(
        (
            r"autoscaling\.alpha\.kubernetes\.io/(conditions|current-metrics)",
            r"batch\.kubernetes\.io/job-tracking",
            r"control-plane\.alpha\.kubernetes\.io/leader",
            r"deployment\.kubernetes\.io/(revision|desired-replicas|max-replicas)",
            r"deprecated\.daemonset\.template\.generation",
            r"endpoints\.kubernetes\.io/.*",
            r"gitops-gen/.*",
            r"kapp\.k14s\.io/(identity|nonce|original(-diff(-md5|-full)?)?)",
            r"kubectl\.kubernetes\.io/last-applied-configuration",
            r"kubernetes\.io/(service-account\.uid|metadata\.name)",
            r"meta\.helm\.sh/.*",
            r"openshift\.io/internal-registry-pull-secret-ref",
            r"pulumi\.com/(autonamed|initialApiVersion)",
            r"pv\.kubernetes\.io/(bind-completed|bound-by-controller|migrated-to)",
            r"volume\.(beta\.)?kubernetes\.io/(storage-provisioner|selected-node|storage-resizer)",
        )
    )
)
_APPLIERS_BOOKKEEPING = appliers.bookkeeping_keys()

_JOB_LABELS = ("controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name")
# What the server gives a Job that has no `manualSelector`.
GENERATED_JOB_FIELDS: tuple[Path, ...] = (
    ("spec", "selector"),
    *(("metadata", "labels", label) for label in _JOB_LABELS),
    *(("spec", "template", "metadata", "labels", label) for label in _JOB_LABELS),
)


def is_bookkeeping(key: str) -> bool:
    """Say whether a label or an annotation with this key never belongs in git."""
    return key in _APPLIERS_BOOKKEEPING or bool(_BOOKKEEPING.fullmatch(key))


def _always(_: Any) -> bool:
    return True


def _never(_: Any) -> bool:
    return False


def _is_token_volume(element: Any) -> bool:
    return str(element.get("name")).startswith("kube-api-access-")


def _is_generated_secret(element: Any) -> bool:
    return bool(re.search(r"-(token|dockercfg)-\w{5}$", str(element.get("name"))))


class Assigned(NamedTuple):
    """A field that the cluster fills in. It stays only where an author pinned it."""

    pattern: str
    # For objects with no managedFields to ask.
    looks_assigned: Callable[[Any], bool] = _always


ASSIGNED_IN_ANY_KIND = (
    Assigned("metadata.annotations.*", _never),
    Assigned("metadata.finalizers[]"),
    Assigned("metadata.ownerReferences[]"),
)

ASSIGNED: dict[Kind, tuple[Assigned, ...]] = {
    kinds.SERVICE: (
        Assigned("spec.clusterIP"),
        Assigned("spec.clusterIPs"),
        Assigned("spec.ipFamilies"),
        # Keeping a port that was allocated is harmless. Losing one that a firewall names is not.
        Assigned("spec.ports[].nodePort", _never),
        Assigned("spec.healthCheckNodePort", _never),
    ),
    kinds.PV: (
        Assigned("spec.claimRef.apiVersion"),
        Assigned("spec.claimRef.kind"),
        Assigned("spec.claimRef.resourceVersion"),
        Assigned("spec.claimRef.uid"),
    ),
    kinds.SERVICE_ACCOUNT: (Assigned("secrets[]", _is_generated_secret),),
    kinds.SECRET: (Assigned("data.*", _never),),
    **{kind: (Assigned(pattern, _never),) for kind, pattern in kinds.CA_BUNDLES.items()},
    # Admission and the scheduler add these. No manager owns what they add.
    kinds.POD: (
        Assigned("spec.nodeName"),
        Assigned("spec.priority"),
        Assigned("spec.preemptionPolicy"),
        Assigned("spec.ephemeralContainers"),
        Assigned("spec.serviceAccount", _never),
        Assigned("spec.serviceAccountName", _never),
        Assigned("spec.tolerations", _never),
        Assigned("spec.imagePullSecrets[]", _never),
        Assigned("spec.volumes[]", _is_token_volume),
        *(
            row
            for name in kinds.CONTAINER_LISTS
            for row in (
                Assigned(f"spec.{name}[]", _never),
                Assigned(f"spec.{name}[].env[]", _never),
                Assigned(f"spec.{name}[].volumeMounts[]", _is_token_volume),
            )
        ),
    ),
}
