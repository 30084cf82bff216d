"""ClusterExtensions for the overlay's `olm.operators`, each pinned to one version from file-based catalogs.

The files of this package are slow to import, and most projects have no operators. So each waits until it is needed.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gen.generators.channels import catalog_changes, channel_changes
from gen.generators.generator import DataTree, Generated
from gen.generators.operator_kinds import BUNDLE_DEPLOYMENT, CLUSTER_EXTENSION, CSV, PACKAGE_ANNOTATION, SUBSCRIPTION
from gen.kube.differences import Difference
from gen.kube.kinds import NAMESPACE
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.model.changes import Risk, RiskCode
from gen.model.manifest import Manifest
from gen.model.overlay import Overlay
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources


class Olm:
    def data_paths(self, overlay: Overlay) -> Mapping[str, str]:
        return {name: catalog.path for name, catalog in overlay.olm.catalogs.items()}

    def load(self, sources: Sources, data: Mapping[str, DataTree]) -> Sources:
        from gen.generators.olm.catalog_blobs import packages_of
        from gen.model.catalog import Catalog

        settings = sources.overlay.olm.catalogs
        catalogs = tuple(Catalog(name, packages_of(blobs), settings[name].priority) for name, blobs in data.items())
        return replace(sources, catalogs=catalogs)

    def is_used(self, sources: Sources) -> bool:
        return bool(sources.overlay.olm.operators)

    def kinds(self, sources: Sources) -> Iterable[Kind]:
        if not self.is_used(sources):
            return ()
        return (CLUSTER_EXTENSION, BUNDLE_DEPLOYMENT, SUBSCRIPTION, CSV, NAMESPACE)

    def observe(self, sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> Sources:
        from gen.generators.olm.extension_namespaces import observe_namespaces
        from gen.generators.olm.installed import find_installed
        from gen.generators.olm.kept_settings import observe_settings
        from gen.generators.olm.pins import pins_still_ahead

        operators = observe_namespaces(sources, snapshot, find_installed(sources, snapshot))
        lock = replace(sources.facts, olm=replace(sources.facts.olm, operators=operators))
        decisions = replace(
            sources.decisions,
            pins=pins_still_ahead(sources, operators),
            extension_settings=observe_settings(sources, snapshot, operators),
        )
        return replace(sources, lock=lock, decisions=decisions)

    def generate(self, sources: Sources, others: Sequence[Manifest]) -> Generated:
        if not (self.is_used(sources) or sources.overlay.olm.catalogs):
            return Generated()
        from gen.generators.olm.extensions import generate_extensions

        return generate_extensions(sources, others)

    def risks(self, before: Obj | None, after: Obj | None, differences: Sequence[Difference]) -> Iterator[Risk]:
        from gen.generators.olm.extension_namespaces import takeover_risks
        from gen.generators.olm.extension_versions import downgrade_risks

        if after is None and dig(before, "metadata", "annotations", PACKAGE_ANNOTATION):
            yield Risk(RiskCode.DATA_LOSS, "uninstalling an operator deletes its CRDs, and every object of those kinds")
        yield from takeover_risks(before, after)
        yield from channel_changes(after, differences, CLUSTER_EXTENSION, ("spec", "source", "catalog", "channels"))
        yield from catalog_changes(after, differences, CLUSTER_EXTENSION, [("spec", "source", "catalog", "selector")])
        yield from downgrade_risks(before, after)

    def left_running(self, deleted: Obj) -> Mapping[Ref, str]:
        return {}
