"""The version to which each operator is pinned: the installed one, until `olm upgrade` moves it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from gen.errors import InputError
from gen.generators.olm.extension_namespaces import has_extension
from gen.generators.olm.kept_settings import kept_settings
from gen.generators.olm.pin_check import check_pin, without_upgrade_edges
from gen.generators.olm.resolver import Query, Unresolved, is_same_version, packages_named, resolve, version_key
from gen.generators.operator_kinds import SUBSCRIPTION
from gen.model.catalog import Bundle, Catalog
from gen.model.decisions import Pin
from gen.model.lock import BundleId, OperatorFacts
from gen.model.sources import Sources


class Upgrade(NamedTuple):
    sources: Sources  # with the pins moved
    outcomes: dict[str, str]  # by package, in words


def route_of(sources: Sources, package: str) -> list[Bundle]:
    """Return the bundles from the installed one to the pinned one. There are none if it is not installed yet."""
    installed = sources.facts.olm.operators[package].bundle
    if installed is None:
        return []
    pin = sources.decisions.pins.get(package)
    releases = {  # which the lock does not keep
        (bundle.name, bundle.version): bundle.release
        for listed in packages_named(sources.catalogs, package)
        for bundle in listed.bundles.values()
    }
    return [
        Bundle(package, stop.name, stop.version, stop.image, releases.get((stop.name, stop.version), ""))
        for stop in (pin.route if pin else (installed,))
    ]


def catalogs_for(sources: Sources, package: str) -> list[Catalog]:
    """Return the catalogs from which the overlay lets an operator come."""
    operator = sources.overlay.olm.operators[package]
    unknown = {*operator.catalogs, *operator.exclude_catalogs} - sources.overlay.olm.catalogs.keys()
    if unknown:
        raise InputError(
            f"{sources.layout.overlay}: operator {package} names the catalog {min(unknown)}", "Add it to olm.catalogs."
        )
    catalogs = [catalog for catalog in sources.catalogs if catalog.name not in operator.exclude_catalogs]
    if operator.catalogs:
        return [catalog for catalog in catalogs if catalog.name in operator.catalogs]
    return catalogs


def selectable_catalogs(sources: Sources, package: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return an operator's only and its excluded catalogs. Each is empty unless all have a clusterCatalog."""
    settings = sources.overlay.olm
    operator = settings.operators[package]

    def if_named(catalogs: tuple[str, ...]) -> tuple[str, ...]:
        return catalogs if all(settings.catalogs[name].cluster_catalog for name in catalogs) else ()

    return if_named(operator.catalogs), if_named(operator.exclude_catalogs)


def query_for(sources: Sources, package: str, installed: Bundle | None) -> Query:
    """Return what the overlay asks for an operator, with the kept settings where it is silent."""
    operator = sources.overlay.olm.operators[package]
    sets = operator.channels
    kept = kept_settings(sources, package)
    return Query(
        package,
        channels=sets.any_of or kept.channels,
        version=operator.version or kept.version_range,
        installed=installed,
        self_certified=operator.self_certified or kept.self_certified,
        all_channels=sets.all_of,
        excluded_channels=sets.none_of,
    )


def resolve_next(sources: Sources, package: str, installed: Bundle | None) -> Bundle:
    """Return the best bundle for an operator of the overlay."""
    return resolve(catalogs_for(sources, package), query_for(sources, package, installed)).pick.bundle


def bundle_id(bundle: Bundle) -> BundleId:
    return BundleId(name=bundle.name, version=bundle.version, image=bundle.image)


def pins_still_ahead(sources: Sources, operators: Mapping[str, OperatorFacts]) -> dict[str, Pin]:
    """Return the pins that stay. One goes once the cluster has caught up with it, or has gone another way."""
    pins = {}
    for package, pin in sources.decisions.pins.items():
        if package not in sources.overlay.olm.operators:
            continue
        if package not in operators:  # so nothing is known of it
            pins[package] = pin
            continue
        installed = operators[package].bundle
        route = [bundle.name for bundle in pin.route]
        if installed and installed.name in route[:-1]:
            pins[package] = Pin(installed=installed, upgrades=pin.upgrades[route.index(installed.name) :])
    return pins


def upgrade(sources: Sources, packages: Sequence[str]) -> Upgrade:
    """Move the pin of each of these operators, or of all, by one hop where there is one."""
    wanted = sources.overlay.olm.operators
    if unknown := set(packages) - wanted.keys():
        raise InputError(
            f"{sources.layout.overlay} lists no operator {min(unknown)}", f"It has: {', '.join(wanted) or 'none'}."
        )
    pins = dict(sources.decisions.pins)
    outcomes = {}
    for package in packages or sorted(wanted):
        if package not in sources.facts.olm.operators:
            continue  # which `render` reports
        pin, outcomes[package] = _next_pin(sources, package)
        if pin:
            pins[package] = pin
    decisions = replace(sources.decisions, pins=dict(sorted(pins.items())))
    return Upgrade(replace(sources, decisions=decisions), outcomes)


def _next_pin(sources: Sources, package: str) -> tuple[Pin | None, str]:
    """Return the pin one hop on, or None if it stays, and what to tell the user."""
    facts = sources.facts.olm.operators[package]
    route = route_of(sources, package)
    if facts.unknown:
        return None, facts.unknown
    if not route:
        return None, "not installed yet, so there is nothing to upgrade"
    current = route[-1]
    if facts.holder and facts.holder.kind == SUBSCRIPTION:
        return None, "a Subscription has it, and OLM v0 upgrades by other rules"
    if not any(package in catalog.packages for catalog in catalogs_for(sources, package)):
        return None, f"stays at {current.name}, since no catalog has the package"
    limits = _kept_limits(sources, package)
    try:
        pick = resolve_next(sources, package, current)
    except Unresolved as error:
        raise Unresolved(error.code, error.problem, f"{error.next_step} {limits}".rstrip()) from None
    if is_same_version(pick, current):
        return None, f"stays at {current.name}. {limits}" if limits else f"stays at {current.name}"
    if has_extension(facts):
        _check_hop(catalogs_for(sources, package), query_for(sources, package, current), current, pick)

    outcome = f"{current.name} -> {pick.name}"
    if version_key(pick) < version_key(current):
        outcome += ", which is a downgrade"
    pin = sources.decisions.pins.get(package)
    if pin is None:
        return Pin(installed=bundle_id(current), upgrades=(bundle_id(pick),)), outcome
    outcome += f". Let {current.name} install before this syncs"
    return replace(pin, upgrades=(*pin.upgrades, bundle_id(pick))), outcome


def _kept_limits(sources: Sources, package: str) -> str:
    """Say what limits an upgrade although the overlay does not show it, or return "" if nothing does."""
    kept = kept_settings(sources, package)
    limits = {"channels": ", ".join(kept.channels), "version": kept.version_range}
    return " ".join(
        f"It keeps the {key} that it had live ({value}) until you set olm.operators.{package}.{key}."
        for key, value in limits.items()
        if value
    )


def _check_hop(catalogs: Sequence[Catalog], query: Query, current: Bundle, pick: Bundle) -> None:
    """Refuse a hop that OLM would not take. The error names another that it would take, if the overlay allows one."""
    check = check_pin(catalogs, query, pick)
    if not check.refusal:
        return
    next_step = check.next_step
    with suppress(Unresolved):
        other = resolve(without_upgrade_edges(catalogs, query.package), query).pick.bundle
        if not is_same_version(other, current) and not check_pin(catalogs, query, other).refusal:
            next_step += f" OLM would accept {other.name}: to take that hop first, set `version: {other.version}`."
    raise InputError(f"OLM would not upgrade {current.name} to {pick.name}: {check.refusal}", next_step)
