"""`olm` in the overlay: its catalogs, and the operators that it wants."""

from typing import Annotated, Self

from pydantic import model_validator

from gen.fields import Model, Namespace, Shorthand, one_or_list, short_for
from gen.model.names import Name


class CatalogSource(Model):
    path: str
    """A file-based catalog in the project."""
    priority: int = 0
    cluster_catalog: str | None = None
    """Its ClusterCatalog, so that OLM includes or excludes the same catalogs as we do."""


class Channels(Model):
    any_of: Annotated[tuple[str, ...], one_or_list] = ()
    """A bundle must be in one of these, and only their upgrade edges count."""
    all_of: Annotated[tuple[str, ...], one_or_list] = ()
    """A bundle must be in each of these."""
    none_of: Annotated[tuple[str, ...], one_or_list] = ()
    """A bundle must be in none of these."""

    @model_validator(mode="after")
    def _check_no_contradiction(self) -> Self:
        if both := {*self.any_of, *self.all_of}.intersection(self.none_of):
            raise ValueError(f"the channel {min(both)} is both asked for and under noneOf")
        return self


_SHORT_FOR_ANY_OF = Shorthand(
    lambda value: value if isinstance(value, dict | Channels) else {"anyOf": value},
    lambda _: {"type": ["string", "array"], "items": {"type": "string"}},
)


class Operator(Model):
    channels: Annotated[Channels, _SHORT_FOR_ANY_OF] = Channels()
    """A list, which means any of them, or sets under anyOf, allOf and noneOf."""
    version: str | None = None
    """The range inside which it is installed and upgraded."""
    namespace: Namespace | None = None
    """The package's name unless given."""
    service_account: str | None = None
    """`PACKAGE-installer` unless given."""
    self_certified: bool = False
    """Ignore the catalog's edges, which allows jumps and downgrades."""
    catalogs: Annotated[tuple[str, ...], one_or_list] = ()
    """Only these."""
    exclude_catalogs: Annotated[tuple[str, ...], one_or_list] = ()


class Olm(Model):
    app: Name = "operators"
    """The app that gets the ClusterExtensions."""
    catalogs: dict[str, Annotated[CatalogSource, short_for("path")]] = {}
    operators: dict[Namespace, Operator] = {}
    """By package."""
    allow_downgrade: tuple[str, ...] = ()
    """Packages whose shared Subscription may move to a lower channel."""
