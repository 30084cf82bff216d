"""The settings that a ClusterExtension had when we took it over. It keeps those that the overlay does not state."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gen import appliers
from gen.credentials import describe, find_credentials
from gen.errors import InputError
from gen.generators.olm.extension_namespaces import has_extension
from gen.generators.olm.extension_versions import exact_version
from gen.generators.operator_kinds import PACKAGE_ANNOTATION
from gen.kube.objects import Obj, Ref, annotations, dig, labels
from gen.kube.shapes import Shape, check_shape
from gen.model import names
from gen.model.decisions import ExtensionSettings
from gen.model.lock import OperatorFacts
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources

_SHAPE: Shape = {
    "spec": {"source": {"catalog": {"channels": [str], "version": str, "selector": {"matchExpressions": [{}]}}}}
}
_ALWAYS_RENDERED = ("namespace", "serviceAccount", "source")
# Labels and annotations that say who deployed the object, which would be untrue in git.
_TOOLS_PREFIXES = (names.PREFIX, "kubectl.kubernetes.io/", "meta.helm.sh/", "kapp.k14s.io/")
_APPLIERS_KEYS = appliers.bookkeeping_keys()
_HELMS_LABEL = ("app.kubernetes.io/managed-by", "Helm")


def observe_settings(
    sources: Sources, snapshot: Snapshot, operators: Mapping[str, OperatorFacts]
) -> dict[str, ExtensionSettings]:
    """Return the settings to keep, by package. Once we have applied an extension, what is live is our own output."""
    kept = {}
    for package in sorted(sources.overlay.olm.operators):
        facts = operators.get(package, OperatorFacts())
        live = snapshot.objects.get(facts.holder) if facts.holder and has_extension(facts) else None
        if live and PACKAGE_ANNOTATION not in annotations(live):
            settings = _not_stated(sources, package, _settings_of(live))
            _refuse_credentials(sources, live, settings)
        else:
            settings = sources.decisions.extension_settings.get(package, ExtensionSettings())
        if settings != ExtensionSettings():
            kept[package] = settings
    return kept


def kept_settings(sources: Sources, package: str) -> ExtensionSettings:
    """Return the kept settings that are in force."""
    return _not_stated(sources, package, sources.decisions.extension_settings.get(package, ExtensionSettings()))


def warnings_about_kept(sources: Sources, package: str) -> Iterator[str]:
    """Yield a warning for each kept setting that makes `olm upgrade` less safe."""
    kept = kept_settings(sources, package)
    key = f"olm.operators.{package}"
    if kept.self_certified:
        yield (
            f"operator {package} keeps its live policy SelfCertified, so `olm upgrade` ignores upgrade edges. "
            f"Set {key}.selfCertified to true or false."
        )
    if kept.selector and not sources.overlay.olm.operators[package].catalogs:
        yield (
            f"operator {package} keeps its live selector, and which of the project's catalogs that selects is "
            f"unknown. So that `olm upgrade` uses no other, list them under {key}.catalogs."
        )


def _settings_of(live: Obj) -> ExtensionSettings:
    check_shape(live, _SHAPE, "the cluster")
    catalog = dig(live, "spec", "source", "catalog")
    version = catalog.get("version")
    return ExtensionSettings(
        labels=_without_tools_marks(labels(live)),
        annotations=_without_tools_marks(annotations(live)),
        channels=tuple(catalog.get("channels") or ()),
        version_range=version if version and exact_version(version) is None else None,  # the pin replaces an exact one
        self_certified=catalog.get("upgradeConstraintPolicy") == "SelfCertified",
        selector=catalog.get("selector") or {},
        spec={key: value for key, value in sorted(live["spec"].items()) if key not in _ALWAYS_RENDERED},
    )


def _without_tools_marks(marks: Mapping[str, str]) -> dict[str, str]:
    return {
        key: value
        for key, value in sorted(marks.items())
        if not (key.startswith(_TOOLS_PREFIXES) or key in _APPLIERS_KEYS or (key, value) == _HELMS_LABEL)
    }


def _not_stated(sources: Sources, package: str, settings: ExtensionSettings) -> ExtensionSettings:
    """Return the settings without those that the overlay states, even if it states them as empty or false."""
    olm = sources.overlay.olm
    operator = olm.operators[package]
    stated = operator.model_fields_set
    # Catalogs that have no name in the cluster give no selector that could replace the live one.
    has_selector = "catalogs" in stated and all(
        name in olm.catalogs and olm.catalogs[name].cluster_catalog for name in operator.catalogs
    )
    return replace(
        settings,
        channels=() if "channels" in stated else settings.channels,
        version_range=None if "version" in stated else settings.version_range,
        self_certified=settings.self_certified and "self_certified" not in stated,
        selector={} if has_selector else settings.selector,
    )


def _refuse_credentials(sources: Sources, live: Obj, settings: ExtensionSettings) -> None:
    metadata = {"name": Ref.of(live).name, "labels": settings.labels, "annotations": settings.annotations}
    for_git = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata, "spec": settings.spec}
    if found := [each for each in find_credentials(for_git) if not sources.overlay.adopt.allows(live, each.path)]:
        raise InputError(
            f"the settings of {Ref.of(live)} are needed in git, but {describe(found)}",
            "Move the value into a Secret. If it is no credential, or may be in git, give the object's kind, name and "
            f"field under adopt.allowCredentials in {sources.layout.overlay}.",
        )
