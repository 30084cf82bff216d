"""Finds the values of an app that a new environment should not take over unasked."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gen.credentials.telling_names import hint_of
from gen.fleet.bound_fields import BOUND_FIELDS
from gen.fleet.environment_names import mentions, renamed
from gen.fleet.roles import identifier
from gen.kube.paths import format_path, get, leaves
from gen.model.overlay import App, Overlay
from gen.model.sources import Sources
from gen.model.values import merge_values
from gen.words import printable

# The names that `factor` gives to the values of the fields that hold for one cluster only.
BOUND_VALUES = {identifier(str(path[-1])) for paths in BOUND_FIELDS.values() for path in paths}


def open_values(sources: Sources, app: str, new_env: str, others: Sequence[Overlay]) -> Iterator[str]:
    """Yield a line for each value that no two environments agree on, or that has this environment's name in it."""
    settings, values = sources.overlay.apps[app], sources.values_of(app)
    peers = [
        (name, each)
        for overlay in others
        for name, each in overlay.apps.items()
        if each.has_source and _source_of(each) == _source_of(settings)
    ]
    theirs = [merge_values(sources.spec_of(app).values, each.values) for _, each in peers]
    for path, value in leaves(values):
        if not path or value is None or path[-1] in BOUND_VALUES:
            continue
        if _all_differ([value, *(get(each, path) for each in theirs)]) or mentions(str(value), sources.env):
            may_be_secret = hint_of(str(path[-1])) or "\n" in str(value) or "://" in str(value)
            yield printable(f"values.{format_path(path)}" + ("" if may_be_secret else f": {value}"))
    namespace = sources.namespace_of(app)
    if _all_differ([namespace, *(each.namespace or name for name, each in peers)]):
        yield f"namespace: {renamed(namespace, sources.env, new_env)}"


def _all_differ(values: Sequence[Any]) -> bool:
    return len({json.dumps(value, default=str) for value in values}) == len(values) > 1


def _source_of(app: App) -> object:
    return app.template, app.helm and (app.helm.name or app.helm.chart)
