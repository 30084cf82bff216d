"""Makes the cases: for each field, pairs of objects that differ in that field alone."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import Any

from gen.kube.objects import Obj
from gen.kube.paths import ABSENT
from lab.sweep.examples import build, forms_of, values_of
from lab.sweep.schema import Site, Type, sites_by_field

# How often each kind is picked for a field that several have. A Deployment shows restarts, and the others cost least.
_WEIGHTS = {"Deployment": 3, "PodTemplate": 10, "CronJob": 2}
_ZEROS: dict[str, Any] = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
_WRONG_TEXTS = ("Not valid!", "Some_Name", "../up", "/a//b/", "-1", "x" * 70)
_COUNTS_OF_PODS = ("replicas", "parallelism")  # the controllers would make as many as a large number asks for
_WRONG_NUMBERS = (-1, -5, 70000, 1000, 101)
# The names of the types for which the schema lists no fields start with one of these.
_ANY_JSON = ("JSON", "RawExtension", "CustomResourceSubresourceStatus")
_EDITS = (
    *("set", "set beside another", "drop", "change", "change again", "switch"),
    *("set to zero", "change to zero", "drop a zero", "change to null", "mistype", "repeat"),
)


@dataclass(frozen=True)
class Case:
    field: str
    site: Site
    edit: str
    before: Obj
    after: Obj
    is_taken_over: bool  # `before` is created as kubectl would. Otherwise the applier has applied it.

    def __str__(self) -> str:
        return f"{self.site}: {self.edit}"


def make_cases(types: dict[tuple[str, str], Type], seed: int) -> list[Case]:
    """Return the cases for every field. The seed picks among its places and among its values."""
    cases: list[Case] = []
    serials = count()
    for field, sites in sites_by_field(types).items():
        for edit in _EDITS:
            random = Random(f"{seed} {field} {edit}")
            site = random.choices(sites, [_WEIGHTS.get(each.kind, 1) for each in sites])[0]
            pair = _pair(types[site.api_version, site.kind], site, edit, random)
            if pair and pair[0] != pair[1]:
                before, after = _with_own_names(pair, f"c{len(cases)}", serials)
                cases.append(Case(field, site, edit, before, after, is_taken_over=random.random() < 0.6))
    order = list(types)
    return sorted(cases, key=lambda case: order.index(case.site[:2]))


def _pair(root: Type, site: Site, edit: str, random: Random) -> tuple[Obj, Obj] | None:
    """Return the object before and after an edit, or None if the edit makes no sense for this field."""
    obj = {"apiVersion": site.api_version, "kind": site.kind} | build(root, None, site.steps)
    obj["metadata"] = {"name": forms_of(root)[0].get("metadata", {}).get("name", "NAME")} | obj.get("metadata", {})
    if "template" in site.steps[:-1] and site.kind in ("Deployment", "ReplicaSet", "ReplicationController"):
        obj["spec"]["replicas"] = 0  # pods would cost time, and show nothing more
    owner = root
    for step in site.steps[:-1]:
        owner = owner.field(step).element
    holders = _edited_holders(owner, _holder(obj, site), site.steps[-1], edit, random)
    if holders is None:
        return None
    before, after = deepcopy(obj), deepcopy(obj)
    for version, holder in zip((before, after), holders, strict=True):
        if owner.name == "JSONSchemaProps":  # people describe their fields, and leave the root alone
            holder = {"type": "object", "properties": {"spec": holder}}
        _holder(version, site).clear()
        _holder(version, site).update(holder)
    return before, after


def _holder(obj: Obj, site: Site) -> Obj:
    """Return the mapping that holds the field."""
    for step in site.steps[:-1]:
        child = obj[step]
        obj = child[0] if isinstance(child, list) else child
    return obj


def _edited_holders(owner: Type, holder: Obj, name: str, edit: str, random: Random) -> tuple[Obj, Obj] | None:
    """Return the mapping that holds the field, before and after the edit."""
    usual = holder[name]
    if edit in ("set beside another", "switch"):
        others = [form for form in (build(owner, each) for each in forms_of(owner) if each) if name not in form]
        if not others or "apiVersion" in holder or not any(name in form for form in forms_of(owner)):
            return None
        other = random.choice(others)
        return other, holder if edit == "switch" else other | {name: usual}
    values = _values_by_edit(owner, name, usual, random).get(edit)
    if values is None:
        return None
    rest = {key: value for key, value in holder.items() if key != name}
    old, new = (rest if value is ABSENT else rest | {name: value} for value in values)
    return old, new


def _values_by_edit(owner: Type, name: str, usual: Any, random: Random) -> dict[str, tuple[Any, Any]]:
    """Return the field's value before and after each edit that makes sense for it."""
    field = owner.field(name)
    zero = _ZEROS[field.schema.get("type") or _type_of(usual)]
    edits = {"drop": (usual, ABSENT), "change to zero": (usual, zero), "change to null": (usual, None)}
    if name not in owner.required:
        edits |= {"set": (ABSENT, usual), "set to zero": (ABSENT, zero)}
        if not isinstance(zero, str | list):
            edits["drop a zero"] = (zero, ABSENT)
    others = [value for value in values_of(owner, name) if value != usual]
    if others:
        edits["change"] = (usual, random.choice(others))
    if len(others) > 1:
        old, new = random.sample(others, 2)
        edits["change again"] = (old, new)
    if not field.element.fields and not field.name.startswith(_ANY_JSON) and not isinstance(usual, bool):
        edits["mistype"] = (usual, -1 if name in _COUNTS_OF_PODS else _mistyped(usual, random))
    if field.is_list:
        edits["repeat"] = (usual, usual * 2)
    return edits


def _type_of(value: Any) -> str:
    return next(name for name, zero in _ZEROS.items() if type(zero) is type(value))


def _mistyped(value: Any, random: Random) -> Any:
    """Return a value of the same type that the server may well refuse."""
    if isinstance(value, list):
        return [_mistyped(each, random) for each in value[:1]]
    if isinstance(value, dict):
        key = next(iter(value), "key")
        is_text = isinstance(value.get(key), str)
        return value | random.choice([{"not valid!": value.get(key)}, {key: "-1" if is_text else None}, {key: None}])
    if isinstance(value, str) and not re.fullmatch(r"PORT\d", value):
        other_case = value.lower() if value[:1].isupper() else value.capitalize()
        return random.choice([other_case, *random.sample(_WRONG_TEXTS, 2)])
    return random.choice(_WRONG_NUMBERS)


def _with_own_names(pair: tuple[Obj, Obj], name: str, serials: Iterator[int]) -> list[Obj]:
    """Replace the placeholders for what no two objects may share: names, cluster IPs and node ports."""
    text = json.dumps(pair).replace("NAME", name)
    for placeholder in sorted(set(re.findall(r'"(?:PORT|ADDRESS)\d"', text))):
        serial = next(serials)
        # The server keeps the start of each range for those who choose their own.
        own = str(30000 + serial) if "PORT" in placeholder else f'"127.96.0.{10 + serial}"'
        text = text.replace(placeholder, own)
    objects: list[Obj] = json.loads(text)
    return objects
