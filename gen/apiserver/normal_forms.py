"""Puts objects into normal forms, so that a manifest and a live object that mean the same compare equal."""

import base64
from typing import Any

from gen.apiserver.defaults import fill_defaults, strip_defaults
from gen.apiserver.quantities import canonical_quantities
from gen.kube import kinds
from gen.kube.objects import Kind, Obj
from gen.kube.paths import without

# Go cannot tell these fields' zero from their absence, so the server does not store it.
_UNSTORED_ZEROS = frozenset(
    {
        "hostIPC",
        "hostNetwork",
        "hostPID",
        "readOnly",
        "stdin",
        "stdinOnce",
        "tty",
        "paused",
        "globalDefault",
        "publishNotReadyAddresses",
        "insecureSkipTLSVerify",
        "hostPort",
        "nodePort",
        "initialDelaySeconds",
        "minReadySeconds",
        "preserveUnknownFields",
        "deprecated",
        "priority",
        "nullable",
        "uniqueItems",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "x-kubernetes-int-or-string",
        "x-kubernetes-embedded-resource",
    }
)
# Mappings whose keys are the user's, and whose empty strings are values like any other.
_FREE_FORM = frozenset(
    {
        "annotations",
        "labels",
        "matchLabels",
        "data",
        "binaryData",
        "nodeSelector",
        "selector",
        "parameters",
        "volumeAttributes",
    }
)
_DROPPED_WHEN_EMPTY = (_FREE_FORM - {"selector"}) | {"limits", "requests", "properties"}
# An empty string or list means something in these fields, and nothing inside them is dropped.
_VERBATIM = frozenset({"storageClassName", "default", "example", "enum"})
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
        result = _without_zeros(result)
    result = canonical_quantities(fill_defaults(result, schema))
    pod = kinds.POD_TEMPLATES.get(kind)
    if pod is not None:
        result = without(result, (*pod, "spec", "serviceAccount"))  # the deprecated alias of serviceAccountName
    return result


def as_authored(obj: Obj, schema: Obj | None = None) -> Obj:
    """Return the shortest manifest that means the same as this object."""
    result = as_sent(obj)
    if Kind.of(obj).builtin:
        result = _without_zeros(result)
    return strip_defaults(canonical_quantities(result), schema)


def _without_zeros(value: Any) -> Any:
    """Return a copy without the null, zero and empty values that the server does not store."""
    if isinstance(value, list):
        return [_without_zeros(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if item or not _is_unstored(key, item):
            is_nested = isinstance(item, dict | list) and key not in _FREE_FORM and key not in _VERBATIM
            kept[key] = _without_zeros(item) if is_nested else item
    return kept


def _is_unstored(key: str, empty: Any) -> bool:
    """Say whether the server drops this null, zero or empty value from a field of this name."""
    if isinstance(empty, dict):
        return key in _DROPPED_WHEN_EMPTY
    if isinstance(empty, int | float):
        return key in _UNSTORED_ZEROS
    return empty is None or key not in _VERBATIM
