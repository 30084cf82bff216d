"""Works out whether each kind is namespaced, as far as the repository shows, and gives objects their namespace."""

from collections.abc import Iterable, Mapping

from gen.kube.kinds import CLUSTER_SCOPED, CRD
from gen.kube.objects import Kind, Obj, dig
from gen.kube.references import defined_kind
from gen.model.lock import Lock
from gen.model.manifest import Manifest, State

Scopes = Mapping[Kind, bool]  # whether each kind is namespaced


def scopes_of(lock: Lock, objects: Iterable[Obj]) -> Scopes:
    scopes = {}
    for obj in objects:
        kind = Kind.of(obj)
        if kind.builtin:
            scopes[kind] = kind not in CLUSTER_SCOPED
        if kind == CRD:
            scopes[defined_kind(obj)] = dig(obj, "spec", "scope") == "Namespaced"
    return scopes | lock.scopes()


def set_namespace(manifest: Manifest, scopes: Scopes) -> Manifest:
    """Add or remove the namespace of a template's object, as its kind calls for."""
    is_namespaced = scopes.get(manifest.ref.kind)
    if is_namespaced is None or is_namespaced == bool(manifest.ref.namespace):
        return manifest
    metadata = {key: value for key, value in manifest.obj["metadata"].items() if key != "namespace"}
    if is_namespaced:
        metadata["namespace"] = manifest.default_namespace
    return manifest._replace(history=(State(manifest.origin.name, manifest.obj | {"metadata": metadata}),))
