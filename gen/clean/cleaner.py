"""Turns a live object into what its author would have written.

An applier takes over the fields that kubectl wrote, and deletes those that git lacks. So a field may go
only if the server would put the same value back, or if no author owns it.
"""

import json
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

from gen.apiserver.defaults import CrdSchemas, strip_defaults
from gen.apiserver.managed_fields import LAST_APPLIED, Manager, managers_of
from gen.apiserver.normal_forms import as_sent
from gen.appliers.tracking import helm_release_of
from gen.clean import noise
from gen.clean.authors import authors, is_cluster
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels
from gen.kube.paths import ABSENT, Path, find, get, without
from gen.kube.references import scale_targets
from gen.model.snapshot import Snapshot


class Cleaner:
    """Cleans the objects of one snapshot, which also has their CRDs and autoscalers."""

    def __init__(self, snapshot: Snapshot, seated: Container[str] = ()) -> None:
        """`seated` are the uids of owners whose references `render` makes."""
        self._seated = seated
        self._snapshot = snapshot
        self.schema = CrdSchemas(snapshot.objects.values()).schema
        self._autoscaled = scale_targets(snapshot.objects.values())

    def clean(self, live: Obj) -> Obj:
        obj = as_sent(live)
        # Last first, so that removing an element does not move the others.
        for path in sorted(set(self._unauthored(live)), reverse=True):
            obj = without(obj, path)
        kind = Kind.of(live)
        if kind.builtin and kind != kinds.CRD:  # a null in a schema or a custom object can mean something
            obj = _without_nulls(obj)
        return strip_defaults(obj, self.schema(live))

    def is_autoscaled(self, live: Obj) -> bool:
        ref = Ref.of(live)
        if ref in self._autoscaled or self._snapshot.covers(kinds.HPA, ref.namespace):
            return ref in self._autoscaled
        return any(each.subresource == "scale" and is_cluster(each) for each in managers_of(live))

    def _unauthored(self, live: Obj) -> Iterator[Path]:
        kind, managers = Kind.of(live), managers_of(live)
        people = authors(managers)
        yield from _bookkeeping(live)
        yield from (path for path, each in find(live, "metadata.ownerReferences[]") if each.get("uid") in self._seated)
        yield from _assigned(live, people, tracked=bool(managers))
        if kind == kinds.CLUSTER_ROLE and live.get("aggregationRule"):
            yield ("rules",)
        if kind == kinds.JOB and not dig(live, "spec", "manualSelector"):
            yield ("spec", "selector")
            for parent in ((), ("spec", "template")):
                yield from ((*parent, "metadata", "labels", label) for label in noise.JOB_LABELS)
        replicas = ("spec", "replicas")
        scaled = any(each.subresource == "scale" and each.owns(live, replicas) for each in managers)
        if scaled and self.is_autoscaled(live) and not any(each.owns(live, replicas) for each in people):
            yield replicas


def without_bookkeeping(obj: Obj) -> Obj:
    return reduce(without, _bookkeeping(obj), obj)


def _bookkeeping(live: Obj) -> Iterator[Path]:
    for field, keys in (("labels", labels(live)), ("annotations", annotations(live))):
        yield from (("metadata", field, key) for key in keys if noise.BOOKKEEPING.fullmatch(key))
    if helm_release_of(live) and labels(live).get(noise.HELM_LABEL) == "Helm":
        yield ("metadata", "labels", noise.HELM_LABEL)


def _assigned(live: Obj, people: list[Manager], *, tracked: bool) -> Iterator[Path]:
    for row in (*noise.ASSIGNED_IN_ANY_KIND, *noise.ASSIGNED.get(Kind.of(live), ())):
        for path, value in find(live, row.pattern):
            if path == ("spec", "clusterIP") and value == "None":
                continue
            if tracked:
                pinned = any(each.owns(live, path) for each in people)
            else:
                pinned = not row.guess(value) or get(_last_applied(live), path) not in (ABSENT, "")
            if not pinned:
                yield path


def _last_applied(live: Obj) -> Any:
    with suppress(ValueError):
        return json.loads(annotations(live).get(LAST_APPLIED, ""))
    return None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
