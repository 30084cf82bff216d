"""Sends dry runs to the API server, several at a time."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from urllib.parse import quote

from gen import progress
from gen.apiserver.normal_forms import as_sent
from gen.cluster.login import CONNECTIONS
from gen.cluster.transport import JSON, RequestFailed, Transport
from gen.equality import is_same
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import with_value
from gen.model.dry_runs import DryRun, DryRunResults, Replies, Reply
from gen.model.snapshot import Resource

_APPLY_PATCH = "application/apply-patch+yaml"
_RESOURCE_VERSION = ("metadata", "resourceVersion")
_TRIES = 5
_HAS_CHANGED = "it changed in the cluster while it was being checked"


def send_dry_runs(transport: Transport, resources: Mapping[Kind, Resource], runs: Sequence[DryRun]) -> DryRunResults:
    """Send each dry run, and return the replies. The server must serve the kind of each, in its version."""
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        futures = {run.ref: pool.submit(_Sender(transport, resources[run.ref.kind], run).send) for run in runs}
        return DryRunResults(
            _identity(transport),
            {ref: future.result() for ref, future in progress.counted("Asking the server", futures.items())},
        )
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _identity(transport: Transport) -> str:
    """Ask the server who we are, as `kubectl auth whoami` does."""
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    try:
        reply = transport.dry_run("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}, review, JSON)
        name = dig(reply.body, "status", "userInfo", "username")
    except RequestFailed:
        name = None
    return str(name or f"the user of {transport.context.description}")


class _Sender:
    """Sends the dry runs of one object."""

    def __init__(self, transport: Transport, resource: Resource, run: DryRun) -> None:
        self._transport = transport
        self._resource = resource
        self._run = run
        self._query = {"fieldManager": run.field_manager, "fieldValidation": "Strict"}

    def send(self) -> Replies:
        return Replies(
            apply=self._attempt(self._apply, self._run.apply),
            update=self._attempt(self._update, self._run.update),
            create=self._attempt(self._create, self._run.create),
        )

    def _attempt(self, write: Callable[[Obj], Reply], body: Obj | None) -> Reply | None:
        if body is None:
            return None
        try:
            return write(body)
        except RequestFailed as failure:
            return Reply(0, failure=failure.cause)

    def _apply(self, manifest: Obj) -> Reply:
        query = self._query | {"force": "true"}
        reply = self._transport.dry_run("PATCH", self._path(manifest), query, manifest, _APPLY_PATCH)
        if reply.is_success and dig(reply.body, *_RESOURCE_VERSION) != dig(self._run.live, *_RESOURCE_VERSION):
            self._current_version(manifest)  # which fails if the prediction is out of date
        return reply

    def _update(self, obj: Obj) -> Reply:
        version = dig(self._run.live, *_RESOURCE_VERSION)
        for _ in range(_TRIES):
            body = with_value(obj, _RESOURCE_VERSION, version)
            reply = self._transport.dry_run("PUT", self._path(obj), self._query, body, JSON)
            if reply.status != HTTPStatus.CONFLICT or dig(reply.body, "reason") != "Conflict":
                return reply
            version = self._current_version(obj)
        raise RequestFailed(_HAS_CHANGED)

    def _create(self, manifest: Obj) -> Reply:
        collection = self._path(manifest).rpartition("/")[0]
        return self._transport.dry_run("POST", collection, self._query, manifest, JSON)

    def _current_version(self, obj: Obj) -> str:
        """Return the live object's resourceVersion, provided that no more than its status has changed."""
        current = self._transport.get(self._path(obj))
        if self._run.live is None or not is_same(as_sent(current), as_sent(self._run.live)):
            raise RequestFailed(_HAS_CHANGED)
        return str(dig(current, *_RESOURCE_VERSION))

    def _path(self, obj: Obj) -> str:
        ref = self._run.ref
        root = "apis" if ref.kind.group else "api"
        within = f"namespaces/{quote(ref.namespace, safe='')}/" if self._resource.namespaced else ""
        return f"/{root}/{quote(obj['apiVersion'])}/{within}{self._resource.plural}/{quote(ref.name, safe='')}"
