"""A Secret's outline: all that a stand-in says about it, but for the values."""

from collections.abc import Iterable

from gen.kube.objects import Obj, Ref, dig

MARK_FIELDS = ("labels", "annotations")
# What the controllers keep on the Secrets that they make, or are told by.
_CONTROLLERS_PREFIXES = ("sealedsecrets.bitnami.com/", "reconcile.external-secrets.io/")
_DEFAULT_TYPE = "Opaque"


def outline_of(secret: Obj) -> Obj:
    return make_outline(Ref.of(secret), secret, secret.get("data") or (), bool(secret.get("immutable")))


def make_outline(ref: Ref, template: Obj, keys: Iterable[str], is_immutable: bool) -> Obj:
    """Return an outline. `template` has a Secret's `metadata` and `type`."""
    metadata: Obj = {"name": ref.name, "namespace": ref.namespace}
    for field in MARK_FIELDS:
        entries = entries_of(template, field)
        if kept := {key: value for key, value in entries.items() if not key.startswith(_CONTROLLERS_PREFIXES)}:
            metadata[field] = kept
    outline: Obj = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
    outline |= {"type": template.get("type") or _DEFAULT_TYPE, "data": dict.fromkeys(sorted(keys), "")}
    if is_immutable:
        outline["immutable"] = True
    return outline


def with_outline_in(template: Obj, outline: Obj) -> Obj:
    """Return a stand-in's template with the outline's labels, annotations and type. The controller's marks stay."""
    metadata = mapping_at(template, "metadata")
    for field in MARK_FIELDS:
        marks = {
            key: value for key, value in entries_of(template, field).items() if key.startswith(_CONTROLLERS_PREFIXES)
        }
        metadata = metadata | {field: entries_of(outline, field) | marks}
    metadata = {key: value for key, value in metadata.items() if value != {}}
    changed = template | {"metadata": metadata, "type": outline.get("type", _DEFAULT_TYPE)}
    return {key: value for key, value in changed.items() if value != {}}


def entries_of(secret: Obj, field: str) -> Obj:
    """Return a Secret's `data`, `labels` or `annotations`."""
    if field in MARK_FIELDS:
        return mapping_at(secret, "metadata", field)
    return mapping_at(secret, field)


def mapping_at(obj: Obj, *keys: str) -> Obj:
    """Return the mapping under these keys, or an empty one. A hand-written stand-in may have any shape."""
    value = dig(obj, *keys)
    return value if isinstance(value, dict) else {}
