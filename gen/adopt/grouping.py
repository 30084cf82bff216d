"""Decides which app each object belongs in: one for each namespace, with the cluster-scoped objects that serve it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from gen.clean.helm_marks import helm_release_of
from gen.kube import kinds
from gen.kube.objects import Obj, Ref
from gen.kube.paths import find
from gen.kube.references import bound_accounts, references_in
from gen.model import names
from gen.model.overlay import Group

_CRDS_APP = "crds"
_CLUSTER_APP = "cluster"
SHARED_APPS = (_CRDS_APP, _CLUSTER_APP)

# Where a cluster-scoped kind names the namespaces that it serves.
_NAMESPACE_FIELDS = {
    kinds.API_SERVICE: "spec.service.namespace",
    kinds.MUTATING_WEBHOOKS: "webhooks[].clientConfig.service.namespace",
    kinds.VALIDATING_WEBHOOKS: "webhooks[].clientConfig.service.namespace",
    kinds.PV: "spec.claimRef.namespace",
    kinds.NAMESPACE: "metadata.name",
}


def served_namespaces(objects: Mapping[Ref, Obj]) -> dict[Ref, str]:
    """Return the namespace that each object is in or serves. It is empty where that is none, or several."""
    own = {ref: _own_namespaces(ref, obj) for ref, obj in objects.items()}
    through_bindings: dict[Ref, set[str]] = defaultdict(set)
    for ref, obj in objects.items():
        if "roleRef" not in obj:
            continue
        for _, role in references_in(obj):
            if role.kind == kinds.CLUSTER_ROLE:
                through_bindings[role] |= own[ref] or {""}
    served = {}
    for ref, obj in objects.items():
        namespaces = own[ref] | through_bindings.get(ref, set())
        if not namespaces and ref.kind != kinds.CRD and (release := helm_release_of(obj)):
            namespaces = {release.namespace}
        served[ref] = namespaces.pop() if len(namespaces) == 1 else ""
    return served


def _own_namespaces(ref: Ref, obj: Obj) -> set[str]:
    if ref.namespace:
        return {ref.namespace}
    if ref.kind == kinds.CLUSTER_ROLE_BINDING:
        return {account.namespace for account in bound_accounts(obj)}
    if ref.kind in _NAMESPACE_FIELDS:
        return {namespace or "" for _, namespace in find(obj, _NAMESPACE_FIELDS[ref.kind])}
    return set()


def chosen_app(obj: Obj, groups: Sequence[Group]) -> str | None:
    """Return the app that the overlay asks for, if it does."""
    for group in groups:
        if group.matches(obj):
            return group.app
    return None


def default_app(ref: Ref, namespace: str, groups: Sequence[Group], in_git: Mapping[Ref, str]) -> str:
    """Return the app for an object that no rule picks: that of the namespace which it serves."""
    if not namespace:
        return _CRDS_APP if ref.kind == kinds.CRD else _CLUSTER_APP
    for_whole_namespaces = [group for group in groups if group.model_fields_set == {"namespace", "app"}]
    namespace_object = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
    return (
        chosen_app(namespace_object, for_whole_namespaces)
        or in_git.get(Ref.of(namespace_object))
        or names.app_for_namespace(namespace)
    )
