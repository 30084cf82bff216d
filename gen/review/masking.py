"""Hides the secret values in a change's fields."""

from collections.abc import Iterable
from typing import Any

from gen import secrets
from gen.credentials import find_credentials
from gen.kube.differences import Difference
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Path, get, leaves
from gen.model.changes import HIDDEN, FieldChange
from gen.secrets.outlines import entries_of
from gen.secrets.own_values import revealing_marks
from gen.secrets.sealed import CIPHERTEXT

_PUBLIC_SECRET_FIELDS = ("metadata", "type", "immutable")


def mask(found: Iterable[Difference], old: Obj, new: Obj) -> tuple[FieldChange, ...]:
    """Hide a Secret's values wherever they are, and whatever is or was in a field that seems to hold a credential."""
    found = list(found)
    shown = {value for each in found for _, value in leaves([each.before, each.after]) if isinstance(value, str)}
    paths = [path for obj, other in ((old, new), (new, old)) for path in _secret_fields(obj, other, shown)]
    hidden = {value for path in paths for obj in (old, new) if isinstance(value := get(obj, path), str | int)}

    def hide(value: Any, everything: bool) -> Any:
        if isinstance(value, dict):
            return {key: hide(item, everything) for key, item in value.items()}
        if isinstance(value, list):
            return [hide(item, everything) for item in value]
        if value is not ABSENT and (everything or value in hidden):
            return HIDDEN
        return value

    is_secret = Kind.of(old) == SECRET
    fields = []
    for path, before, after in found:
        # Ciphertext is no secret, but tells a reader nothing.
        everything = path[:2] == CIPHERTEXT or (is_secret and _is_private(path, after))
        fields.append(FieldChange(path, hide(before, everything), hide(after, everything)))
    return tuple(fields)


def _is_private(path: Path, after: Any) -> bool:
    """Say whether a Secret's field is never shown. An annotation that git lacks may have a value of long ago."""
    return path[0] not in _PUBLIC_SECRET_FIELDS or (path[0] == "metadata" and after is ABSENT)


def _secret_fields(obj: Obj, other_version: Obj, shown: set[str]) -> list[Path]:
    if Kind.of(obj) != SECRET:
        not_shown = {value for _, value in leaves(obj) if isinstance(value, str)} - shown
        return [credential.path for credential in find_credentials(obj, known_texts=not_shown)]
    paths = revealing_marks(obj, other_version)
    values = [value for field in ("data", "stringData") for value in entries_of(obj, field).values()]
    if any(cipher.is_ciphertext(value) for cipher in secrets.CIPHERS for value in values):
        # With no key, any annotation could be a copy of a value.
        paths += [("metadata", "annotations", key) for key in entries_of(obj, "annotations")]
    return paths
