"""What a file-based catalog says about its packages."""

from collections.abc import Mapping
from dataclasses import dataclass, field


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
    name: str
    replaces: str = ""
    skips: tuple[str, ...] = ()
    skip_range: str = ""


@dataclass
class Package:
    bundles: dict[str, Bundle] = field(default_factory=dict)
    channels: dict[str, list[Entry]] = field(default_factory=dict)
    deprecated: set[str] = field(default_factory=set)  # names of bundles
    notices: dict[str, str] = field(default_factory=dict)  # of deprecation: by channel, or under "" for the package


@dataclass(frozen=True)
class Catalog:
    name: str
    packages: Mapping[str, Package]
    priority: int = 0
