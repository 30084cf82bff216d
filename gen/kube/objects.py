"""Objects are plain dicts. This module says which object a dict is."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from gen.words import printable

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
        "lifecycle",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
        "storagemigration",
    )
}


class Kind(NamedTuple):
    """A kind in its API group. The version is no part of an object's identity."""

    group: str
    name: str

    @classmethod
    def of(cls, obj: Obj) -> "Kind":
        """Return the kind of an object, or of a reference that has `apiVersion` and `kind`."""
        return _kind(obj["apiVersion"], obj["kind"])

    @classmethod
    def in_version(cls, api_version: str, name: str) -> "Kind":
        return _kind(api_version, name)

    @classmethod
    def parse(cls, text: str) -> "Kind":
        """Read a kind as `str` writes it: `Service`, `Deployment.apps`."""
        name, _, group = text.partition(".")
        return cls(group, name)

    @property
    def builtin(self) -> bool:
        return self.group in BUILTIN_GROUPS

    @property
    def label(self) -> str:
        """The kind for people to read, without its group where everybody knows that."""
        return self.name if self.builtin else str(self)

    def api_version(self, version: str) -> str:
        """Return the `apiVersion` that an object of this kind has in one version."""
        return f"{self.group}/{version}" if self.group else version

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
        parts = (_kind(obj["apiVersion"], obj["kind"]), metadata.get("namespace") or "", metadata["name"])
        return tuple.__new__(cls, parts)  # which is quicker than `cls`, and this runs dozens of times for each object

    @classmethod
    def parse(cls, key: str) -> "Ref":
        """Read a `key`. Kubernetes allows no slash in any of the three parts."""
        kind, namespace, name = key.split("/")
        return cls(Kind.parse(kind), namespace, name)

    @property
    def key(self) -> str:
        """The object as our files name it: `Deployment.apps/shop/web`, `Namespace//shop`."""
        return f"{self.kind}/{self.namespace}/{self.name}"

    def __str__(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        return printable(f"{self.kind.label} {name}")


def dig(value: Any, *keys: str) -> Any:
    """Return the value under these keys, or None where there is none."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def version_of(api_version: str) -> str:
    """Return an apiVersion without its group: `v1` for `apps/v1`."""
    return api_version.rpartition("/")[2]


def labels(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("labels") or {}


def annotations(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("annotations") or {}


def owner_references(obj: Obj) -> list[Obj]:
    return obj["metadata"].get("ownerReferences") or []


def with_metadata(obj: Obj, field: str, entries: Mapping[str, str]) -> Obj:
    """Return the object with these `labels` or `annotations` set, or the very same object if it has them."""
    present = obj["metadata"].get(field) or {}
    if entries.items() <= present.items():
        return obj
    return {**obj, "metadata": {**obj["metadata"], field: {**present, **entries}}}
