"""What must never be in the output."""

from collections.abc import Iterable

from gen import secrets
from gen.apiserver.managed_fields import LAST_APPLIED
from gen.errors import InputError
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref, annotations
from gen.kube.paths import leaves
from gen.model.manifest import Manifest
from gen.render.namespacing import Scopes
from gen.secrets.policy import SecretPolicy


def by_ref(manifests: Iterable[Manifest]) -> dict[Ref, Manifest]:
    """Index manifests, and refuse two for one object: they would take turns overwriting it."""
    found: dict[Ref, Manifest] = {}
    for manifest in manifests:
        first = found.setdefault(manifest.ref, manifest)
        if first is not manifest:
            raise two_sources(first, manifest)
    return found


def two_sources(first: Manifest, second: Manifest) -> InputError:
    return InputError(
        f"{first.ref} has two sources:\n  {first.origin}\n  {second.origin}",
        "Remove one of them. `gitops-gen adopt` moves an adopted file onto a template.",
    )


def check_secret(manifest: Manifest, policy: SecretPolicy) -> None:
    """Refuse a Secret in plain text, and ciphertext that nothing would decrypt."""
    obj = manifest.obj
    if manifest.ref.kind == SECRET and _shows_a_value(obj):
        ciphers = " or ".join(cipher.name for cipher in secrets.CIPHERS)
        raise InputError(
            f"{manifest.origin}: {manifest.ref} is not encrypted, in its data or its last-applied annotation",
            f"Do not commit it as it is. Take it out of the project, encrypt it with {ciphers}, "
            f"or adopt it with {secrets.modes_for_any_applier()}.",
        )
    cipher = secrets.cipher_of(obj)
    if cipher and cipher is not policy.cipher and cipher.is_envelope_complete(obj):
        raise InputError(
            f"{manifest.origin}: {manifest.ref} is encrypted, and the applier is not set to decrypt it",
            cipher.advice_to_apply,
        )


def _shows_a_value(secret: Obj) -> bool:
    """Say whether a Secret has plain text. A cipher leaves empty values alone, and kubectl's copy in an annotation."""
    if LAST_APPLIED in annotations(secret):
        return True
    values = [value for _, value in leaves([secret.get("data"), secret.get("stringData")]) if value]
    cipher = secrets.cipher_of(secret)
    if cipher is None or not cipher.is_envelope_complete(secret):
        return bool(values)
    return not all(cipher.is_ciphertext(value) for value in values)


def check_namespace(manifest: Manifest, scopes: Scopes) -> None:
    ref = manifest.ref
    is_namespaced = scopes.get(ref.kind)
    if is_namespaced is True and not ref.namespace:
        raise InputError(f"{manifest.origin}: {ref} has no namespace", "Add metadata.namespace.")
    if is_namespaced is False and ref.namespace:
        raise InputError(f"{manifest.origin}: {ref} is cluster-scoped", "Remove metadata.namespace.")
