"""Says which lists the server merges element by element, and by which fields."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from gen.kube.kinds import SERVICE, SERVICE_ACCOUNT
from gen.kube.objects import Kind, Obj
from gen.kube.paths import KEY_DEFAULTS, Item, Path

# By the name of the list, in any built-in kind. Lists that are not here are replaced whole.
KEYS: dict[str, tuple[str, ...]] = {
    "claims": ("name",),
    "compositePodGroupTemplates": ("name",),
    "containers": ("name",),
    "env": ("name",),
    "ephemeralContainers": ("name",),
    "evictionResponders": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "initContainers": ("name",),
    "matchConditions": ("name",),
    "ownerReferences": ("uid",),
    "podGroupTemplates": ("name",),
    "resourceClaims": ("name",),
    "schedulingGates": ("name",),
    "secrets": ("name",),
    "topologySpreadConstraints": ("topologyKey", "whenUnsatisfiable"),
    "variables": ("name",),
    "volumeDevices": ("devicePath",),
    "volumeMounts": ("mountPath",),
    "volumes": ("name",),
    "webhooks": ("name",),
}
CONTAINER_PORT = ("containerPort", "protocol")
SERVICE_PORT = ("port", "protocol")
EXCEPTIONS: dict[tuple[Kind, Path], tuple[str, ...]] = {
    (SERVICE, ("spec", "ports")): SERVICE_PORT,
    (SERVICE_ACCOUNT, ("imagePullSecrets",)): (),
    (Kind("admissionregistration.k8s.io", "MutatingAdmissionPolicy"), ("spec", "variables")): (),
}
KEY_FIELDS = frozenset(field for key in (*KEYS.values(), CONTAINER_PORT, SERVICE_PORT) for field in key)


def merge_key(kind: Kind, path: Path) -> tuple[str, ...]:
    """Return the fields that identify an element of the list at `path`, or () if the list is replaced whole."""
    if not kind.builtin and path[0] != "metadata":
        return ()
    if (kind, path) in EXCEPTIONS:
        return EXCEPTIONS[kind, path]
    if path[-1] == "ports" and path[-3:-2] in (("containers",), ("initContainers",)):
        return CONTAINER_PORT
    return KEYS.get(path[-1], ()) if isinstance(path[-1], str) else ()


def is_merged_by_value(kind: Kind, path: Path) -> bool:
    """Say whether the list at `path` is a set of strings, to which a patch adds."""
    return path[-2:] == ("metadata", "finalizers") and (kind.builtin or len(path) == 2)


def elements_by_key(elements: list[Any], fields: tuple[str, ...]) -> dict[Item, Any] | None:
    """Return the elements by their keys, in order, or None unless each has a unique key."""
    items = _element_keys(elements, fields)
    keyed = dict(zip(items, elements, strict=False))
    return keyed if len(keyed) == len(elements) else None


def _element_keys(elements: list[Any], fields: tuple[str, ...]) -> list[Item]:
    """Return the keys of those elements that have a complete one."""
    items = []
    for element in elements:
        if fields and isinstance(element, dict):
            key = [(name, element.get(name, KEY_DEFAULTS.get(name))) for name in fields]
            for _, value in key:
                if not isinstance(value, (str, int)):
                    break
            else:
                items.append(Item(tuple(key)))
    return items


def duplicate_keys(obj: Obj) -> Iterator[Path]:
    """Yield the path of each key that several elements of a list share.

    `kubectl create` accepts such a list, and server-side apply does not.
    """
    kind = Kind.of(obj)

    def search(value: Any, path: Path) -> Iterator[Path]:
        if isinstance(value, list) and len(value) > 1:
            counts = Counter(_element_keys(value, merge_key(kind, path)))
            for item, count in counts.items():
                if count > 1:
                    yield (*path, item)
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in entries:
            if isinstance(child, (dict, list)):
                yield from search(child, (*path, key))

    return search(obj, ())
