"""The words in which the tables of this package state their rules.

A rule for a field applies only where the field is set. If the field is a list, it applies to each element.
Where a rule takes several names or values, they are in one string, with spaces between them.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from gen.apiserver.naming_rules import is_legal
from gen.kube.objects import Obj, dig
from gen.kube.paths import Path


class Fault(NamedTuple):
    path: Path
    problem: str  # follows the path in a sentence. It never quotes the object's values, which may be secret.


Rule = Callable[[Any], Iterable[Fault]]


class Fields:
    """The rules for a mapping: first those for the whole of it, then those for single fields, by name."""

    def __init__(self, /, *rules: Rule, **by_name: Rule) -> None:
        self.rules = rules
        self.by_name = by_name

    def __call__(self, mapping: Any) -> Iterator[Fault]:
        if not isinstance(mapping, dict):
            return
        for rule in self.rules:
            yield from _apply(rule, mapping, ())
        for name, value in mapping.items():
            if name not in self.by_name or value is None:
                continue
            if isinstance(value, list):
                for index, element in enumerate(value):
                    yield from _apply(self.by_name[name], element, (name, index))
            else:
                yield from _apply(self.by_name[name], value, (name,))


def _apply(rule: Rule, value: Any, path: Path) -> list[Fault]:
    # A value of the wrong type is for `render` to report, and a missing one for `Required`. No other rule need
    # allow for them.
    with suppress(TypeError, AttributeError, KeyError):
        return [Fault((*path, *fault.path), fault.problem) for fault in rule(value)]
    return []


@dataclass(frozen=True)
class Enum:
    """The value is one of these."""

    options: str
    newer: str = ""  # which only a later Kubernetes or a feature gate allows

    def __call__(self, value: Any) -> Iterator[Fault]:
        if value not in self.options.split() and value not in self.newer.split():
            yield Fault((), f"should be {_listed(self.options, 'or')}")


@dataclass(frozen=True)
class Required:
    """Each of these fields is set."""

    names: str

    def __call__(self, mapping: Obj) -> Iterator[Fault]:
        for name in self.names.split():
            if not is_set(mapping, name):
                yield Fault(tuple(name.split(".")), "is required")


def with_spec(spec: Fields) -> Fields:
    """Return the rules for a kind that needs a `spec`."""
    return Fields(Required("spec"), spec=spec)


def is_set(mapping: Obj, name: str) -> bool:
    """Say whether a field has a value. Its name may have dots, to reach into mappings."""
    return dig(mapping, *name.split(".")) not in (None, "", [])


def value_is(is_valid: Callable[[Any], object], description: str) -> Rule:
    """Return a rule for one value. The description completes "should be ..."."""
    return lambda value: [] if is_valid(value) else [Fault((), f"should be {description}")]


def matches(pattern: str, description: str) -> Rule:
    return value_is(lambda text: not isinstance(text, str) or is_legal(pattern, text), description)


def between(lowest: int, highest: int) -> Rule:
    return value_is(lambda number: lowest <= number <= highest, f"from {lowest} to {highest}")


def at_least(lowest: int) -> Rule:
    return value_is(lambda number: number >= lowest, f"at least {lowest}")


def all_of(*rules: Rule) -> Rule:
    return lambda value: [fault for rule in rules for fault in rule(value)]


def entries(keys: Rule | None = None, values: Rule | None = None) -> Rule:
    """Return a rule for a mapping whose keys are the user's."""

    def check(mapping: Obj) -> Iterator[Fault]:
        for key, value in mapping.items():
            for fault in keys(key) if keys else ():
                yield Fault((key,), f"has a key that {fault.problem}")
            yield from _apply(values, value, (key,)) if values else ()

    return check


def refuse(name: str, problem: str, condition: Callable[[Obj], object]) -> Rule:
    """Return a rule that finds this problem with a field, if the mapping meets the condition."""
    path = tuple(name.split(".")) if name else ()
    return lambda mapping: [Fault(path, problem)] if condition(mapping) else []


def forbidden(names: str) -> Rule:
    return lambda mapping: [
        Fault(tuple(name.split(".")), "is not allowed") for name in names.split() if is_set(mapping, name)
    ]


def at_most_one(names: str) -> Rule:
    def check(mapping: Obj) -> Iterator[Fault]:
        chosen = [name for name in names.split() if is_set(mapping, name)]
        if len(chosen) > 1:
            yield Fault((), f"would have both {' and '.join(chosen)}")

    return check


def at_least_one(names: str) -> Rule:
    problem = f"needs {_listed(names, 'or')}"
    return refuse("", problem, lambda mapping: not any(is_set(mapping, name) for name in names.split()))


def exactly_one(names: str) -> Rule:
    return all_of(at_least_one(names), at_most_one(names))


def unique(name: str, key_fields: str = "") -> Rule:
    """Return a rule that no two elements of a list are the same, or the same in these fields."""

    def has_repeats(mapping: Obj) -> bool:
        elements = mapping.get(name) or []
        if key_fields:
            elements = [[each.get(field) for field in key_fields.split()] for each in elements]
            elements = [key for key in elements if any(key)]
        return len({json.dumps(each, sort_keys=True) for each in elements}) < len(elements)

    return refuse(name, f"would have the same {_listed(key_fields or 'value', 'and')} twice", has_repeats)


def at_most(count: int, name: str) -> Rule:
    return refuse(name, f"should have at most {count} items", lambda mapping: len(mapping.get(name, ())) > count)


def not_above(low: str, high: str) -> Rule:
    """Return a rule that one number is no greater than another, where both are set."""
    return refuse(low, f"should be at most {high}", lambda it: low in it and high in it and it[low] > it[high])


def alone(wildcard: str, names: str) -> Rule:
    """Return a rule that none of these lists has anything beside the wildcard."""
    return lambda mapping: [
        Fault((name,), f"should have nothing beside {wildcard}")
        for name in names.split()
        if wildcard in mapping.get(name, ()) and len(mapping[name]) > 1
    ]


def when(name: str, values: str, *rules: Rule) -> Rule:
    """Return a rule that applies others only if a field has one of these values."""
    reason = f"when {name} is {_listed(values, 'or')}"
    return provided(lambda mapping: _text(mapping, name) in values.split(), reason, *rules)


def unless(name: str, values: str, *rules: Rule) -> Rule:
    """Return a rule that applies others only if a field has none of these values."""
    reason = f"unless {name} is {_listed(values, 'or')}"
    return provided(lambda mapping: _text(mapping, name) not in values.split(), reason, *rules)


def when_set(name: str, *rules: Rule) -> Rule:
    return provided(lambda mapping: is_set(mapping, name), f"when {name} is set", *rules)


def provided(condition: Callable[[Obj], object], reason: str, *rules: Rule) -> Rule:
    """Return a rule that applies others only if the mapping meets a condition, and that adds the reason."""

    def check(mapping: Obj) -> Iterator[Fault]:
        if condition(mapping):
            for path, problem in all_of(*rules)(mapping):
                yield Fault(path, f"{problem} {reason}")

    return check


def union(discriminator: str, **members: str) -> Rule:
    """Return a rule that a mapping has the one member that its discriminator names."""
    rules: list[Rule] = [Required(discriminator), Fields(**{discriminator: Enum(" ".join(members))})]
    for value, member in members.items():
        if member:
            rules += [when(discriminator, value, Required(member)), unless(discriminator, value, forbidden(member))]
    return all_of(*rules)


def _text(mapping: Obj, name: str) -> str:
    """Return a field's value as YAML spells it."""
    value = dig(mapping, *name.split("."))
    return value if isinstance(value, str) else json.dumps(value)


def _listed(words: str, conjunction: str) -> str:
    *others, last = words.split()
    return f"{', '.join(others)} {conjunction} {last}" if others else last
