"""The marks by which Helm knows its objects."""

import re
from typing import NamedTuple

from gen import appliers
from gen.apiserver.managed_fields import Manager, managers_of
from gen.kube.objects import Obj, Ref, annotations, labels

MANAGED_BY_LABEL = "app.kubernetes.io/managed-by"
MANAGED_BY_VALUE = "Helm"
RELEASE_NAME = "meta.helm.sh/release-name"
RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"
HOOK = "helm.sh/hook"


class HelmRelease(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def helm_release_of(live: Obj) -> HelmRelease | None:
    """Return the release that installed a live object, if one did."""
    name = annotations(live).get(RELEASE_NAME)
    if not name:
        return None
    return HelmRelease(annotations(live).get(RELEASE_NAMESPACE, ""), name)


def is_release_record(live: Obj) -> bool:
    """Say whether a Secret or ConfigMap is the one in which Helm stores a revision of a release."""
    return labels(live).get("owner") == "helm" and Ref.of(live).name.startswith("sh.helm.release.")


def hook_of(obj: Obj) -> str | None:
    """Return the events on which Helm runs an object as a hook. Helm 2's `crd-install` is none."""
    events = annotations(obj).get(HOOK)
    if not events or events == "crd-install":
        return None
    return events


def is_kept_by_helm(obj: Obj) -> bool:
    """Say whether an object stays when an upgrade drops it."""
    return annotations(obj).get("helm.sh/resource-policy", "").strip().lower() == "keep"


def is_helms_name(manager: str) -> bool:
    """Say whether a field manager is named as Helm's is, which is for the program's file."""
    return bool(re.fullmatch(r"helm([-_.]?v?\d[\w.-]*|\.exe)?", manager))


def helm_managers(live: Obj) -> list[Manager]:
    """Return Helm's field managers. A program that embeds Helm has another name, and writes the same annotation."""
    return [
        manager
        for manager in managers_of(live)
        if not manager.subresource
        and manager.name not in appliers.field_managers()
        and (is_helms_name(manager.name) or (_marks_releases(manager, live) and not manager.name.startswith("kube")))
    ]


def _marks_releases(manager: Manager, live: Obj) -> bool:
    return manager.owns(live, ("metadata", "annotations", RELEASE_NAME))
