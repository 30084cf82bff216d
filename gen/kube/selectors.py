"""Parses and evaluates label selectors, as kubectl's `-l` takes them and as objects have them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gen.errors import InputError
from gen.kube.objects import dig
from gen.kube.paths import find

_KEY = r"[\w./-]+"
_VALUE = r"[\w.-]*"
_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^(]*\))")
_TERM = re.compile(
    rf"\s*(?:(?P<lacks>!)\s*(?P<absent>{_KEY})|(?P<key>{_KEY})(?:"
    rf"\s*(?P<sign>==|=|!=)\s*(?P<value>{_VALUE})"
    rf"|\s+(?P<word>in|notin)\s*\((?P<values>\s*{_VALUE}(?:\s*,\s*{_VALUE})*)\s*\))?)\s*",
    re.ASCII,
)


@dataclass(frozen=True)
class Requirement:
    """One term of a selector, such as `tier=web`, `!canary` or `env in (a,b)`."""

    key: str
    values: frozenset[str] | None  # None: any value
    negated: bool

    def met_by(self, labels: Mapping[str, str]) -> bool:
        found = self.key in labels and (self.values is None or labels[self.key] in self.values)
        return not found if self.negated else found

    def follows_from(self, other: "Requirement") -> bool:
        """Say whether all labels that meet the other requirement certainly meet this one."""
        if other.key != self.key or other.negated or other.values is None:
            return other == self
        return all(self.met_by({self.key: value}) for value in other.values)


@dataclass(frozen=True)
class Selector:
    """Requirements that must all be met. An empty selector matches everything."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Selector":
        terms = _COMMA_OUTSIDE_PARENTHESES.split(text) if text.strip() else []
        return cls(tuple(map(_parse_requirement, terms)))

    @classmethod
    def of(cls, label_selector: Any) -> "Selector":
        """Read a selector as objects have it, with `matchLabels` and `matchExpressions`."""
        requirements = [
            Requirement(str(path[-1]), frozenset({str(value)}), negated=False)
            for path, value in find(label_selector, "matchLabels.*")
        ]
        for _, expression in find(label_selector, "matchExpressions[]"):
            operator = dig(expression, "operator")
            values = None
            if operator in ("In", "NotIn"):
                values = frozenset(str(value) for _, value in find(expression, "values[]"))
            requirements.append(Requirement(str(dig(expression, "key")), values, operator in ("NotIn", "DoesNotExist")))
        return cls(tuple(requirements))

    def covers(self, other: "Selector") -> bool:
        """Say whether this certainly matches all that the other selector matches."""
        return all(any(own.follows_from(theirs) for theirs in other.requirements) for own in self.requirements)

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.met_by(labels) for requirement in self.requirements)


def _parse_requirement(text: str) -> Requirement:
    term = _TERM.fullmatch(text)
    if term is None:
        raise InputError(
            f"{text!r} is not a label selector",
            "Write it as kubectl takes it: key=value, key!=value, key, !key or 'key in (a,b)'.",
        )
    listed = term["values"] if term["word"] else term["value"]
    values = None if listed is None else frozenset(value.strip() for value in listed.split(","))
    negated = bool(term["lacks"]) or term["sign"] == "!=" or term["word"] == "notin"
    return Requirement(term["key"] or term["absent"], values, negated)
