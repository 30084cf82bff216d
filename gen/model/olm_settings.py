"""`olm` in the overlay: its catalogs, and the operators that it wants."""

from typing import Annotated

from gen.fields import Model, Namespace, one_or_list, short_for
from gen.model.names import Name


class CatalogSource(Model):
    path: str
    """A file-based catalog in the project."""
    priority: int = 0
    cluster_catalog: str | None = None
    """Its ClusterCatalog, so that OLM includes or excludes the same catalogs as we do."""


class Operator(Model):
    channels: Annotated[tuple[str, ...], one_or_list] = ()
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
