"""Turns a live object into what its author would have written.

An applier takes over the fields that kubectl wrote, and deletes those that git lacks. So a field may go
only if the server would put the same value back, or if no author owns it.
"""

import json
from collections.abc import Container, Iterator, Sequence
from typing import Any

from gen.apiserver.defaults import CrdSchemas, strip_defaults
from gen.apiserver.managed_fields import LAST_APPLIED, Manager, managers_of
from gen.apiserver.normal_forms import as_sent
from gen.clean import helm_marks, noise
from gen.clean.authors import authors, is_cluster
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels
from gen.kube.paths import ABSENT, Path, find, get, without
from gen.kube.references import scale_targets
from gen.model.snapshot import Snapshot

_REPLICAS = ("spec", "replicas")


class Cleaner:
    """Cleans the objects of one snapshot, which also has their CRDs and autoscalers."""

    def __init__(self, snapshot: Snapshot, declared_owner_uids: Container[str] = ()) -> None:
        """References to the declared owners are removed, since `render` makes them."""
        self.schemas = CrdSchemas(snapshot.objects.values())
        self._snapshot = snapshot
        self._declared_owner_uids = declared_owner_uids
        self._scale_targets = scale_targets(snapshot.objects.values())

    def clean(self, live: Obj) -> Obj:
        obj = as_sent(live)
        # Last first, so that removing an element does not move the others.
        for path in sorted(set(self._fields_without_author(live)), reverse=True):
            obj = without(obj, path)
        kind = Kind.of(live)
        if kind.builtin and kind != kinds.CRD:  # a null in a schema or a custom object can mean something
            obj = _without_nulls(obj)
        return strip_defaults(obj, self.schemas.schema(live))

    def _fields_without_author(self, live: Obj) -> Iterator[Path]:
        kind = Kind.of(live)
        managers = managers_of(live)
        people = authors(managers)
        yield from _bookkeeping(live)
        for path, reference in find(live, "metadata.ownerReferences[]"):
            if reference.get("uid") in self._declared_owner_uids:
                yield path
        yield from _assigned_fields(live, people, has_managers=bool(managers))
        if kind == kinds.CLUSTER_ROLE and live.get("aggregationRule"):
            yield ("rules",)
        if kind == kinds.JOB and not dig(live, "spec", "manualSelector"):
            yield from noise.GENERATED_JOB_FIELDS
        was_scaled = any(each.subresource == "scale" and each.owns(live, _REPLICAS) for each in managers)
        if was_scaled and self._is_autoscaled(live) and not any(each.owns(live, _REPLICAS) for each in people):
            yield _REPLICAS

    def _is_autoscaled(self, live: Obj) -> bool:
        ref = Ref.of(live)
        if ref in self._scale_targets:
            return True
        if self._snapshot.covers(kinds.HPA, ref.namespace):
            return False
        return any(each.subresource == "scale" and is_cluster(each) for each in managers_of(live))


def without_bookkeeping(obj: Obj) -> Obj:
    """Remove the labels and annotations that are some tool's records, ours included."""
    for path in list(_bookkeeping(obj)):
        obj = without(obj, path)
    return obj


def _bookkeeping(live: Obj) -> Iterator[Path]:
    for field, keys in (("labels", labels(live)), ("annotations", annotations(live))):
        for key in keys:
            if noise.is_bookkeeping(key):
                yield ("metadata", field, key)
    is_labelled = labels(live).get(helm_marks.MANAGED_BY_LABEL) == helm_marks.MANAGED_BY_VALUE
    if is_labelled and helm_marks.helm_release_of(live):
        yield ("metadata", "labels", helm_marks.MANAGED_BY_LABEL)


def _assigned_fields(live: Obj, people: Sequence[Manager], *, has_managers: bool) -> Iterator[Path]:
    """Yield the fields that the cluster filled in, and that no author pinned."""
    for row in (*noise.ASSIGNED_IN_ANY_KIND, *noise.ASSIGNED.get(Kind.of(live), ())):
        for path, value in find(live, row.pattern):
            if path == ("spec", "clusterIP") and value == "None":
                continue
            if has_managers:
                is_pinned = any(person.owns(live, path) for person in people)
            else:
                is_pinned = not row.looks_assigned(value) or get(_last_applied(live), path) not in (ABSENT, "")
            if not is_pinned:
                yield path


def _last_applied(live: Obj) -> Any:
    try:
        return json.loads(annotations(live).get(LAST_APPLIED, ""))
    except ValueError:
        return None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value
