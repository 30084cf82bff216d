"""Finds the other objects that an object needs, or acts on."""

from collections.abc import Iterable, Iterator

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import Path, find

# The fields that hold the name of an object, by the kind of that object.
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
# The same, by the kind that has the field and then the kind that it names.
_OUTSIDE_POD = {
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


def references_in(obj: Obj) -> Iterator[tuple[Path, Ref]]:
    """Yield each field that holds the name of another object, with that object."""
    ref = Ref.of(obj)
    for target in (*_IN_POD, kinds.SERVICE):
        for path, name in name_fields(obj, target):
            yield path, Ref(target, ref.namespace, name)
    for pattern in _REFERENCES.get(ref.kind, ()):
        for path, reference in find(obj, pattern):
            if isinstance(dig(reference, "name"), str):
                yield (*path, "name"), _resolve_reference(reference, ref.namespace)


def _resolve_reference(reference: Obj, default_namespace: str) -> Ref:
    kind = kinds.parse_kind(str(reference.get("kind", "Service")))
    if reference.get("apiVersion"):
        group = str(reference["apiVersion"]).rpartition("/")[0]
        kind = Kind(group, kind.name)
    if kind in kinds.CLUSTER_SCOPED:
        return Ref(kind, "", reference["name"])
    return Ref(kind, reference.get("namespace") or default_namespace, reference["name"])


def name_fields(obj: Obj, target: Kind) -> Iterator[tuple[Path, str]]:
    """Yield the path and value of each field that names an object of kind `target` in the same namespace."""
    kind = Kind.of(obj)
    found = []
    for pattern in _OUTSIDE_POD.get((kind, target), ()):
        found += find(obj, pattern)
    if kind in kinds.POD_TEMPLATES:
        pod = (*kinds.POD_TEMPLATES[kind], "spec")
        for pattern in _IN_POD.get(target, ()):
            found += find(obj, pattern, pod)
        for path, _ in containers(obj):
            for pattern in _IN_CONTAINER.get(target, ()):
                found += find(obj, pattern, path)
    return ((path, name) for path, name in found if name and isinstance(name, str))


def referenced_objects(obj: Obj, target: Kind) -> set[Ref]:
    """Return the objects of kind `target` that this object names in its own namespace."""
    namespace = Ref.of(obj).namespace
    return {Ref(target, namespace, name) for _, name in name_fields(obj, target)}


def containers(obj: Obj) -> list[tuple[Path, Obj]]:
    """Return the path and value of each container and init container in the object's pod."""
    template = kinds.POD_TEMPLATES.get(Kind.of(obj))
    if template is None:
        return []
    found = []
    for name in kinds.CONTAINER_LISTS:
        found += find(obj, f"spec.{name}[]", template)
    return [(path, container) for path, container in found if isinstance(container, dict)]


def bound_accounts(binding: Obj) -> set[Ref]:
    """Return the ServiceAccounts among the subjects of a RoleBinding or ClusterRoleBinding."""
    return {
        target
        for path, target in references_in(binding)
        if path[0] == "subjects" and target.kind == kinds.SERVICE_ACCOUNT
    }


def scale_targets(objects: Iterable[Obj]) -> set[Ref]:
    """Return the workloads whose replica count a HorizontalPodAutoscaler among these objects sets."""
    return {target for obj in objects if Kind.of(obj) == kinds.HPA for _, target in references_in(obj)}


def defined_kind(crd: Obj) -> Kind:
    """Return the kind that a CustomResourceDefinition defines."""
    return Kind(str(dig(crd, "spec", "group")), str(dig(crd, "spec", "names", "kind")))
