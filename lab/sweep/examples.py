"""Builds a small valid object that has a given field, from the schema and `examples.yaml`."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from gen import yaml
from gen.kube.objects import Obj
from lab.sweep.schema import Type

_FILE = Path(__file__).with_name("examples.yaml")
_EXAMPLES = yaml.load(_FILE.read_text(), _FILE.name)
_PLAIN_VALUES: dict[str, list[Any]] = {
    "string": ["alpha", "beta"],
    "integer": [2, 3],
    "number": [2, 3.5],
    "boolean": [True],
    "object": [{"tier": "web"}, {"tier": "db"}, {"tier": "web", "example.com/team": "shop"}],
}


def forms_of(owner: Type) -> list[Obj]:
    """Return the forms that a mapping of this type can take."""
    forms: list[Obj] = _EXAMPLES["forms"].get(owner.name, [{}])
    return forms


def values_of(owner: Type, name: str) -> list[Any]:
    """Return values that people give to a field, the most usual first."""
    listed = _EXAMPLES["values"]
    field = owner.field(name)
    element = field.element
    if found := listed.get(f"{owner.name}.{name}"):
        return [build(field, value) for value in found]
    if element.fields:
        values = [build(element, form) for form in forms_of(element)]
    elif enum := [value for value in element.schema.get("enum", ()) if value]:
        values = enum
    elif element.name in listed and name not in listed:
        values = listed[element.name]
    elif name in listed and _fits(listed[name][0], field):
        return list(listed[name])
    elif "Quantity" in str(element.schema.get("additionalProperties")):
        values = listed["ResourceList"]
    else:
        values = _PLAIN_VALUES[element.schema["type"]]
    if field.is_list:
        return [*([value] for value in values), *([values[:2]] if len(values) > 1 else [])]
    return list(values)


def _fits(value: Any, field: Type) -> bool:
    """Say whether a value has the type of a field. Fields of one name can differ in that."""
    wanted = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict}
    return isinstance(value, wanted.get(field.schema.get("type", ""), object))


def build(of: Type, given: Any, steps: Sequence[str] = ()) -> Any:
    """Return a value of this type that has all that is `given`, its required fields, and the field at `steps`.

    The steps lead through the first element of each list.
    """
    if of.is_list and of.element.fields:
        first, *rest = given or [{}]
        return [build(of.element, first, steps), *(build(of.element, each) for each in rest)]
    if not of.fields:
        return deepcopy(given)
    value = dict(given or {})
    form = max(forms_of(of), key=lambda each: _depth(each, steps))
    if not value or _depth(form, steps) > _depth(value, steps):
        value |= form
    for name in (*of.required, *steps[:1]):
        if name not in value:
            is_on_the_way = len(steps) > 1 and name == steps[0]
            value[name] = None if is_on_the_way else values_of(of, name)[0]
    return {name: build(of.field(name), child, steps[1:] if name in steps[:1] else ()) for name, child in value.items()}


def _depth(value: Any, steps: Sequence[str]) -> int:
    """Count how many of the steps can be followed in a value."""
    if isinstance(value, list) and value:
        value = value[0]
    if not steps or not isinstance(value, dict) or steps[0] not in value:
        return 0
    return 1 + _depth(value[steps[0]], steps[1:])
