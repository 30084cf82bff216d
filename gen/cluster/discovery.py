"""Asks the server which kinds it has.

It uses aggregated discovery, which is the only form that reports an API as unavailable.
"""

from dataclasses import dataclass, replace

from gen.cluster.transport import RequestFailed, Transport
from gen.errors import ClusterError
from gen.kube.objects import Kind, Obj
from gen.kube.paths import find
from gen.model.snapshot import EVERYWHERE, Gap, Resource

_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")
)


@dataclass(frozen=True)
class Discovery:
    """The kinds that the server can list, and a gap for each API group that is unavailable."""

    resources: dict[Kind, Resource]
    gaps: tuple[Gap, ...]
    api_versions: tuple[str, ...]  # as a chart sees them, with the kinds that cannot be listed


def discover(transport: Transport) -> Discovery:
    """Return the kinds that the server can list, each with its versions."""
    resources: dict[Kind, Resource] = {}
    gaps = set()
    api_versions: set[str] = set()
    for group in (*_groups(transport, "/api"), *_groups(transport, "/apis")):
        group_name = group["metadata"].get("name", "")
        for version in group.get("versions") or ():  # the preferred one first
            if version.get("freshness") == "Stale":
                gaps.add(Gap(Kind(group_name, ""), EVERYWHERE, "unavailable"))
            else:
                _add_version(resources, group_name, version)
                api_versions.update(_api_versions(group_name, version))
    return Discovery(resources, tuple(sorted(gaps)), tuple(sorted(api_versions)))


def _api_versions(group: str, version: Obj) -> list[str]:
    api_version = f"{group}/{version['version']}".lstrip("/")
    patterns = ("resources[].responseKind.kind", "resources[].subresources[].responseKind.kind")
    kinds = [kind for pattern in patterns for _, kind in find(version, pattern) if kind]
    return [api_version, *(f"{api_version}/{kind}" for kind in kinds)]


def _add_version(resources: dict[Kind, Resource], group: str, version: Obj) -> None:
    """Add the listable kinds of one version of an API group to `resources`."""
    for entry in version.get("resources") or ():
        if "list" not in (entry.get("verbs") or ()) or not entry.get("responseKind"):
            continue
        kind = Kind(group, entry["responseKind"]["kind"])
        resource = resources.get(kind)
        if resource is None:
            resource = Resource(
                kind,
                versions=(),
                plural=entry["resource"],
                namespaced=entry["scope"] == "Namespaced",
                short_names=tuple(entry.get("shortNames", ())),
                can_patch=False,
            )
        resources[kind] = replace(
            resource,
            versions=(*resource.versions, version["version"]),
            can_patch=resource.can_patch or "patch" in entry["verbs"],
        )


def _groups(transport: Transport, path: str) -> list[Obj]:
    server = f"the server of {transport.context.description}"
    try:
        answer = transport.get(path, accept=f"{_AGGREGATED},application/json")
    except RequestFailed as failure:
        raise ClusterError(
            f"{server} did not say which kinds it has: {failure.cause}",
            "Check that `kubectl api-resources` works with this context.",
        ) from None
    if answer.get("kind") != "APIGroupDiscoveryList":
        raise ClusterError(
            f"{server} lacks aggregated discovery, which Kubernetes has had since 1.27",
            "Dump it with `kubectl get KINDS -o yaml --show-managed-fields`, and pass --from FILE.",
        )
    return list(answer.get("items") or ())
