"""Fields that the server fills in once. No manager holds them, so they stay when the manifest moves on."""

from collections.abc import Iterator

from gen.apiserver.defaults import fill_defaults
from gen.apiserver.normal_forms import as_sent, as_stored
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import Path, format_path, with_value
from gen.review.isolation import NETWORK_POLICY
from gen.words import short_list

_POLICY_TYPES = ("spec", "policyTypes")
_FILLED_ONCE = {
    NETWORK_POLICY: _POLICY_TYPES,
    kinds.DEPLOYMENT: ("spec", "strategy", "rollingUpdate"),
    kinds.STATEFUL_SET: ("spec", "updateStrategy", "rollingUpdate"),
}


def account_fields(kind: Kind) -> list[tuple[str, ...]]:
    """Return the paths of a pod's `serviceAccountName` and of its old alias. The server fills each from the other."""
    if kind not in kinds.POD_TEMPLATES:
        return []
    return [(*kinds.POD_TEMPLATES[kind], "spec", name) for name in ("serviceAccountName", "serviceAccount")]


def with_kept_fields(after: Obj, before: Obj) -> Obj:
    """Return the new manifest with those of these fields that the server filled in for the old one."""
    kind = Kind.of(before)
    paths = account_fields(kind)
    if kind in _FILLED_ONCE:
        paths.append(_FILLED_ONCE[kind])
    unwritten = [path for path in paths if not dig(before, *path) and not dig(after, *path)]
    if not unwritten:
        return after
    filled = fill_defaults(as_sent(before))
    for path in unwritten:
        if value := dig(filled, *path):
            after = with_value(after, path, value)
    return after


def stale_fields(manifest: Obj, outcome: Obj) -> Iterator[str]:
    """Describe each such field that makes the object mean something else than its manifest, with the remedy."""
    kind = Kind.of(manifest)
    if kind == NETWORK_POLICY and not dig(manifest, *_POLICY_TYPES):
        types = dig(as_stored(outcome), *_POLICY_TYPES)
        if isinstance(types, list) and types != dig(as_stored(manifest), *_POLICY_TYPES):
            effect = "all egress is denied" if "Egress" in types else "its egress rules do nothing"
            yield f"spec.policyTypes stays {short_list(types)}, so {effect}. Write spec.policyTypes in the file"
    if paths := account_fields(kind):
        wanted, account = (_account(obj, paths) for obj in (manifest, outcome))
        if wanted != account and not dig(manifest, *paths[0]):
            yield _stale_account(paths[0], account, wanted)


def _account(obj: Obj, paths: list[tuple[str, ...]]) -> str:
    return next((str(name) for path in paths if (name := dig(obj, *path))), "default")


def _stale_account(path: Path, account: str, wanted: str) -> str:
    return (
        f"{format_path(path)} stays {account}, because the server keeps it and its alias serviceAccount in step. "
        f"Write `serviceAccountName: {wanted}` in the file"
    )
