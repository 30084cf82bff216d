"""Lists one kind in one place, page by page, and downloads no more of it than is needed."""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from http import HTTPStatus
from urllib.parse import quote

from gen.apiserver.managed_fields import LAST_APPLIED
from gen.clean.written_version import storage_version, written_versions
from gen.cluster.transport import JSON, RequestFailed, Transport
from gen.kube.kinds import CHILD_KINDS, SECRET
from gen.kube.objects import Obj, Ref, annotations, dig, owner_references
from gen.model.snapshot import EVERYWHERE, Resource, Scope

PAGE_SIZE = 500
RESTARTS = 3
_MOST_FETCHED_SINGLY = 20
_MARSHAL_WITHOUT_REFERENCES = 2  # the version of that format in which equal trees give equal bytes
_METADATA_ONLY = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList"


@dataclass(frozen=True)
class Listing:
    transport: Transport
    resource: Resource
    namespace: str  # or EVERYWHERE
    scope: Scope

    def objects(self) -> list[Obj]:
        kind = self.resource.kind
        is_metadata_enough = self.scope.in_full is not None and kind not in self.scope.in_full
        if is_metadata_enough or (kind == SECRET and not self.scope.secret_values):
            return [_without_last_applied(obj) for obj in self._list(_METADATA_ONLY)]
        if kind not in CHILD_KINDS:
            return self._in_their_versions(self._list(JSON))
        return self._list_children()

    def get(self, namespace: str, name: str) -> Obj | None:
        """Get one object in full, or return None if it is not there."""
        try:
            return self.transport.get(f"{self._path(namespace)}/{quote(name, safe='')}")
        except RequestFailed as failure:
            if failure.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def _in_their_versions(self, objects: list[Obj]) -> list[Obj]:
        """Replace each object that is wanted in another version than it was listed in."""
        if len(self.resource.versions) == 1:
            return objects
        by_ref = {Ref.of(obj): obj for obj in objects}
        wanted = {ref: self._version_for(ref, obj) for ref, obj in by_ref.items()}
        for version in sorted(set(wanted.values()) - {self._version}):
            listing = replace(self, scope=replace(self.scope, versions={self.resource.kind: version}))
            by_ref = {ref: obj for ref, obj in by_ref.items() if wanted[ref] != version}
            by_ref |= {Ref.of(obj): obj for obj in listing._list(JSON) if wanted.get(Ref.of(obj)) == version}
        return list(by_ref.values())

    def _version_for(self, ref: Ref, obj: Obj) -> str:
        served = self.resource.versions
        if self.scope.object_versions.get(ref) in served:
            return self.scope.object_versions[ref]
        if ref.kind.builtin or ref.kind not in self.scope.as_written:
            return self._version
        written = [version for version in written_versions(obj) if version in served]
        if len(written) == 1:
            return written[0]
        # Where people wrote in several versions or in none that is served, the stored one loses nothing.
        if self._storage_version in (written or served):
            return str(self._storage_version)
        return written[0] if written else self._version

    @cached_property
    def _storage_version(self) -> str | None:
        name = quote(f"{self.resource.plural}.{self.resource.kind.group}", safe="")
        try:
            crd = self.transport.get(f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}")
        except RequestFailed:  # an aggregated API has no CRD, and not everybody may read one
            return None
        return storage_version(crd)

    def _list_children(self) -> list[Obj]:
        """List a kind that controllers usually make as metadata, and get in full the few objects that matter."""
        children = self._list(_METADATA_ONLY)
        if sum(map(self._is_needed_in_full, children)) > _MOST_FETCHED_SINGLY:
            return self._list(JSON)
        objects = []
        for child in children:
            if not self._is_needed_in_full(child):
                objects.append(child)
            elif in_full := self.get(child["metadata"]["namespace"], child["metadata"]["name"]):
                objects.append(in_full)
        return objects

    def _is_needed_in_full(self, child: Obj) -> bool:
        has_controller = any(owner.get("controller") for owner in owner_references(child))
        return not has_controller or self.scope.wants_child(child)

    def _list(self, accept: str) -> list[Obj]:
        for _ in range(RESTARTS):
            try:
                return list(self._pages(accept))
            except RequestFailed as failure:
                # The server has forgotten the moment that the first page showed.
                if failure.status != HTTPStatus.GONE:
                    raise
        raise RequestFailed("expired")

    def _pages(self, accept: str) -> Iterator[Obj]:
        identity = {"apiVersion": self._api_version, "kind": self.resource.kind.name}
        query = {"limit": str(PAGE_SIZE)}
        field_trees: dict[bytes, Obj] = {}
        while True:
            page = self.transport.get(self._path(self.namespace), query, accept)
            if "items" not in page:
                raise RequestFailed("not a Kubernetes answer")
            for item in page["items"] or ():
                _share_field_trees(item, field_trees)
                yield item | identity
            token = dig(page, "metadata", "continue")
            if not token:
                return
            query["continue"] = token

    @property
    def _version(self) -> str:
        version = self.scope.versions.get(self.resource.kind, "")
        return version if version in self.resource.versions else self.resource.versions[0]

    @property
    def _api_version(self) -> str:
        return self.resource.kind.api_version(self._version)

    def _path(self, namespace: str) -> str:
        root = "apis" if self.resource.kind.group else "api"
        within = "" if namespace == EVERYWHERE else f"namespaces/{quote(namespace, safe='')}/"
        return f"/{root}/{self._api_version}/{within}{self.resource.plural}"


def _share_field_trees(obj: Obj, seen: dict[bytes, Obj]) -> None:
    """Replace each manager's fields by an equal tree that has been seen. They take more memory than the object."""
    for entry in dig(obj, "metadata", "managedFields") or ():
        if tree := entry.get("fieldsV1"):
            entry["fieldsV1"] = seen.setdefault(marshal.dumps(tree, _MARSHAL_WITHOUT_REFERENCES), tree)


def _without_last_applied(obj: Obj) -> Obj:
    """Empty the annotation in which kubectl repeats an object's content, a Secret's too."""
    if LAST_APPLIED in annotations(obj):
        obj["metadata"]["annotations"][LAST_APPLIED] = ""
    return obj
