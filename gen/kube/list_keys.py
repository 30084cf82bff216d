"""Which lists the server merges element by element, and by which fields."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from gen.kube.kinds import SERVICE, SERVICE_ACCOUNT
from gen.kube.objects import Kind, Obj
from gen.kube.paths import Item, Path

# By the name of the list, in any built-in kind. Lists that are not here are replaced whole.
KEYS: dict[str, tuple[str, ...]] = {
    "claims": ("name",),
    "containers": ("name",),
    "env": ("name",),
    "ephemeralContainers": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "initContainers": ("name",),
    "matchConditions": ("name",),
    "ownerReferences": ("uid",),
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
}
KEY_FIELDS = frozenset(field for key in (*KEYS.values(), CONTAINER_PORT, SERVICE_PORT) for field in key)


def server_key(kind: Kind, path: Path) -> tuple[str, ...]:
    """The fields that tell the elements of this list apart. Empty where the list is one value."""
    if not kind.builtin and path[0] != "metadata":
        return ()
    if (kind, path) in EXCEPTIONS:
        return EXCEPTIONS[kind, path]
    if path[-1] == "ports" and path[-3:-2] in (("containers",), ("initContainers",)):
        return CONTAINER_PORT
    return KEYS.get(path[-1], ()) if isinstance(path[-1], str) else ()


def by_item(elements: list[Any], fields: tuple[str, ...]) -> dict[Item, Any] | None:
    """The elements under their keys, in order. None unless each has a key of its own."""
    items = _items(elements, fields)
    keyed = dict(zip(items, elements, strict=False))
    return keyed if len(keyed) == len(elements) else None


def _items(elements: list[Any], fields: tuple[str, ...]) -> list[Item]:
    items = [Item.of(element, fields) for element in elements if fields and isinstance(element, dict)]
    return [item for item in items if all(isinstance(value, str | int) for _, value in item.key)]


def duplicates(obj: Obj) -> Iterator[Path]:
    """Elements that share a key. `kubectl create` accepts them, and server-side apply does not."""
    kind = Kind.of(obj)

    def search(value: Any, path: Path) -> Iterator[Path]:
        if isinstance(value, list) and len(value) > 1:
            counts = Counter(_items(value, server_key(kind, path)))
            yield from ((*path, item) for item, count in counts.items() if count > 1)
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(child, dict | list):
                yield from search(child, (*path, key))

    return search(obj, ())
