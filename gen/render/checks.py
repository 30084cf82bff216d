"""What must never be in the output."""

from collections.abc import Iterable, Mapping

from gen.errors import InputError
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Ref
from gen.model.sources import Manifest


def unique(manifests: Iterable[Manifest]) -> dict[Ref, Manifest]:
    """The manifests by identity, in order. Two sources for one object would take turns overwriting it."""
    found: dict[Ref, Manifest] = {}
    for manifest in manifests:
        first = found.setdefault(manifest.ref, manifest)
        if first is not manifest:
            raise InputError(
                f"{manifest.ref} has two sources:\n  {first.origin}\n  {manifest.origin}",
                "Remove one of them.",
            )
    return dict(sorted(found.items()))


def check(manifest: Manifest, is_namespaced: Mapping[Kind, bool]) -> None:
    ref = manifest.ref
    if ref.kind == SECRET and (manifest.obj.get("data") or manifest.obj.get("stringData")):
        raise InputError(
            f"{manifest.origin}: {ref} is not encrypted",
            "Take it out of the project, and do not commit it.",
        )
    if is_namespaced.get(ref.kind) is True and not ref.namespace:
        raise InputError(f"{manifest.origin}: {ref} has no namespace", "Add metadata.namespace.")
    if is_namespaced.get(ref.kind) is False and ref.namespace:
        raise InputError(f"{manifest.origin}: {ref} is cluster-scoped", "Remove metadata.namespace.")
