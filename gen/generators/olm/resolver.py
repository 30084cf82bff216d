"""Picks a bundle as OLM v1 does. Channels filter, and edges decide what can be reached from the installed one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from semver import Version

from gen.errors import InputError
from gen.generators.olm.ranges import Range, skip_range, wanted_range
from gen.model.catalog import Bundle, Catalog, Entry, Package

_RELEASE = re.compile(r"(?=.{1,20}$)(?:(?:0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*)(?:\.(?!$)|$))+")


class Unresolved(InputError):
    """`code` is invalid-range, no-bundles, ambiguous or dependency-unsupported."""

    def __init__(self, code: str, problem: str, next_step: str) -> None:
        super().__init__(problem, next_step)
        self.code = code


@dataclass(frozen=True)
class Query:
    package: str
    channels: tuple[str, ...] = ()
    version: str | None = None
    installed: Bundle | None = None
    self_certified: bool = False


@dataclass(frozen=True)
class Verdict:
    bundle: Bundle
    catalog: str
    is_deprecated: bool
    objection: str  # empty for a candidate


@dataclass(frozen=True)
class Resolution:
    query: Query
    pick: Verdict
    others: tuple[Verdict, ...]  # each with why it lost, the highest first


@cache
def rank(bundle: Bundle) -> tuple[Version, bool, Version]:
    """Build metadata that reads as a release orders rebuilds of one version: 1.0.0, then 1.0.0+1."""
    version = Version.parse(bundle.version)
    release = bundle.release or version.build or ""
    is_release = bool(_RELEASE.fullmatch(release))
    return version.replace(build=None), is_release, Version(0, prerelease=release if is_release else None)


def resolve(catalogs: Sequence[Catalog], query: Query) -> Resolution:
    every = [(catalog, verdicts(catalog, query)) for catalog in catalogs]
    offers = [(catalog, listed[0]) for catalog, listed in every if listed and not listed[0].objection]
    if not offers:
        raise Unresolved("no-bundles", _described("no bundles found", query), _advice(catalogs, query))
    # Across catalogs, deprecation counts before priority.
    offers = [offer for offer in offers if not offer[1].is_deprecated] or offers
    top = [verdict for catalog, verdict in offers if catalog.priority == max(each.priority for each, _ in offers)]
    if len(top) > 1:
        names = " ".join(sorted(catalog.name for catalog, _ in offers))
        problem = f"{_described('found bundles', query)} in multiple catalogs with the same priority [{names}]"
        raise Unresolved("ambiguous", problem, "Give one a higher priority, or exclude the others for this package.")
    [pick] = top
    if pick.bundle.needs:
        raise Unresolved(
            "dependency-unsupported",
            f'bundle "{pick.bundle.name}" has a dependency declared via property "{pick.bundle.needs[0]}" '
            "which is currently not supported",
            "OLM v1 tries no other candidate. Narrow the version range, or install it through a Subscription.",
        )
    others = (
        replace(each, objection=each.objection or _why_lost(each, pick))
        for _, listed in every
        for each in listed
        if each is not pick
    )
    return Resolution(query, pick, tuple(sorted(others, key=lambda each: rank(each.bundle), reverse=True)))


def verdicts(catalog: Catalog, query: Query) -> list[Verdict]:
    """Every bundle of the package: the candidates first, in the order of OLM's preference."""
    package, in_range = catalog.packages.get(query.package, Package()), _range(query)
    entries = entries_of(package, query.channels)
    members, installed = {entry.name for entry in entries}, query.installed
    reachable = {entry.name for entry in entries if installed and edge_type(entry, installed)}

    def objection(bundle: Bundle) -> str:
        if query.channels and bundle.name not in members:
            return f"not in channel {' or '.join(query.channels)}"
        if not in_range(Version.parse(bundle.version)):
            return f"outside the range {query.version}"
        if installed and not query.self_certified and bundle.name not in reachable and not is_same(bundle, installed):
            return f"no edge leads to it from {installed.name}"
        return ""

    found = (
        Verdict(each, catalog.name, each.name in package.deprecated, objection(each))
        for each in package.bundles.values()
    )
    return sorted(
        found,
        key=lambda each: (not each.objection, not each.is_deprecated, rank(each.bundle), each.bundle.name),
        reverse=True,
    )


def is_same(bundle: Bundle, installed: Bundle) -> bool:
    return bool(installed.version) and rank(bundle) == rank(installed)


def entries_of(package: Package, channels: Sequence[str]) -> list[Entry]:
    return [
        entry for name, entries in package.channels.items() if not channels or name in channels for entry in entries
    ]


def edge_type(entry: Entry, installed: Bundle) -> str | None:
    if installed.name == entry.replaces:
        return "replaces"
    if installed.name in entry.skips:
        return "skips"
    with suppress(ValueError):  # to OLM, a range that does not parse is no edge
        if _skips(entry.skip_range)(Version.parse(installed.version)):
            return "skipRange"
    return None


_skips = cache(skip_range)


def upgrade_path(catalogs: Sequence[Catalog], resolution: Resolution) -> list[Bundle]:
    """The hops to the newest version that can be reached, by way of OLM's own picks where they lead there."""
    query = resolution.query
    if query.installed is None:
        return [resolution.pick.bundle]
    routes: dict[Bundle, list[Verdict]] = {query.installed: []}
    for bundle in (waiting := [query.installed]):
        for hop in _hops(catalogs, replace(query, installed=bundle)):
            if hop.bundle not in routes:
                routes[hop.bundle] = [*routes[bundle], hop]
                waiting.append(hop.bundle)
    ends = [route for route in routes.values() if route]
    best = max(ends, key=lambda route: (not route[-1].is_deprecated, rank(route[-1].bundle)), default=[])
    if best and query.installed.version and rank(best[-1].bundle) < rank(query.installed):
        return [] if is_same(resolution.pick.bundle, query.installed) else [resolution.pick.bundle]
    return [hop.bundle for hop in best]


def _hops(catalogs: Sequence[Catalog], query: Query) -> Iterator[Verdict]:
    for verdict in (each for catalog in catalogs for each in verdicts(catalog, query)):
        if not (
            verdict.objection or verdict.bundle.needs or (query.installed and is_same(verdict.bundle, query.installed))
        ):
            yield verdict


def _range(query: Query) -> Range:
    try:
        return wanted_range(query.version) if query.version else lambda _: True
    except ValueError:
        raise Unresolved(
            "invalid-range", f"{query.version!r} is not a version range", "Write it as in `>=1.2.0 <2.0.0` or `1.2.x`."
        ) from None


def _why_lost(loser: Verdict, pick: Verdict) -> str:
    if loser.is_deprecated and not pick.is_deprecated:
        return "deprecated"
    return f"lower than {pick.bundle.name}" if loser.catalog == pick.catalog else f"catalog {pick.catalog} goes first"


def _described(start: str, query: Query) -> str:
    """In OLM's own words, so that they can be searched for."""
    installed = (
        f'error upgrading from currently installed version "{query.installed.version}": ' if query.installed else ""
    )
    version = f' matching version "{query.version}"' if query.version else ""
    channels = f" in channels [{' '.join(query.channels)}]" if query.channels else ""
    return f'{installed}{start} for package "{query.package}"{version}{channels}'


def _advice(catalogs: Sequence[Catalog], query: Query) -> str:
    packages = [catalog.packages[query.package] for catalog in catalogs if query.package in catalog.packages]
    if not packages:
        return "No catalog has that package. Check its name."
    channels = sorted({name for package in packages for name in package.channels})
    viable = [name for name in channels if any(_hops(catalogs, replace(query, channels=(name,))))]
    return f"Channels that have a candidate: {', '.join(viable)}." if viable else "Widen the version range."
