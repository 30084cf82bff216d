"""Objects are plain dicts. This module says which object a dict is."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from gen.errors import InputError

Obj = dict[str, Any]

BUILTIN_GROUPS = frozenset({"", "apps", "autoscaling", "batch", "policy"}) | {
    f"{name}.k8s.io"
    for name in (
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
    )
}


class Kind(NamedTuple):
    """A kind in its API group. The version is no part of an object's identity."""

    group: str
    name: str

    @classmethod
    def of(cls, obj: Obj) -> "Kind":
        """The kind of an object, or of a reference that has `apiVersion` and `kind`."""
        return _kind(obj["apiVersion"], obj["kind"])

    @classmethod
    def parse(cls, text: str) -> "Kind":
        """The inverse of `str`: `Service`, `Deployment.apps`."""
        name, _, group = text.partition(".")
        return cls(group, name)

    @property
    def builtin(self) -> bool:
        return self.group in BUILTIN_GROUPS

    @property
    def label(self) -> str:
        """For people: the group is left out where everybody knows it."""
        return self.name if self.builtin else str(self)

    def __str__(self) -> str:
        return f"{self.name}.{self.group}" if self.group else self.name


@lru_cache(maxsize=1024)
def _kind(api_version: str, name: str) -> Kind:
    return Kind(api_version.rpartition("/")[0], name)


class Ref(NamedTuple):
    """One object in a cluster. `namespace` is empty for a cluster-scoped one."""

    kind: Kind
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Obj) -> "Ref":
        metadata = obj["metadata"]
        return cls(Kind.of(obj), metadata.get("namespace") or "", metadata["name"])

    @classmethod
    def parse(cls, key: str) -> "Ref":
        """The inverse of `key`. Kubernetes allows no slash in any of the three parts."""
        kind, namespace, name = key.split("/")
        return cls(Kind.parse(kind), namespace, name)

    @property
    def key(self) -> str:
        """For files: `Deployment.apps/shop/web`, `Namespace//shop`."""
        return f"{self.kind}/{self.namespace}/{self.name}"

    def __str__(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        return f"{self.kind.label} {name}"


def dig(value: Any, *keys: str) -> Any:
    """The value under these keys, or None where there is none."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def labels(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("labels") or {}


def annotations(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("annotations") or {}


def owner_references(obj: Obj) -> list[Obj]:
    return obj["metadata"].get("ownerReferences") or []


def with_metadata(obj: Obj, field: str, entries: Mapping[str, str]) -> Obj:
    """The object with these `labels` or `annotations` set. The same object, if it has them."""
    present = obj["metadata"].get(field) or {}
    if entries.items() <= present.items():
        return obj
    return {**obj, "metadata": {**obj["metadata"], field: {**present, **entries}}}


def objects_in(document: Any, where: str) -> Iterator[Obj]:
    """The objects in one YAML document: itself or, for a list as kubectl prints it, its items."""
    if str(dig(document, "kind")).endswith("List") and "items" in document:
        api_version, kind = document.get("apiVersion"), document["kind"].removesuffix("List")
        items = document["items"] or []
        for number, item in enumerate(items if isinstance(items, list) else [None], start=1):
            # The API's own lists leave out what their items have in common.
            typed = {"apiVersion": api_version, "kind": kind, **item} if isinstance(item, dict) else item
            yield from objects_in(typed, f"{where}, item {number}")
        return
    check_identity(document, where)
    yield document


def check_identity(document: Any, where: str) -> None:
    """Refuse a document that `Ref.of`, `labels` or `annotations` could not read."""
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        value = dig(document, *path)
        if not value or not isinstance(value, str):
            raise InputError(
                f"{where}: not a Kubernetes object: {'.'.join(path)} is missing or is not text",
                "Give it an apiVersion, a kind and a metadata.name, or move it elsewhere.",
            )
    metadata = document["metadata"]
    texts = {"namespace": metadata.get("namespace") or ""}
    for field in ("labels", "annotations"):
        entries = metadata.get(field) or {}
        if not isinstance(entries, dict):
            raise InputError(f"{where}: metadata.{field} is not a mapping", "Write it as `key: value` lines.")
        texts |= {f"{field}.{key}": value for key, value in entries.items()}
    for field, value in texts.items():
        if not isinstance(value, str):
            raise InputError(f"{where}: metadata.{field} is not text", "Put the value in quotes.")
    references = metadata.get("ownerReferences") or []
    keys = ("apiVersion", "kind", "name", "uid")
    if not isinstance(references, list) or not all(
        isinstance(dig(each, key), str) for each in references for key in keys
    ):
        raise InputError(
            f"{where}: an owner reference lacks one of {', '.join(keys)}", "Complete it, or declare an owner."
        )
    if "/" in document["kind"] + metadata["name"] + texts["namespace"]:
        raise InputError(f"{where}: a kind, name or namespace holds a slash", "Remove the slash.")
