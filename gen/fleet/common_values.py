"""Moves the values that the releases of one chart have in common into a file that they share."""

import re
from collections.abc import Collection, Iterator, Mapping
from posixpath import join, normpath, relpath
from typing import Any

from gen import yaml
from gen.equality import is_same
from gen.fleet.counterparts import AppCopy, AppGroup
from gen.fleet.draft import Draft
from gen.fleet.skeleton import commonest
from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, get, leaves, with_value, without
from gen.model import layout
from gen.model.fleet_results import FactoredApp
from gen.model.sources import Sources

Name = tuple[str, ...]

_VERSION_KEY = re.compile(r"(?i)(tag|digest|sha|version|image)$")
_HEADER = "# The values that these releases share. An overlay's own go over them.\n"


def share_values(draft: Draft, group: AppGroup, envs: Collection[str]) -> FactoredApp | None:
    """Add a chart's common values to the draft. Return None if there is no release to bring in."""
    releases = [app for app in group.apps.values() if app.app in app.sources.charts]
    if len(releases) < 2:
        return None
    chart = commonest(app.sources.charts[app.app].name for app in releases)
    releases = [app for app in releases if app.sources.charts[app.app].name == chart]
    path = next(filter(None, map(_common_file_of, releases)), None)
    newcomers = [app for app in releases if app.env in envs and not _common_file_of(app) and _can_join(draft, app)]
    own = {app.env: dict(_settings_in(_own_values(draft, app))) for app in newcomers}
    if path is None:
        common = _common(list(own.values()))
    else:
        before = dict(_settings_in(yaml.load(draft.present[path], path) or {}))
        # A release can go over a shared value, but cannot go back to the chart's default.
        common = {name: value for name, value in before.items() if all(name in each for each in own.values())}
    if not (common and newcomers):
        return None

    if path is None:
        tree: Obj = {}
        for name, value in common.items():
            tree = with_value(tree, name, value)
        text = _HEADER + yaml.dump(tree)
    else:
        text = _without_uncommon(draft, path, {name: before[name] for name in before if name not in common})
    there = {comment.text for comment in yaml.comments_in(text)}
    comments = [comment for app in newcomers for comment in _move_out(draft, app, common) if comment.text not in there]
    text = yaml.with_comments(text, dict.fromkeys(comments))
    if path is None:
        candidates = layout.numbered(layout.common_values(group.name))
        path = next(each for each in candidates if draft.text_of(each) in (None, text))
    draft.files[path] = text
    for app in newcomers:
        files = ("apps", app.app, "valuesFiles")
        listed = app.sources.overlay.apps[app.app].values_files
        draft.put(app.env, files, [*listed, relpath(path, app.sources.layout.directory)])
    values = tuple(".".join(name) for name in common)
    return FactoredApp(path=path, apps={app.env: app.app for app in newcomers}, values=values)


def _common_file_of(app: AppCopy) -> str | None:
    return next(filter(layout.is_common_values, _files_of(app.sources, app.app)), None)


def _files_of(sources: Sources, app: str) -> list[str]:
    return [normpath(join(sources.layout.directory, path)) for path in sources.overlay.apps[app].values_files]


def _own_values(draft: Draft, app: AppCopy) -> Obj:
    return draft.get(app.env, "apps", app.app, "values") or {}


def _can_join(draft: Draft, app: AppCopy) -> bool:
    """Say whether all of an app's values are its overlay's own. A base's would go over those in a file."""
    return is_same(_own_values(draft, app), app.sources.overlay.apps[app.app].values)


def _settings_in(values: Obj, name: Name = ()) -> Iterator[tuple[Name, Any]]:
    """Yield what a layer of values can set on its own: everything but the mappings that it merges."""
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from _settings_in(value, (*name, key))
        else:
            yield (*name, key), value


def _common(releases: list[dict[Name, Any]]) -> dict[Name, Any]:
    """Return the commonest value of each setting that all have. Versions stay, so that no edit upgrades them all."""
    common = {}
    for name in releases[0] if releases else ():
        if all(name in each for each in releases):
            usual = commonest(each[name] for each in releases)
            is_version = any(_VERSION_KEY.search(str(path[-1])) for path, _ in leaves(usual, name))
            if not is_version and sum(is_same(each[name], usual) for each in releases) > 1:
                common[name] = usual
    return common


def _move_out(draft: Draft, app: AppCopy, common: Mapping[Name, Any]) -> list[yaml.Comment]:
    values = _own_values(draft, app)
    moving = [("apps", app.app, "values", *name) for name, value in common.items() if is_same(get(values, name), value)]
    return [comment._replace(path=comment.path[3:]) for comment in draft.move_out(app.env, moving)]


def _without_uncommon(draft: Draft, path: str, uncommon: Mapping[Name, Any]) -> str:
    """Hand values back to the releases that have the file, and return its text without them."""
    text = draft.present[path]
    if not uncommon:
        return text
    for env, sources in draft.sources.items():
        for app, settings in sources.overlay.apps.items():
            for name, value in uncommon.items():
                if path in _files_of(sources, app) and get(settings.values, name) is ABSENT:
                    draft.put(env, ("apps", app, "values", *name), value)
    before = after = yaml.load(text, path)
    for name in uncommon:
        after = without(after, name)
    return yaml.edit(text, path, before, after)
