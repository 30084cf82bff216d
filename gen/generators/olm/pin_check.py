"""Works out how to write a pin so that OLM's own resolver takes it, or why that cannot be done.

OLM reads neither olm.channel.v2 nor olm.upgradeEdges, and has no sets of channels. So each way of writing the pin is
resolved again without them. The upgrade policy is the user's, and is never among the things that are tried.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gen.apiserver.naming_rules import SUBDOMAIN, is_legal
from gen.generators.olm.channel_sets import ChannelSets, channel_filter, entries_of, only_v2
from gen.generators.olm.resolver import (
    Query,
    Unresolved,
    Verdict,
    edge_type,
    is_same_version,
    packages_named,
    resolve,
    version_key,
)
from gen.model.catalog import CHANNEL_V2, UPGRADE_EDGES, Bundle, Catalog, Package
from gen.model.results import PinCheck

_MAX_VERSION_LENGTH = 64  # in the CRD


def check_pin(catalogs: Sequence[Catalog], query: Query, bundle: Bundle) -> PinCheck:
    """Return the channels with which a pin of this bundle takes OLM there from the installed one, or why none do."""
    if len(bundle.version) > _MAX_VERSION_LENGTH:
        refusal = f"a ClusterExtension's version has at most {_MAX_VERSION_LENGTH} characters"
        return PinCheck(refusal=refusal, next_step="Choose another version.")
    packages = packages_named(catalogs, query.package)
    for channels in _channel_lists(packages, query.sets, bundle):
        try:
            pick = _olms_pick(catalogs, query, bundle, channels)
        except Unresolved:
            continue
        is_rebuild = version_key(pick.bundle) > version_key(bundle)
        if is_same_bundle(pick.bundle, bundle) or (is_rebuild and not _why_not_selected(catalogs, query, pick)):
            return PinCheck(channels, pick.bundle)
    named = _named_channels(packages, query.sets)
    is_in_named = any(entry.name == bundle.name for package in packages for entry in entries_of(package, named))
    return _refusal(catalogs, query, bundle, named if is_in_named else ())


def is_same_bundle(one: Bundle, other: Bundle) -> bool:
    return (one.name, one.version) == (other.name, other.version)


def unknown_to_olm(catalogs: Sequence[Catalog], query: Query) -> tuple[str, ...]:
    """Return the names of the selections and schemas that bear on a query, and that OLM itself does not know."""
    packages = packages_named(catalogs, query.package)
    named = {*query.channels, *query.all_channels, *query.excluded_channels}
    is_used = {
        "sets of channels": not query.sets.is_plain_list,
        CHANNEL_V2: any(named & package.v2_channels.keys() for package in packages),
        UPGRADE_EDGES: _follows_edges(query) and any(package.upgrade_edges for package in packages),
    }
    return tuple(name for name in is_used if is_used[name])


def without_upgrade_edges(catalogs: Sequence[Catalog], package: str) -> list[Catalog]:
    """Return one package's catalogs without olm.upgradeEdges."""
    return _changed(catalogs, package, lambda listed: replace(listed, upgrade_edges=[]))


def _as_olm_reads(catalogs: Sequence[Catalog], package: str) -> list[Catalog]:
    return _changed(catalogs, package, lambda listed: replace(listed, v2_channels={}, upgrade_edges=[]))


def _changed(catalogs: Sequence[Catalog], package: str, change: Callable[[Package], Package]) -> list[Catalog]:
    return [
        replace(catalog, packages={package: change(catalog.packages[package])})
        for catalog in catalogs
        if package in catalog.packages
    ]


def _follows_edges(query: Query) -> bool:
    return query.installed is not None and not query.self_certified


def _named_channels(packages: Sequence[Package], sets: ChannelSets) -> tuple[str, ...]:
    """Return the channels that the user asks for, as far as OLM sees them and the CRD allows their names."""
    named = sets.any_of or sets.all_of
    unseen = only_v2(packages, named)
    return tuple(name for name in named if name not in unseen and is_legal(SUBDOMAIN, name))


def _channel_lists(packages: Sequence[Package], sets: ChannelSets, bundle: Bundle) -> Iterator[tuple[str, ...]]:
    """Yield each `channels` to try, the closest to the user's first.

    A version ignores build metadata, so a single channel may be the only way to keep a rebuild out.
    """
    if named := _named_channels(packages, sets):
        yield named
    holders = {
        name
        for package in packages
        for name, entries in package.channels.items()
        if is_legal(SUBDOMAIN, name) and any(entry.name == bundle.name for entry in entries)
    }
    yield from ((name,) for name in sets.all_of if name in holders)
    yield ()
    yield from ((name,) for name in sorted(holders))


def _olms_pick(catalogs: Sequence[Catalog], query: Query, bundle: Bundle, channels: tuple[str, ...]) -> Verdict:
    pinned = Query(query.package, channels, bundle.version, query.installed, query.self_certified)
    return resolve(_as_olm_reads(catalogs, query.package), pinned).pick


def _why_not_selected(catalogs: Sequence[Catalog], query: Query, pick: Verdict) -> str:
    catalog = next(catalog for catalog in catalogs if catalog.name == pick.catalog)
    return channel_filter(catalog.packages[query.package], query.sets)(pick.bundle.name)


def _refusal(catalogs: Sequence[Catalog], query: Query, bundle: Bundle, channels: tuple[str, ...]) -> PinCheck:
    """Explain why no pin gets a bundle. Without channels OLM has every bundle and edge, so that is the case to tell."""
    packages = packages_named(catalogs, query.package)
    if not any(is_same_bundle(listed, bundle) for package in packages for listed in package.bundles.values()):
        return PinCheck(channels, None, f"no catalog has {bundle.name}", "Add a catalog that has it.")
    installed = query.installed
    if installed and _follows_edges(query) and not is_same_version(bundle, installed):
        entries = [entry for package in packages for entry in entries_of(package, ()) if entry.name == bundle.name]
        if not any(edge_type(entry, installed) for entry in entries):
            return PinCheck(channels, None, *_missing_edge(packages, installed, bundle))
    try:
        pick = _olms_pick(catalogs, query, bundle, ())
    except Unresolved as error:
        return PinCheck(channels, None, error.problem, error.next_step)
    refusal = f"a version ignores build metadata, so OLM would take {pick.bundle.name}"
    if why := _why_not_selected(catalogs, query, pick):
        refusal += f", which is {why}"
    return PinCheck(channels, pick.bundle, refusal, "Select that bundle too, or choose another version.")


def _missing_edge(packages: Sequence[Package], installed: Bundle, bundle: Bundle) -> tuple[str, str]:
    """Return the reason and the next step for a hop that no olm.channel has."""
    hop = f"from {installed.name} to {bundle.name}"
    stated = (entry for package in packages for entry in package.upgrade_edges if entry.name == bundle.name)
    if any(edge_type(entry, installed) for entry in stated):
        reason = f"only {UPGRADE_EDGES} has an edge {hop}, and OLM does not read that schema"
    else:
        reason = f"no olm.channel has an edge {hop}"
    return reason, (
        "Add the edge to an olm.channel of the cluster's catalog. "
        f"To vouch for the hop yourself, set `selfCertified: true` and `version: {bundle.version}`."
    )
