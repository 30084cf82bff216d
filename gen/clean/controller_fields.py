"""Finds the fields that only a controller owns, in an object that people made. They stay out of git.

Leaving one out is safe for the first sync, since no applier takes over a controller's fields. It is not always safe for
a rebuild: whoever changes a field becomes its only owner, so a controller's field may be one that people wrote first.
Such a field is kept if the object may not work without it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gen.apiserver.defaults import field_schema
from gen.apiserver.managed_fields import FieldTree, Manager, element_tree, item_named
from gen.clean.authors import last_applied
from gen.equality import is_same
from gen.kube import kinds
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Item, Path, Step, find, get, leaves, locate
from gen.kube.references import containers

_NEEDED_IN_ANY_KIND = frozenset({"image", "replicas", "value"})
# By name, the fields without which a built-in object is refused, or does something else altogether.
_NEEDED_IN_BUILT_IN_KINDS = _NEEDED_IN_ANY_KIND | {
    *("args", "command", "containers", "dnsConfig", "dnsPolicy", "hostNetwork", "restartPolicy", "serviceAccountName"),
    *("jobTemplate", "schedule", "selector", "serviceName", "strategy", "suspend", "template", "updateStrategy"),
    *("defaultBackend", "endpoints", "externalName", "ingressClassName", "subsets", "tls", "type"),
    *("egress", "ingress", "podSelector", "policyTypes", "rules", "subjects"),
    *("hard", "limits", "maxReplicas", "maxUnavailable", "metrics", "minAvailable", "minReplicas"),
    *("admissionReviewVersions", "clientConfig", "sideEffects", "validations", "versions"),
}
# A webhook may be installed without rules, for its controller to fill in. A Service's selector steers live traffic.
_NOT_NEEDED = {(kinds.MUTATING_WEBHOOKS, "rules"), (kinds.VALIDATING_WEBHOOKS, "rules"), (kinds.SERVICE, "selector")}
# The spec of these says which data they stand for.
_WHOLE_SPEC_NEEDED = (kinds.PV, kinds.PVC)
# Mappings whose keys have nothing to do with each other. The server drops one that is empty.
_FREE_FORM = frozenset({"annotations", "binaryData", "data", "hard", "labels", "limits", "requests"})
# The other mappings and list elements of built-in kinds whose fields are each a setting of its own. The fields of a
# probe, a volume or a port make sense only together.
_SETTINGS = frozenset({"metadata", "spec", "resources", "securityContext", "webhooks", *kinds.CONTAINER_LISTS})


class ControllerField(NamedTuple):
    path: Path
    managers: tuple[str, ...]
    # Whether people wrote it, or may have, before the controller did. That is so of any value that is owned whole.
    was_peoples: bool
    is_kept: bool = False


class _Place(NamedTuple):
    """One value of the object, with what each side owns of it."""

    path: Path
    value: Any
    people: list[FieldTree]
    programs: dict[str, FieldTree]  # by manager
    schema: Obj
    rules: str  # the text of the validation rules around it


def controller_fields(
    cleaned: Obj, live: Obj, people: Sequence[Manager], programs: Sequence[Manager], schema: Obj | None
) -> list[ControllerField]:
    """Return the fields of a cleaned object that only these programs own, and say of each whether it is kept."""
    trees = {f"{index}/{program.name}": program.fields for index, program in enumerate(programs)}
    root = _Place((), cleaned, [person.fields for person in people], trees, schema or {}, "")
    fields = list(_Search(Kind.of(live), last_applied(live)).inside(root))
    remainder = without_fields(cleaned, [field.path for field in fields if not field.is_kept])
    return [field._replace(is_kept=True) if _is_used(field.path, remainder) else field for field in fields]


class _Search:
    def __init__(self, kind: Kind, manifest: Obj | None) -> None:
        self._kind = kind
        self._manifest = manifest  # as people last applied it

    def inside(self, parent: _Place) -> Iterator[ControllerField]:
        for place in _children(parent):
            if place.path == ("spec",) and self._kind in _WHOLE_SPEC_NEEDED:
                continue
            if not place.people:
                yield from self._without_people(place, parent)
            elif not self._is_one_piece(place):
                yield from self.inside(place)

    def _without_people(self, place: _Place, parent: _Place) -> Iterator[ControllerField]:
        names = tuple(sorted({name.partition("/")[2] for name in place.programs}))
        written = get(self._manifest, place.path)
        is_written = written not in (ABSENT, None, "", [], {})
        is_whole = isinstance(place.value, dict | list) and not any(place.programs.values())
        if self._is_needed(place, parent) or (is_whole and _has_image(place.value)):
            yield ControllerField(place.path, names, was_peoples=True, is_kept=True)
        elif is_whole and not isinstance(place.path[-1], Item) and not is_same(written, place.value):
            was_peoples = is_written or self._manifest is None
            yield ControllerField(place.path, names, was_peoples)
        elif is_written or _lost_every_key(parent):
            yield ControllerField(place.path, names, was_peoples=True, is_kept=True)
        elif isinstance(place.value, list) or (isinstance(place.value, dict) and _is_collection(place.path)):
            yield from self.inside(place)
        else:
            yield ControllerField(place.path, names, was_peoples=False)

    def _is_needed(self, place: _Place, parent: _Place) -> bool:
        key = place.path[-1]
        if not isinstance(key, str):
            return False
        if parent.path and parent.path[-1] in _FREE_FORM and (self._kind.builtin or parent.path[0] == "metadata"):
            return False
        if not self._kind.builtin:
            return key in _NEEDED_IN_ANY_KIND or _schema_needs(parent, key)
        if (self._kind, key) in _NOT_NEEDED or (parent.path and parent.path[-1] == "resources"):
            return False
        is_setting = not parent.path or _name_of(parent.path) in _SETTINGS or key in ("metadata", "spec")
        return key in _NEEDED_IN_BUILT_IN_KINDS or not is_setting

    def _is_one_piece(self, place: _Place) -> bool:
        """Say whether people changed something that a controller added. Their change means nothing without the rest."""
        is_controllers = any("." in tree for tree in place.programs.values())
        is_peoples = any("." in tree for tree in place.people)
        return is_controllers and not is_peoples and isinstance(place.value, dict) and not _is_collection(place.path)


def _children(parent: _Place) -> Iterator[_Place]:
    """Yield the fields or elements of a value that a program has written to."""
    rules = _rules_at(parent)
    if isinstance(parent.value, dict):
        for key, value in parent.value.items():
            name = f"f:{key}"
            programs = {manager: tree[name] for manager, tree in parent.programs.items() if name in tree}
            if programs:
                people = [tree[name] for tree in parent.people if name in tree]
                yield _Place((*parent.path, key), value, people, programs, field_schema(parent.schema, key), rules)
    elif isinstance(parent.value, list):
        for index, element in enumerate(parent.value):
            trees = {manager: element_tree(tree, element) for manager, tree in parent.programs.items()}
            programs = {manager: tree for manager, tree in trees.items() if tree is not None}
            if programs:
                people = [found for tree in parent.people if (found := element_tree(tree, element)) is not None]
                path = (*parent.path, _step_to(parent, index))
                yield _Place(path, element, people, programs, parent.schema.get("items") or {}, rules)


def _rules_at(place: _Place) -> str:
    """Return the text of the validation rules that can see the fields of a value."""
    return " ".join(
        [place.rules, *(str(rule.get("rule")) for _, rule in find(place.schema, "x-kubernetes-validations[]"))]
    )


def _step_to(parent: _Place, index: int) -> Step:
    """Return the path step to a list element: its key, or its index in a set."""
    for tree in parent.programs.values():
        for name in tree:
            if name.startswith("k:") and item_named(name).matches(parent.value[index]):
                return item_named(name)
    return index


def _name_of(path: Path) -> str:
    """Return the name of a field, or of the list that an element is in."""
    return next(step for step in reversed(path) if isinstance(step, str))


def _is_collection(path: Path) -> bool:
    return path[-1] in _FREE_FORM or path[-1] == "metadata"


def _lost_every_key(place: _Place) -> bool:
    """Say whether people began a mapping and own nothing in it now. It was not empty, so its keys were taken over."""
    if not place.path or place.path[-1] not in _FREE_FORM or "metadata" in place.path:
        return False
    return bool(place.people) and all(set(tree) <= {"."} for tree in place.people)


def _has_image(value: Any) -> bool:
    return any("image" in path for path, _ in leaves(value))


def _schema_needs(parent: _Place, key: str) -> bool:
    """Say whether a CRD requires a field, or may do so through one of its rules."""
    alternatives = [each for name in ("oneOf", "anyOf", "allOf") for each in parent.schema.get(name) or ()]
    if any(key in (schema.get("required") or ()) for schema in (parent.schema, *alternatives)):
        return True
    return "minProperties" in parent.schema or bool(re.search(rf"\.{re.escape(key)}\b", _rules_at(parent)))


def _is_used(path: Path, remainder: Obj) -> bool:
    """Say whether a volume, a variable or a label is named by what stays in git."""
    step = path[-1]
    if path[:-1] == ("spec", "template", "metadata", "labels"):
        return get(remainder, ("spec", "selector", "matchLabels", step)) is not ABSENT
    if not isinstance(step, Item):
        return False
    name = dict(step.key).get("name")
    if path[-2] == "volumes":
        return any(name == used for _, each in containers(remainder) for _, used in find(each, "volumeMounts[].name"))
    if path[-2] == "env":
        return any(isinstance(text, str) and f"$({name})" in text for _, text in leaves(get(remainder, path[:-2])))
    return False


def without_fields(obj: Obj, paths: Sequence[Path]) -> Obj:
    """Return the object without these fields. A list or a free-form mapping goes with its last entry."""
    for path in reversed(paths):  # so that removing an element of a set does not move the others
        obj = _without_field(obj, path, 0)
    return obj


def _without_field(value: Any, path: Path, depth: int) -> Any:
    key = locate(value, path[depth])
    if key is None:
        return value
    copy = value.copy()
    if depth + 1 == len(path):
        del copy[key]
        return copy
    copy[key] = _without_field(value[key], path, depth + 1)
    if not copy[key] and (isinstance(copy[key], list) or _is_collection(path[: depth + 1]) or key == "resources"):
        del copy[key]
    return copy
