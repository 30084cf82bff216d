"""The bundle and the channels that an operator's ClusterExtension gets, checked against OLM's own resolver.

A pin that asks OLM for a change is refused if OLM would not make it. One that only holds what is installed is kept
with a warning: OLM leaves the operator running, and a refusal would stop the `observe` that an upgrade needs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from semver import Version

from gen.errors import InputError
from gen.generators.olm.channel_sets import channel_filter, only_v2
from gen.generators.olm.extension_namespaces import has_extension
from gen.generators.olm.kept_settings import kept_settings
from gen.generators.olm.pin_check import check_pin, is_same_bundle, unknown_to_olm
from gen.generators.olm.pins import catalogs_for, query_for, resolve_next, route_of, selectable_catalogs
from gen.generators.olm.ranges import parse_version_range
from gen.generators.olm.resolver import Query, check_sets, packages_named
from gen.model.catalog import Bundle, Catalog
from gen.model.results import PinCheck
from gen.model.sources import Sources


class RenderedPin(NamedTuple):
    bundle: Bundle
    channels: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def pin_to_render(sources: Sources, package: str) -> RenderedPin:
    """Return an operator's pin. Raises InputError if there is none that OLM would accept."""
    if package not in sources.facts.olm.operators:
        raise InputError(
            f"cluster.lock does not say whether the operator {package} is installed",
            f"Run `gitops-gen observe {sources.env}` with the right to list OLM's kinds.",
        )
    catalogs = catalogs_for(sources, package)
    route = route_of(sources, package)
    bundle = route[-1] if route else resolve_next(sources, package, installed=None)
    if not has_extension(sources.facts.olm.operators[package]):
        route = []  # OLM v1 knows nothing of what a Subscription or a BundleDeployment has installed
    start = route[-2] if len(route) > 1 else next(iter(route), None)
    query = query_for(sources, package, start)
    check_sets(catalogs, query)
    check = check_pin(catalogs, query, bundle)
    is_held = len(route) == 1

    kept_channels = kept_settings(sources, package).channels
    if kept_channels and is_held and check.refusal:  # no other channels would do better
        check = replace(check, channels=kept_channels)

    warnings = list(_about_channels(catalogs, query, bundle, check))
    if kept_channels:
        advice = f"It had those channels live. Update the catalog, or set olm.operators.{package}.channels."
        warnings = [f"{warning}. {advice}" for warning in warnings if check.channels != kept_channels]
    warnings += _about_range(query, bundle)
    if not packages_named(catalogs, package):
        if not is_held:
            warnings.append(f"no catalog has the package {package}, so whether OLM accepts {bundle.name} is unknown")
    elif not check.refusal:
        warnings += _about_accepted_pin(sources, query, bundle, check, is_held=is_held)
        if len(route) > 2 and check_pin(catalogs, replace(query, installed=route[0]), bundle).refusal:
            warnings.append(
                f"OLM accepts {bundle.name} only once {route[-2].name} is installed, and cluster.lock has "
                f"{route[0].name}. Run `gitops-gen observe {sources.env}` before you push."
            )
    elif is_held and (check.installs is None or not _is_selected(catalogs, query, bundle)):
        warnings.append(f"OLM cannot resolve the pin of the installed {bundle.name}: {check.refusal}")
    else:
        next_step = check.next_step
        if package in sources.decisions.pins:
            next_step += f" To take the upgrade back, remove pins.{package} from {sources.layout.decisions}."
        raise InputError(f"OLM would not accept a pin of {bundle.name}: {check.refusal}", next_step)
    return RenderedPin(bundle, check.channels, tuple(warnings))


def _is_selected(catalogs: Sequence[Catalog], query: Query, bundle: Bundle) -> bool:
    packages = packages_named(catalogs, query.package)
    return any(not channel_filter(package, query.sets)(bundle.name) for package in packages)


def _about_channels(catalogs: Sequence[Catalog], query: Query, bundle: Bundle, check: PinCheck) -> Iterator[str]:
    """Yield a warning if the pin is outside the overlay's channels, or names other channels than a plain list does."""
    written = f"the channel {' and '.join(check.channels)}" if check.channels else "no channel"
    is_selected = _is_selected(catalogs, query, bundle)
    if not query.sets.is_plain_list:
        if not is_selected:
            yield f"no catalog has the pinned {bundle.name} {query.sets}. Only `olm upgrade` moves a pin."
    elif query.channels and not is_selected:
        yield f"no catalog has {bundle.name} in {' or '.join(query.channels)}, so its ClusterExtension names {written}"
    elif check.channels != query.channels and not only_v2(packages_named(catalogs, query.package), query.channels):
        asked = str(query.sets) or "without channels"
        yield f"OLM would not take {bundle.name} {asked}, so its ClusterExtension names {written}"


def _about_range(query: Query, bundle: Bundle) -> Iterator[str]:
    """Yield a warning if the pin is outside the range of versions, since a new range does not move it."""
    if not query.version:
        return
    key = f"olm.operators.{query.package}"
    try:
        in_range = parse_version_range(query.version)
    except ValueError:
        yield f"{query.version!r} is not a version range. Set {key}.version as in `>=1.2.0 <2.0.0` or `1.2.x`."
        return
    if not in_range(Version.parse(bundle.version)):
        to_go_down = "" if query.self_certified else f" To go down, it needs {key}.selfCertified."
        yield (
            f"the pinned {bundle.name} is outside the range {query.version} of {key}.version. "
            f"Only `olm upgrade` moves a pin.{to_go_down}"
        )


def _about_accepted_pin(
    sources: Sources, query: Query, bundle: Bundle, check: PinCheck, *, is_held: bool
) -> Iterator[str]:
    if check.installs and not is_same_bundle(check.installs, bundle):
        yield f"a version ignores build metadata, so OLM will take {check.installs.name} for the pin of {bundle.name}"
    if not is_held and (unknown := unknown_to_olm(catalogs_for(sources, query.package), query)):
        yield f"OLM itself does not know {' or '.join(unknown)}. It gets a pin of {bundle.name}, which it accepts."
    in_cluster = _catalogs_that_olm_may_use(sources, query.package)
    if check_pin(in_cluster, query, bundle) != check:
        yield (
            f"OLM may also use the catalogs that operator {query.package} leaves out, and would then not resolve "
            f"{bundle.name} as it does here. If the cluster has them, give each catalog its clusterCatalog."
        )


def _catalogs_that_olm_may_use(sources: Sources, package: str) -> list[Catalog]:
    """Return the catalogs that the ClusterExtension's selector lets through, since it can name only ClusterCatalogs."""
    only, excluded = selectable_catalogs(sources, package)
    return [each for each in sources.catalogs if each.name not in excluded and (not only or each.name in only)]
