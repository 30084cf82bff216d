"""The steps from an environment's sources to its output, in order."""

from collections.abc import Iterable

from gen.kube.kinds import CLUSTER_SCOPED, CRD
from gen.kube.objects import Kind, Ref, dig
from gen.kube.paths import without
from gen.kube.references import defined_kind, scale_targets
from gen.model.rendering import Manifest, Rendering
from gen.model.sources import Sources
from gen.render.checks import check, unique
from gen.render.labels import labelled
from gen.render.safeguards import safeguarded
from gen.render.sync import sync_objects


def render(sources: Sources, *, without_owners: bool = False) -> Rendering:
    overlay = sources.overlay
    manifests = [Manifest.of(document.app, document.path, document.obj) for document in sources.adopted]
    manifests = labelled(manifests, sources)
    if without_owners:
        owners = ("metadata", "ownerReferences")
        manifests = [each.marked(without(each.obj, owners), "--without-owners") for each in manifests]
    autoscaled = scale_targets(each.obj for each in manifests)
    autoscaled.update(map(Ref.parse, sources.lock.autoscaled if sources.lock else ()))
    manifests = [safeguarded(each, overlay.applier, autoscaled) for each in manifests]
    is_namespaced = _scopes(sources, manifests)
    for manifest in manifests:
        check(manifest, is_namespaced, overlay)

    by_ref, apps = unique(manifests), tuple(sorted({each.app for each in manifests} | overlay.apps.keys()))
    has_repository = bool(overlay.repo.url or overlay.applier.source_ref)
    warnings = [] if has_repository else [f"there is no sync/ yet: set repo.url in {sources.overlay_path}"]
    sync = sync_objects(sources, apps, by_ref, autoscaled)
    return Rendering(sources.env, overlay.applier.type, by_ref, apps, sync, has_repository, autoscaled, tuple(warnings))


def _scopes(sources: Sources, manifests: Iterable[Manifest]) -> dict[Kind, bool]:
    """Whether each kind is namespaced, as far as that is known."""
    scopes = {}
    for manifest in manifests:
        kind = Kind.of(manifest.obj)
        if kind.builtin:
            scopes[kind] = kind not in CLUSTER_SCOPED
        if kind == CRD:
            scopes[defined_kind(manifest.obj)] = dig(manifest.obj, "spec", "scope") == "Namespaced"
    return scopes | (sources.lock.scopes() if sources.lock else {})
