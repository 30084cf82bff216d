"""`state/decisions.yaml`: what `render` needs and `observe` could not find again in the cluster."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, with_config

from gen import yaml
from gen.errors import InputError
from gen.fields import FILE_RULES, RefKey
from gen.kube.objects import Obj
from gen.kube.paths import parse_path
from gen.kube.shapes import check_identity
from gen.model import parsing
from gen.model.lock import BundleId, Lock, OwnerIdentity
from gen.model.overlay import Overlay

_HEADER = "# What gitops-gen cannot find again in the cluster. Edit it only to resolve a merge conflict.\n"


def _check_is_object(settings: Obj) -> Obj:
    try:
        check_identity(settings, "the previous owner")
    except InputError:
        raise ValueError("should be an object with an apiVersion, a kind and well-formed metadata") from None
    return settings


OwnerSettings = Annotated[Obj, AfterValidator(_check_is_object)]


@dataclass(frozen=True, kw_only=True)
class Pin:
    """Where `olm upgrade` has moved an operator, for as long as the cluster has yet to follow."""

    installed: BundleId
    upgrades: tuple[BundleId, ...]  # each one hop from the one before it

    @property
    def route(self) -> tuple[BundleId, ...]:
        return (self.installed, *self.upgrades)


@dataclass(frozen=True, kw_only=True)
class ExtensionSettings:
    """What a ClusterExtension had when we took it over, and the overlay did not state."""

    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    channels: tuple[str, ...] = ()
    version_range: str | None = None
    self_certified: bool = False
    selector: dict[str, Any] = field(default_factory=dict)
    spec: dict[str, Any] = field(default_factory=dict)  # the fields for which the overlay has no key, such as `config`


@dataclass(frozen=True, kw_only=True)
class PreviousOwner:
    """The owner from which a handover started. The new owner keeps its name and settings after it has gone."""

    declaration: str  # a digest of the declaration that this is about
    identity: OwnerIdentity
    settings: OwnerSettings | None = None  # the object, as adoption would write it


@dataclass(frozen=True, kw_only=True)
class ReleaseState:
    """Where a chart's release started, which decides the hooks that are due."""

    is_installed: bool = False  # whether it has been seen in the cluster
    first_version: str = ""  # at which it was adopted or installed. Empty once a return to that would be an upgrade.
    runs_install_hooks: bool = False  # at that version
    dormant_hooks: dict[RefKey, str] = field(default_factory=dict)  # those that wait to be due, with their digests then
    # The digests of the keys that each live Secret was last known to be in line with.
    secrets: dict[RefKey, dict[str, str]] = field(default_factory=dict)
    takes_over: bool = False  # whether some of its objects have yet to move over from other apps


@dataclass(frozen=True, kw_only=True)
class PinnedField:
    """A checksum or a timestamp that keeps its live value for as long as the chart gives `rendered`."""

    rendered: str
    live: str


def _check_paths(fields: dict[str, PinnedField]) -> dict[str, PinnedField]:
    for text in fields:
        parse_path(text)
    return fields


PinnedFields = Annotated[dict[str, PinnedField], AfterValidator(_check_paths)]


@with_config(FILE_RULES)
@dataclass(frozen=True, kw_only=True)
class Decisions:
    version: Literal[1] = 1
    pins: dict[str, Pin] = field(default_factory=dict)  # by package
    extension_settings: dict[str, ExtensionSettings] = field(default_factory=dict)  # by package
    previous_owners: dict[str, PreviousOwner] = field(default_factory=dict)  # by app, or by `APP/INSTANCE`
    # What a shared Subscription had in its spec when we took it over, besides its package and channel.
    subscription_settings: dict[RefKey, dict[str, Any]] = field(default_factory=dict)
    releases: dict[str, ReleaseState] = field(default_factory=dict)  # by `NAMESPACE/NAME`
    pinned_fields: dict[RefKey, PinnedFields] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, source: str) -> "Decisions":
        advice = "Keep the entries of both sides. Where both have changed one entry, keep one side's whole."
        parsing.refuse_merge_conflict(text, source, advice)
        return parsing.parse(cls, text, source)

    @property
    def is_empty(self) -> bool:
        return self == Decisions()

    def retired_owners(self, lock: Lock) -> list[OwnerIdentity]:
        """Return the previous owners that have left git."""
        return [
            previous.identity
            for key, previous in self.previous_owners.items()
            if key in lock.owners and lock.owners[key].has_retired_previous_owner
        ]

    def check_names(self, overlay: Overlay, lock: Lock, source: str) -> None:
        """Refuse an entry under a name that neither the overlay nor the lock has, since it would be lost unnoticed."""
        packages = {*overlay.olm.operators, *lock.olm.operators}
        unknown = [f"pins.{name}" for name in self.pins if name not in packages]
        unknown += [f"extensionSettings.{name}" for name in self.extension_settings if name not in packages]
        for key in self.previous_owners:
            app, _, instance = key.partition("/")
            is_declared = app in overlay.apps and (not instance or instance in overlay.apps[app].instances)
            if not is_declared and key not in lock.owners:
                unknown.append(f"previousOwners.{key}")
        if unknown:
            raise InputError(
                f"{source}: {unknown[0]} is about nothing in the overlay", "Correct its name, or remove the entry."
            )

    def merged_over(self, older: "Decisions") -> "Decisions":
        return replace(
            self,
            pins=older.pins | self.pins,
            extension_settings=older.extension_settings | self.extension_settings,
            previous_owners=older.previous_owners | self.previous_owners,
            subscription_settings=older.subscription_settings | self.subscription_settings,
        )

    def with_release(self, key: str, state: ReleaseState) -> "Decisions":
        return replace(self, releases=dict(sorted((self.releases | {key: state}).items())))

    def text(self) -> str:
        return _HEADER + yaml.dump({"version": self.version} | parsing.to_data(self))
