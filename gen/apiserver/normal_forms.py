"""Puts objects into normal forms, so that a manifest and a live object that mean the same compare equal."""

import base64

from gen.apiserver.defaults import fill_defaults, strip_defaults
from gen.apiserver.discarded import without_discarded
from gen.apiserver.quantities import canonical_quantities
from gen.apiserver.zero_values import without_zeros
from gen.kube import kinds
from gen.kube.objects import Kind, Obj
from gen.kube.paths import without

# Their controllers make a new revision when `1Gi` becomes `1073741824`. A Deployment's sees no change in that.
_COMPARE_TEMPLATES_AS_TEXT = (kinds.STATEFUL_SET, kinds.DAEMON_SET)
_AUTHORED_METADATA = ("name", "namespace", "labels", "annotations", "finalizers", "ownerReferences")


def as_sent(obj: Obj) -> Obj:
    """Return the object without its status and the server's own metadata.

    A Secret's `stringData` is moved into `data`, as the server does.
    """
    metadata = obj["metadata"]
    result = {key: value for key, value in obj.items() if key != "status"}
    result["metadata"] = {key: metadata[key] for key in _AUTHORED_METADATA if metadata.get(key)}
    if Kind.of(obj) == kinds.SECRET:
        string_data = result.pop("stringData", None)
        if isinstance(string_data, dict):
            encoded = {key: base64.b64encode(str(text).encode()).decode() for key, text in string_data.items()}
            result["data"] = (result.get("data") or {}) | encoded
    return result


def as_stored(obj: Obj, schema: Obj | None = None) -> Obj:
    """Return what the server would hold after creating this object, without the values that it allocates."""
    result = as_sent(obj)
    kind = Kind.of(obj)
    if kind.builtin:
        result = without_discarded(without_zeros(result))
    pod = kinds.POD_TEMPLATES.get(kind)
    result = canonical_quantities(fill_defaults(result, schema), pod if kind in _COMPARE_TEMPLATES_AS_TEXT else None)
    if pod is not None:
        result = without(result, (*pod, "spec", "serviceAccount"))  # the deprecated alias of serviceAccountName
    return result


def as_authored(obj: Obj, schema: Obj | None = None) -> Obj:
    """Return the shortest manifest that means the same as this object."""
    result = as_sent(obj)
    if Kind.of(obj).builtin:
        result = without_zeros(result)
    return strip_defaults(canonical_quantities(result), schema)
