"""Reads a cluster into a snapshot. A list that fails becomes a gap, and does not stop the others."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cached_property

from gen.cluster.discovery import discover
from gen.cluster.kubeconfig import Target, find_context
from gen.cluster.listing import Listing
from gen.cluster.login import CONNECTIONS
from gen.cluster.transport import Transport, Unanswered
from gen.kube.kinds import NAMESPACE, RUNTIME_KINDS
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.snapshot import EVERYWHERE, Gap, Identity, Resource, Scope, Snapshot


@contextmanager
def connect(target: Target) -> Iterator["Cluster"]:
    with closing(Transport(find_context(target), target.timeout)) as transport:
        yield Cluster(transport)


class Cluster:
    def __init__(self, transport: Transport) -> None:
        self.description = transport.context.description
        self.default_namespace = transport.context.namespace
        self._transport = transport
        self._discovery = discover(transport)

    @property
    def resources(self) -> Mapping[Kind, Resource]:
        return self._discovery.resources

    @cached_property
    def identity(self) -> Identity:
        uid = None
        with suppress(Unanswered):
            uid = dig(self._transport.get("/api/v1/namespaces/kube-system"), "metadata", "uid")
        return Identity(uid, self._transport.login.ca_fingerprint)

    def read(self, scope: Scope, progress: Callable[[int, int], None] | None = None) -> Snapshot:
        listings = list(self._listings(scope))
        objects: dict[Ref, Obj] = {}
        listed, gaps = set(), list(self._discovery.gaps)
        pool = ThreadPoolExecutor(CONNECTIONS)
        try:
            futures = [pool.submit(listing.objects) for listing in listings]
            for done, (listing, future) in enumerate(zip(listings, futures, strict=True), start=1):
                try:
                    objects |= {Ref.of(obj): obj for obj in future.result()}
                    listed.add((listing.resource.kind, listing.namespace))
                except Unanswered as failure:
                    gaps.append(Gap(listing.resource.kind, listing.namespace, failure.cause))
                if progress:
                    progress(done, len(listings))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        by_name = dict(self._namespaces_by_name(scope)) if any(gap.kind == NAMESPACE for gap in gaps) else {}
        objects |= {ref: obj for ref, obj in by_name.items() if obj}
        absent = frozenset(ref for ref, obj in by_name.items() if not obj)
        return Snapshot(objects, self.identity, self.resources, frozenset(listed), tuple(sorted(gaps)), absent)

    def _listings(self, scope: Scope) -> Iterator[Listing]:
        wanted = self.resources.keys() - RUNTIME_KINDS if scope.kinds is None else scope.kinds
        for resource in (self.resources[kind] for kind in sorted(wanted) if kind in self.resources):
            everywhere = scope.namespaces is None or not resource.namespaced
            for namespace in [EVERYWHERE] if everywhere else sorted(scope.namespaces or ()):
                yield Listing(self._transport, resource, namespace, scope)

    def _namespaces_by_name(self, scope: Scope) -> Iterator[tuple[Ref, Obj | None]]:
        """A Role can grant the right to get its own Namespace, but not to list them."""
        listing = Listing(self._transport, self.resources[NAMESPACE], EVERYWHERE, scope)
        for name in sorted(scope.namespaces or ()):
            with suppress(Unanswered):
                yield Ref(NAMESPACE, "", name), listing.get(EVERYWHERE, name)
