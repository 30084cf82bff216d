"""Picks a bundle from catalogs as OLM v1 does.

Channels and the version range filter the bundles. Upgrade edges decide which can be reached from the installed one.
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
from gen.generators.olm.ranges import Range, parse_skip_range, parse_version_range
from gen.model.catalog import Bundle, Catalog, Entry, Package

_RELEASE = re.compile(r"(?=.{1,20}$)(?:(?:0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*)(?:\.(?!$)|$))+")


class Unresolved(InputError):
    """No bundle can be picked. `code` is invalid-range, no-bundles, ambiguous or dependency-unsupported."""

    def __init__(self, code: str, problem: str, next_step: str) -> None:
        super().__init__(problem, next_step)
        self.code = code


@dataclass(frozen=True)
class Query:
    """What a ClusterExtension asks for, and the bundle that is installed now."""

    package: str
    channels: tuple[str, ...] = ()
    version: str | None = None
    installed: Bundle | None = None
    self_certified: bool = False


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
    all_verdicts = []
    offers = []
    for catalog in catalogs:
        ranked = verdicts(catalog, query)
        all_verdicts += ranked
        if ranked and not ranked[0].objection:
            offers.append(_Offer(catalog, ranked[0]))
    if not offers:
        raise Unresolved("no-bundles", _olm_message("no bundles found", query), _advice(catalogs, query))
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
    entries = entries_of(package, query.channels)
    members = {entry.name for entry in entries}
    installed = query.installed
    reachable = {entry.name for entry in entries if installed and edge_type(entry, installed)}

    def objection(bundle: Bundle) -> str:
        if query.channels and bundle.name not in members:
            return f"not in channel {' or '.join(query.channels)}"
        if not in_range(Version.parse(bundle.version)):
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


def entries_of(package: Package, channels: Sequence[str]) -> list[Entry]:
    """Return the entries of these channels, or of all channels if none is named."""
    found = []
    for name, entries in package.channels.items():
        if not channels or name in channels:
            found += entries
    return found


def edge_type(entry: Entry, installed: Bundle) -> str | None:
    """Return the field by which an entry upgrades the installed bundle, or None if it does not."""
    if installed.name == entry.replaces:
        return "replaces"
    if installed.name in entry.skips:
        return "skips"
    with suppress(ValueError):  # to OLM, a range that does not parse is no edge
        in_range = _cached_skip_range(entry.skip_range)
        if in_range(Version.parse(installed.version)):
            return "skipRange"
    return None


_cached_skip_range = cache(parse_skip_range)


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
    if query.channels:
        message += f" in channels [{' '.join(query.channels)}]"
    return message


def _advice(catalogs: Sequence[Catalog], query: Query) -> str:
    """Return the next step for a query that found no bundle."""
    packages = [catalog.packages[query.package] for catalog in catalogs if query.package in catalog.packages]
    if not packages:
        return "No catalog has that package. Check its name."
    channels = sorted({name for package in packages for name in package.channels})
    viable = [name for name in channels if any(_hops(catalogs, replace(query, channels=(name,))))]
    return f"Channels that have a candidate: {', '.join(viable)}." if viable else "Widen the version range."
