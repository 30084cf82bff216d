"""Changes an environment's overlay: its text, and the settings that were read from it, alike."""

from collections.abc import Sequence
from dataclasses import replace
from posixpath import relpath
from typing import Any

from gen import yaml
from gen.kube.paths import ABSENT, get, with_value, without
from gen.model import parsing
from gen.model.documents import TextFile
from gen.model.overlay import APPENDED, Overlay, relative_to
from gen.model.parsing import Layer
from gen.model.sources import Sources


def own_setting(sources: Sources, *path: str) -> Any:
    """Return what the environment's own file has at a path, or None. Its bases do not count."""
    value = get(yaml.load(sources.overlay_text, sources.layout.overlay), path)
    return None if value is ABSENT else value


def with_setting(sources: Sources, path: tuple[str, ...], value: Any) -> Sources:
    """Set one value in the environment's own file. An empty list removes the key."""
    data = own_setting(sources)
    return with_own_settings(sources, without(data, path) if value == [] else with_value(data, path, value))


def with_own_settings(sources: Sources, data: Any) -> Sources:
    """Edit the environment's own file so that it holds this data."""
    text = yaml.edit(sources.overlay_text, sources.layout.overlay, own_setting(sources), data)
    return with_overlay_text(sources, text)


def with_overlay_text(sources: Sources, text: str) -> Sources:
    """Replace the environment's own file."""
    own = relative_to(Layer.of(text, sources.layout.overlay), sources.layout.directory)
    overlay = parsing.parse_layers(Overlay, [*sources.overlay_bases, own], APPENDED)
    return replace(sources, overlay=overlay, overlay_text=text)


def with_first_patches(sources: Sources, app: str, patches: Sequence[TextFile]) -> Sources:
    """List patches before the app's others, so that what people wrote goes over them."""
    by_listing = {relpath(patch.path, sources.layout.directory): patch for patch in patches}
    sources = replace(sources, patches={**sources.patches, **by_listing})
    listed = {patch.path for patch in sources.overlay.apps[app].patches}  # by a run that was cut off
    if new := [path for path in by_listing if path not in listed]:
        return with_setting(
            sources, ("apps", app, "patches"), [*new, *(own_setting(sources, "apps", app, "patches") or ())]
        )
    return sources
