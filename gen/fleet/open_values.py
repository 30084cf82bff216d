"""Finds the values and fields that a new environment should not take over unasked."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gen.credentials import find_credentials
from gen.credentials.telling_names import hint_of
from gen.fleet.bound_fields import BOUND_FIELDS, may_be_bound
from gen.fleet.environment_names import mentions, renamed, words_of
from gen.fleet.roles import identifier
from gen.kube.objects import dig
from gen.kube.paths import format_path, get, leaves
from gen.model.overlay import App, Overlay
from gen.model.sources import Sources
from gen.model.values import merge_values
from gen.render.gathering import gather_app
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
    credentials = {found.value for each in gather_app(sources, app) for found in find_credentials(each.obj)}
    for path, value in leaves(values):
        if not path or value is None or path[-1] in BOUND_VALUES:
            continue
        name, text = f"values.{format_path(path)}", str(value)
        if any(credential in text or (len(text) > 3 and text in credential) for credential in credentials):
            yield printable(f"{name}, which seems to be a credential")
        elif _all_differ([value, *(get(each, path) for each in theirs)]) or _tells_of(text, sources.env, new_env):
            is_plain = not (hint_of(str(path[-1])) or "\n" in text or "://" in text)
            yield printable(f"{name}: {text}" if is_plain else name)
    for file in (settings.kustomize, *settings.values_files):
        if file and file.startswith("../") and _tells_of(file, sources.env, new_env):
            yield printable(f"{'kustomize' if file == settings.kustomize else 'valuesFiles'}: {file}")
    namespace = sources.namespace_of(app)
    if _all_differ([namespace, *(each.namespace or name for name, each in peers)]):
        yield f"namespace: {renamed(namespace, sources.env, new_env)}"


def open_fields(contents: Sequence[Any], env: str, new_env: str) -> list[str]:
    """Return the fields of objects or patches that may hold for this environment or its cluster only."""
    fields = []
    for content in contents:
        is_object = dig(content, "apiVersion") and dig(content, "kind") and dig(content, "metadata", "name")
        fields += [format_path(found.path) for found in find_credentials(content)] if is_object else []
        for path, value in leaves(content):
            tells = isinstance(value, str) and path != ("apiVersion",) and _tells_of(value, env, new_env)
            if tells or may_be_bound(path):
                fields.append(format_path(path))
    return list(dict.fromkeys(fields))


def _tells_of(text: str, env: str, new_env: str) -> bool:
    """Say whether a text has a word that only the old environment's name has, as `us-east-1` has of `prod-us`."""
    return any(mentions(text, word) for word in words_of(env) if word not in words_of(new_env))


def _all_differ(values: Sequence[Any]) -> bool:
    return len({json.dumps(value, default=str) for value in values}) == len(values) > 1


def _source_of(app: App) -> object:
    return app.template, app.release_files, app.helm and (app.helm.name or app.helm.chart)
