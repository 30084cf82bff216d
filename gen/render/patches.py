"""An overlay's patches and image overrides. One that matches nothing is an error: it is probably stale."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

import jsonpatch
from jsonpointer import JsonPointerException

from gen import yaml
from gen.errors import InputError, well_formed
from gen.kube.differences import differences
from gen.kube.images import Image, images_in
from gen.kube.objects import Kind, Obj, Ref, check_identity, dig
from gen.kube.paths import show, with_value
from gen.kube.references import containers
from gen.kube.strategic_merge import DIRECTIVE, BadPatch, apply_patch
from gen.model.manifest import Manifest
from gen.model.matching import Match
from gen.model.overlay import ImageOverride, Patch
from gen.model.sources import Sources, Text


@dataclass(frozen=True)
class _Document:
    file: Text
    line: int
    content: Any
    target: Match | None

    @property
    def where(self) -> str:
        return f"{self.file.path}:{self.line}"

    @property
    def subject(self) -> str:
        if self.target:
            return str(self.target.model_dump(exclude_none=True, by_alias=True))
        return f"{self.content['kind']} {self.content['metadata']['name']!r}"


def with_patches(sources: Sources, app: str, manifests: list[Manifest], *, draft: bool) -> list[Manifest]:
    for patch in sources.overlay.apps[app].patches:
        for document in _documents(sources, patch):
            hits = [_matches(document, each) for each in manifests]
            if not any(hits) and not draft:
                raise InputError(
                    f"{document.where}: the patch matches no object of app {app}: it is for {document.subject}",
                    f"Give it a kind and name from manifests/{sources.env}/apps/{app}/, or remove it.",
                )
            results = (_applied(document, each) if hit else each for each, hit in zip(manifests, hits, strict=True))
            manifests = list(filter(None, results))
    return manifests


def _documents(sources: Sources, patch: Patch) -> Iterator[_Document]:
    file = sources.patches[patch.path]
    documents = yaml.load_all(file.text, file.path)
    if not documents:
        raise InputError(f"{file.path} is empty", "Write the patch, or take it out of the overlay.")
    for line, content in documents:
        is_named = all(isinstance(dig(content, *path), str) for path in (("kind",), ("metadata", "name")))
        if not isinstance(content, dict | list) or not (is_named or patch.target):
            raise InputError(
                f"{file.path}:{line}: the patch does not say which object it is for",
                "Give it a kind and metadata.name, or list it in the overlay as {path: FILE, target: {kind: K}}.",
            )
        yield _Document(file, line, content, patch.target)


def _matches(document: _Document, manifest: Manifest) -> bool:
    if document.target:
        return document.target.matches(manifest.obj)
    ref, patch = manifest.ref, document.content
    kind = (
        Kind.of({"apiVersion": manifest.obj["apiVersion"]} | patch)
        if isinstance(patch.get("apiVersion", ""), str)
        else None
    )
    name = patch["metadata"]["name"]
    return (
        kind == ref.kind
        and (name == ref.name or fnmatchcase(ref.name, name))
        and patch["metadata"].get("namespace") in (None, ref.namespace)
    )


def _applied(document: _Document, manifest: Manifest) -> Manifest | None:
    ref, patch = manifest.ref, document.content
    if dig(patch, DIRECTIVE) == "delete":
        return None
    with well_formed(document.where):
        try:
            obj = (
                jsonpatch.apply_patch(manifest.obj, patch)
                if isinstance(patch, list)
                else apply_patch(ref.kind, manifest.obj, _changes(patch))
            )
        except (BadPatch, jsonpatch.JsonPatchException, JsonPointerException) as error:
            # The libraries quote the object, which may be long or secret.
            cause = (
                str(error)
                if isinstance(error, BadPatch)
                else "an operation is malformed, fails, or has a path that does not exist"
            )
            raise InputError(f"{document.where}: cannot patch {ref}: {cause}", "Correct the patch.") from None
    check_identity(obj, f"{document.where}, applied to {ref}")
    if Ref.of(obj) != ref:
        raise InputError(
            f"{document.where}: the patch would turn {ref} into another object", "Leave its identity alone."
        )
    for name in {each.get("name") for _, each in containers(obj) if not each.get("image")} - {
        each.get("name") for _, each in containers(manifest.obj)
    }:
        known = ", ".join(str(each.get("name")) for _, each in containers(manifest.obj))
        raise InputError(
            f"{document.where}: {ref} has no container {name}", f"Name one of {known}, or give the new one an image."
        )
    return manifest.then(document.file.path, obj)


def _changes(patch: Obj) -> Obj:
    """Without the fields that only say which object is meant."""
    metadata = {key: value for key, value in (patch.get("metadata") or {}).items() if key not in ("name", "namespace")}
    return {key: value for key, value in patch.items() if key not in ("apiVersion", "kind")} | {"metadata": metadata}


def with_images(
    overrides: Sequence[ImageOverride], manifests: list[Manifest], cause: str, *, draft: bool
) -> list[Manifest]:
    for override in overrides:
        found = [[place for place in images_in(each.obj) if place[1].repository == override.name] for each in manifests]
        if not any(found) and not draft:
            raise InputError(
                f"{cause}: no container has the image {override.name}",
                "Give its name without a tag, or remove the entry.",
            )
        manifests = [
            each.then(cause, _overridden(each.obj, places, override))
            for each, places in zip(manifests, found, strict=True)
        ]
    return manifests


def _overridden(obj: Obj, places: Sequence[Any], override: ImageOverride) -> Obj:
    for path, image in places:
        pin = (override.new_tag or "", override.digest or "") if override.new_tag or override.digest else image[1:]
        obj = with_value(obj, path, str(Image(override.new_name or image.repository, *pin)))
    return obj


def pinned_images(manifest: Manifest, patch_paths: Container[str]) -> Iterator[str]:
    """Images that a patch holds in place, so that the template's version no longer moves them."""
    for (_, before), (cause, after) in pairwise(manifest.history if manifest.templated else ()):
        for path, old, new in differences(manifest.ref.kind, before, after) if cause in patch_paths else ():
            names_image = path[-1] == "image" or (path[-1] == "value" and "IMAGE" in show(path[-2:-1]))
            if names_image and isinstance(old, str) and isinstance(new, str):
                yield f"{cause} pins {new}, where the template has {old}. It will not follow an upgrade."
