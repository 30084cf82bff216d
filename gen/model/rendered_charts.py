"""A chart's output, in a form that is the same on every run and has no Secret's data."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gen.kube.objects import Obj
from gen.kube.paths import Path, parse_path

MADE_UP_ADVICE = "Set the value that the chart makes up, or point it at an existing Secret."


@dataclass(frozen=True, kw_only=True)
class ChartObject:
    """One object. Its paths are text, as `format_path` writes them."""

    obj: Obj
    timestamps: tuple[str, ...] = ()  # fields that show the time of the run, which is fixed
    # Fields that the chart makes up, and that `obj` therefore lacks. The object works without the annotations.
    random_annotations: tuple[str, ...] = ()
    certificates: tuple[str, ...] = ()
    random_data: tuple[str, ...] = ()  # of a ConfigMap, which is therefore not rendered
    # Of a Secret that is not rendered: for each key, a digest of the part of its value that is not made up.
    secret_keys: dict[str, str] | None = None
    needs_withheld_values: bool = False  # whether such a Secret holds any
    withheld_field: str = ""  # one that would show a withheld value, so the object is not rendered
    repeats_a_secret: bool = False  # whether `obj` has a value of one of the chart's Secrets, as a URL has a password

    @property
    def made_up_fields(self) -> list[Path]:
        return [parse_path(text) for text in (*self.random_annotations, *self.certificates, *self.random_data)]

    @property
    def is_left_out(self) -> bool:
        return self.secret_keys is not None or bool(self.withheld_field or self.random_data)


@dataclass(frozen=True, kw_only=True)
class RenderedChart:
    name: str
    version: str
    objects: tuple[ChartObject, ...] = ()
    lacks_upgrade_hooks: bool = False  # whether it fails when its hooks are told of an upgrade
    path: str = field(default="", compare=False)  # from the project's root


class Stage(NamedTuple):
    """A step of a sync in which hooks are applied. Stages sort in the order in which they run."""

    is_after: bool  # whether it follows the app's other objects
    weight: int
    position: int = 0  # among the Jobs of one weight

    @property
    def phase(self) -> str:
        return "post" if self.is_after else "pre"

    @property
    def name(self) -> str:
        weight = f"minus-{-self.weight}" if self.weight < 0 else str(self.weight)
        return f"{self.phase}-hooks-{weight}" + (f"-{self.position}" if self.position else "")
