"""Turns a live object into what its author would have written.

An applier takes over the fields that kubectl wrote, and deletes those that git lacks. So a field may go
only if the server would put the same value back, or if no author owns it.
"""

from collections.abc import Container, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from gen.apiserver.defaults import CrdSchemas, fill_defaults, strip_defaults
from gen.apiserver.managed_fields import Manager, managers_of
from gen.apiserver.normal_forms import as_sent
from gen.clean import deploy_tools, helm_marks, noise
from gen.clean.authors import authors, controllers, is_cluster, is_person, last_applied, programs_that_made
from gen.clean.controller_fields import ControllerField, controller_fields, without_fields
from gen.clean.injected import injected_fields
from gen.equality import is_same
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels
from gen.kube.paths import ABSENT, Path, find, get, without
from gen.kube.references import scale_targets
from gen.model.matching import Match
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.ownership.declarations import apps_by_owner_uid

_REPLICAS = ("spec", "replicas")
_NETWORK_POLICY = Kind("networking.k8s.io", "NetworkPolicy")
_POLICY_TYPES = ("spec", "policyTypes")


class Cleaner:
    """Cleans the objects of one snapshot, which also has their CRDs and autoscalers."""

    def __init__(
        self, snapshot: Snapshot, declared_owner_uids: Container[str] = (), include: Sequence[Match] = ()
    ) -> None:
        """References to the declared owners are removed, since `render` makes them.

        A manager that one of the `include` rules names is no controller, so its fields stay.
        """
        self._manager_rules = [rule for rule in include if rule.manager]
        self.schemas = CrdSchemas(snapshot.objects.values())
        self._snapshot = snapshot
        self._declared_owner_uids = declared_owner_uids
        self._scale_targets = scale_targets(snapshot.objects.values())

    @classmethod
    def for_environment(cls, sources: Sources, snapshot: Snapshot) -> "Cleaner":
        """Return a cleaner that knows the environment's declared owners and its `include` rules."""
        return cls(snapshot, apps_by_owner_uid(sources, snapshot), sources.overlay.adopt.include)

    def clean(self, live: Obj) -> Obj:
        return self.clean_and_explain(live)[0]

    def clean_and_explain(self, live: Obj) -> tuple[Obj, list[ControllerField]]:
        """Return the cleaned object, and the fields of it that controllers wrote, whether they were dropped or kept."""
        obj = self.with_controller_fields(live)
        fields = self._controller_fields(obj, live)
        return without_fields(obj, [field.path for field in fields if not field.is_kept]), fields

    def with_controller_fields(self, live: Obj) -> Obj:
        """Return the object cleaned of all but the fields that controllers added to it."""
        obj = as_sent(live)
        # Last first, so that removing an element does not move the others.
        for path in sorted(set(self._fields_without_author(live)), reverse=True):
            obj = without(obj, path)
        kind = Kind.of(live)
        if kind.builtin and kind != kinds.CRD:  # a null in a schema or a custom object can mean something
            obj = _without_nulls(obj)
        return strip_defaults(obj, self.schemas.schema(live))

    def _controller_fields(self, cleaned: Obj, live: Obj) -> list[ControllerField]:
        managers = managers_of(live)
        fields = list(self._known_injections(cleaned, live, managers))
        wanted = [str(rule.manager) for rule in self._manager_rules if rule.matches(live)]
        programs = [
            program
            for program in controllers(Kind.of(live), managers)
            if not any(fnmatchcase(program.name, pattern) for pattern in wanted)
        ]
        if not programs:
            return fields
        others = [manager for manager in managers if manager not in programs and not is_cluster(manager)]
        rest = without_fields(cleaned, [field.path for field in fields])
        return fields + controller_fields(rest, live, others, programs, self.schemas.schema(live))

    def _known_injections(self, cleaned: Obj, live: Obj, managers: Sequence[Manager]) -> Iterator[ControllerField]:
        for path, controller, has_peoples_part in injected_fields(cleaned):
            owners = [manager for manager in managers if manager.owns(live, path)]
            # Unless a controller holds the field too, the applier may take it over and remove it.
            could_be_removed = all(map(is_person, owners)) and self._snapshot.has_managers
            is_kept = could_be_removed and (bool(owners) or has_peoples_part)
            yield ControllerField(path, (controller,), has_peoples_part or is_kept, is_kept)

    def _fields_without_author(self, live: Obj) -> Iterator[Path]:
        kind = Kind.of(live)
        managers = managers_of(live)
        people = authors(managers)
        yield from _bookkeeping(live)
        for path, reference in find(live, "metadata.ownerReferences[]"):
            if reference.get("uid") in self._declared_owner_uids:
                yield path
        makers = programs_that_made(kind, managers)
        for path in _assigned_fields(live, people, has_managers=bool(managers)):
            # Its maker's annotations can be an object's settings, and an edit to another field does not undo them.
            if path[:2] != ("metadata", "annotations") or not any(maker.owns(live, path) for maker in makers):
                yield path
        if kind == kinds.CLUSTER_ROLE and live.get("aggregationRule"):
            yield ("rules",)
        if kind == kinds.JOB and not dig(live, "spec", "manualSelector"):
            yield from noise.GENERATED_JOB_FIELDS
        if kind == _NETWORK_POLICY and _has_default_policy_types(live, people):
            yield _POLICY_TYPES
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
    if Kind.of(live) != kinds.POD:  # a Service may select a Pod by them
        yield from (("metadata", "labels", key) for key in deploy_tools.KAPP_LABELS if key in labels(live))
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
                is_pinned = any(person.owns(live, path) or _applied_as_text(person, path) for person in people)
            else:
                is_pinned = not row.looks_assigned(value) or get(last_applied(live), path) not in (ABSENT, "")
            if not is_pinned:
                yield path


def _applied_as_text(manager: Manager, path: Path) -> bool:
    """Say whether a manager gave a Secret's value in `stringData`. Server-side apply records it under that name."""
    return path[0] == "data" and dig(manager.fields, "f:stringData", f"f:{path[-1]}") is not None


def _has_default_policy_types(live: Obj, people: Sequence[Manager]) -> bool:
    """Say whether the server chose a NetworkPolicy's types. People often write the same value, and then it stays."""
    if get(last_applied(live), _POLICY_TYPES) is not ABSENT:
        return False
    if any(person.operation == "Apply" and person.owns(live, _POLICY_TYPES) for person in people):
        return False
    without_types = live | {"spec": without(live.get("spec") or {}, _POLICY_TYPES[1:])}
    return is_same(get(live, _POLICY_TYPES), get(fill_defaults(without_types), _POLICY_TYPES))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value
