"""Finds the images that patches and overrides hold, so that an app never claims a version that it does not run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from gen.equality import is_same
from gen.errors import InputError
from gen.kube.differences import differences
from gen.kube.images import Image, images_in
from gen.kube.paths import Path, format_path, get
from gen.model.lock import HeldImage
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.model.values import merge_values
from gen.render.release_files import in_other_versions


class Hold(NamedTuple):
    """An image that takes the place of the one which the app's source gives."""

    manifest: Manifest
    path: Path
    image: str
    in_place_of: str
    cause: str  # a patch, or the overlay
    version: str  # that the app, or its instance, is to have. Empty if none is recorded.

    def is_about(self, seen: HeldImage) -> bool:
        return (seen.object, seen.image) == (self.manifest.ref.key, self.image)


def holds_in(sources: Sources, manifests: Iterable[Manifest]) -> Iterator[Hold]:
    """Yield each image that will stay as it is when the source gives another."""
    causes = {sources.layout.overlay, *(file.path for file in sources.patches.values())}
    for manifest in manifests:
        if not manifest.is_templated:
            continue
        states = manifest.history[: manifest.edits]
        edits = [(before, after) for before, after in pairwise(states) if after.cause in causes]
        if not edits:
            continue
        for path, old, new in differences(manifest.ref.kind, edits[0][0].obj, manifest.unmarked):
            if not (_is_image(path) and isinstance(old, str) and isinstance(new, str)):
                continue
            setters = [
                after.cause for before, after in edits if not is_same(get(before.obj, path), get(after.obj, path))
            ]
            is_only_mirrored = set(setters) == {sources.layout.overlay} and _is_same_build(old, new)
            if setters and not is_only_mirrored:
                yield Hold(manifest, path, new, old, setters[0], _version_of(sources, manifest))


def _is_image(path: Path) -> bool:
    """Say whether a field is an image, or the value of a variable with IMAGE in its name."""
    from gen.credentials.telling_names import hint_of  # slow to import

    variable = format_path(path[-2:-1])
    return path[-1] == "image" or (path[-1] == "value" and "IMAGE" in variable and not hint_of(variable))


def _is_same_build(one: str, other: str) -> bool:
    """Say whether two images differ at most in where they are kept."""
    return Image.parse(one)._replace(repository="") == Image.parse(other)._replace(repository="")


def _version_of(sources: Sources, manifest: Manifest) -> str:
    if manifest.version or not manifest.instances:
        return "" if manifest.as_adopted else manifest.version
    instance = sources.overlay.apps[manifest.app].instances[manifest.instances[0]]
    return str(merge_values(sources.values_of(manifest.app), instance.values).get("version") or "")


def version_left_at(sources: Sources, hold: Hold) -> str | None:
    """Return the version to which a held image belongs, if the lock or a release file shows it to be another."""
    for seen in sources.facts.held_images:
        if hold.is_about(seen) and hold.version not in ("", seen.version):
            has_moved = not seen.in_place_of or not _is_same_build(seen.in_place_of, hold.in_place_of)
            if has_moved and not _is_same_build(hold.image, hold.in_place_of):
                return seen.version
    if hold.manifest.is_from_release and not _is_same_build(hold.image, hold.in_place_of):
        for version, obj in in_other_versions(sources, hold.manifest):
            if isinstance(image := get(obj, hold.path), str) and _is_same_build(image, hold.image):
                return version
    return None


def is_kept(sources: Sources, app: str, image: str) -> bool:
    return Image.parse(image).repository in sources.overlay.apps[app].keep_images


def images_left_behind(sources: Sources, holds: Sequence[Hold]) -> Iterator[InputError]:
    """Yield a problem for each app whose version has changed, while an image is held at the old one unasked."""
    by_app: dict[str, list[str]] = {}
    for hold in holds:
        version = version_left_at(sources, hold)
        if version and not is_kept(sources, hold.manifest.app, hold.image):
            line = f"{hold.cause} holds {hold.image}, of version {version}, where {hold.version} has {hold.in_place_of}"
            by_app.setdefault(hold.manifest.app, []).append(f"\n  {line}")
    for app, lines in by_app.items():
        yield InputError(
            f"app {app} would run images of another version:{''.join(dict.fromkeys(lines))}",
            "Remove the image there, or give that of the version. For a container, an entry under `images` with only "
            f"`newName` follows every version. To keep an image on purpose, list its name under apps.{app}.keepImages.",
        )


def without_wrong_versions(sources: Sources, manifests: Sequence[Manifest], holds: Sequence[Hold]) -> list[Manifest]:
    """Take the version from each object with an image of another, and from a whole app that has only such images."""
    wrong = {hold.manifest.ref for hold in holds if version_left_at(sources, hold) or _is_tagged_otherwise(hold)}
    apps = {manifest.app for manifest in manifests if manifest.ref in wrong}
    for manifest in manifests:
        if manifest.app in apps and manifest.version and manifest.ref not in wrong and any(images_in(manifest.obj)):
            apps.remove(manifest.app)
    return [each._replace(version="") if each.ref in wrong or each.app in apps else each for each in manifests]


def _is_tagged_otherwise(hold: Hold) -> bool:
    """Say whether the source's tag has the version in it, and the held image has a tag without it."""
    tag = Image.parse(hold.image).tag
    if not (hold.version and tag):
        return False
    version = re.compile(rf"(?<![\d.]){re.escape(hold.version.removeprefix('v'))}(?!\d)")
    return bool(version.search(Image.parse(hold.in_place_of).tag)) and not version.search(tag)


def warnings_about_holds(sources: Sources, holds: Iterable[Hold]) -> list[str]:
    """Warn of the images that a patch holds. An override is there for that, unless its tag is of another version."""
    warnings = []
    for hold in holds:
        pinned = f"{hold.cause} pins {hold.image}, where the {hold.manifest.source_in_words} has {hold.in_place_of}."
        if _is_tagged_otherwise(hold):
            warnings.append(f"{pinned} Its tag is not of version {hold.version}, so check the app's `values.version`.")
        elif hold.cause != sources.layout.overlay:
            warnings.append(f"{pinned} It will not follow an upgrade.")
    return list(dict.fromkeys(warnings))
