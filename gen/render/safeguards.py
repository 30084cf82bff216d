"""Marks on each object that keep the applier from harming it."""

from gen import appliers
from gen.clean.helm_marks import is_kept_by_helm
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, annotations, with_metadata
from gen.kube.paths import find, without
from gen.model import names
from gen.model.lock import HandoverStep
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.ownership.declarations import OwnerDeclaration

# Annotations that ask a controller to fill in CA bundles.
_CA_INJECTORS = (
    "cert-manager.io/inject-ca-from",
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
)


def add_safeguards(sources: Sources, manifest: Manifest, *, is_autoscaled: bool) -> Manifest:
    obj = _remove_injected_fields(manifest.obj)
    is_kept = manifest.from_chart is not None and is_kept_by_helm(obj)
    if is_kept or Kind.of(obj) in kinds.HOLDS_DATA or appliers.why_deletion_cascades(obj):
        obj = _protect_from_pruning(sources, obj)
    if is_autoscaled:
        obj = sources.applier.leave_replicas_to_autoscaler(obj)
    if manifest.is_from_release and manifest.ref.kind == kinds.SECRET:  # which is empty, for others to fill
        obj = sources.applier.leave_others_fields(obj)
    if manifest.is_marked_as_adopted or sources.is_published(manifest):
        obj = sources.applier.disable_substitution(obj)
    return manifest.after_mark(obj)


def mark_as_owner(sources: Sources, manifest: Manifest, declaration: OwnerDeclaration) -> Manifest:
    """Protect an owner, since pruning it would delete all that it owns. A previous one loses that in step 4."""
    obj = manifest.obj
    is_previous = declaration.is_previous_owner(manifest.ref)
    if is_previous:  # the user is asked to remove these, so the applier must not put them back
        obj = without(obj, ("metadata", "finalizers"))
    if is_previous and declaration.facts.step == HandoverStep.UNPROTECT:
        obj = appliers.remove_protection(obj)
        role = names.RETIRED_OWNER_ROLE
    else:
        obj = _protect_from_pruning(sources, obj)
        role = names.OWNER_ROLE
    return manifest.after_mark(with_metadata(obj, "annotations", {names.ROLE_ANNOTATION: role}))


def _protect_from_pruning(sources: Sources, obj: Obj) -> Obj:
    """Protect an object unless the overlay lifts that.

    Appliers read the protection from the live object, so it is added long before pruning is turned on.
    """
    if any(rule.matches(obj) for rule in sources.overlay.applier.unprotected):
        return obj
    return sources.applier.protect_from_pruning(obj)


def _remove_injected_fields(obj: Obj) -> Obj:
    """Remove what a controller fills in. An applier leaves that alone only if git has no placeholder for it."""
    kind = Kind.of(obj)
    if kind == kinds.CLUSTER_ROLE and obj.get("aggregationRule"):
        return without(obj, ("rules",))
    if kind in kinds.CA_BUNDLES and not annotations(obj).keys().isdisjoint(_CA_INJECTORS):
        for path, _ in find(obj, kinds.CA_BUNDLES[kind]):
            obj = without(obj, path)
    return obj
