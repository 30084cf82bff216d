"""Which app each object belongs in: one for each namespace, with the cluster-scoped objects that serve it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from gen.appliers.tracking import helm_release_of
from gen.kube import kinds
from gen.kube.objects import Obj, Ref
from gen.kube.paths import find
from gen.kube.references import bound_accounts, links
from gen.model import names
from gen.model.overlay import Group

CRDS_APP = "crds"
CLUSTER_APP = "cluster"

_SERVED_NAMESPACES = {
    kinds.API_SERVICE: "spec.service.namespace",
    kinds.MUTATING_WEBHOOKS: "webhooks[].clientConfig.service.namespace",
    kinds.VALIDATING_WEBHOOKS: "webhooks[].clientConfig.service.namespace",
    kinds.PV: "spec.claimRef.namespace",
    kinds.NAMESPACE: "metadata.name",
}


def homes(objects: Mapping[Ref, Obj]) -> dict[Ref, str]:
    """The namespace that each object is in or serves. Empty where it serves none, or several."""
    served = {ref: _served(ref, obj) for ref, obj in objects.items()}
    through_bindings: dict[Ref, set[str]] = defaultdict(set)
    for ref, obj in objects.items():
        for _, role in links(obj) if "roleRef" in obj else ():
            if role.kind == kinds.CLUSTER_ROLE:
                through_bindings[role] |= served[ref] or {""}
    result = {}
    for ref, obj in objects.items():
        namespaces = served[ref] | through_bindings.get(ref, set())
        if not namespaces and ref.kind != kinds.CRD and (release := helm_release_of(obj)):
            namespaces = {release[0]}
        result[ref] = namespaces.pop() if len(namespaces) == 1 else ""
    return result


def _served(ref: Ref, obj: Obj) -> set[str]:
    if ref.namespace:
        return {ref.namespace}
    if ref.kind == kinds.CLUSTER_ROLE_BINDING:
        return {account.namespace for account in bound_accounts(obj)}
    pattern = _SERVED_NAMESPACES.get(ref.kind)
    return {namespace for _, namespace in find(obj, pattern)} if pattern else set()


def chosen_app(obj: Obj, groups: Sequence[Group]) -> str | None:
    """The app that the overlay asks for, if it does."""
    return next((group.app for group in groups if group.matches(obj)), None)


def default_app(ref: Ref, home: str, groups: Sequence[Group], in_git: Mapping[Ref, str]) -> str:
    """What serves a namespace follows it, into the app that the overlay gives it or that has its file."""
    if not home:
        return CRDS_APP if ref.kind == kinds.CRD else CLUSTER_APP
    whole_namespaces = [group for group in groups if group.model_fields_set == {"namespace", "app"}]
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": home}}
    return chosen_app(namespace, whole_namespaces) or in_git.get(Ref.of(namespace)) or names.app_for_namespace(home)
