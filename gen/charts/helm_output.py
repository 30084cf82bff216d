"""Reads the objects in what Helm prints, as `helm install` would take them."""

import re
from collections.abc import Iterator
from typing import Any

from gen import yaml
from gen.clean.helm_marks import HOOK, hook_of
from gen.kube.objects import Obj, dig
from gen.kube.paths import find, with_value
from gen.model.documents import objects_in

INSTALL = frozenset({"pre-install", "post-install"})
UPGRADE = frozenset({"pre-upgrade", "post-upgrade"})

_METADATA = ("metadata", "spec.template.metadata", "spec.jobTemplate.spec.template.metadata")
_KUSTOMIZE = "kustomize.config.k8s.io/"
_SOURCE = re.compile(r"^# Source: (.*)$", re.MULTILINE)


def events_of(obj: Obj) -> frozenset[str]:
    """Return the install and upgrade events on which an object is a hook."""
    return _events_in(hook_of(obj) or "")


def objects_of(text: str, source: str) -> list[Obj]:
    """Return the objects, without the hooks that run only on deletion, rollback or test."""
    objects: list[Obj] = []
    for line, document in yaml.load_all(text, source, last_key_wins=True):
        if str(dig(document, "apiVersion")).startswith(_KUSTOMIZE):  # which some charts keep in `crds/`
            continue
        events = dig(document, "metadata", "annotations", HOOK)
        if events is None or _events_in(str(events)):
            objects += objects_in(_with_text_marks(_with_a_name(document)), f"{source}:{line}")
    return objects


def objects_of_subcharts(text: str, source: str) -> Iterator[Obj]:
    """Yield the objects that Helm's comments give to a subchart."""
    _, *parts = _SOURCE.split(text)
    for template, output in zip(parts[::2], parts[1::2], strict=True):
        if is_in_subchart(template):
            yield from objects_of(output, source)


def is_in_subchart(template: str) -> bool:
    return template.split("/")[1:2] == ["charts"]


def _events_in(annotation: str) -> frozenset[str]:
    return (INSTALL | UPGRADE) & {event.strip().lower() for event in annotation.split(",")}


def _with_text_marks(document: Any) -> Any:
    """Give a label or an annotation that has no value an empty one, as the server does."""
    for metadata in _METADATA:
        for field in ("labels", "annotations"):
            for path, value in find(document, f"{metadata}.{field}.*"):
                if value is None:
                    document = with_value(document, path, "")
    return document


def _with_a_name(document: Any) -> Any:
    """Name a hook that leaves its name to the server. It gets a suffix later, as every hook that runs does."""
    prefix = dig(document, "metadata", "generateName")
    if not isinstance(prefix, str) or dig(document, "metadata", "name"):
        return document
    if not dig(document, "metadata", "annotations", HOOK):
        return document
    metadata = {key: value for key, value in document["metadata"].items() if key != "generateName"}
    return document | {"metadata": metadata | {"name": prefix.rstrip("-")}}
