"""What an overlay wants of OLM, and what the lock knows of it."""

from typing import Annotated, Any

from gen.model.parsing import Model, Name, Namespace, RefKey, listed, short_for


class CatalogSource(Model):
    path: str
    """A file-based catalog in the project."""
    priority: int = 0
    cluster_catalog: str | None = None
    """Its ClusterCatalog, so that OLM includes or excludes the same catalogs as we do."""


class Operator(Model):
    channels: Annotated[tuple[str, ...], listed] = ()
    version: str | None = None
    """The range inside which it is installed and upgraded."""
    namespace: Namespace | None = None
    """The package's name unless given."""
    service_account: str | None = None
    """`PACKAGE-installer` unless given."""
    self_certified: bool = False
    """Ignore the catalog's edges, which allows jumps and downgrades."""
    catalogs: Annotated[tuple[str, ...], listed] = ()
    """Only these."""
    exclude_catalogs: Annotated[tuple[str, ...], listed] = ()


class Olm(Model):
    app: Name = "operators"
    """The app that gets the ClusterExtensions."""
    catalogs: dict[str, Annotated[CatalogSource, short_for("path")]] = {}
    operators: dict[Namespace, Operator] = {}
    """By package."""
    allow_downgrade: tuple[str, ...] = ()
    """Packages whose shared Subscription may move to a lower channel."""


class BundleId(Model):
    name: str
    version: str
    image: str = ""


class OperatorFacts(Model):
    bundle: BundleId | None = None
    through: RefKey | None = None
    """The ClusterExtension, BundleDeployment or Subscription that has it."""
    namespace: str | None = None
    service_account: str | None = None
    unknown: str | None = None
    """Why what is installed cannot be told."""
    upgrades: tuple[BundleId, ...] = ()
    """Where `olm upgrade` has moved the pin, and the cluster has yet to follow. The last is the pin."""


class SubscriptionFacts(Model):
    object: RefKey
    spec: dict[str, Any]
    """Its channel, and whatever else it had when we first saw it."""
    is_ours: bool = False
    is_managed: bool = True
    do_not_uninstall: bool = False
    foreign_keys: tuple[str, ...] = ()
    """Annotations of known requests that another manager holds. To remove one, we first overwrite it."""


class OlmFacts(Model):
    operators: dict[str, OperatorFacts] = {}
    requests: dict[RefKey, Any] = {}
    """The `spec.requests` of OperandRequests that were never in git."""
    registries: dict[RefKey, Any] = {}
    """The `spec.operators` of such OperandRegistries."""
    subscriptions: tuple[SubscriptionFacts, ...] = ()
    operator_groups: tuple[str, ...] = ()
    """Namespaces that have one of somebody else's."""
    own_groups: dict[str, tuple[str, ...]] = {}
    """The targets of ours, by namespace."""
    unread: str | None = None
    """Why there may be requests that we have not seen."""
