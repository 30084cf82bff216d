"""Picks a bundle from catalogs as OLM v1 does.

Channels and the version range filter the bundles. Upgrade edges decide which can be reached from the installed one.
Sets of channels and the two proposed schemas go beyond OLM, so `pin_check.py` says whether OLM can follow a pick.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from semver import Version

from gen.errors import InputError
from gen.generators.olm.channel_sets import ChannelSets, channel_filter, channel_names, edge_entries
from gen.generators.olm.ranges import Range, parse_skip_range, parse_version_range
from gen.model.catalog import UPGRADE_EDGES, Bundle, Catalog, Entry, Package

_RELEASE = re.compile(r"(?=.{1,20}$)(?:(?:0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*)(?:\.(?!$)|$))+")


class Unresolved(InputError):
    """No bundle can be picked.

    `code` is invalid-range, unknown-channel, no-bundles, ambiguous or dependency-unsupported.
    """

    def __init__(self, code: str, problem: str, next_step: str) -> None:
        super().__init__(problem, next_step)
        self.code = code


@dataclass(frozen=True)
class Query:
    """What a user asks for, and the bundle that is installed now."""

    package: str
    channels: tuple[str, ...] = ()  # any of them
    version: str | None = None
    installed: Bundle | None = None
    self_certified: bool = False
    all_channels: tuple[str, ...] = ()
    excluded_channels: tuple[str, ...] = ()

    @property
    def sets(self) -> ChannelSets:
        return ChannelSets(self.channels, self.all_channels, self.excluded_channels)


@dataclass(frozen=True)
class Verdict:
    """One bundle of a catalog, with the reason why it cannot be picked, if there is one."""

    bundle: Bundle
    catalog: str
    is_deprecated: bool
    objection: str  # empty for a candidate


@dataclass(frozen=True)
class Resolution:
    """The bundle that was picked for a query, and the bundles that were not."""

    query: Query
    pick: Verdict
    others: tuple[Verdict, ...]  # each with why it lost, the highest first


class _Offer(NamedTuple):
    """The best candidate of one catalog."""

    catalog: Catalog
    verdict: Verdict


@cache
def version_key(bundle: Bundle) -> tuple[Version, bool, Version]:
    """Return the key that sorts bundles from the oldest to the newest.

    Build metadata that reads as a release orders rebuilds of one version: 1.0.0, then 1.0.0+1.
    """
    version = Version.parse(bundle.version)
    release = bundle.release or version.build or ""
    is_release = bool(_RELEASE.fullmatch(release))
    return version.replace(build=None), is_release, Version(0, prerelease=release if is_release else None)


def resolve(catalogs: Sequence[Catalog], query: Query) -> Resolution:
    """Pick the bundle that OLM would install, and say why each other one lost. Raises Unresolved if OLM would fail."""
    check_sets(catalogs, query)
    all_verdicts = []
    offers = []
    for catalog in catalogs:
        ranked = verdicts(catalog, query)
        all_verdicts += ranked
        if ranked and not ranked[0].objection:
            offers.append(_Offer(catalog, ranked[0]))
    if not offers:
        raise _no_bundles(catalogs, query)
    pick = _best_offer(offers, query)
    if pick.bundle.needs:
        raise Unresolved(
            "dependency-unsupported",
            f'bundle "{pick.bundle.name}" has a dependency declared via property "{pick.bundle.needs[0]}" '
            "which is currently not supported",
            "OLM v1 tries no other candidate. Narrow the version range, or install it through a Subscription.",
        )
    others = [
        replace(verdict, objection=verdict.objection or _why_lost(verdict, pick))
        for verdict in all_verdicts
        if verdict is not pick
    ]
    others.sort(key=lambda verdict: version_key(verdict.bundle), reverse=True)
    return Resolution(query, pick, tuple(others))


def _best_offer(offers: list[_Offer], query: Query) -> Verdict:
    """Choose between catalogs: first by deprecation, then by priority. Raises Unresolved if there is a tie."""
    supported = [offer for offer in offers if not offer.verdict.is_deprecated]
    if supported:
        offers = supported
    top_priority = max(offer.catalog.priority for offer in offers)
    best = [offer for offer in offers if offer.catalog.priority == top_priority]
    if len(best) > 1:
        names = " ".join(sorted(offer.catalog.name for offer in offers))
        problem = f"{_olm_message('found bundles', query)} in multiple catalogs with the same priority [{names}]"
        raise Unresolved("ambiguous", problem, "Give one a higher priority, or exclude the others for this package.")
    return best[0].verdict


def verdicts(catalog: Catalog, query: Query) -> list[Verdict]:
    """Return a verdict on every bundle of the package: the candidates first, in the order of OLM's preference."""
    package = catalog.packages.get(query.package, Package())
    in_range = _version_range(query)
    entries = edge_entries(package, query.sets)
    why_not_selected = channel_filter(package, query.sets)
    installed = query.installed
    reachable = {entry.name for entry in entries if installed and edge_type(entry, installed)}

    def objection(bundle: Bundle) -> str:
        if why := why_not_selected(bundle.name):
            return why
        if not in_range(_cached_version(bundle.version)):
            return f"outside the range {query.version}"
        if (
            installed
            and not query.self_certified
            and bundle.name not in reachable
            and not is_same_version(bundle, installed)
        ):
            return f"no edge leads to it from {installed.name}"
        return ""

    found = [
        Verdict(bundle, catalog.name, bundle.name in package.deprecated, objection(bundle))
        for bundle in package.bundles.values()
    ]
    return sorted(found, key=_preference, reverse=True)


def _preference(verdict: Verdict) -> tuple[bool, bool, tuple[Version, bool, Version], str]:
    """Return a sort key that is highest for the bundle that OLM prefers."""
    return not verdict.objection, not verdict.is_deprecated, version_key(verdict.bundle), verdict.bundle.name


def is_same_version(bundle: Bundle, installed: Bundle) -> bool:
    """Say whether a bundle has the version and release of the installed one."""
    return bool(installed.version) and version_key(bundle) == version_key(installed)


def packages_named(catalogs: Sequence[Catalog], name: str) -> list[Package]:
    return [catalog.packages[name] for catalog in catalogs if name in catalog.packages]


def edge_type(entry: Entry, installed: Bundle) -> str | None:
    """Return the field by which an entry upgrades the installed bundle, or None if it does not."""
    if installed.name == entry.replaces:
        return "replaces"
    if installed.name in entry.skips:
        return "skips"
    if installed.name == entry.upgrades_from:
        return UPGRADE_EDGES
    if not entry.skip_range:
        return None
    with suppress(ValueError):  # to OLM, a range that does not parse is no edge
        in_range = _cached_skip_range(entry.skip_range)
        if in_range(_cached_version(installed.version)):
            return "skipRange"
    return None


_cached_skip_range = cache(parse_skip_range)
_cached_version = cache(Version.parse)


def upgrade_path(catalogs: Sequence[Catalog], resolution: Resolution) -> list[Bundle]:
    """Return the bundles to install, in order, to get to the newest version that can be reached.

    The path follows OLM's own picks where they lead there.
    """
    installed = resolution.query.installed
    pick = resolution.pick.bundle
    if installed is None:
        return [pick]
    routes = _routes_from(installed, catalogs, resolution.query)
    if not routes:
        return []
    best = max(routes, key=lambda route: (not route[-1].is_deprecated, version_key(route[-1].bundle)))
    if installed.version and version_key(best[-1].bundle) < version_key(installed):  # the best route is a downgrade
        return [] if is_same_version(pick, installed) else [pick]
    return [hop.bundle for hop in best]


def _routes_from(start: Bundle, catalogs: Sequence[Catalog], query: Query) -> list[list[Verdict]]:
    """Return a shortest route to each other bundle that can be reached from `start`."""
    routes: dict[Bundle, list[Verdict]] = {start: []}
    queue = deque([start])
    while queue:
        bundle = queue.popleft()
        for hop in _hops(catalogs, replace(query, installed=bundle)):
            if hop.bundle not in routes:
                routes[hop.bundle] = [*routes[bundle], hop]
                queue.append(hop.bundle)
    del routes[start]
    return list(routes.values())


def _hops(catalogs: Sequence[Catalog], query: Query) -> Iterator[Verdict]:
    """Yield the candidates that OLM could install next, other than the installed bundle."""
    for catalog in catalogs:
        for verdict in verdicts(catalog, query):
            if verdict.objection or verdict.bundle.needs:
                continue
            if query.installed and is_same_version(verdict.bundle, query.installed):
                continue
            yield verdict


def _version_range(query: Query) -> Range:
    if not query.version:
        return lambda _: True
    try:
        return parse_version_range(query.version)
    except ValueError:
        raise Unresolved(
            "invalid-range", f"{query.version!r} is not a version range", "Write it as in `>=1.2.0 <2.0.0` or `1.2.x`."
        ) from None


def _why_lost(loser: Verdict, pick: Verdict) -> str:
    if loser.is_deprecated and not pick.is_deprecated:
        return "deprecated"
    if loser.catalog == pick.catalog:
        return f"lower than {pick.bundle.name}"
    return f"catalog {pick.catalog} goes first"


def _olm_message(outcome: str, query: Query) -> str:
    """Describe the outcome of a query in OLM's own words, so that users can search for them."""
    message = f'{outcome} for package "{query.package}"'
    if query.installed:
        message = f'error upgrading from currently installed version "{query.installed.version}": {message}'
    if query.version:
        message += f' matching version "{query.version}"'
    return f"{message} {query.sets}".rstrip()


def check_sets(catalogs: Sequence[Catalog], query: Query) -> None:
    """Refuse a channel in a set that no catalog has. A misspelt one would otherwise exclude nothing."""
    packages = packages_named(catalogs, query.package)
    known = channel_names(packages)
    unknown = {*query.all_channels, *query.excluded_channels} - known
    if packages and unknown:
        raise Unresolved(
            "unknown-channel",
            f"no catalog has the channel {min(unknown)} for the package {query.package}",
            f"Correct or remove it. The channels are: {', '.join(sorted(known)) or 'none'}.",
        )


def _no_bundles(catalogs: Sequence[Catalog], query: Query) -> Unresolved:
    """Return the error for a query that found no bundle, with the cause that a user can act on."""
    packages = packages_named(catalogs, query.package)
    problem = _olm_message("no bundles found", query)
    if not packages:
        return Unresolved("no-bundles", problem, "No catalog has that package. Check its name.")
    any_channel = replace(query, channels=(), all_channels=(), excluded_channels=())
    channels = sorted(channel_names(packages))
    viable = [name for name in channels if any(_hops(catalogs, replace(any_channel, channels=(name,))))]
    other_channels = f"Channels that have a candidate: {', '.join(viable)}." if viable else ""
    installed = query.installed
    if installed and not query.self_certified and not _is_listed(packages, installed):
        unlimited = Query(query.package, installed=installed)
        ends = " to a bundle that is asked for" if _has_candidate(catalogs, unlimited) else ""
        problem = f"{missing_from_catalogs(installed)}, and no upgrade edge leads from it{ends}"
        return Unresolved("no-bundles", problem, f"Add a catalog that has it. {other_channels}".rstrip())
    if not query.version or _has_candidate(catalogs, any_channel):
        return Unresolved("no-bundles", problem, other_channels or "Choose other channels.")
    return Unresolved("no-bundles", problem, "Widen the version range.")


def missing_from_catalogs(installed: Bundle) -> str:
    """Say that no catalog has the installed bundle. One that is known only by its image has that as its name."""
    if installed.name == installed.image:
        return f"no catalog has the installed image {installed.image}"
    image = f" ({installed.image})" if installed.image else ""
    return f"no catalog has the installed bundle {installed.name}{image}"


def _is_listed(packages: Sequence[Package], installed: Bundle) -> bool:
    return any(is_same_version(bundle, installed) for package in packages for bundle in package.bundles.values())


def _has_candidate(catalogs: Sequence[Catalog], query: Query) -> bool:
    return any(not verdict.objection for catalog in catalogs for verdict in verdicts(catalog, query))
