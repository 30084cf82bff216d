"""Which other objects an object needs, or acts on."""

from collections.abc import Iterable, Iterator

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import Path, find

_IN_CONTAINER = {
    kinds.SECRET: ("env[].valueFrom.secretKeyRef.name", "envFrom[].secretRef.name"),
    kinds.CONFIG_MAP: ("env[].valueFrom.configMapKeyRef.name", "envFrom[].configMapRef.name"),
}
_IN_POD = {
    kinds.SECRET: (
        "imagePullSecrets[].name",
        "volumes[].*.secretName",
        "volumes[].*.secretRef.name",
        "volumes[].csi.nodePublishSecretRef.name",
        "volumes[].projected.sources[].secret.name",
    ),
    kinds.CONFIG_MAP: ("volumes[].configMap.name", "volumes[].projected.sources[].configMap.name"),
    kinds.PVC: ("volumes[].persistentVolumeClaim.claimName",),
    kinds.SERVICE_ACCOUNT: ("serviceAccountName",),
}
_ELSEWHERE = {
    (kinds.SERVICE_ACCOUNT, kinds.SECRET): ("imagePullSecrets[].name",),
    (kinds.INGRESS, kinds.SECRET): ("spec.tls[].secretName",),
    (kinds.INGRESS, kinds.SERVICE): (
        "spec.defaultBackend.service.name",
        "spec.rules[].http.paths[].backend.service.name",
    ),
    (kinds.STATEFUL_SET, kinds.SERVICE): ("spec.serviceName",),
}
# Mappings with a `name`, and perhaps a `namespace`. Where they have no `kind`, they mean a Service.
_REFERENCES = {
    kinds.ROLE_BINDING: ("roleRef", "subjects[]"),
    kinds.CLUSTER_ROLE_BINDING: ("roleRef", "subjects[]"),
    kinds.HPA: ("spec.scaleTargetRef",),
    kinds.API_SERVICE: ("spec.service",),
    kinds.CRD: ("spec.conversion.webhook.clientConfig.service",),
    kinds.MUTATING_WEBHOOKS: ("webhooks[].clientConfig.service",),
    kinds.VALIDATING_WEBHOOKS: ("webhooks[].clientConfig.service",),
}


def links(obj: Obj) -> Iterator[tuple[Path, Ref]]:
    """Each field that holds the name of another object, with that object."""
    ref = Ref.of(obj)
    for target in (*_IN_POD, kinds.SERVICE):
        yield from ((path, Ref(target, ref.namespace, name)) for path, name in name_fields(obj, target))
    for path, reference in (found for pattern in _REFERENCES.get(ref.kind, ()) for found in find(obj, pattern)):
        if isinstance(name := dig(reference, "name"), str):
            kind = kinds.named(str(reference.get("kind", "Service")))
            kind = (
                Kind(str(reference["apiVersion"]).rpartition("/")[0], kind.name)
                if reference.get("apiVersion")
                else kind
            )
            namespace = "" if kind in kinds.CLUSTER_SCOPED else reference.get("namespace") or ref.namespace
            yield (*path, "name"), Ref(kind, namespace, name)


def name_fields(obj: Obj, target: Kind) -> Iterator[tuple[Path, str]]:
    """The fields that name an object of the kind `target` in the same namespace, with those names."""
    kind = Kind.of(obj)
    found = [field for pattern in _ELSEWHERE.get((kind, target), ()) for field in find(obj, pattern)]
    if kind in kinds.POD_TEMPLATES:
        pod = (*kinds.POD_TEMPLATES[kind], "spec")
        for pattern in _IN_POD.get(target, ()):
            found += find(obj, pattern, pod)
        for path, _ in containers(obj):
            for pattern in _IN_CONTAINER.get(target, ()):
                found += find(obj, pattern, path)
    return ((path, name) for path, name in found if name and isinstance(name, str))


def needs(obj: Obj, target: Kind) -> set[Ref]:
    namespace = Ref.of(obj).namespace
    return {Ref(target, namespace, name) for _, name in name_fields(obj, target)}


def containers(obj: Obj) -> list[tuple[Path, Obj]]:
    template = kinds.POD_TEMPLATES.get(Kind.of(obj))
    if template is None:
        return []
    found = (find(obj, f"spec.{name}[]", template) for name in kinds.CONTAINER_LISTS)
    return [(path, container) for listed in found for path, container in listed if isinstance(container, dict)]


def bound_accounts(binding: Obj) -> set[Ref]:
    """The ServiceAccounts among the subjects of a RoleBinding or ClusterRoleBinding."""
    return {target for path, target in links(binding) if path[0] == "subjects" and target.kind == kinds.SERVICE_ACCOUNT}


def scale_targets(objects: Iterable[Obj]) -> set[Ref]:
    """The workloads whose replica count a HorizontalPodAutoscaler among these objects sets."""
    return {target for obj in objects if Kind.of(obj) == kinds.HPA for _, target in links(obj)}


def defined_kind(crd: Obj) -> Kind:
    return Kind(str(dig(crd, "spec", "group")), str(dig(crd, "spec", "names", "kind")))
