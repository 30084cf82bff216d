"""Lists the Secrets that a rebuilt cluster needs, and that nothing in git will make."""

from collections.abc import Container

from gen.adopt.selection import Selection
from gen.kube import kinds
from gen.kube.controllers import made_from, secrets_made_by_job
from gen.kube.needs import needs_of
from gen.kube.objects import Kind, Ref, owner_references
from gen.model import reasons
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot


def missing_secrets(selection: Selection, rendering: Rendering, snapshot: Snapshot) -> dict[Ref, tuple[Ref, ...]]:
    """Return the Secrets that a rebuild would lack, with what needs them. They need not have been listed."""
    users: dict[Ref, list[Ref]] = {}
    optional: set[Ref] = set()
    for ref in sorted({*selection.taken, *selection.in_git} & rendering.manifests.keys()):
        needs = [need for need in needs_of(rendering.manifests[ref].obj) if need.target.kind == kinds.SECRET]
        optional.update(need.target for need in needs if need.is_optional)
        for secret in {need.target for need in needs if not need.is_optional}:
            users.setdefault(secret, []).append(ref)
    for ref, reason in selection.left_out.items():
        if reason.cause == reasons.SECRET and ref not in optional:
            users.setdefault(ref, [])
    if not users:
        return {}

    made = set(rendering.manifests)
    for manifest in rendering.manifests.values():
        made.update(made_from(manifest.obj), secrets_made_by_job(manifest.obj))
    return {
        secret: tuple(refs)
        for secret, refs in sorted(users.items())
        if secret not in made and not _has_controller_in(secret, rendering.manifests, snapshot)
    }


def _has_controller_in(secret: Ref, in_git: Container[Ref], snapshot: Snapshot) -> bool:
    """Say whether an operator made the Secret for a custom object that is in git, and so will make it again."""
    live = snapshot.objects.get(secret)
    for owner in owner_references(live) if live else ():
        kind = Kind.of(owner)
        refs = (Ref(kind, secret.namespace, owner["name"]), Ref(kind, "", owner["name"]))
        if owner.get("controller") and not kind.builtin and any(ref in in_git for ref in refs):
            return True
    return False
