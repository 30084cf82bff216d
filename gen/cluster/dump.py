"""Reads the output of `kubectl get` in place of a cluster. A dump proves presence only."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gen import yaml
from gen.clean.written_version import are_versions_alike
from gen.errors import InputError
from gen.kube.kinds import CRD, NAMESPACE
from gen.kube.objects import Kind, Obj, Ref, dig, version_of
from gen.kube.references import defined_kind
from gen.kube.shapes import Shape, check_shape
from gen.model.capabilities import Capabilities
from gen.model.documents import objects_in
from gen.model.dry_runs import DryRun, DryRunResults
from gen.model.lock import ClusterId
from gen.model.snapshot import Resource, Scope, Snapshot
from gen.repo.disk import read_text

_DUMP_LIMIT = 2 << 30
_STANDARD_INPUT = Path("-")
_MANAGED_FIELDS_ENTRY: Shape = {"manager": str, "operation": str, "subresource": str, "fieldsV1": {}}
_LIVE_METADATA: Shape = {"metadata": {"uid": str, "finalizers": [str], "managedFields": [_MANAGED_FIELDS_ENTRY]}}


class Dump:
    def __init__(self, path: Path, *, is_complete: bool) -> None:
        objects = _read_objects(path)
        self.description = str(path)
        self.id = ClusterId(uid=dig(objects.get(Ref(NAMESPACE, "", "kube-system")), "metadata", "uid"))
        self.default_namespace: str | None = None
        self.resources: Mapping[Kind, Resource] = {}
        self._snapshot = Snapshot(objects, self.id, complete=is_complete)

    def read(self, scope: Scope) -> Snapshot:
        """Return all of the dump. Unlike a server, it cannot give an object in the version that the scope asks for."""
        objects = dict(self._snapshot.objects)
        crds = {defined_kind(obj): obj for ref, obj in objects.items() if ref.kind == CRD}
        in_other_version = {}
        for ref, version in scope.object_versions.items():
            dumped = version_of(objects[ref]["apiVersion"]) if ref in objects else version
            if dumped == version:
                continue
            if are_versions_alike(crds.get(ref.kind), dumped, version):
                objects[ref] = objects[ref] | {"apiVersion": f"{ref.kind.group}/{version}"}
            else:
                in_other_version[ref] = version
        return replace(self._snapshot, objects=objects, in_other_version=in_other_version)

    def openapi(self, api_versions: Iterable[str]) -> Mapping[str, Obj]:
        return {}

    def version(self) -> tuple[int, int] | None:
        return None

    def capabilities(self, known: Capabilities | None) -> Capabilities | None:
        return known

    def get(self, ref: Ref) -> Obj | None:
        return self._snapshot.objects.get(ref)

    def dry_run(self, runs: Sequence[DryRun]) -> DryRunResults:
        raise RuntimeError("a dump cannot be opened for dry runs")


def _read_objects(path: Path) -> dict[Ref, Obj]:
    if path == _STANDARD_INPUT:
        name = "standard input"
        text = sys.stdin.buffer.read().decode("utf-8-sig", errors="surrogateescape")
    else:
        name = str(path)
        text = read_text(path, name, _DUMP_LIMIT, waits_for_pipe=True)
    documents = yaml.load_all(text, name)
    if not documents:
        raise InputError(f"{name} is empty", "Make it with `kubectl get KINDS -o yaml --show-managed-fields`.")
    objects = {}
    for line, document in documents:
        for obj in objects_in(document, f"{name}:{line}"):
            check_shape(obj, _LIVE_METADATA, name)
            _check_field_trees(obj, name)
            objects[Ref.of(obj)] = obj
    return objects


def _check_field_trees(obj: Obj, name: str) -> None:
    for entry in obj["metadata"].get("managedFields") or ():
        if not _is_field_tree(entry.get("fieldsV1") or {}):
            raise InputError(
                f"{name}: {Ref.of(obj)}: metadata.managedFields is not as the API server writes it",
                "Pass the output of `kubectl get` unchanged.",
            )


def _is_field_tree(tree: Any) -> bool:
    if not isinstance(tree, dict):
        return False
    for key, child in tree.items():
        if key.startswith(("k:", "v:")) and not _is_element_key(key):
            return False
        if child != {} and not _is_field_tree(child):
            return False
    return True


@lru_cache(maxsize=4096)
def _is_element_key(key: str) -> bool:
    """Say whether `k:` is followed by a JSON object, or `v:` by any JSON."""
    try:
        value = json.loads(key[2:])
    except ValueError:
        return False
    return key.startswith("v:") or isinstance(value, dict)
