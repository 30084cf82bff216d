"""What must never be in the output."""

from collections.abc import Iterable, Mapping

from gen.apiserver.managed_fields import LAST_APPLIED
from gen.errors import InputError
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref, annotations, dig
from gen.kube.paths import leaves
from gen.model.manifest import Manifest
from gen.model.overlay import Overlay


def unique(manifests: Iterable[Manifest]) -> dict[Ref, Manifest]:
    """The manifests by identity, in order. Two sources for one object would take turns overwriting it."""
    found: dict[Ref, Manifest] = {}
    for manifest in manifests:
        first = found.setdefault(manifest.ref, manifest)
        if first is not manifest:
            raise InputError(
                f"{manifest.ref} has two sources:\n  {first.origin}\n  {manifest.origin}",
                "Remove one of them. `gitops-gen adopt` moves an adopted file onto a template.",
            )
    return dict(sorted(found.items()))


def check(manifest: Manifest, is_namespaced: Mapping[Kind, bool], overlay: Overlay) -> None:
    ref, obj = manifest.ref, manifest.obj
    if ref.kind == SECRET and not _is_encrypted(obj):
        raise InputError(
            f"{manifest.origin}: {ref} is not encrypted, in its data or its last-applied annotation",
            "Take it out of the project, or encrypt it with sops. Do not commit it as it is.",
        )
    if dig(obj, "sops", "mac") and overlay.secrets != "sops":
        raise InputError(
            f"{manifest.origin}: {ref} is encrypted, and the applier is not set to decrypt it",
            "With Flux, put `secrets: sops` in the overlay. Argo CD would write the ciphertext over the live value.",
        )
    if is_namespaced.get(ref.kind) is True and not ref.namespace:
        raise InputError(f"{manifest.origin}: {ref} has no namespace", "Add metadata.namespace.")
    if is_namespaced.get(ref.kind) is False and ref.namespace:
        raise InputError(f"{manifest.origin}: {ref} is cluster-scoped", "Remove metadata.namespace.")


def _is_encrypted(secret: Obj) -> bool:
    """sops leaves empty values as they are, and the copy that kubectl keeps in an annotation."""
    values = [value for _, value in leaves([secret.get("data"), secret.get("stringData")]) if value]
    return LAST_APPLIED not in annotations(secret) and all(
        dig(secret, "sops", "mac") and str(value).startswith("ENC[") for value in values
    )
