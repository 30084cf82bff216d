"""Reads a cluster into a snapshot. A list that fails becomes a gap, and does not stop the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from urllib.parse import quote

from gen.cluster.discovery import discover
from gen.cluster.kubeconfig import Target, find_context
from gen.cluster.listing import Listing
from gen.cluster.login import CONNECTIONS
from gen.cluster.transport import Transport, Unanswered
from gen.kube.kinds import NAMESPACE, RUNTIME_KINDS
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.model.snapshot import EVERYWHERE, Gap, Identity, Resource, Scope, Snapshot

Progress = Callable[[int, int], None]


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

    def openapi(self, api_version: str) -> Obj | None:
        """None where it cannot be had."""
        with suppress(Unanswered):
            return self._transport.get(f"/openapi/v3/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}")
        return None

    def read(self, scope: Scope, progress: Progress | None = None) -> Snapshot:
        wanted = self.resources.keys() - RUNTIME_KINDS if scope.kinds is None else scope.kinds
        results = self._fetch(self._listings(wanted, scope.namespaces, scope), progress)
        refused = {kind for (kind, _), result in results.items() if result == "forbidden"}
        if scope.fallback:
            again = [kind for kind in refused if self.resources[kind].namespaced]
            results |= self._fetch(self._listings(again, scope.fallback, scope), progress)
        by_name = dict(self._namespaces_by_name(scope)) if NAMESPACE in refused else {}
        lists = {place: result for place, result in results.items() if isinstance(result, list)}
        gaps = [Gap(*place, result) for place, result in results.items() if isinstance(result, str)]
        return Snapshot(
            {Ref.of(obj): obj for found in (*lists.values(), by_name.values()) for obj in found if obj},
            self.identity,
            self.resources,
            listed=frozenset(lists),
            gaps=tuple(sorted([*self._discovery.gaps, *gaps])),
            absent=frozenset(ref for ref, obj in by_name.items() if not obj),
        )

    def _listings(self, kinds: Iterable[Kind], namespaces: frozenset[str] | None, scope: Scope) -> list[Listing]:
        return [
            Listing(self._transport, resource, namespace, scope)
            for resource in (self.resources[kind] for kind in sorted(kinds) if kind in self.resources)
            for namespace in (sorted(namespaces) if namespaces is not None and resource.namespaced else [EVERYWHERE])
        ]

    def _fetch(self, listings: list[Listing], progress: Progress | None) -> dict[tuple[Kind, str], list[Obj] | str]:
        """The objects of each kind and namespace, or the cause of the failure."""
        results: dict[tuple[Kind, str], list[Obj] | str] = {}
        pool = ThreadPoolExecutor(CONNECTIONS)
        try:
            for listing, future in [(listing, pool.submit(listing.objects)) for listing in listings]:
                try:
                    results[listing.resource.kind, listing.namespace] = future.result()
                except Unanswered as failure:
                    results[listing.resource.kind, listing.namespace] = failure.cause
                if progress:
                    progress(len(results), len(listings))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return results

    def _namespaces_by_name(self, scope: Scope) -> Iterator[tuple[Ref, Obj | None]]:
        """A Role can grant the right to get its own Namespace, but not to list them."""
        listing = Listing(self._transport, self.resources[NAMESPACE], EVERYWHERE, scope)
        for name in sorted(scope.namespaces or scope.fallback):
            with suppress(Unanswered):
                yield Ref(NAMESPACE, "", name), listing.get(EVERYWHERE, name)
