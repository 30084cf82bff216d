"""Moves the settings that all overlays share into a base."""

from collections.abc import Iterator, Sequence
from posixpath import relpath
from typing import Any

from gen import yaml
from gen.equality import is_same
from gen.errors import InputError
from gen.fleet.bound_fields import CLUSTER_SETTINGS
from gen.fleet.draft import Draft
from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, get, with_value, without
from gen.model import layout, parsing
from gen.model.overlay import APPENDED, Overlay, relative_to
from gen.model.parsing import Layer

Name = tuple[str, ...]

# The others say which cluster this is, name files, or hold versions.
_SHAREABLE = ("applier", "repo", "labels", "adopt", "secrets", "secretStore")
_NEW_BASE = "# The settings that the environments share. An overlay's own go over them.\nversion: 1\n"


def share_settings(draft: Draft, envs: Sequence[str]) -> list[str]:
    """Add the base to the draft, and return the keys that left the overlays."""
    path = layout.COMMON_OVERLAY
    text = draft.present.get(path)
    members = [env for env in envs if [base.source for base in draft.sources[env].overlay_bases] == [path]]
    newcomers = [env for env in envs if not draft.sources[env].overlay_bases]
    base = (yaml.load(text, path) or {}) if text else {}
    if "extends" in base:
        return []
    if text is not None:
        newcomers = [env for env in newcomers if _keeps_its_settings(draft, env, base)]
    sharing = [*members, *newcomers]

    # An environment that is not among these may build on the base too.
    lifted: dict[Name, Any] = {}
    if len(sharing) > 1 and (text is None or len(sharing) == len(draft.sources)):
        for name, value in _settings_in(draft.settings[sharing[0]]):
            if get(base, name) is ABSENT and all(is_same(get(draft.settings[env], name), value) for env in sharing):
                lifted[name] = value
    if text is None and not lifted:
        return []
    new_base = base
    for name, value in lifted.items():
        new_base = with_value(new_base, name, value)

    comments = []
    moved: set[str] = set()
    for env in sharing:
        names = _same_as_in(new_base, draft.settings[env]) if env in newcomers else list(lifted)
        comments += draft.move_out(env, names)
        moved.update(name[0] for name in names)
        if env in newcomers:
            extends = relpath(layout.COMMON_BASE, draft.sources[env].layout.directory)
            own = draft.settings[env]
            draft.settings[env] = {"version": own.get("version", parsing.FORMAT_VERSION), "extends": extends, **own}
            draft.settings[env]["extends"] = extends
    if not base:
        text = (text or _NEW_BASE) + yaml.dump(new_base)
    elif lifted:
        text = yaml.edit(text or "", path, base, new_base)
    draft.files[path] = yaml.with_missing_comments(text or "", comments)
    return [key for key in _SHAREABLE if key in moved]


def _settings_in(settings: Obj) -> Iterator[tuple[Name, Any]]:
    for key in _SHAREABLE:
        value = settings.get(key)
        if isinstance(value, dict):
            names = [(key, inner) for inner in value if (key, inner) not in CLUSTER_SETTINGS]
            yield from ((name, value[name[1]]) for name in names if value[name[1]] is not None)
        elif value is not None:
            yield (key,), value


def _same_as_in(base: Obj, settings: Obj) -> list[Name]:
    return [name for name, value in _settings_in(settings) if is_same(get(base, name), value)]


def _keeps_its_settings(draft: Draft, env: str, base: Obj) -> bool:
    """Say whether an overlay would mean the same on top of the base."""
    sources = draft.sources[env]
    own = yaml.load(sources.overlay_text, sources.layout.overlay)
    for name in _same_as_in(base, own):
        own = without(own, name)
    layers = [Layer.of(yaml.dump(base), layout.COMMON_OVERLAY), Layer.of(yaml.dump(own), sources.layout.overlay)]
    try:
        merged = parsing.parse_layers(
            Overlay, [relative_to(each, sources.layout.directory) for each in layers], APPENDED
        )
    except InputError:
        return False
    return merged.model_dump() == sources.overlay.model_dump()
