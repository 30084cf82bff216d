"""Moves the values that the releases of one chart have in common into a file that they share."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from posixpath import join, normpath, relpath
from typing import Any

from gen import yaml
from gen.equality import is_same
from gen.errors import InputError
from gen.fleet.counterparts import AppCopy, AppGroup
from gen.fleet.draft import Draft
from gen.fleet.skeleton import commonest
from gen.kube.objects import Obj
from gen.kube.paths import ABSENT, get, leaves, with_value, without
from gen.model import layout
from gen.model.fleet_results import FactoredApp
from gen.model.sources import Sources
from gen.model.values import merge_values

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
    newcomers = [
        _Release(draft, app.env, app.app)
        for app in releases
        if app.env in envs and not _common_file_of(app) and _can_join(draft, app)
    ]
    own = [release.settings() for release in newcomers]
    before = dict(_settings_in(yaml.load(draft.present[path], path) or {})) if path else {}
    if path:  # a release can go over a shared value, but cannot go back to the chart's default
        common = {name: value for name, value in before.items() if all(name in each for each in own)}
    else:
        common = _common(own)
    if not (common and newcomers):
        return None

    if path:
        text = _without_uncommon(draft, path, {name: before[name] for name in before if name not in common})
    else:
        tree: Obj = {}
        for name, value in common.items():
            tree = with_value(tree, name, value)
        text = _HEADER + yaml.dump(tree)
    text = yaml.with_missing_comments(text, [comment for release in newcomers for comment in release.give_up(common)])
    if path is None:
        path = layout.free_path(layout.common_values(group.name), text, draft.text_of)
    draft.files[path] = text
    for release in newcomers:
        release.build_on(path)
    values = tuple(".".join(name) for name in common)
    return FactoredApp(path=path, apps={release.env: release.app for release in newcomers}, values=values)


class _Release:
    """The values of one app: those in its files, and those in its overlay."""

    def __init__(self, draft: Draft, env: str, app: str) -> None:
        self._draft = draft
        self.env = env
        self.app = app
        self._files = [path for path in _files_of(draft.sources[env], app) if not layout.is_common_values(path)]

    def _documents_in(self, path: str) -> list[Obj]:
        return [data for _, data in yaml.load_all(self._draft.text_of(path) or "", path)]

    def settings(self) -> dict[Name, Any]:
        layers = [data for path in self._files for data in self._documents_in(path)]
        return dict(_settings_in(reduce(merge_values, [*layers, self._in_overlay()], {})))

    def _in_overlay(self) -> Obj:
        return self._draft.get(self.env, "apps", self.app, "values") or {}

    def give_up(self, common: Mapping[Name, Any]) -> list[yaml.Comment]:
        """Remove the values that the common file now gives, and return their comments."""
        own = self.settings()
        names = [name for name, value in common.items() if is_same(own[name], value)]
        comments = [comment for path in self._files for comment in self._remove_from_file(path, names)]
        # A file that could not be edited would go over the common one.
        left = [data for path in self._files for data in self._documents_in(path)]
        moving = [
            ("apps", self.app, "values", *name)
            for name in names
            if all(get(data, name) is ABSENT or is_same(get(data, name), common[name]) for data in left)
        ]
        return comments + [each._replace(path=each.path[3:]) for each in self._draft.move_out(self.env, moving)]

    def _remove_from_file(self, path: str, names: Sequence[Name]) -> list[yaml.Comment]:
        draft, documents = self._draft, self._documents_in(path)
        users = [app for each in draft.sources.values() for app in each.overlay.apps if path in _files_of(each, app)]
        if len(users) > 1 or len(self._files) > 1 or len(documents) != 1:
            return []
        text, after = draft.present[path], reduce(without, names, documents[0])
        moving = [each for each in yaml.comments_in(text) if not after or get(after, each.path) is ABSENT]
        try:
            draft.files[path] = yaml.edit(yaml.without_comments(text, moving), path, documents[0], after)
        except InputError:  # an anchor is in the way
            return []
        draft.trimmed.append(path)
        return moving

    def build_on(self, path: str) -> None:
        """List the common file first, so that all of the app's own values go over it."""
        directory = self._draft.sources[self.env].layout.directory
        listed = [relpath(each, directory) for each in (path, *self._files)]
        self._draft.put(self.env, ("apps", self.app, "valuesFiles"), listed)


def _common_file_of(app: AppCopy) -> str | None:
    return next(filter(layout.is_common_values, _files_of(app.sources, app.app)), None)


def _files_of(sources: Sources, app: str) -> list[str]:
    return [normpath(join(sources.layout.directory, path)) for path in sources.overlay.apps[app].values_files]


def _can_join(draft: Draft, app: AppCopy) -> bool:
    """Say whether all of an app's values are its overlay's own. A base's would go over those in a file."""
    return is_same(draft.get(app.env, "apps", app.app, "values") or {}, app.sources.overlay.apps[app.app].values)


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


def _without_uncommon(draft: Draft, path: str, uncommon: Mapping[Name, Any]) -> str:
    """Hand values back to the releases that have the file, and return its text without them."""
    text = draft.present[path]
    if not uncommon:
        return text
    for env, sources in draft.sources.items():
        for app in sources.overlay.apps:
            if path in _files_of(sources, app):
                own = _Release(draft, env, app).settings()
                for name in sorted(uncommon.keys() - own.keys()):
                    draft.put(env, ("apps", app, "values", *name), uncommon[name])
    before = after = yaml.load(text, path)
    for name in uncommon:
        after = without(after, name)
    draft.trimmed.append(path)
    return yaml.edit(text, path, before, after)
