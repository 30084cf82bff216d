"""Writes a ClusterExtension for each operator of the overlay."""

from collections.abc import Sequence

from gen.errors import InputError
from gen.generators.generator import Generated
from gen.generators.olm.pins import catalogs_for, pinned_bundle, resolve_next
from gen.generators.olm.resolver import entries_of
from gen.generators.operator_kinds import CLUSTER_EXTENSION
from gen.kube.objects import Obj
from gen.model import names
from gen.model.catalog import Bundle
from gen.model.lock import OperatorFacts
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources

PACKAGE_ANNOTATION = f"{names.PREFIX}package"
BUNDLE_NAME_ANNOTATION = f"{names.PREFIX}bundle-name"
BUNDLE_VERSION_ANNOTATION = f"{names.PREFIX}bundle-version"
_BUNDLE_IMAGE_ANNOTATION = f"{names.PREFIX}bundle-image"
_CATALOG_NAME_LABEL = "olm.operatorframework.io/metadata.name"


def generate_extensions(sources: Sources) -> Generated:
    settings = sources.overlay.olm
    origin = Origin(OriginKind.GENERATOR, sources.layout.overlay)
    manifests = []
    warnings = []
    problems = []
    for package, operator in sorted(settings.operators.items()):
        facts = sources.facts.olm.operators.get(package, OperatorFacts())
        if facts.unknown:
            warnings.append(f"operator {package} is left alone: {facts.unknown}")
            continue
        catalogs_for(sources, package)  # an unknown catalog is an error that no read of the cluster will mend
        try:
            bundle = _bundle_to_pin(sources, package)
        except InputError as problem:
            problems.append(problem)
            bundle = Bundle(package, "", "0.0.0")
        if facts.holder and facts.holder.kind != CLUSTER_EXTENSION:
            warnings.append(
                f"{facts.holder} has installed {package}. Remove it before the sync, or two controllers will fight."
            )
        # To stay put, the installed bundle must pass the filter too. After a switch of channel, it may not.
        channels = operator.channels
        if channels and not _is_in_channels(sources, bundle, channels):
            warnings.append(
                f"no catalog has {bundle.name} in {' or '.join(channels)}, so its ClusterExtension names no channel"
            )
            channels = ()
        manifests.append(Manifest.of(settings.app, origin, _extension(sources, bundle, channels, facts)))
    apps = [settings.app] if settings.catalogs else []
    return Generated(manifests=manifests, apps=apps, warnings=warnings, problems=problems)


def _bundle_to_pin(sources: Sources, package: str) -> Bundle:
    if package not in sources.facts.olm.operators:
        raise InputError(
            f"cluster.lock does not say whether the operator {package} is installed",
            f"Run `gitops-gen observe {sources.env}` with the right to list OLM's kinds.",
        )
    return pinned_bundle(sources, package) or resolve_next(sources, package, installed=None)


def _is_in_channels(sources: Sources, bundle: Bundle, channels: Sequence[str]) -> bool:
    for catalog in catalogs_for(sources, bundle.package):
        package = catalog.packages.get(bundle.package)
        if package and any(entry.name == bundle.name for entry in entries_of(package, channels)):
            return True
    return False


def _extension(sources: Sources, bundle: Bundle, channels: Sequence[str], facts: OperatorFacts) -> Obj:
    package = bundle.package
    operator = sources.overlay.olm.operators[package]
    name = package
    if facts.holder and facts.holder.kind == CLUSTER_EXTENSION:
        name = facts.holder.name
    annotations = {
        PACKAGE_ANNOTATION: package,
        BUNDLE_NAME_ANNOTATION: bundle.name,
        BUNDLE_VERSION_ANNOTATION: bundle.version,
        _BUNDLE_IMAGE_ANNOTATION: bundle.image,
    }
    catalog = {
        "packageName": package,
        "version": bundle.version,
        "channels": list(channels),
        "upgradeConstraintPolicy": "SelfCertified" if operator.self_certified else "",
        "selector": _catalog_selector(sources, package),
    }
    return {
        "apiVersion": f"{CLUSTER_EXTENSION.group}/v1",
        "kind": CLUSTER_EXTENSION.name,
        "metadata": {"name": name, "annotations": _without_empty(annotations)},
        "spec": {
            "namespace": operator.namespace or facts.namespace or package,
            # Required up to OLM 1.10, and ignored since.
            "serviceAccount": {"name": operator.service_account or facts.service_account or f"{package}-installer"},
            "source": {"sourceType": "Catalog", "catalog": _without_empty(catalog)},
        },
    }


def _catalog_selector(sources: Sources, package: str) -> Obj:
    """Return the operator's choice of catalogs as a selector, as far as they have names in the cluster."""
    settings = sources.overlay.olm
    operator = settings.operators[package]
    expressions = []
    for comparison, catalogs in (("In", operator.catalogs), ("NotIn", operator.exclude_catalogs)):
        live_names = [settings.catalogs[name].cluster_catalog for name in catalogs]
        if live_names and all(live_names):
            expressions.append({"key": _CATALOG_NAME_LABEL, "operator": comparison, "values": live_names})
    return {"matchExpressions": expressions} if expressions else {}


def _without_empty(mapping: Obj) -> Obj:
    return {key: value for key, value in mapping.items() if value}
