"""Writes a ClusterExtension for each operator of the overlay."""

from collections.abc import Sequence

from gen.errors import InputError
from gen.generators.generator import Generated
from gen.generators.olm.extension_namespaces import generate_namespaces, has_extension, namespace_of, service_account_of
from gen.generators.olm.kept_settings import kept_settings, warnings_about_kept
from gen.generators.olm.pins import catalogs_for, selectable_catalogs
from gen.generators.olm.rendered_pins import RenderedPin, pin_to_render
from gen.generators.operator_kinds import CLUSTER_EXTENSION, PACKAGE_ANNOTATION
from gen.kube.objects import Obj
from gen.model import names
from gen.model.catalog import Bundle
from gen.model.lock import OperatorFacts
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources

BUNDLE_NAME_ANNOTATION = f"{names.PREFIX}bundle-name"
BUNDLE_VERSION_ANNOTATION = f"{names.PREFIX}bundle-version"
_BUNDLE_IMAGE_ANNOTATION = f"{names.PREFIX}bundle-image"
_CATALOG_NAME_LABEL = "olm.operatorframework.io/metadata.name"


def generate_extensions(sources: Sources, others: Sequence[Manifest]) -> Generated:
    settings = sources.overlay.olm
    origin = Origin(OriginKind.GENERATOR, sources.layout.overlay)
    manifests = []
    warnings = []
    problems = []
    for package in sorted(settings.operators):
        facts = sources.facts.olm.operators.get(package, OperatorFacts())
        if facts.unknown:
            warnings.append(f"operator {package} is left alone: {facts.unknown}")
            continue
        catalogs_for(sources, package)  # an unknown catalog is an error that no read of the cluster will mend
        try:
            pin = pin_to_render(sources, package)
        except InputError as problem:
            problems.append(problem)
            pin = RenderedPin(Bundle(package, "", "0.0.0"))
        if facts.holder and not has_extension(facts):
            warnings.append(
                f"{facts.holder} has installed {package}. Remove it before the sync, or two controllers will fight."
            )
        warnings += [*pin.warnings, *warnings_about_kept(sources, package)]
        manifests.append(Manifest.of(settings.app, origin, _extension(sources, pin.bundle, pin.channels, facts)))
    namespaces = generate_namespaces(sources, origin, {manifest.ref for manifest in others})
    return Generated(
        manifests=[*manifests, *namespaces.manifests],
        apps=[settings.app] if settings.catalogs else [],
        warnings=[*warnings, *namespaces.warnings],
        problems=problems,
    )


def _extension(sources: Sources, bundle: Bundle, channels: Sequence[str], facts: OperatorFacts) -> Obj:
    package = bundle.package
    operator = sources.overlay.olm.operators[package]
    kept = kept_settings(sources, package)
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
        "upgradeConstraintPolicy": "SelfCertified" if operator.self_certified or kept.self_certified else "",
        "selector": _catalog_selector(sources, package, kept.selector),
    }
    return {
        "apiVersion": f"{CLUSTER_EXTENSION.group}/v1",
        "kind": CLUSTER_EXTENSION.name,
        "metadata": _without_empty(
            {"name": name, "labels": kept.labels, "annotations": kept.annotations | _without_empty(annotations)}
        ),
        "spec": {
            **kept.spec,
            "namespace": namespace_of(sources, package, facts),
            # Required up to OLM 1.10, and ignored since.
            "serviceAccount": {"name": service_account_of(sources, package, facts)},
            "source": {"sourceType": "Catalog", "catalog": _without_empty(catalog)},
        },
    }


def _catalog_selector(sources: Sources, package: str, kept: Obj) -> Obj:
    """Return the kept selector with the operator's choice of catalogs, as far as they have names in the cluster."""
    settings = sources.overlay.olm
    expressions = []
    for comparison, catalogs in zip(("In", "NotIn"), selectable_catalogs(sources, package), strict=True):
        if live_names := [settings.catalogs[name].cluster_catalog for name in catalogs]:
            expressions.append({"key": _CATALOG_NAME_LABEL, "operator": comparison, "values": live_names})
    present = kept.get("matchExpressions") or []
    added = [expression for expression in expressions if expression not in present]
    return kept | {"matchExpressions": [*present, *added]} if added else kept


def _without_empty(mapping: Obj) -> Obj:
    return {key: value for key, value in mapping.items() if value}
