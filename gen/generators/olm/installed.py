"""Finds which bundle of each wanted operator is installed. Channels and catalogs' names play no part."""

from collections.abc import Iterator
from typing import Any

from semver import Version

from gen.errors import InputError
from gen.generators.olm.extensions import BUNDLE_NAME_ANNOTATION, BUNDLE_VERSION_ANNOTATION
from gen.generators.olm.pins import bundle_id
from gen.generators.operator_kinds import BUNDLE_DEPLOYMENT, CLUSTER_EXTENSION, CSV, SUBSCRIPTION
from gen.kube.images import Image
from gen.kube.objects import Kind, Obj, Ref, annotations, dig
from gen.model.lock import BundleId, OperatorFacts
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.model.sources import Sources


def find_installed(sources: Sources, snapshot: Snapshot) -> dict[str, OperatorFacts]:
    """Return the facts about each operator, by package. One of which nothing is known has no entry."""
    saw_all = all(snapshot.covers(kind, EVERYWHERE) for kind in (CLUSTER_EXTENSION, BUNDLE_DEPLOYMENT, SUBSCRIPTION))
    before = sources.facts.olm.operators
    operators = {}
    for package in sorted(sources.overlay.olm.operators):
        found = _Finder(sources, snapshot, package).find()
        if len({facts.bundle for facts in found}) > 1:
            holders = ", ".join(str(facts.holder) for facts in found)
            raise InputError(f"{package} is installed in several versions: {holders}", "Remove all but one.")
        if found:
            operators[package] = found[0]
        elif saw_all:
            operators[package] = OperatorFacts()
        elif package in before:
            operators[package] = before[package]
    return operators


class _Finder:
    """Looks for the installations of one package."""

    def __init__(self, sources: Sources, snapshot: Snapshot, package: str) -> None:
        self._objects = snapshot.objects
        self._package = package
        self._before = sources.facts.olm.operators.get(package, OperatorFacts())
        self._in_catalogs = [
            bundle
            for catalog in sources.catalogs
            for listed in catalog.packages.values()
            for bundle in listed.bundles.values()
        ]
        # Bundles that we know although the catalogs may have lost them.
        self._remembered: list[BundleId] = []
        if self._before.bundle:
            self._remembered.append(self._before.bundle)
        if package in sources.decisions.pins:
            self._remembered += sources.decisions.pins[package].route

    def find(self) -> list[OperatorFacts]:
        """Return the installations of the newest kind that has any."""
        return list(self._extensions()) or list(self._bundle_deployments()) or list(self._subscriptions())

    def _of_kind(self, kind: Kind) -> list[tuple[Ref, Obj]]:
        return [(ref, self._objects[ref]) for ref in sorted(ref for ref in self._objects if ref.kind == kind)]

    def _extensions(self) -> Iterator[OperatorFacts]:
        for ref, live in self._of_kind(CLUSTER_EXTENSION):
            if dig(live, "spec", "source", "catalog", "packageName") != self._package:
                continue
            if installed := dig(live, "status", "install", "bundle"):
                bundle = self._identify(dig(installed, "name"), dig(installed, "version"))
            else:  # until OLM has installed it, the bundle that we pinned is the one to hold on to
                marks = annotations(live)
                bundle = self._identify(marks.get(BUNDLE_NAME_ANNOTATION), marks.get(BUNDLE_VERSION_ANNOTATION))
            yield OperatorFacts(
                bundle=bundle,
                through=ref.key,
                namespace=_text(live, "spec", "namespace"),
                service_account=_text(live, "spec", "serviceAccount", "name"),
            )

    def _bundle_deployments(self) -> Iterator[OperatorFacts]:
        for ref, live in self._of_kind(BUNDLE_DEPLOYMENT):
            spec = dig(live, "spec", "template", "spec") or live.get("spec")  # v1alpha1 has it in a template
            image = _text(spec, "source", "image", "ref")
            matching = {(each.package, bundle_id(each)) for each in self._in_catalogs if image and each.image == image}
            ours = [bundle for package, bundle in matching if package == self._package]
            if ours and len(matching) > 1:
                listed = ", ".join(sorted(f"{bundle.name} ({bundle.version})" for _, bundle in matching))
                raise InputError(f"the image of {ref} matches several bundles: {listed}", "Mend the catalogs.")
            if not ours:
                ours = [bundle for bundle in self._remembered if image and bundle.image == image]
            if ours:
                yield OperatorFacts(bundle=ours[0], through=ref.key, namespace=_text(live, "spec", "installNamespace"))
            elif not matching and (ref.name == self._package or ref == self._before.holder or self._is_like(image)):
                unknown = f"no catalog has the installed image {image} of {ref}" if image else f"{ref} names no image"
                yield OperatorFacts(through=ref.key, unknown=unknown)

    def _is_like(self, image: str | None) -> bool:
        """Say whether an image is from a repository in which the catalogs have bundles of this package alone."""
        if not image:
            return False
        repository = Image.parse(image).repository
        packages = {each.package for each in self._in_catalogs if Image.parse(each.image).repository == repository}
        return packages == {self._package}

    def _subscriptions(self) -> Iterator[OperatorFacts]:
        for ref, live in self._of_kind(SUBSCRIPTION):
            if dig(live, "spec", "name") != self._package:
                continue
            name = _text(live, "status", "installedCSV")  # `currentCSV` may be an upgrade that is still pending
            csv = self._objects.get(Ref(CSV, ref.namespace, name or ""))
            bundle = self._identify(name, dig(csv, "spec", "version"))
            unknown = None if bundle else f"{ref} shows no installed version"
            yield OperatorFacts(bundle=bundle, through=ref.key, namespace=ref.namespace, unknown=unknown)

    def _identify(self, name: object, version: object) -> BundleId | None:
        """Return the bundle of this name and version, with its image if we know that."""
        in_catalogs = [bundle_id(bundle) for bundle in self._in_catalogs if bundle.package == self._package]
        for known in (*self._remembered, *in_catalogs):
            if known.name == name and version in (None, known.version):
                return known
        if name and isinstance(name, str) and isinstance(version, str) and Version.is_valid(version):
            return BundleId(name=name, version=version)
        return None


def _text(value: Any, *keys: str) -> str | None:
    found = dig(value, *keys)
    return found if isinstance(found, str) else None
