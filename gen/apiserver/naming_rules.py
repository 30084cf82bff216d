"""Checks names, keys, labels and quantities against the server's rules."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gen.apiserver.quantities import parse_quantity, quantities_in
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, annotations
from gen.kube.paths import Path, find, get
from gen.kube.references import containers

DNS_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
SUBDOMAIN = r"(?=[^/]{1,253}(/|$))[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
LABEL_VALUE = r"([A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?"
LABEL_KEY = rf"({SUBDOMAIN}/)?(?=.){LABEL_VALUE}"
DATA_KEY = r"(?!\.\.|\.$)[A-Za-z0-9._-]{1,253}"
ANNOTATION_BYTES = 256 << 10


class _NameRule(NamedTuple):
    pattern: str
    description: str  # completes "should be ..."


_DNS_LABEL_RULE = _NameRule(DNS_LABEL, "at most 63 lower-case letters, digits and inner hyphens")
_SUBDOMAIN_CHARACTERS = "lower-case letters, digits, dots and inner hyphens"
_SUBDOMAIN_RULE = _NameRule(SUBDOMAIN, f"at most 253 {_SUBDOMAIN_CHARACTERS}")
_PATH_SEGMENT_RULE = _NameRule(r"(?!\.\.?$)[^/%]+", "free of / and %")
# The name of any other kind is a subdomain.
_NAME_RULES = {
    kinds.NAMESPACE: _DNS_LABEL_RULE,
    kinds.STATEFUL_SET: _DNS_LABEL_RULE,
    kinds.SERVICE: _DNS_LABEL_RULE,  # before Kubernetes 1.36, it must also start with a letter
    kinds.JOB: _NameRule(rf"(?=.{{1,63}}$){SUBDOMAIN}", f"at most 63 {_SUBDOMAIN_CHARACTERS}"),
    kinds.CRON_JOB: _NameRule(rf"(?=.{{1,52}}$){SUBDOMAIN}", f"at most 52 {_SUBDOMAIN_CHARACTERS}"),
    kinds.ROLE: _PATH_SEGMENT_RULE,
    kinds.ROLE_BINDING: _PATH_SEGMENT_RULE,
    kinds.CLUSTER_ROLE: _PATH_SEGMENT_RULE,
    kinds.CLUSTER_ROLE_BINDING: _PATH_SEGMENT_RULE,
    kinds.API_SERVICE: _PATH_SEGMENT_RULE,
    Kind("certificates.k8s.io", "ClusterTrustBundle"): _PATH_SEGMENT_RULE,
}
_METADATA_FIELDS = frozenset(
    {
        "name",
        "generateName",
        "namespace",
        "labels",
        "annotations",
        "finalizers",
        "ownerReferences",
        "uid",
        "selfLink",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "managedFields",
    }
)


@lru_cache(maxsize=1 << 14)
def is_legal(pattern: str, text: object) -> bool:
    """Say whether `text` is a string that matches the whole pattern."""
    return isinstance(text, str) and bool(re.fullmatch(pattern, text))


def annotation_bytes(obj: Obj) -> int:
    """Return the size of the object's annotations, as the server counts it against ANNOTATION_BYTES."""
    return sum(len(f"{key}{value}".encode()) for key, value in annotations(obj).items())


def faults(obj: Obj, *, has_been_live: bool) -> Iterator[tuple[Path, str]]:
    """Yield the path of each field that the server would refuse, with what is wrong.

    An aggregated API has its own rules for names, so the name of an object that has been live is not checked.
    """
    kind = Kind.of(obj)
    for path, rule in _name_rules(obj, kind, has_been_live):
        if not is_legal(rule.pattern, str(get(obj, path))):
            yield path, f"should be {rule.description}"
    for key in sorted(obj["metadata"].keys() - _METADATA_FIELDS):
        yield ("metadata", key), "is not a known field"
    yield from _label_and_annotation_faults(obj, kind)
    for path, value in quantities_in(obj):
        if value is not None and parse_quantity(value) is None:
            yield path, "should be a quantity such as 500m or 256Mi"
    if kind in (kinds.CONFIG_MAP, kinds.SECRET):
        yield from _data_key_faults(obj)
    if annotation_bytes(obj) > ANNOTATION_BYTES:
        yield ("metadata", "annotations"), "should be at most 256 KiB in all"


def _name_rules(obj: Obj, kind: Kind, has_been_live: bool) -> list[tuple[Path, _NameRule]]:
    """Return the path of each name to check, with its rule."""
    rules: list[tuple[Path, _NameRule]] = []
    if not has_been_live:
        rules.append((("metadata", "name"), _NAME_RULES.get(kind, _SUBDOMAIN_RULE)))
    if obj["metadata"].get("namespace"):
        rules.append((("metadata", "namespace"), _DNS_LABEL_RULE))
    for path, _ in containers(obj):
        rules.append(((*path, "name"), _DNS_LABEL_RULE))
    return rules


def _label_and_annotation_faults(obj: Obj, kind: Kind) -> Iterator[tuple[Path, str]]:
    """Yield the faults in the labels and annotations of the object, and of its pod template."""
    for parent in {(), kinds.POD_TEMPLATES.get(kind, ())}:
        for field in ("labels", "annotations"):
            path = (*parent, "metadata", field)
            entries = get(obj, path)
            if not isinstance(entries, dict):
                continue
            for key, value in entries.items():
                if not is_legal(LABEL_KEY, key if field == "labels" else key.lower()):
                    yield (*path, key), "is not a legal key"
                elif field == "labels" and not is_legal(LABEL_VALUE, str(value or "")):
                    yield (*path, key), "should be at most 63 letters, digits and inner -_."


def _data_key_faults(obj: Obj) -> Iterator[tuple[Path, str]]:
    for pattern in ("data.*", "binaryData.*", "stringData.*"):
        for path, _ in find(obj, pattern):
            if not is_legal(DATA_KEY, path[-1]):
                yield path, "is not a legal key"
