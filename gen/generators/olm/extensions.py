"""ClusterExtensions, each pinned to one version: the installed one, until `olm upgrade` moves it."""

from collections.abc import Iterator, Sequence

from gen.errors import InputError
from gen.generators.olm.resolver import Query, entries_of, is_same, rank, resolve
from gen.generators.operator_kinds import EXTENSION, SUBSCRIPTION
from gen.kube.objects import Obj, Ref
from gen.model import names
from gen.model.catalog import Bundle, Catalog
from gen.model.manifest import Manifest
from gen.model.olm_settings import BundleId, OperatorFacts
from gen.model.sources import Sources

_CATALOG_NAME = "olm.operatorframework.io/metadata.name"


def catalogs_for(sources: Sources, package: str) -> list[Catalog]:
    wanted = sources.overlay.olm.operators[package]
    for name in sorted({*wanted.catalogs, *wanted.exclude_catalogs} - sources.overlay.olm.catalogs.keys()):
        raise InputError(
            f"{sources.overlay_path}: operator {package} names the catalog {name}", "Add it to olm.catalogs."
        )
    return [
        each
        for each in sources.catalogs
        if each.name in (wanted.catalogs or [each.name]) and each.name not in wanted.exclude_catalogs
    ]


def query_for(sources: Sources, package: str, installed: Bundle | None) -> Query:
    wanted = sources.overlay.olm.operators[package]
    return Query(package, wanted.channels, wanted.version, installed, wanted.self_certified)


def pin_of(package: str, facts: OperatorFacts) -> Bundle | None:
    pin = facts.upgrades[-1] if facts.upgrades else facts.bundle
    return Bundle(package, pin.name, pin.version, pin.image) if pin else None


def identity(bundle: Bundle) -> BundleId:
    return BundleId(name=bundle.name, version=bundle.version, image=bundle.image)


def extensions(sources: Sources, *, draft: bool) -> Iterator[Manifest | str]:
    """The manifests, and warnings."""
    for package in sorted(sources.overlay.olm.operators):
        facts = sources.olm_facts.operators.get(package)
        if facts is None and not draft:
            raise InputError(
                f"cluster.lock does not say whether the operator {package} is installed",
                f"Run `gitops-gen observe {sources.env}` with the right to list OLM's kinds.",
            )
        facts = facts or OperatorFacts()
        if facts.unknown:
            yield f"operator {package} is left alone: {facts.unknown}"
            continue
        pin = pin_of(package, facts)
        if pin is None:
            pin = (
                Bundle(package, "", "0.0.0")
                if draft
                else resolve(catalogs_for(sources, package), query_for(sources, package, None)).pick.bundle
            )
        if facts.through and (holder := Ref.parse(facts.through)).kind != EXTENSION:
            yield f"{holder} has installed {package}. Remove it before the sync, or two controllers will fight."
        # To stay put, the installed bundle must pass the filter too. After a switch of channel, it may not.
        channels = list(sources.overlay.olm.operators[package].channels)
        if channels and not _is_listed(sources, pin, channels):
            yield f"no catalog has {pin.name} in {' or '.join(channels)}, so its ClusterExtension names no channel"
            channels = []
        yield Manifest.of(sources.overlay.olm.app, sources.overlay_path, _extension(sources, pin, channels, facts))


def _is_listed(sources: Sources, pin: Bundle, channels: Sequence[str]) -> bool:
    catalogs = catalogs_for(sources, pin.package)
    packages = (each.packages[pin.package] for each in catalogs if pin.package in each.packages)
    return any(entry.name == pin.name for each in packages for entry in entries_of(each, channels))


def _extension(sources: Sources, pin: Bundle, channels: list[str], facts: OperatorFacts) -> Obj:
    package, wanted = pin.package, sources.overlay.olm.operators[pin.package]
    holder = Ref.parse(facts.through) if facts.through else None
    catalog = {
        "packageName": package,
        "version": pin.version,
        "channels": channels,
        "upgradeConstraintPolicy": "SelfCertified" if wanted.self_certified else "",
        "selector": _selector(sources, package),
    }
    marks = {"package": package, "bundle-name": pin.name, "bundle-version": pin.version, "bundle-image": pin.image}
    return {
        "apiVersion": f"{EXTENSION.group}/v1",
        "kind": EXTENSION.name,
        "metadata": {
            "name": holder.name if holder and holder.kind == EXTENSION else package,
            "annotations": {names.PREFIX + key: value for key, value in marks.items() if value},
        },
        "spec": {
            "namespace": wanted.namespace or facts.namespace or package,
            # Required up to OLM 1.10, and ignored since.
            "serviceAccount": {"name": wanted.service_account or facts.service_account or f"{package}-installer"},
            "source": {"sourceType": "Catalog", "catalog": {key: value for key, value in catalog.items() if value}},
        },
    }


def _selector(sources: Sources, package: str) -> Obj:
    olm = sources.overlay.olm
    lists = {"In": olm.operators[package].catalogs, "NotIn": olm.operators[package].exclude_catalogs}
    live = {operator: [olm.catalogs[name].cluster_catalog for name in listed] for operator, listed in lists.items()}
    terms = [
        {"key": _CATALOG_NAME, "operator": operator, "values": values}
        for operator, values in live.items()
        if values and all(values)
    ]
    return {"matchExpressions": terms} if terms else {}


def upgraded(sources: Sources, package: str) -> tuple[OperatorFacts, str]:
    """The facts with the pin moved by one hop, if there is one, and what to tell the user."""
    facts = sources.olm_facts.operators[package]
    pin = pin_of(package, facts)
    if pin is None or facts.unknown:
        return facts, facts.unknown or "not installed yet, so there is nothing to upgrade"
    if facts.through and Ref.parse(facts.through).kind == SUBSCRIPTION:
        return facts, "a Subscription has it, and OLM v0 upgrades by other rules"
    catalogs = catalogs_for(sources, package)
    if not any(package in each.packages for each in catalogs):
        return facts, f"stays at {pin.name}, since no catalog has the package"
    pick = resolve(catalogs, query_for(sources, package, pin)).pick.bundle
    if is_same(pick, pin):
        return facts, f"stays at {pin.name}"
    direction = ", which is a downgrade" if rank(pick) < rank(pin) else ""
    waiting = f". Let {pin.name} install before this syncs" if facts.upgrades else ""
    return facts.model_copy(
        update={"upgrades": (*facts.upgrades, identity(pick))}
    ), f"{pin.name} -> {pick.name}{direction}{waiting}"
