"""Which kinds the server has. Aggregated discovery is the only one that admits to a dead API."""

from dataclasses import dataclass, replace

from gen.cluster.transport import Transport, Unanswered
from gen.errors import ClusterError
from gen.kube.objects import Kind, Obj
from gen.model.snapshot import EVERYWHERE, Gap, Resource

_AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")
)


@dataclass(frozen=True)
class Discovery:
    resources: dict[Kind, Resource]
    gaps: tuple[Gap, ...]


def discover(transport: Transport) -> Discovery:
    resources: dict[Kind, Resource] = {}
    dead = set()
    for group in (*_groups(transport, "/api"), *_groups(transport, "/apis")):
        name = group["metadata"].get("name", "")
        for version in group.get("versions") or ():  # the preferred one first
            if version.get("freshness") == "Stale":
                dead.add(Gap(Kind(name, ""), EVERYWHERE, "unavailable"))
                continue
            for found in version.get("resources") or ():
                if "list" in (found.get("verbs") or ()) and found.get("responseKind"):
                    kind = Kind(name, found["responseKind"]["kind"])
                    known = resources.get(kind) or Resource(
                        kind, (), found["resource"], found["scope"] == "Namespaced", tuple(found.get("shortNames", ()))
                    )
                    resources[kind] = replace(known, versions=(*known.versions, version["version"]))
    return Discovery(resources, tuple(sorted(dead)))


def _groups(transport: Transport, path: str) -> list[Obj]:
    server = f"the server of {transport.context.description}"
    try:
        answer = transport.get(path, accept=f"{_AGGREGATED},application/json")
    except Unanswered as failure:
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
