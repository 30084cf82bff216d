"""The fields that the server accepts and then does not store."""

from collections.abc import Callable, Iterator

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import Path, find, without

# The sources that a claim's `dataSource` can name without a `dataSourceRef`, by API group and kind.
_OLD_DATA_SOURCES = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))


def without_discarded(obj: Obj) -> Obj:
    """Return the object without the fields that the server discards."""
    finder = _FINDERS.get(Kind.of(obj))
    for path in list(finder(obj)) if finder else ():
        obj = without(obj, path)
    return obj


def _unused_affinity(service: Obj) -> Iterator[Path]:
    if dig(service, "spec", "sessionAffinity") in (None, "None"):
        yield ("spec", "sessionAffinityConfig")


def _details_of_secrets(account: Obj) -> Iterator[Path]:
    return (path for path, _ in find(account, "secrets[].*") if path[-1] != "name")


def _old_topology(endpoint_slice: Obj) -> Iterator[Path]:
    return (path for path, _ in find(endpoint_slice, "endpoints[].deprecatedTopology"))


def _unknown_data_source(claim: Obj) -> Iterator[Path]:
    source = dig(claim, "spec", "dataSource")
    is_known = (dig(source, "apiGroup") or "", dig(source, "kind")) in _OLD_DATA_SOURCES
    if not is_known and dig(claim, "spec", "dataSourceRef") is None:
        yield ("spec", "dataSource")


_FINDERS: dict[Kind, Callable[[Obj], Iterator[Path]]] = {
    kinds.ENDPOINT_SLICE: _old_topology,
    kinds.PVC: _unknown_data_source,
    kinds.SERVICE: _unused_affinity,
    kinds.SERVICE_ACCOUNT: _details_of_secrets,
}
