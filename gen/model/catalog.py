"""What a file-based catalog says about its packages."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# Two proposed schemas, which OLM itself ignores.
CHANNEL_V2 = "olm.channel.v2"
UPGRADE_EDGES = "olm.upgradeEdges"


@dataclass(frozen=True)
class Bundle:
    package: str
    name: str
    version: str
    image: str = ""
    release: str = ""
    needs: tuple[str, ...] = ()  # the types of the properties by which it declares dependencies


@dataclass(frozen=True)
class Entry:
    """A bundle's name, with the edges that lead to it."""

    name: str
    replaces: str = ""
    skips: tuple[str, ...] = ()
    skip_range: str = ""
    upgrades_from: str = ""  # by olm.upgradeEdges


@dataclass
class Package:
    bundles: dict[str, Bundle] = field(default_factory=dict)
    channels: dict[str, list[Entry]] = field(default_factory=dict)
    deprecated: set[str] = field(default_factory=set)  # names of bundles
    notices: dict[str, str] = field(default_factory=dict)  # of deprecation: by channel, or under "" for the package
    v2_channels: dict[str, list[str]] = field(default_factory=dict)  # the names of each one's bundles
    upgrade_edges: list[Entry] = field(default_factory=list)  # which belong to no channel


@dataclass(frozen=True)
class Catalog:
    name: str
    packages: Mapping[str, Package]
    priority: int = 0
