"""The marks by which Argo CD, Flux and Helm know their objects."""

from typing import NamedTuple

from gen.apiserver.managed_fields import ARGO_MANAGER, FLUX_MANAGER, managers_of
from gen.kube.objects import Obj, Ref, annotations, labels

ARGO_TRACKING = "argocd.argoproj.io/tracking-id"
ARGO_OPTIONS = "argocd.argoproj.io/sync-options"
FLUX_PREFIX = "kustomize.toolkit.fluxcd.io/"
_ARGO_MANAGERS = {ARGO_MANAGER, "argocd-application-controller"}
_ARGO_LABELS = ("argocd.argoproj.io/instance", "app.kubernetes.io/instance")
_FLUX_PREFIXES = {"Kustomization": "kustomize.toolkit.fluxcd.io", "HelmRelease": "helm.toolkit.fluxcd.io"}
UNNAMED = "?"


class Tracker(NamedTuple):
    """An Application, Kustomization or HelmRelease that applies objects."""

    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return "/".join(filter(None, self))


def tracker_of(obj: Obj) -> Tracker | None:
    """What applies this live object, if anything does."""
    own_labels = labels(obj)
    for kind, prefix in _FLUX_PREFIXES.items():
        if name := own_labels.get(f"{prefix}/name"):
            return Tracker(kind, own_labels.get(f"{prefix}/namespace", ""), name)
    ref = Ref.of(obj)
    application, _, tracked = annotations(obj).get(ARGO_TRACKING, "").partition(":")
    # Controllers copy annotations to their children, and Argo CD disowns an id that names another object.
    if tracked.startswith(f"{ref.kind.group}/{ref.kind.name}:") and tracked.endswith(f"/{ref.name}"):
        return Tracker("Application", "", application.rpartition("_")[2])
    writers = {manager.name for manager in managers_of(obj)}
    if writers & _ARGO_MANAGERS:  # Argo CD 2 tracks by label, and no version marks a CRD
        return Tracker("Application", "", next(filter(None, map(own_labels.get, _ARGO_LABELS)), UNNAMED))
    return Tracker("Kustomization", "", UNNAMED) if FLUX_MANAGER in writers else None


def helm_release_of(obj: Obj) -> tuple[str, str] | None:
    """The namespace and name of the Helm release that installed this live object."""
    marks = annotations(obj)
    name = marks.get("meta.helm.sh/release-name")
    return (marks.get("meta.helm.sh/release-namespace", ""), name) if name else None


def argo_options(obj: Obj) -> dict[str, str]:
    options = (option.strip().partition("=") for option in annotations(obj).get(ARGO_OPTIONS, "").split(","))
    return {name: value for name, _, value in options if name}


def tells_flux(obj: Obj, key: str, value: str) -> bool:
    """Flux takes its instructions as a label or an annotation, in any case."""
    return any(marks.get(FLUX_PREFIX + key, "").lower() == value for marks in (labels(obj), annotations(obj)))
