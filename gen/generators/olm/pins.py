"""The version to which each operator is pinned: the installed one, until `olm upgrade` moves it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gen.errors import InputError
from gen.generators.olm.resolver import Query, is_same_version, resolve, version_key
from gen.generators.operator_kinds import SUBSCRIPTION
from gen.model.catalog import Bundle, Catalog
from gen.model.decisions import Pin
from gen.model.lock import BundleId, OperatorFacts
from gen.model.sources import Sources


class Upgrade(NamedTuple):
    sources: Sources  # with the pins moved
    outcomes: dict[str, str]  # by package, in words


def pinned_bundle(sources: Sources, package: str) -> Bundle | None:
    """Return the bundle that an operator is pinned to, or None if it is not installed yet."""
    installed = sources.facts.olm.operators[package].bundle
    if installed is None:
        return None
    pin = sources.decisions.pins.get(package)
    pinned = pin.route[-1] if pin else installed
    return Bundle(package, pinned.name, pinned.version, pinned.image)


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


def resolve_next(sources: Sources, package: str, installed: Bundle | None) -> Bundle:
    """Return the bundle that OLM would pick for an operator of the overlay."""
    operator = sources.overlay.olm.operators[package]
    query = Query(package, operator.channels, operator.version, installed, operator.self_certified)
    return resolve(catalogs_for(sources, package), query).pick.bundle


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
    current = pinned_bundle(sources, package)
    if facts.unknown:
        return None, facts.unknown
    if current is None:
        return None, "not installed yet, so there is nothing to upgrade"
    if facts.holder and facts.holder.kind == SUBSCRIPTION:
        return None, "a Subscription has it, and OLM v0 upgrades by other rules"
    if not any(package in catalog.packages for catalog in catalogs_for(sources, package)):
        return None, f"stays at {current.name}, since no catalog has the package"
    pick = resolve_next(sources, package, current)
    if is_same_version(pick, current):
        return None, f"stays at {current.name}"

    outcome = f"{current.name} -> {pick.name}"
    if version_key(pick) < version_key(current):
        outcome += ", which is a downgrade"
    pin = sources.decisions.pins.get(package)
    if pin is None:
        return Pin(installed=bundle_id(current), upgrades=(bundle_id(pick),)), outcome
    outcome += f". Let {current.name} install before this syncs"
    return replace(pin, upgrades=(*pin.upgrades, bundle_id(pick))), outcome
