"""Lists what an object needs in order to work: other objects, and keys in them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import Path, find, get
from gen.kube.references import containers, references_in

_PRIORITY_CLASS = Kind("scheduling.k8s.io", "PriorityClass")
_RUNTIME_CLASS = Kind("node.k8s.io", "RuntimeClass")
_CLUSTER_EXTENSION = Kind("olm.operatorframework.io", "ClusterExtension")
_GATEWAY_API = "gateway.networking.k8s.io"

# Beside what `references_in` knows: fields that hold a name, each with the kind that it names.
_NAMES_IN_POD = {
    "priorityClassName": _PRIORITY_CLASS,
    "runtimeClassName": _RUNTIME_CLASS,
}
_NAMES = {
    kinds.PVC: {"spec.volumeName": kinds.PV},
    _CLUSTER_EXTENSION: {"spec.namespace": kinds.NAMESPACE},
}
# Mappings with a `name`, and perhaps a `namespace` and a `kind`. They count unless they name another kind than this.
_REFERENCES = {
    **{
        Kind(_GATEWAY_API, route): {"spec.rules[].backendRefs[]": kinds.SERVICE}
        for route in ("GRPCRoute", "HTTPRoute", "TCPRoute", "TLSRoute", "UDPRoute")
    },
    Kind(_GATEWAY_API, "Gateway"): {"spec.listeners[].tls.certificateRefs[]": kinds.SECRET},
    Kind("route.openshift.io", "Route"): {"spec.to": kinds.SERVICE, "spec.alternateBackends[]": kinds.SERVICE},
    _CLUSTER_EXTENSION: {"spec.serviceAccount": kinds.SERVICE_ACCOUNT},
}
# A binding's subjects that are no objects.
_NOT_OBJECTS = (Kind("", "User"), Kind("", "Group"))


class Need(NamedTuple):
    target: Ref
    key: str = ""  # of a ConfigMap or a Secret. Empty for the object as a whole.
    is_optional: bool = False
    is_read_once: bool = False  # a pod reads it when it starts, and never sees a change

    def __str__(self) -> str:
        return f"key {self.key} of {self.target}" if self.key else str(self.target)


def needs_of(obj: Obj) -> Iterator[Need]:
    """Yield what the object refers to. Its own Namespace and its CRD are not among that."""
    for path, target in references_in(obj):
        if target.kind not in _NOT_OBJECTS:
            yield from _needs_at(obj, path, target)
    ref = Ref.of(obj)
    namespace = ref.namespace or str(dig(obj, "spec", "namespace") or "")
    names = _NAMES.get(ref.kind, {})
    if ref.kind in kinds.POD_TEMPLATES:
        pod = ".".join((*kinds.POD_TEMPLATES[ref.kind], "spec"))
        names = {f"{pod}.{field}": kind for field, kind in _NAMES_IN_POD.items()}
        if not dig(obj, *kinds.POD_TEMPLATES[ref.kind], "spec", "serviceAccountName"):  # which beats its old alias
            names[f"{pod}.serviceAccount"] = kinds.SERVICE_ACCOUNT
    for pattern, kind in names.items():
        for _, name in find(obj, pattern):
            yield from _need(kind, namespace, name)
    for pattern, kind in _REFERENCES.get(ref.kind, {}).items():
        for _, reference in find(obj, pattern):
            if dig(reference, "kind") in (None, kind.name) and not dig(reference, "group"):
                yield from _need(kind, dig(reference, "namespace") or namespace, dig(reference, "name"))


def _need(kind: Kind, namespace: Any, name: Any) -> Iterator[Need]:
    if name and isinstance(name, str):
        yield Need(Ref(kind, "" if kind in kinds.CLUSTER_SCOPED else str(namespace), name))


def _needs_at(obj: Obj, path: Path, target: Ref) -> Iterator[Need]:
    """Yield the needs of the field at `path`, which holds the target's name: one for each key that it picks."""
    reference = get(obj, path[:-1])
    keys = [str(key) for pattern in ("key", "items[].key") for _, key in find(reference, pattern)]
    is_read_once = "env" in path or "envFrom" in path
    is_optional = dig(reference, "optional") is True
    for key in keys or [""]:
        yield Need(target, key, is_optional, is_read_once)
    keys_by_file = {str(dig(item, "path")): str(dig(item, "key")) for _, item in find(reference, "items[]")}
    # Only then is a mounted file certain to be this object's key. The kubelet mounts a directory if that is missing.
    files_are_keys = target.kind in (kinds.CONFIG_MAP, kinds.SECRET) and not keys and "projected" not in path
    for file in _sub_paths(obj, path):
        is_required = files_are_keys and not is_optional and not file.startswith("..") and file != "."
        yield Need(target, keys_by_file.get(file, file), is_optional=not is_required, is_read_once=True)


def _sub_paths(obj: Obj, path: Path) -> Iterator[str]:
    """Yield the single files that containers mount from the volume at `path`. An empty name stands for any file."""
    if "volumes" not in path:
        return
    volume = get(obj, (*path[: path.index("volumes") + 2], "name"))
    for _, container in containers(obj):
        for _, mount in find(container, "volumeMounts[]"):
            if dig(mount, "name") == volume and (dig(mount, "subPath") or dig(mount, "subPathExpr")):
                yield str(mount.get("subPath") or "")
