"""Opens an environment's cluster, or a dump of it, and checks that it is the right one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gen.cluster.dump import read_dump
from gen.errors import ClusterError, InputError
from gen.kube.objects import Kind, Obj
from gen.model.snapshot import Identity, Resource, Scope, Snapshot
from gen.model.sources import Sources
from gen.observe.facts import is_same_cluster

_LONGEST_TIMEOUT = 3600


@dataclass(frozen=True, kw_only=True)
class Access:
    """How to see the cluster. By default as kubectl would, in the overlay's context."""

    kubeconfig: Path | None = None
    context: str | None = None
    dump: Path | None = None
    complete: bool = False  # the dump lacks nothing, so what is not in it is absent
    timeout: float = 60  # seconds of silence after which a request is tried again
    progress: Callable[[int, int], None] | None = None  # told how many lists are done, of how many

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= _LONGEST_TIMEOUT:
            raise InputError(
                f"a request cannot have a timeout of {self.timeout}",
                f"Give more than 0 seconds, and at most {_LONGEST_TIMEOUT}.",
            )


@dataclass(frozen=True)
class View:
    """A cluster or a dump, ready to be read. A dump gives all that it has, whatever the scope."""

    description: str
    identity: Identity
    default_namespace: str | None
    resources: Mapping[Kind, Resource] | None
    read: Callable[[Scope], Snapshot]
    openapi: Callable[[str], Obj | None] = lambda _: None


@contextmanager
def viewing(sources: Sources, access: Access, *, any_cluster: bool = False) -> Iterator[View]:
    with _opened(access, sources.overlay.context) as view:
        if sources.lock and not any_cluster and is_same_cluster(sources.lock.cluster, view.identity) is False:
            raise ClusterError(
                f"{view.description} is not the cluster that overlays/{sources.env}/cluster.lock came from",
                f"Check the context. If {sources.env} has moved there, pass --new-cluster to `adopt` or `observe`.",
            )
        yield view


@contextmanager
def _opened(access: Access, overlay_context: str | None) -> Iterator[View]:
    if access.dump is None:
        from gen.cluster.kubeconfig import Target
        from gen.cluster.server import connect  # its client library is slow to import

        with connect(Target(access.kubeconfig, access.context or overlay_context, access.timeout)) as cluster:
            yield View(
                cluster.description,
                cluster.identity,
                cluster.default_namespace,
                cluster.resources,
                lambda scope: cluster.read(scope, access.progress),
                cluster.openapi,
            )
    elif access.kubeconfig or access.context:
        raise InputError("--from takes the place of a cluster", "Leave out --kubeconfig and --context.")
    else:
        snapshot = replace(read_dump(access.dump), complete=access.complete)
        yield View(str(access.dump), snapshot.identity, None, None, lambda _: snapshot)
