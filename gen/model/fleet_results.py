"""What `compare`, `factor` and `promote` return. Their attributes are part of the Python API."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gen.model.changes import Note
from gen.model.render_results import Rendered


@dataclass(frozen=True)
class Row:
    """One difference between environments."""

    app: str
    subject: str  # an object, `Chart` or `Value`
    field: str  # a path, or the name of a container, a chart or a value. Empty for a whole object.
    among: tuple[str, ...]  # the environments that were compared
    values: Mapping[str, Any]  # by environment. One that lacks the field or the object is left out.
    odd: str = ""  # the one environment that differs from all the others


@dataclass(frozen=True, kw_only=True)
class Comparison:
    envs: tuple[str, ...]
    apps: tuple[tuple[str, Mapping[str, str]], ...]  # each with its name in each environment that has it
    versions: tuple[Row, ...]
    objects: tuple[Row, ...]  # which only some have
    fields: tuple[Row, ...]
    folded: tuple[Row, ...]  # which differ only by the environment's name or namespace
    doubts: tuple[str, ...]  # each names two things that may be the same, and were left apart
    has_encrypted: bool  # whose values are not compared

    @property
    def differences(self) -> int:
        return len(self.versions) + len(self.objects) + len(self.fields)


@dataclass(frozen=True, kw_only=True)
class FactoredApp:
    path: str  # of its template, or of its chart's common values
    apps: Mapping[str, str]  # its name in each environment whose sources changed
    objects: int = 0  # that moved into the template
    values: tuple[str, ...] = ()  # the new ones
    patches: tuple[str, ...] = ()
    left: tuple[str, ...] = ()  # a line for each object that stays adopted


@dataclass(frozen=True, kw_only=True)
class Factored:
    envs: tuple[str, ...]
    apps: tuple[FactoredApp, ...]
    common_settings: tuple[str, ...]  # the keys that left the overlays for their base
    left: tuple[str, ...]  # a line for each app that stays as it is, and why
    doubts: tuple[str, ...]
    changed: tuple[str, ...]  # files written or deleted; in a dry run, those that would be


@dataclass(frozen=True)
class Promotion:
    app: str
    subject: str
    before: str
    after: str
    where: str  # it was written
    source: str  # the app or the container that has this version in the other environment


@dataclass(frozen=True, kw_only=True)
class Promoted:
    source: str
    target: str
    promotions: tuple[Promotion, ...]
    followers: tuple[str, ...]  # a line for each other field that a promoted value sets too
    left: tuple[str, ...]  # a line for each version that differs and was not copied, and why
    doubts: tuple[str, ...]
    rendered: Rendered
    hooks: tuple[str, ...] = ()  # which the next sync runs
    secret_notes: tuple[Note, ...] = ()  # on what the new charts change in their Secrets, which no sync writes
