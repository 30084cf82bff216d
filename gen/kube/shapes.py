"""Checks an object from a file or a dump as it is loaded, so that no later code need doubt its shape.

This is no validation: a wrong replica count passes. The table has only the mappings, lists and texts that our own
code relies on. Null is allowed for any field, as in Kubernetes, but not as an element of a list.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gen.errors import InputError
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import Path, format_wrong_path
from gen.words import before_colon


@dataclass(frozen=True)
class OrBoolean:
    shape: "Shape"


# `str` is text. A list is a list of its one element's shape. A mapping gives the shapes of those of its keys that
# matter, and may have others. ANY_KEY stands for all of them.
Shape = type[str] | Sequence["Shape"] | Mapping[str, "Shape"] | OrBoolean
ANY_KEY = "*"

_TEXT_MAP: Shape = {ANY_KEY: str}
_NAMED: Shape = {"name": str}
_CONTAINER: Shape = {"name": str, "image": str, "env": [_NAMED], "volumeMounts": [{}]}
_POD: Shape = {
    "metadata": {"labels": _TEXT_MAP},
    "spec": {"containers": [_CONTAINER], "initContainers": [_CONTAINER], "volumes": [{}]},
}
_WORKLOAD_SPEC: Shape = {"selector": {"matchLabels": _TEXT_MAP}, "template": _POD}
_WORKLOAD: Shape = {"spec": _WORKLOAD_SPEC}
_SERVICE_REFERENCE: Shape = {"name": str, "namespace": str}
_WEBHOOKS: Shape = {"webhooks": [{"clientConfig": {"service": _SERVICE_REFERENCE}}]}
_ROLE: Shape = {
    "rules": [{key: [str] for key in ("verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs")}]
}
_BINDING: Shape = {"roleRef": _NAMED, "subjects": [{"name": str, "namespace": str}]}

# A schema has schemas inside it, so this shape contains itself.
_SCHEMA: dict[str, Shape] = {}
_SCHEMA |= {
    "type": str,
    "$ref": str,
    "required": [str],
    "properties": {ANY_KEY: _SCHEMA},
    "additionalProperties": OrBoolean(_SCHEMA),
    "items": _SCHEMA,
    "allOf": [_SCHEMA],
    "oneOf": [_SCHEMA],
    "x-kubernetes-list-map-keys": [str],
    "x-kubernetes-validations": [{}],
}

_SHAPES: dict[Kind, Shape] = {
    kinds.API_SERVICE: {"spec": {"service": _SERVICE_REFERENCE}},
    kinds.CLUSTER_ROLE: _ROLE,
    kinds.CLUSTER_ROLE_BINDING: _BINDING,
    kinds.CRD: {
        "spec": {
            "versions": [{"name": str, "schema": {"openAPIV3Schema": _SCHEMA}}],
            "conversion": {"webhook": {"clientConfig": {"service": _SERVICE_REFERENCE}}},
        }
    },
    kinds.CRON_JOB: {"spec": {"jobTemplate": _WORKLOAD}},
    kinds.DAEMON_SET: _WORKLOAD,
    kinds.DEPLOYMENT: _WORKLOAD,
    kinds.HPA: {"spec": {"scaleTargetRef": {"name": str, "namespace": str}}},
    kinds.JOB: {"spec": _WORKLOAD_SPEC, "status": {"conditions": [{"type": str}]}},
    kinds.MUTATING_WEBHOOKS: _WEBHOOKS,
    kinds.POD: _POD,
    Kind("", "PodTemplate"): {"template": _POD},
    kinds.PV: {"spec": {"claimRef": {"namespace": str}}},
    kinds.PVC: {"spec": {"volumeName": str}},
    kinds.REPLICA_SET: _WORKLOAD,
    kinds.REPLICATION_CONTROLLER: {"spec": {"selector": _TEXT_MAP, "template": _POD}},
    kinds.ROLE: _ROLE,
    kinds.ROLE_BINDING: _BINDING,
    kinds.SECRET: {"data": {}, "stringData": {}},
    kinds.SERVICE: {"spec": {"selector": _TEXT_MAP, "ports": [_NAMED], "ipFamilies": [str]}},
    kinds.SERVICE_ACCOUNT: {"secrets": [{}]},
    kinds.STATEFUL_SET: _WORKLOAD,
    kinds.VALIDATING_WEBHOOKS: _WEBHOOKS,
}
_OWNER_KEYS = ("apiVersion", "kind", "name", "uid")


class Misfit(NamedTuple):
    path: Path
    expected: str


def check_object(document: Any, where: str) -> None:
    """Refuse a document that is no object, or that does not have the shape of its kind."""
    check_identity(document, where)
    check_shape(document, shape_of(Kind.of(document)), where)
    if Kind.of(document) == kinds.SECRET:
        _check_secret_keys(document, where)


def _check_secret_keys(secret: Obj, where: str) -> None:
    """Refuse an illegal key without naming it, since a slip of the hand may have put a value there."""
    for field in ("data", "stringData"):
        for number, key in enumerate(secret.get(field) or (), start=1):
            if not re.fullmatch(r"[-._a-zA-Z0-9]+", key):
                raise InputError(
                    f"{where}: {Ref.of(secret)}: key number {number} of {field} is not a legal key",
                    "Put a space after the colon. A key has only letters, digits and -_.",
                )


def shape_of(kind: Kind) -> Shape:
    return _SHAPES.get(kind, {})


def check_shape(obj: Obj, shape: Shape, where: str) -> None:
    if misfit := first_misfit(obj, shape):
        advice = "Put the value in quotes." if misfit.expected == "text" else "Correct it."
        raise InputError(
            f"{where}: {Ref.of(obj)}: {format_wrong_path(misfit.path)} should be {misfit.expected}", advice
        )


def first_misfit(value: Any, shape: Shape) -> Misfit | None:
    """Return the first field that does not have its shape, or None."""
    if isinstance(shape, dict):
        return _misfit_in_mapping(value, shape)
    if isinstance(shape, list):
        return _misfit_in_list(value, shape[0])
    if isinstance(shape, OrBoolean):
        return None if isinstance(value, bool) else first_misfit(value, shape.shape)
    return None if isinstance(value, str) else Misfit((), "text")


def _misfit_in_mapping(value: Any, shapes: Mapping[str, Shape]) -> Misfit | None:
    if not isinstance(value, dict):
        return Misfit((), "a mapping")
    if ANY_KEY in shapes:
        shapes = dict.fromkeys(value, shapes[ANY_KEY])
    for key, shape in shapes.items():
        child = value.get(key)
        if child is not None and (misfit := first_misfit(child, shape)):
            return Misfit((key, *misfit.path), misfit.expected)
    return None


def _misfit_in_list(value: Any, shape: Shape) -> Misfit | None:
    if not isinstance(value, list):
        return Misfit((), "a list")
    for index, element in enumerate(value):
        if misfit := first_misfit(element, shape):
            return Misfit((index, *misfit.path), misfit.expected)
    return None


def check_identity(document: Any, where: str) -> None:
    """Refuse a document that `Ref.of`, `labels`, `annotations` or `owner_references` could not read."""
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        value = dig(document, *path)
        if not value or not isinstance(value, str):
            raise InputError(
                f"{where}: not a Kubernetes object: {'.'.join(path)} is missing or is not text",
                "Give it an apiVersion, a kind and a metadata.name, or move it elsewhere.",
            )
    metadata = document["metadata"]
    namespace = metadata.get("namespace") or ""
    if not isinstance(namespace, str):
        raise InputError(f"{where}: metadata.namespace is not text", "Put the value in quotes.")
    for field in ("labels", "annotations"):
        _check_text_map(metadata.get(field) or {}, f"{where}: metadata.{field}")
    references = metadata.get("ownerReferences") or []
    if not isinstance(references, list) or not all(_is_owner_reference(reference) for reference in references):
        raise InputError(
            f"{where}: an owner reference lacks one of {', '.join(_OWNER_KEYS)}", "Complete it, or declare an owner."
        )
    if "/" in document["kind"] + metadata["name"] + namespace:
        raise InputError(f"{where}: a kind, name or namespace holds a slash", "Remove the slash.")


def _check_text_map(entries: Any, where: str) -> None:
    if not isinstance(entries, dict):
        raise InputError(f"{where} is not a mapping", "Write it as `key: value` lines.")
    for key, value in entries.items():
        if not isinstance(value, str):
            raise InputError(f"{where}.{before_colon(key)} is not text", "Put the value in quotes.")


def _is_owner_reference(reference: Any) -> bool:
    return all(isinstance(dig(reference, key), str) for key in _OWNER_KEYS)
