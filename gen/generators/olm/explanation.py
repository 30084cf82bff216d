"""Answers `olm resolve`: the pick, why each other bundle lost, and the way on to the newest version."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from semver import Version

from gen.errors import InputError
from gen.generators.olm.channel_sets import edge_entries, entries_of
from gen.generators.olm.pin_check import check_pin, unknown_to_olm
from gen.generators.olm.resolver import (
    Query,
    Resolution,
    edge_type,
    missing_from_catalogs,
    packages_named,
    resolve,
    upgrade_path,
    version_key,
)
from gen.model.catalog import UPGRADE_EDGES, Bundle, Catalog
from gen.model.results import Resolved


def explain_resolution(catalogs: Sequence[Catalog], query: Query) -> Resolved:
    resolution = resolve(catalogs, query)
    path = upgrade_path(catalogs, resolution)
    return Resolved(
        bundle=resolution.pick.bundle,
        catalog=resolution.pick.catalog,
        installed=query.installed,
        path=tuple(path),
        rejected=tuple((other.bundle, other.catalog, other.objection) for other in resolution.others),
        edges=tuple(_edges(catalogs, query, path)),
        deprecations=tuple(_deprecations(catalogs, resolution)),
        pin=check_pin(catalogs, query, resolution.pick.bundle),
        unknown_to_olm=unknown_to_olm(catalogs, query),
        refused_hops=tuple(_refused_hops(catalogs, query, path)),
    )


def find_bundle(catalogs: Sequence[Catalog], package: str, text: str, version: str | None) -> Bundle:
    """Return the bundle that a user means by its name, version or image.

    A name is no guide to a version, so a bundle that no catalog has needs both.
    """
    if version and not Version.is_valid(version):
        raise InputError(f"{version!r} is not a version", "Give all three numbers, as in 1.2.0.")
    packages = packages_named(catalogs, package)
    found = {
        (bundle.name, bundle.version): bundle
        for listed in packages
        for bundle in listed.bundles.values()
        if version in (None, bundle.version) and text in (bundle.name, bundle.version, bundle.image)
    }
    if len(found) > 1:
        several = ", ".join(" ".join(key) for key in sorted(found))
        raise InputError(f"{text} matches several bundles: {several}", "Give its name and --installed-version.")
    if found:
        return next(iter(found.values()))
    if any(text in listed.bundles for listed in packages):
        raise InputError(
            f"the catalogs have {text} in another version than {version}", "Leave out --installed-version."
        )
    is_image = not set(text).isdisjoint("/:@")
    unlisted = Bundle(package, text, version or "", text if is_image else "")
    if not version and any(entry.skip_range for listed in packages for entry in entries_of(listed, ())):
        raise InputError(
            f"{missing_from_catalogs(unlisted)}, so its version is unknown",
            "Add a catalog that has it, or pass its name as --installed and its version as --installed-version.",
        )
    return unlisted


def _refused_hops(catalogs: Sequence[Catalog], query: Query, path: Sequence[Bundle]) -> Iterator[tuple[str, str]]:
    """Yield each bundle of the path that no pin gets from the one before it, with the reason."""
    for before, bundle in zip((query.installed, *path), path, strict=False):
        if refusal := check_pin(catalogs, replace(query, installed=before), bundle).refusal:
            yield bundle.name, refusal


def _deprecations(catalogs: Sequence[Catalog], resolution: Resolution) -> list[str]:
    query, pick = resolution.query, resolution.pick
    catalog = next(catalog for catalog in catalogs if catalog.name == pick.catalog)
    named = (*query.channels, *query.all_channels)
    lines = []
    for channel, notice in catalog.packages[query.package].notices.items():
        if not channel:
            lines.append(f"the package is deprecated: {notice}")
        elif channel in named or (not named and channel not in query.excluded_channels):
            lines.append(f"channel {channel} is deprecated: {notice}")
    if pick.is_deprecated:
        lines.append(f"{pick.bundle.name} is deprecated")
    return lines


def _edges(catalogs: Sequence[Catalog], query: Query, path: Sequence[Bundle]) -> list[tuple[str, str, str]]:
    """Return the edges worth drawing, each with its two ends and its type.

    A skipRange has an edge from every older bundle, so only those from the installed one and along the path are given.
    """
    packages = packages_named(catalogs, query.package)
    route = [query.installed, *path] if query.installed else list(path)
    listed = sorted((bundle for package in packages for bundle in package.bundles.values()), key=version_key)
    bundles = {bundle.name: bundle for bundle in (*listed, *route)}
    entries = [entry for package in packages for entry in edge_entries(package, query.sets) if entry.name in bundles]
    hops = {(start.name, end.name) for start, end in pairwise(route)}

    edges = dict.fromkeys(sorted(hops), "selfCertified")  # unless a catalog turns out to have the hop
    for entry in entries:
        for bundle in bundles.values():
            kind = edge_type(entry, bundle)
            if kind is None or bundle.name == entry.name:
                continue
            if kind == UPGRADE_EDGES and edges.get((bundle.name, entry.name)) not in (None, "selfCertified"):
                continue  # an edge that OLM knows too keeps its own type
            if kind != "skipRange" or bundle == query.installed or (bundle.name, entry.name) in hops:
                edges[bundle.name, entry.name] = kind
    return [(start, end, kind) for (start, end), kind in edges.items()]
