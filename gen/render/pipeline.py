"""The steps from an environment's sources to its output, in order."""

from collections.abc import Iterable
from dataclasses import dataclass

from gen.kube.kinds import CLUSTER_SCOPED, CRD
from gen.kube.objects import Kind, Ref, dig
from gen.kube.paths import without
from gen.kube.references import defined_kind
from gen.model.sources import Manifest, Sources
from gen.render.checks import check, unique
from gen.render.labels import labelled


@dataclass(frozen=True)
class Rendering:
    env: str
    manifests: dict[Ref, Manifest]


def render(sources: Sources, *, without_owners: bool = False) -> Rendering:
    manifests = labelled([Manifest.of(document) for document in sources.adopted], sources)
    if without_owners:
        owners = ("metadata", "ownerReferences")
        manifests = [each.then("--without-owners", without(each.obj, owners)) for each in manifests]
    is_namespaced = _scopes(sources, manifests)
    for manifest in manifests:
        check(manifest, is_namespaced)
    return Rendering(sources.env, unique(manifests))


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
