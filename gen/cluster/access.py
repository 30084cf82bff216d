"""Opens an environment's cluster, or a dump of it, and checks that it is the right one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from gen.cluster.dump import Dump
from gen.cluster.kubeconfig import Target
from gen.errors import ClusterError, InputError
from gen.kube.objects import Kind, Obj, Ref
from gen.model.capabilities import Capabilities
from gen.model.dry_runs import DryRun, DryRunResults
from gen.model.lock import ClusterId
from gen.model.snapshot import Resource, Scope, Snapshot
from gen.model.sources import Sources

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


class Cluster(Protocol):
    """An API server or a dump, ready to be read."""

    description: str
    id: ClusterId
    default_namespace: str | None
    resources: Mapping[Kind, Resource]  # empty for a dump

    def read(self, scope: Scope) -> Snapshot:
        """Read the objects in a scope. A dump gives all that it has."""

    def openapi(self, api_versions: Iterable[str]) -> Mapping[str, Obj]:
        """Return the OpenAPI documents of those of these API versions for which one can be had."""

    def version(self) -> tuple[int, int] | None:
        """Return the major and minor version of Kubernetes, or None if that is not known."""

    def capabilities(self, known: Capabilities | None) -> Capabilities | None:
        """Return what a chart may ask about the cluster. What cannot be seen now is taken from `known`."""

    def get(self, ref: Ref) -> Obj | None:
        """Get one object in full, or return None if it is not there. Raise ClusterError if it cannot be read."""

    def dry_run(self, runs: Sequence[DryRun]) -> DryRunResults:
        """Send dry runs. The cluster must have been opened for that, which a dump cannot be."""


@contextmanager
def open_cluster(
    sources: Sources, access: Access, *, new_cluster: bool = False, may_dry_run: bool = False
) -> Iterator[Cluster]:
    """Open the cluster, and refuse another one than the lock's unless `new_cluster` says that the user means it."""
    with _open(access, access.context or sources.overlay.context, may_dry_run) as cluster:
        if not new_cluster and sources.facts.cluster.is_same_as(cluster.id) is False:
            raise ClusterError(
                f"{cluster.description} is not the cluster that {sources.layout.lock} came from",
                f"Check the context. If {sources.env} has moved there, pass --new-cluster.",
            )
        yield cluster


@contextmanager
def open_any_cluster(access: Access) -> Iterator[Cluster]:
    """Open a cluster for reading, with no project to say which one it must be."""
    with _open(access, access.context, may_dry_run=False) as cluster:
        yield cluster


@contextmanager
def _open(access: Access, context: str | None, may_dry_run: bool) -> Iterator[Cluster]:
    if access.dump is None:
        from gen.cluster.server import connect  # urllib3 is slow to import

        target = Target(access.kubeconfig, context, access.timeout)
        with connect(target, access.progress, may_dry_run=may_dry_run) as server:
            yield server
    elif access.kubeconfig or access.context:
        raise InputError("--from takes the place of a cluster", "Leave out --kubeconfig and --context.")
    elif may_dry_run:
        raise InputError("--ask-server needs a cluster, and --from reads a dump", "Leave out one of them.")
    else:
        yield Dump(access.dump, is_complete=access.complete)
