"""Applies the overlay's patches and image overrides. One that matches nothing is a problem: it is probably stale."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gen.errors import InputError
from gen.kube.images import Image, images_in
from gen.kube.paths import with_value
from gen.model.manifest import Manifest
from gen.model.overlay import ImageOverride
from gen.model.sources import Sources
from gen.render.patches import patches_of

_TWO_TAGS_OR_DIGESTS = re.compile(r":[^/@]*:[^/]*$|@.*@")


class Customised(NamedTuple):
    manifests: list[Manifest]
    problems: list[InputError]


def customise(sources: Sources, manifests: Sequence[Manifest]) -> Customised:
    """Apply each app's patches and images, and then the images of the whole overlay."""
    by_app: dict[str, list[Manifest]] = defaultdict(list)
    for manifest in manifests:
        by_app[manifest.app].append(manifest)
    problems = []
    for name, app in sources.overlay.apps.items():
        has_no_instance = app.template and not by_app[name]  # it keeps its patches for the next one
        patched = _apply_patches(sources, name, by_app[name])
        overridden = _override_images(sources, app.images, patched.manifests)
        by_app[name] = overridden.manifests
        if not has_no_instance:
            problems += patched.problems + overridden.problems
    everything = [manifest for group in by_app.values() for manifest in group]
    overridden = _override_images(sources, sources.overlay.images, everything)
    return Customised(overridden.manifests, problems + overridden.problems)


def _apply_patches(sources: Sources, app: str, manifests: list[Manifest]) -> Customised:
    problems = []
    for patch in patches_of(sources, app):
        if not any(patch.matches(manifest) for manifest in manifests):
            problem = f"{patch.where}: the patch matches no object of app {app}: it is for {patch.subject}"
            advice = f"Give it a kind and name from {sources.layout.app_output(app)}/, or remove it."
            problems.append(InputError(problem, advice))
        elif patch.deletes_object:
            manifests = [manifest for manifest in manifests if not patch.matches(manifest)]
        else:
            manifests = [patch.apply(manifest) if patch.matches(manifest) else manifest for manifest in manifests]
    return Customised(manifests, problems)


def _override_images(sources: Sources, overrides: Sequence[ImageOverride], manifests: list[Manifest]) -> Customised:
    cause = sources.layout.overlay
    problems = []
    for override in overrides:
        results = [_override_image(manifest, override, cause) for manifest in manifests]
        if all(result is manifest for result, manifest in zip(results, manifests, strict=True)):
            problem = f"{cause}: no container has the image {override.name}"
            problems.append(InputError(problem, "Give its name without a tag, or remove the entry."))
        manifests = results
    return Customised(manifests, problems)


def _override_image(manifest: Manifest, override: ImageOverride, cause: str) -> Manifest:
    """Return the manifest with the image replaced, or the very same manifest if no container has the image."""
    obj = manifest.obj
    for path, image in images_in(manifest.obj):
        if image.repository != override.name:
            continue
        new = image._replace(repository=override.new_name or image.repository)
        if override.new_tag or override.digest:
            new = Image(new.repository, override.new_tag or "", override.digest or "")
        if _TWO_TAGS_OR_DIGESTS.search(str(new)):
            raise InputError(
                f"{cause}: the override of {override.name} gives {manifest.ref} the image {new}, which is not valid",
                "Put only the repository in newName, only the tag in newTag, and only the digest in digest.",
            )
        obj = with_value(obj, path, str(new))
    return manifest.after_edit(obj, cause)
