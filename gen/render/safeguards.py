"""Marks on each object that keep the applier from harming it."""

from collections.abc import Container

from gen.appliers.tracking import ARGO_OPTIONS, FLUX_PREFIX, argo_options
from gen.kube import kinds
from gen.kube.objects import Obj, Ref, annotations, with_metadata
from gen.kube.paths import find, leaves, without
from gen.model.manifest import Manifest
from gen.model.overlay import Applier, ApplierType

# Annotations that ask a controller to fill in CA bundles.
_INJECTORS = (
    "cert-manager.io/inject-ca-from",
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
)


def safeguarded(manifest: Manifest, applier: Applier, autoscaled: Container[Ref]) -> Manifest:
    obj, ref = _without_injected(manifest.obj), manifest.ref
    if ref.kind in kinds.HOLDS_DATA and not any(rule.matches(obj) for rule in applier.unprotected):
        obj = protected(obj, applier.type)
    if applier.type == "flux":
        if ref in autoscaled:
            # Flux's takeover would remove the count that kubectl set, which leaves one replica.
            obj = with_metadata(without(obj, ("spec", "replicas")), "annotations", {f"{FLUX_PREFIX}ssa": "merge"})
        if _would_be_substituted(manifest):
            obj = with_metadata(obj, "annotations", {f"{FLUX_PREFIX}substitute": "disabled"})
    return manifest.marked(obj)


def protected(obj: Obj, applier: ApplierType) -> Obj:
    """Appliers read this from the live object, so it is there long before pruning is turned on."""
    if applier == "flux":
        return with_metadata(obj, "annotations", {f"{FLUX_PREFIX}prune": "disabled"})
    options = argo_options(obj) | {"Prune": "false", "Delete": "false"}
    return with_metadata(obj, "annotations", {ARGO_OPTIONS: ",".join(map("=".join, options.items()))})


def unprotected(obj: Obj) -> Obj:
    options = {name: value for name, value in argo_options(obj).items() if name not in ("Prune", "Delete")}
    obj = without(
        without(obj, ("metadata", "annotations", f"{FLUX_PREFIX}prune")), ("metadata", "annotations", ARGO_OPTIONS)
    )
    return with_metadata(
        obj, "annotations", {ARGO_OPTIONS: ",".join(map("=".join, options.items()))} if options else {}
    )


def _without_injected(obj: Obj) -> Obj:
    """An applier leaves alone what git omits, but overwrites it with a placeholder such as `rules: []`."""
    kind = Ref.of(obj).kind
    if kind == kinds.CLUSTER_ROLE and obj.get("aggregationRule"):
        return without(obj, ("rules",))
    if kind in kinds.CA_BUNDLES and not annotations(obj).keys().isdisjoint(_INJECTORS):
        for path, _ in find(obj, kinds.CA_BUNDLES[kind]):
            obj = without(obj, path)
    return obj


def _would_be_substituted(manifest: Manifest) -> bool:
    """Our Kustomizations substitute nothing, but a user's template for them may."""
    if not manifest.is_adopted or "$" not in repr(manifest.obj):
        return False
    texts = (text for path, value in leaves(manifest.obj) for text in (*path, value) if isinstance(text, str))
    return any("${" in text or "$$" in text for text in texts)
