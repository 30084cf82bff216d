"""Reads the blobs of a file-based catalog."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from semver import Version

from gen.errors import InputError
from gen.kube.objects import dig
from gen.kube.paths import format_path
from gen.model.catalog import CHANNEL_V2, UPGRADE_EDGES, Bundle, Entry, Package

_DEPENDENCY_TYPES = ("olm.package.required", "olm.gvk.required", "olm.constraint")
_FALSY_IS_EMPTY = BeforeValidator(lambda value: value or [])
_NULL_IS_EMPTY = BeforeValidator(lambda value: [] if value is None else value)
_ADVICE = "Check the catalog with `opm validate`. List what is no part of it in a .indexignore file."
# `opm validate` passes over these schemas.
_PROPOSED_SCHEMAS = {
    CHANNEL_V2: "Give it a package, a name, and `entries` as a list of bundle names.",
    UPGRADE_EDGES: "Give it a package, and `edges` with a bundle name under each `from` and `to`.",
}


class _Entry(BaseModel):
    name: str
    replaces: str | None = None
    skips: Annotated[list[str], _FALSY_IS_EMPTY] = Field(default_factory=list)
    skip_range: str | None = Field(None, alias="skipRange")


class _Channel(BaseModel):
    package: str
    name: str
    entries: Annotated[list[_Entry], _FALSY_IS_EMPTY]


class _ChannelV2(BaseModel):
    package: str
    name: str
    entries: Annotated[list[str], _NULL_IS_EMPTY]


class _Edge(BaseModel):
    start: str = Field(alias="from", min_length=1)
    to: str = Field(min_length=1)


class _UpgradeEdges(BaseModel):
    package: str
    edges: Annotated[list[_Edge], _NULL_IS_EMPTY]


class _Bundle(BaseModel):
    package: str
    name: str
    image: str = ""
    properties: list[dict[str, Any]]


class _Deprecations(BaseModel):
    package: str
    entries: Annotated[list[dict[str, Any]], _FALSY_IS_EMPTY]


def packages_of(blobs: Iterable[tuple[str, Any]]) -> dict[str, Package]:
    """Build the packages of a catalog from its blobs, each of which comes with where it was found.

    Blobs of an unknown schema are ignored, as in OLM.
    """
    packages: dict[str, Package] = defaultdict(Package)
    proposals = []
    for where, blob in blobs:
        if not isinstance(dig(blob, "schema"), str):
            raise InputError(f"{where}: not a catalog blob: it has no schema", _ADVICE)
        try:
            _add_blob(packages, blob)
        except ValidationError as error:
            first = error.errors()[0]
            cause = "should be a mapping" if first["type"] == "model_type" else first["msg"]
            advice = _PROPOSED_SCHEMAS.get(blob["schema"], _ADVICE)
            raise InputError(f"{where}: {blob['schema']}: {format_path(first['loc'])}: {cause}", advice) from None
        except ValueError as error:
            raise InputError(f"{where}: {blob['schema']} {blob['name']}: {error}", _ADVICE) from None
        if blob["schema"] in _PROPOSED_SCHEMAS:
            proposals.append((where, blob))
    for where, blob in proposals:
        _check_bundle_names(where, blob, packages[blob["package"]])
    return dict(packages)


def _check_bundle_names(where: str, blob: dict[str, Any], package: Package) -> None:
    """Refuse a member, or the end of an edge, that the catalog lacks. A misspelt one would slip past `noneOf`."""
    named = blob["entries"] if blob["schema"] == CHANNEL_V2 else [edge["to"] for edge in blob["edges"] or ()]
    if missing := [name for name in named or () if name not in package.bundles]:
        raise InputError(
            f"{where}: {blob['schema']}: this catalog has no bundle {missing[0]} in the package {blob['package']}",
            "Correct the name, or move the blob into the catalog that has the bundle.",
        )


def _add_blob(packages: dict[str, Package], blob: dict[str, Any]) -> None:
    if blob["schema"] == "olm.channel":
        channel = _Channel.model_validate(blob)
        _add_channel(packages[channel.package], channel)
    elif blob["schema"] == CHANNEL_V2:
        members = _ChannelV2.model_validate(blob)
        packages[members.package].v2_channels.setdefault(members.name, []).extend(members.entries)
    elif blob["schema"] == UPGRADE_EDGES:
        graph = _UpgradeEdges.model_validate(blob)
        packages[graph.package].upgrade_edges += [Entry(edge.to, upgrades_from=edge.start) for edge in graph.edges]
    elif blob["schema"] == "olm.bundle":
        bundle = _read_bundle(_Bundle.model_validate(blob))
        known = packages[bundle.package].bundles.setdefault(bundle.name, bundle)
        if known != bundle:
            raise ValueError("another bundle has the same name")
    elif blob["schema"] == "olm.deprecations":
        deprecations = _Deprecations.model_validate(blob)
        for entry in deprecations.entries:
            _add_deprecation(packages[deprecations.package], entry)


def _add_channel(package: Package, channel: _Channel) -> None:
    entries = package.channels.setdefault(channel.name, [])
    for entry in channel.entries:
        entries.append(Entry(entry.name, entry.replaces or "", tuple(entry.skips), entry.skip_range or ""))


def _add_deprecation(package: Package, entry: dict[str, Any]) -> None:
    name = str(dig(entry, "reference", "name") or "")
    if dig(entry, "reference", "schema") == "olm.bundle":
        package.deprecated.add(name)
    else:
        package.notices[name] = str(entry.get("message", "")).strip()


def _read_bundle(blob: _Bundle) -> Bundle:
    identities = [prop.get("value") for prop in blob.properties if prop.get("type") == "olm.package"]
    if len(identities) != 1:
        raise ValueError("needs exactly one olm.package property")
    version = str(dig(identities[0], "version"))
    Version.parse(version)  # raises ValueError unless it is a semantic version
    release = str(dig(identities[0], "release") or "")
    property_types = [prop.get("type") for prop in blob.properties]
    needs = tuple(name for name in _DEPENDENCY_TYPES if name in property_types)
    return Bundle(blob.package, blob.name, version, blob.image, release, needs)
