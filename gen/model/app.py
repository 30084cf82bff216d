"""`app.yaml`: a template's default values, how to recognise its parts, and its owners."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

from gen.fields import LabelValue, Model, one_or_list, short_for
from gen.kube import kinds
from gen.kube.objects import Kind
from gen.kube.paths import parse_path
from gen.model.matching import Match
from gen.model.names import Name


def _check_path(text: str) -> str:
    parse_path(text)
    return text


def _check_pattern(text: str) -> str:
    try:
        if re.compile(text).groups != 1:
            raise ValueError("should have exactly one group")
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return text


class Lift(Model):
    """Where a live object shows a value."""

    path: Annotated[str, AfterValidator(_check_path)]
    """As `plan` prints it: `metadata.labels["example.com/version"]`, `spec.template.spec.containers[0].image`."""
    pattern: Annotated[str, AfterValidator(_check_pattern)] | None = None
    """A regular expression whose group is the value."""


class Recognition(Model):
    """Every condition given must hold."""

    labels: dict[str, str] | None = None
    name: str | None = None
    """May hold `*`."""
    image: str | None = None
    """Of any container, with or without its registry and tag. May hold `*`."""
    linked_to: Annotated[tuple[str, ...], one_or_list] = ()
    """Components listed above this one. The object names one of them, or one of them names it."""

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not (self.labels or self.name or self.image or self.linked_to):
            raise ValueError("needs labels, a name, an image or linkedTo")
        return self


class Component(Model):
    kind: str
    """With its group, unless it is built in: `Deployment`, `Route.route.openshift.io`."""
    name: str
    """The template's name for it, which is used where none is installed."""
    match: Annotated[tuple[Recognition, ...], one_or_list] = ()
    """Any one of these. An object with the template's name always matches."""
    lift: dict[str, Annotated[tuple[Annotated[Lift, short_for("path")], ...], one_or_list]] = {}
    """Values to take from the live object on adoption. A dot in the key nests it."""
    when_found: Literal["adopt", "leave"] = "adopt"
    """`leave` renders the part only where it is missing."""
    elsewhere: Literal["refuse", "ignore"] = "refuse"
    """What to do about a match in another namespace, where the app's own has none."""

    @property
    def full_kind(self) -> Kind:
        return kinds.parse_kind(self.kind)


class Owner(Model):
    api_version: str
    kind: str
    name: str | None = None
    """For an owner: the previous owner's name, or else the instance's or the app's. For a previous one: any."""
    namespace: str | None = None
    """The instance's or the app's, unless given. A cluster-scoped owner needs none."""

    @property
    def full_kind(self) -> Kind:
        return Kind.of({"apiVersion": self.api_version, "kind": self.kind})


class Owned(Model):
    owner: Owner | None = None
    previous_owners: tuple[Owner, ...] | None = None
    """What owned the objects before a rename. `observe` hands them over."""


class AppSpec(Owned):
    version: Literal[1] = 1
    values: dict[str, Any] = {}
    release_files: Name | None = None
    """A directory in `releases/`. The vendor's files for `values.version` in it are rendered beside the template's."""
    as_adopted: bool = False
    """Whether its objects are marked as adopted files are: with a revision, and without the recommended labels."""
    components: dict[LabelValue, Component] = {}
    instance: Owned = Owned()
    """The owner of each instance's objects."""
    also_owned: tuple[Match, ...] = ()
    """Namespaces, CRDs, volumes and claims that are to have an owner too."""
    generators: tuple[Literal["odlm"], ...] = ()
    """`odlm` derives OLM Subscriptions from OperandRequests."""
    upgrades: dict[str, Annotated[tuple[str, ...], one_or_list]] = {}
    """For each release series of `values.version`, the series from which it can be reached in one step."""

    @property
    def lifts_version(self) -> bool:
        return any("version" in component.lift for component in self.components.values())

    @model_validator(mode="after")
    def _links_point_up(self) -> Self:
        above: set[str] = set()
        for name, component in self.components.items():
            if unknown := {link for rule in component.match for link in rule.linked_to} - above:
                raise ValueError(f"components.{name} is linked to {min(unknown)!r}, which is not a component above it")
            above.add(name)
        return self
