"""The names, keys, labels and quantities that the server accepts."""

import re
from collections.abc import Iterator
from functools import lru_cache

from gen.apiserver.quantities import amount, quantities_in
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, annotations
from gen.kube.paths import Path, find, get
from gen.kube.references import containers

DNS_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
SUBDOMAIN = r"(?=[^/]{1,253}(/|$))[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*"
LABEL_VALUE = r"([A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?"
LABEL_KEY = rf"({SUBDOMAIN}/)?(?=.){LABEL_VALUE}"
_DATA_KEY = r"(?!\.\.|\.$)[A-Za-z0-9._-]{1,253}"
ANNOTATION_BYTES = 256 << 10

_AS_LABEL = (DNS_LABEL, "at most 63 lower-case letters, digits and inner hyphens")
_AS_SUBDOMAIN = (SUBDOMAIN, "at most 253 lower-case letters, digits, dots and inner hyphens")
_AS_PATH_SEGMENT = (r"(?!\.\.?$)[^/%]+", "free of / and %")
_NAMES = {
    kinds.NAMESPACE: _AS_LABEL,
    kinds.STATEFUL_SET: _AS_LABEL,
    kinds.SERVICE: (rf"(?=[a-z]){DNS_LABEL}", f"{_AS_LABEL[1]}, starting with a letter"),
    kinds.JOB: (rf"(?=.{{1,63}}$){SUBDOMAIN}", _AS_SUBDOMAIN[1].replace("253", "63")),
    kinds.CRON_JOB: (rf"(?=.{{1,52}}$){SUBDOMAIN}", _AS_SUBDOMAIN[1].replace("253", "52")),
    **dict.fromkeys(
        (kinds.ROLE, kinds.ROLE_BINDING, kinds.CLUSTER_ROLE, kinds.CLUSTER_ROLE_BINDING, kinds.API_SERVICE),
        _AS_PATH_SEGMENT,
    ),
}
_METADATA = frozenset(
    {"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "uid", "selfLink"}
    | {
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
    return isinstance(text, str) and bool(re.fullmatch(pattern, text))


def annotation_bytes(obj: Obj) -> int:
    return sum(len(f"{key}{value}".encode()) for key, value in annotations(obj).items())


def faults(obj: Obj, *, has_been_live: bool) -> Iterator[tuple[Path, str]]:
    """An aggregated API has rules of its own for names, so one that has been live is taken to be legal."""
    kind, metadata = Kind.of(obj), obj["metadata"]
    rules: list[tuple[Path, tuple[str, str]]] = (
        [] if has_been_live else [(("metadata", "name"), _NAMES.get(kind, _AS_SUBDOMAIN))]
    )
    rules += [(("metadata", "namespace"), _AS_LABEL)] if metadata.get("namespace") else []
    rules += [((*path, "name"), _AS_LABEL) for path, _ in containers(obj)]
    yield from (
        (path, f"should be {words}") for path, (pattern, words) in rules if not is_legal(pattern, str(get(obj, path)))
    )
    yield from ((("metadata", key), "is not a known field") for key in sorted(metadata.keys() - _METADATA))
    for parent in {(), kinds.POD_TEMPLATES.get(kind, ())}:
        for field in ("labels", "annotations"):
            entries = get(obj, (*parent, "metadata", field))
            for key, value in entries.items() if isinstance(entries, dict) else ():
                if not is_legal(LABEL_KEY, key if field == "labels" else key.lower()):
                    yield (*parent, "metadata", field, key), "is not a legal key"
                elif field == "labels" and not is_legal(LABEL_VALUE, str(value or "")):
                    yield (*parent, "metadata", field, key), "should be at most 63 letters, digits and inner -_."
    for path, value in quantities_in(obj):
        if value is not None and amount(value) is None:
            yield path, "should be a quantity such as 500m or 256Mi"
    for pattern in ("data.*", "binaryData.*", "stringData.*") if kind in (kinds.CONFIG_MAP, kinds.SECRET) else ():
        yield from ((path, "is not a legal key") for path, _ in find(obj, pattern) if not is_legal(_DATA_KEY, path[-1]))
    if annotation_bytes(obj) > ANNOTATION_BYTES:
        yield ("metadata", "annotations"), "should be at most 256 KiB in all"
