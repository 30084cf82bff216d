"""Reads an overlay's patch files, and applies a strategic merge patch or a JSON Patch to one object."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import jsonpatch
from jsonpointer import JsonPointerException

from gen import yaml
from gen.errors import InputError
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import find, with_value
from gen.kube.references import containers
from gen.kube.shapes import check_object
from gen.kube.strategic_merge import DIRECTIVE, REPLACE, BadPatch, apply_patch
from gen.model.documents import TextFile
from gen.model.manifest import Manifest
from gen.model.matching import Match
from gen.model.sources import Sources

_JSON_OPERATIONS = ("add", "remove", "replace", "move", "copy", "test")
_NAME_FIELDS = ("name", "namespace")
_HEADER_FROM_ADOPT = re.compile(r"^# How .* differed from the (template|chart) when it was adopted\.", re.MULTILINE)
_FINALIZERS = (
    "metadata.finalizers",
    "spec.template.metadata.finalizers",
    "spec.jobTemplate.metadata.finalizers",
    "spec.jobTemplate.spec.template.metadata.finalizers",
)


@dataclass(frozen=True)
class PatchDocument:
    path: str
    line: int
    content: Any  # a mapping is a strategic merge patch, and a list is a JSON Patch
    target: Match | None

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def subject(self) -> str:
        if self.target:
            return str(self.target.model_dump(exclude_none=True, by_alias=True))
        return f"{self.content['kind']} {self.content['metadata']['name']!r}"

    @property
    def deletes_object(self) -> bool:
        return bool(dig(self.content, DIRECTIVE) == "delete")

    def matches(self, manifest: Manifest) -> bool:
        if self.target:
            return self.target.matches(manifest.obj)
        ref, metadata = manifest.ref, self.content["metadata"]
        api_version = self.content.get("apiVersion", manifest.obj["apiVersion"])
        return (
            isinstance(api_version, str)
            and Kind.of({"apiVersion": api_version, "kind": self.content["kind"]}) == ref.kind
            and (ref.name == metadata["name"] or fnmatchcase(ref.name, metadata["name"]))
            and metadata.get("namespace") in (None, ref.namespace)
        )

    def apply(self, manifest: Manifest) -> Manifest:
        ref = manifest.ref
        if isinstance(self.content, list):
            obj = self._apply_json_patch(manifest)
        else:
            obj = self._apply_merge_patch(manifest)
        check_object(obj, f"{self.where}, applied to {ref}")
        if Ref.of(obj) != ref:
            raise InputError(
                f"{self.where}: the patch would turn {ref} into another object", "Leave its identity alone."
            )
        self._check_containers(manifest, obj)
        return manifest.after_edit(obj, self.path)

    def _apply_json_patch(self, manifest: Manifest) -> Any:
        # Copied through JSON, so that no two places share a value, and the library can change neither original.
        obj, operations = json.loads(json.dumps([manifest.obj, self.content]))
        for number, operation in enumerate(operations, start=1):
            if not isinstance(operation, dict) or operation.get("op") not in _JSON_OPERATIONS:
                raise self._failure(manifest, f"operation {number} needs an op, one of {', '.join(_JSON_OPERATIONS)}")
            # The library's own messages quote the object, which may be long or secret.
            try:
                obj = jsonpatch.apply_patch(obj, [operation], in_place=True)
            except jsonpatch.JsonPatchTestFailed:
                raise self._failure(manifest, f"operation {number}, a test of {operation['path']}, fails") from None
            except (jsonpatch.JsonPatchException, JsonPointerException, TypeError, AttributeError, LookupError):
                cause = f"operation {number} ({operation['op']}) is malformed, or has a path that does not exist"
                raise self._failure(manifest, cause) from None
        return obj

    def _apply_merge_patch(self, manifest: Manifest) -> Any:
        metadata = self.content.get("metadata") or {}
        if not isinstance(metadata, dict):
            raise self._failure(manifest, "metadata should be a mapping")
        # In the patch, these fields only say which object is meant. The object keeps its own, even if it is replaced.
        obj = manifest.obj
        changes = self.content | {"apiVersion": obj["apiVersion"], "kind": obj["kind"]}
        changes["metadata"] = {key: value for key, value in metadata.items() if key not in _NAME_FIELDS}
        changes["metadata"] |= {key: value for key, value in obj["metadata"].items() if key in _NAME_FIELDS and value}
        try:
            return apply_patch(manifest.ref.kind, obj, changes)
        except BadPatch as error:
            raise self._failure(manifest, str(error)) from None

    def _failure(self, manifest: Manifest, cause: str) -> InputError:
        return InputError(f"{self.where}: cannot patch {manifest.ref}: {cause}", "Correct the patch.")

    def _check_containers(self, manifest: Manifest, patched: Obj) -> None:
        """Refuse a new container that has no image. Its name is most likely a typo."""
        known = [container.get("name") for _, container in containers(manifest.obj)]
        for _, container in containers(patched):
            if container.get("name") not in known and not container.get("image"):
                raise InputError(
                    f"{self.where}: {manifest.ref} has no container {container.get('name')}",
                    f"Name one of {', '.join(map(str, known))}, or give the new one an image.",
                )


def patches_of(sources: Sources, app: str) -> Iterator[PatchDocument]:
    """Yield an app's patches, in the order in which they are applied."""
    for listed in sources.overlay.apps[app].patches:
        yield from read_patches(sources.patches[listed.path], listed.target)


def read_patches(file: TextFile, target: Match | None) -> list[PatchDocument]:
    documents = yaml.load_all(file.text, file.path)
    if not documents:
        raise InputError(f"{file.path} is empty", "Write the patch, or take it out of the overlay.")
    patches = []
    for line, content in documents:
        is_named = isinstance(dig(content, "kind"), str) and isinstance(dig(content, "metadata", "name"), str)
        if not isinstance(content, dict | list) or not (is_named or target):
            raise InputError(
                f"{file.path}:{line}: the patch does not say which object it is for",
                "Give it a kind and metadata.name, or list it in the overlay as {path: FILE, target: {kind: K}}.",
            )
        if isinstance(content, dict) and _HEADER_FROM_ADOPT.search(file.text):
            content = _replacing_finalizers(content)
        patches.append(PatchDocument(file.path, line, content, target))
    return patches


def _replacing_finalizers(patch: Obj) -> Obj:
    """Mark each list of finalizers as a replacement. `adopt` lists all that were live, and did not always mark that."""
    for pattern in _FINALIZERS:
        for path, finalizers in find(patch, pattern):
            if isinstance(finalizers, list) and all(isinstance(each, str) for each in finalizers):
                patch = with_value(patch, path, [REPLACE, *finalizers])
    return patch
