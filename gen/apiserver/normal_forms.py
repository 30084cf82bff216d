"""One spelling for each meaning, so that a manifest and a live object can be compared."""

import base64
from typing import Any

from gen.apiserver.defaults import fill_defaults, strip_defaults
from gen.apiserver.quantities import canonical_quantities
from gen.kube import kinds
from gen.kube.objects import Kind, Obj
from gen.kube.paths import without

# Go cannot tell these fields' zero from their absence, so the server does not store it.
_UNSTORED_ZEROS = frozenset(
    {"hostIPC", "hostNetwork", "hostPID", "readOnly", "stdin", "stdinOnce", "tty", "paused", "globalDefault"}
    | {"publishNotReadyAddresses", "insecureSkipTLSVerify", "hostPort", "nodePort", "initialDelaySeconds"}
    | {"minReadySeconds", "preserveUnknownFields", "deprecated", "priority", "nullable", "uniqueItems"}
    | {"exclusiveMinimum", "exclusiveMaximum", "x-kubernetes-int-or-string", "x-kubernetes-embedded-resource"}
)
# Mappings whose keys are the user's, and whose empty strings are values like any other.
_FREE_FORM = frozenset(
    {"annotations", "labels", "matchLabels", "data", "binaryData", "nodeSelector", "selector", "parameters"}
    | {"volumeAttributes"}
)
_DROPPED_WHEN_EMPTY = (_FREE_FORM - {"selector"}) | {"limits", "requests", "properties"}
_VERBATIM = frozenset({"storageClassName", "default", "example", "enum"})
_METADATA = ("name", "namespace", "labels", "annotations", "finalizers", "ownerReferences")


def as_sent(obj: Obj) -> Obj:
    """Without status and the server's own metadata, and with a Secret's text where the server puts it."""
    metadata = obj["metadata"]
    result = {key: value for key, value in obj.items() if key != "status"}
    result["metadata"] = {key: metadata[key] for key in _METADATA if metadata.get(key)}
    if Kind.of(obj) == kinds.SECRET and isinstance(texts := result.pop("stringData", None), dict):
        encoded = {key: base64.b64encode(str(text).encode()).decode() for key, text in texts.items()}
        result["data"] = (result.get("data") or {}) | encoded
    return result


def as_stored(obj: Obj, schema: Obj | None = None) -> Obj:
    """What the server would hold after creating this object, allocated values aside."""
    result, kind = as_sent(obj), Kind.of(obj)
    result = canonical_quantities(fill_defaults(_without_zeros(result) if kind.builtin else result, schema))
    pod = kinds.POD_TEMPLATES.get(kind)
    return result if pod is None else without(result, (*pod, "spec", "serviceAccount"))  # an old second name


def as_authored(obj: Obj, schema: Obj | None = None) -> Obj:
    """The least that means the same."""
    result = as_sent(obj)
    return strip_defaults(canonical_quantities(_without_zeros(result) if Kind.of(obj).builtin else result), schema)


def _without_zeros(value: Any) -> Any:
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
    if isinstance(empty, dict):
        return key in _DROPPED_WHEN_EMPTY
    if isinstance(empty, int | float):
        return key in _UNSTORED_ZEROS
    return empty is None or key not in _VERBATIM
