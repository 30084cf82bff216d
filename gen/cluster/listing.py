"""Lists one kind in one place, page by page, and downloads no more of it than is needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote

from gen.apiserver.managed_fields import LAST_APPLIED
from gen.cluster.transport import JSON, Transport, Unanswered
from gen.kube.kinds import CHILD_KINDS, SECRET
from gen.kube.objects import Obj, annotations
from gen.model.snapshot import EVERYWHERE, Resource, Scope

PAGE_SIZE = 500
RESTARTS = 3
_FETCHED_SINGLY = 20
_METADATA_ONLY = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList"


@dataclass(frozen=True)
class Listing:
    transport: Transport
    resource: Resource
    namespace: str  # or EVERYWHERE
    scope: Scope

    def objects(self) -> list[Obj]:
        kind = self.resource.kind
        is_outlined = self.scope.whole is not None and kind not in self.scope.whole
        if is_outlined or (kind == SECRET and not self.scope.secret_values):
            return [_without_last_applied(obj) for obj in self._list(_METADATA_ONLY)]
        if kind not in CHILD_KINDS:
            return self._list(JSON)
        outlines = self._list(_METADATA_ONLY)
        if sum(map(self._is_needed_whole, outlines)) > _FETCHED_SINGLY:
            return self._list(JSON)
        return list(filter(None, map(self._completed, outlines)))

    def get(self, namespace: str, name: str) -> Obj | None:
        try:
            return self.transport.get(f"{self._path(namespace)}/{quote(name, safe='')}")
        except Unanswered as failure:
            if failure.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def _is_needed_whole(self, outline: Obj) -> bool:
        owners = outline["metadata"].get("ownerReferences") or ()
        return not any(owner.get("controller") for owner in owners) or self.scope.wants_child(outline)

    def _completed(self, outline: Obj) -> Obj | None:
        metadata = outline["metadata"]
        return self.get(metadata["namespace"], metadata["name"]) if self._is_needed_whole(outline) else outline

    def _list(self, accept: str) -> list[Obj]:
        for _ in range(RESTARTS):
            try:
                return list(self._pages(accept))
            except Unanswered as failure:
                # The server has forgotten the moment that the first page showed.
                if failure.status != HTTPStatus.GONE:
                    raise
        raise Unanswered("expired")

    def _pages(self, accept: str) -> Iterator[Obj]:
        identity = {"apiVersion": self._api_version, "kind": self.resource.kind.name}
        query = {"limit": str(PAGE_SIZE)}
        while True:
            page = self.transport.get(self._path(self.namespace), query, accept)
            if "items" not in page:
                raise Unanswered("not a Kubernetes answer")
            yield from (item | identity for item in page["items"] or ())
            if not (token := (page.get("metadata") or {}).get("continue")):
                return
            query["continue"] = token

    @property
    def _api_version(self) -> str:
        kind, served = self.resource.kind, self.resource.versions
        version = self.scope.versions.get(kind)
        return f"{kind.group}/{version if version in served else served[0]}".lstrip("/")

    def _path(self, namespace: str) -> str:
        root = "apis" if self.resource.kind.group else "api"
        within = "" if namespace == EVERYWHERE else f"namespaces/{quote(namespace, safe='')}/"
        return f"/{root}/{self._api_version}/{within}{self.resource.plural}"


def _without_last_applied(outline: Obj) -> Obj:
    """That annotation repeats the content, a Secret's too."""
    if LAST_APPLIED in annotations(outline):
        outline["metadata"]["annotations"][LAST_APPLIED] = ""
    return outline
