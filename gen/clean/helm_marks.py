"""The marks by which Helm knows its objects."""

from typing import NamedTuple

from gen.kube.objects import Obj, Ref, annotations, labels

MANAGED_BY_LABEL = "app.kubernetes.io/managed-by"
MANAGED_BY_VALUE = "Helm"


class HelmRelease(NamedTuple):
    namespace: str
    name: str


def helm_release_of(live: Obj) -> HelmRelease | None:
    """Return the release that installed a live object, if one did."""
    name = annotations(live).get("meta.helm.sh/release-name")
    if not name:
        return None
    return HelmRelease(annotations(live).get("meta.helm.sh/release-namespace", ""), name)


def is_release_record(live: Obj) -> bool:
    """Say whether a Secret or ConfigMap is the one in which Helm stores a revision of a release."""
    return labels(live).get("owner") == "helm" and Ref.of(live).name.startswith("sh.helm.release.")


def hook_of(obj: Obj) -> str | None:
    """Return the events on which Helm runs an object as a hook. Helm 2's `crd-install` is none."""
    events = annotations(obj).get("helm.sh/hook")
    if not events or events == "crd-install":
        return None
    return events
