"""Tells what a Kubernetes distribution or a cloud provider installed. It upgrades those objects, so git must not.

Field managers are not enough here, because EKS runs kubectl, and k3s and AKS run Helm.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gen.apiserver.managed_fields import LAST_APPLIED, FieldTree, Manager, item_named, manager_names, managers_of
from gen.clean.authors import creators, is_cluster, is_person, last_applied, made_the_object, only_edits
from gen.clean.helm_marks import HelmRelease, helm_release_of
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels
from gen.kube.paths import Path, format_path
from gen.kube.references import containers
from gen.model.snapshot import Snapshot
from gen.words import short_list

_NOTHING = "(?!)"
HELM_CHART = Kind("helm.cattle.io", "HelmChart")
_RBAC = r"(Cluster)?Role(Binding)?/(kube-system|kube-public)?"


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """The marks of one distribution. Each is a regular expression, and any one of them is enough."""

    name: str
    managers: str = _NOTHING
    marks: str = _NOTHING  # a label or an annotation, as KEY=VALUE
    releases: str = _NOTHING  # a Helm release, as NAMESPACE/NAME
    # The rest are objects, as KIND/NAMESPACE/NAME. They do not count where people installed one with Helm.
    objects: str = _NOTHING
    # Names that people use too. They count only where other objects show that this is the distribution.
    common_names: str = _NOTHING
    # The same, and only if no person's tool created the object.
    unless_peoples: str = _NOTHING


DISTRIBUTIONS = (
    Distribution(
        name="EKS",
        managers=r"eks",
        marks=r"eks\.amazonaws\.com/component=.*",
        objects=(
            rf"{_RBAC}/(eks:.*|aws-node|vpc-resource-controller-.*)"
            r"|(DaemonSet|ServiceAccount)/kube-system/aws-node|ConfigMap/kube-system/amazon-vpc-cni"
            r"|\w+WebhookConfiguration//(vpc-resource-\w+-webhook|eks-aws-auth-configmap-validation-webhook)"
        ),
        common_names=(
            r"\w+/kube-system/(coredns|kube-dns|kube-proxy|kube-proxy-config)|StorageClass//gp2"
            r"|ClusterRole(Binding)?//system:coredns|MutatingWebhookConfiguration//pod-identity-webhook"
            r"|CustomResourceDefinition//\w+\.(crd\.k8s\.amazonaws\.com|(vpcresources|networking)\.k8s\.aws)"
        ),
    ),
    Distribution(
        name="GKE",
        marks=r"components\.gke\.io/(component-name|layer)=.*",
        objects=r"Namespace//gke-(managed-.*|gmp-system)|\w+/gke-(managed-[^/]*|gmp-system)/.*",
    ),
    Distribution(
        name="AKS",
        marks=r"kubernetes\.azure\.com/managedby=.*",
        releases=r"[^/]*/aks-managed-.*",
    ),
    Distribution(
        name="OpenShift",
        managers=r"cluster-version-operator",
        marks=r"(include\.release\.openshift\.io/[^=]*|release\.openshift\.io/create-only)=.*",
        objects=(
            r"ConfigMap/[^/]*/openshift-service-ca\.crt"
            r"|RoleBinding/[^/]*/system:(deployers|image-builders|image-pullers)"
        ),
        # People keep settings and Subscriptions of their own in OpenShift's namespaces.
        unless_peoples=(
            r"ServiceAccount/[^/]*/(builder|deployer)|Namespace//openshift(-.*)?|\w+/openshift(-[^/]*)?/.*"
        ),
    ),
    Distribution(
        name="RKE2",
        managers=r"rke2",
        releases=r"kube-system/rke2-.*",
        objects=r"(HelmChart|Addon)/kube-system/rke2-.*",
    ),
    Distribution(
        name="k3s or RKE2",  # both apply the files in a server's manifests directory, and mark them alike
        managers=r"deploy@.*",
        marks=(
            r"objectset\.rio\.cattle\.io/owner-gvk=(k3s\.cattle\.io/v1, Kind=Addon|helm\.cattle\.io/v1, Kind=HelmChart)"
            r"|svccontroller\.k3s\.cattle\.io/svcname=.*"
        ),
    ),
    Distribution(
        name="kubeadm",
        managers=r"kubeadm",
        objects=rf"{_RBAC}/kubeadm:.*|ConfigMap/kube-system/kubeadm-config",
        unless_peoples=(
            r"\w+/kube-system/(coredns|kube-dns|kube-proxy|kubelet-config)|ConfigMap/kube-public/cluster-info"
            r"|ClusterRole(Binding)?//system:coredns"
        ),
    ),
)
_K3S = "k3s or RKE2"
_K3S_RELEASES = (HelmRelease("kube-system", "traefik"), HelmRelease("kube-system", "traefik-crd"))
# A provider may create these, but they are there for people to fill.
FOR_PEOPLE = frozenset(Ref(kinds.CONFIG_MAP, "kube-system", name) for name in ("aws-auth", "coredns-custom"))


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.DOTALL)


# Most objects have no mark at all, and these say so quickly.
_ANY_MANAGER = _any_of([each.managers for each in DISTRIBUTIONS])
_ANY_MARK = _any_of([each.marks for each in DISTRIBUTIONS])
_ANY_NAME = _any_of([name for each in DISTRIBUTIONS for name in (each.objects, each.common_names, each.unless_peoples)])


class Installers:
    """Says who installed the objects of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def distribution_of(self, live: Obj) -> str | None:
        """Return the distribution that installed an object and the mark that shows it, or None."""
        if is_for_people(live):
            return None
        if found := _by_own_marks(live):
            return f"{found[0]}, by {found[1]}"
        release = helm_release_of(live)
        if release:
            return f"k3s, by the Helm release {release.name}" if release in self._releases_of_k3s else None
        name = _full_name(live)
        if not _ANY_NAME.fullmatch(name):
            return None
        for each in DISTRIBUTIONS:
            is_named = re.fullmatch(each.common_names, name) or (
                re.fullmatch(each.unless_peoples, name) and not _did_people_create(live)
            )
            if is_named and each.name in self._distributions_seen:
                return f"{each.name}, by its name"
        return None

    def chart_object_of(self, live: Obj) -> Ref | None:
        """Return the HelmChart for which the Helm controller of k3s or RKE2 installed an object, if there is one."""
        release = helm_release_of(live) if self._chart_objects else None
        return self._chart_objects.get(release) if release else None

    @cached_property
    def _chart_objects(self) -> dict[HelmRelease, Ref]:
        return {
            HelmRelease(str(dig(obj, "spec", "targetNamespace") or ref.namespace), ref.name): ref
            for ref, obj in self._snapshot.objects.items()
            if ref.kind == HELM_CHART
        }

    @cached_property
    def _distributions_seen(self) -> set[str]:
        return {found[0] for obj in self._snapshot.objects.values() if (found := _by_own_marks(obj))}

    @cached_property
    def _releases_of_k3s(self) -> set[HelmRelease]:
        """The releases of k3s's that are here. People turn them off, and install their own under the same names."""
        snapshot = self._snapshot
        found = {release for release in _K3S_RELEASES if release in self._chart_objects}
        are_charts_listed = snapshot.serves(HELM_CHART) and snapshot.covers(HELM_CHART, "kube-system")
        if are_charts_listed and found:
            return found
        parts = [obj for obj in snapshot.objects.values() if helm_release_of(obj) in _K3S_RELEASES]
        if found or any(map(_is_repackaged_by_rancher, parts)):
            return set(_K3S_RELEASES)
        if parts and not are_charts_listed and _K3S in self._distributions_seen:
            return set(_K3S_RELEASES)
        return set()


def is_for_people(live: Obj) -> bool:
    return Ref.of(live) in FOR_PEOPLE and bool(live.get("data"))


def _by_own_marks(live: Obj) -> tuple[str, str] | None:
    """Return the name of the distribution whose mark an object has, and that mark."""
    managers = [name for name in manager_names(live) if _ANY_MANAGER.fullmatch(name)]
    entries = (f"{key}={value}" for marks in (labels(live), annotations(live)) for key, value in marks.items())
    marks = [entry for entry in entries if _ANY_MARK.fullmatch(entry)]
    release = helm_release_of(live)
    name = _full_name(live)
    if not (managers or marks or release or _ANY_NAME.fullmatch(name)):
        return None
    for each in DISTRIBUTIONS:
        for manager in managers:
            if re.fullmatch(each.managers, manager):
                return each.name, f"the manager {manager}"
        for mark in marks:
            if re.fullmatch(each.marks, mark, re.DOTALL):
                return each.name, mark.partition("=")[0]
        if release and re.fullmatch(each.releases, "/".join(release)):
            return each.name, f"the Helm release {release.name}"
        if not release and re.fullmatch(each.objects, name):
            return each.name, "its name"
    return None


def _full_name(live: Obj) -> str:
    ref = Ref.of(live)
    return f"{ref.kind.name}/{ref.namespace}/{ref.name}"


def _is_repackaged_by_rancher(live: Obj) -> bool:
    """Say whether an object has a chart version such as 27.0.2+up27.0.2, or runs Rancher's copy of an image."""
    images = [str(container.get("image")) for _, container in containers(live)]
    has_version = re.search(r"\d_up\d", labels(live).get("helm.sh/chart", ""))
    return bool(has_version) or any("rancher/mirrored-" in image for image in images)


def _did_people_create(live: Obj) -> bool:
    writers = creators(managers_of(live))
    if not writers:
        return last_applied(live) is not None
    people = [each for each in writers if is_person(each) and not only_edits(each)]
    programs = [each for each in writers if not is_person(each)]
    return bool(people) and not any(made_the_object(Kind.of(live), each, people) for each in programs)


def edits_by_people(live: Obj) -> str:
    """Describe what people changed in a provider's object: the tools and the fields, and never a value."""
    kind = Kind.of(live)
    managers = [manager for manager in managers_of(live) if not is_cluster(manager)]
    has_maker = any(made_the_object(kind, manager, ()) for manager in managers)

    def is_edit(manager: Manager) -> bool:
        # A provider may itself have installed the object with kubectl or Helm.
        return only_edits(manager) or (has_maker and manager.name != "helm" and not made_the_object(kind, manager, ()))

    editors = [manager for manager in managers if is_person(manager) and is_edit(manager)]
    paths = sorted({format_path(path) for editor in editors for path in _written_paths(editor.fields, ())})
    if not paths:
        return ""
    return f"{short_list(sorted({editor.name for editor in editors}))} changed {short_list(paths, 3)}"


def _written_paths(tree: FieldTree, path: Path) -> Iterator[Path]:
    if path and (not tree or ("." in tree and not isinstance(path[-1], str))):
        if path[-1] != LAST_APPLIED:
            yield path
        return
    for name, child in tree.items():
        if name.startswith("f:"):
            yield from _written_paths(child, (*path, name[2:]))
        elif name.startswith("k:"):
            yield from _written_paths(child, (*path, item_named(name)))
        elif name != ".":
            yield path
