"""Reads an overlay's patch files, and applies a strategic merge patch or a JSON Patch to one object."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import jsonpatch
from jsonpointer import JsonPointerException

from gen import yaml
from gen.errors import InputError
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.references import containers
from gen.kube.shapes import check_object
from gen.kube.strategic_merge import DIRECTIVE, BadPatch, apply_patch
from gen.model.documents import TextFile
from gen.model.manifest import Manifest
from gen.model.matching import Match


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
        try:
            return jsonpatch.apply_patch(manifest.obj, self.content)
        except (jsonpatch.JsonPatchException, JsonPointerException, TypeError, AttributeError, KeyError):
            # The library quotes the object, which may be long or secret. It does not check every operation's shape.
            cause = "an operation is malformed, fails, or has a path that does not exist"
            raise self._failure(manifest, cause) from None

    def _apply_merge_patch(self, manifest: Manifest) -> Any:
        metadata = self.content.get("metadata") or {}
        if not isinstance(metadata, dict):
            raise self._failure(manifest, "metadata should be a mapping")
        # These fields only say which object is meant.
        changes = {key: value for key, value in self.content.items() if key not in ("apiVersion", "kind")}
        changes["metadata"] = {key: value for key, value in metadata.items() if key not in ("name", "namespace")}
        try:
            return apply_patch(manifest.ref.kind, manifest.obj, changes)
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
        patches.append(PatchDocument(file.path, line, content, target))
    return patches
