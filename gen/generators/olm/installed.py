"""Finds which bundle of each wanted operator is installed. Channels and catalogs' names play no part."""

from collections.abc import Iterator, Mapping

from semver import Version

from gen.errors import InputError
from gen.generators.olm.extensions import identity
from gen.generators.operator_kinds import BUNDLE_DEPLOYMENT, CSV, EXTENSION, SUBSCRIPTION
from gen.kube.objects import Kind, Obj, Ref, annotations, dig
from gen.model import names
from gen.model.catalog import Bundle
from gen.model.olm_settings import BundleId, OperatorFacts
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.model.sources import Sources


def operator_facts(sources: Sources, snapshot: Snapshot) -> dict[str, OperatorFacts]:
    is_complete = all(snapshot.covers(kind, EVERYWHERE) for kind in (EXTENSION, BUNDLE_DEPLOYMENT, SUBSCRIPTION))
    result = {}
    for package in sorted(sources.overlay.olm.operators):
        before = sources.olm_facts.operators.get(package)
        finder = _Finder(sources, snapshot, package, before or OperatorFacts())
        found = next(filter(None, map(list, (finder.extensions(), finder.deployments(), finder.subscriptions()))), [])
        if len({each.bundle for each in found}) > 1:
            holders = ", ".join(str(Ref.parse(each.through)) for each in found if each.through)
            raise InputError(f"{package} is installed in several versions: {holders}", "Remove all but one.")
        if found or is_complete:
            result[package] = _with_pending(found[0] if found else OperatorFacts(), before)
        elif before:
            result[package] = before
    return result


def _with_pending(facts: OperatorFacts, before: OperatorFacts | None) -> OperatorFacts:
    """The pin stays ahead until the cluster has caught up with it, or has gone another way."""
    route = [each.name for each in (before.bundle, *before.upgrades) if each] if before else []
    if before is None or facts.bundle is None or facts.bundle.name not in route:
        return facts
    return facts.model_copy(update={"upgrades": before.upgrades[route.index(facts.bundle.name) :]})


class _Finder:
    def __init__(self, sources: Sources, snapshot: Snapshot, package: str, before: OperatorFacts) -> None:
        self._objects, self._package, self._snapshot, self._before = snapshot.objects, package, snapshot, before
        self._remembered = [each for each in (before.bundle, *before.upgrades) if each]
        self._bundles = [
            each
            for catalog in sources.catalogs
            for known in catalog.packages.values()
            for each in known.bundles.values()
        ]

    def _of_kind(self, kind: Kind) -> Mapping[Ref, Obj]:
        return {ref: self._objects[ref] for ref in sorted(self._objects) if ref.kind == kind}

    def extensions(self) -> Iterator[OperatorFacts]:
        for ref, obj in self._of_kind(EXTENSION).items():
            if dig(obj, "spec", "source", "catalog", "packageName") == self._package:
                # Until OLM has installed it, the bundle that we pinned is the one to hold on to.
                pinned = {key: annotations(obj).get(f"{names.PREFIX}bundle-{key}") for key in ("name", "version")}
                status = dig(obj, "status", "install", "bundle") or pinned
                yield OperatorFacts(
                    bundle=self._named(status.get("name"), status.get("version")),
                    through=ref.key,
                    namespace=dig(obj, "spec", "namespace"),
                    serviceAccount=dig(obj, "spec", "serviceAccount", "name"),
                )

    def deployments(self) -> Iterator[OperatorFacts]:
        for ref, obj in self._of_kind(BUNDLE_DEPLOYMENT).items():
            image = dig(dig(obj, "spec", "template", "spec") or obj.get("spec"), "source", "image", "ref")
            matching = {
                each[:3]: bundle for bundle in self._bundles if image and (each := _described(bundle))[3] == image
            }
            ours = [identity(each) for each in matching.values() if each.package == self._package]
            if ours and len(matching) > 1:
                listed = ", ".join(sorted(f"{name} ({version})" for _, name, version in matching))
                raise InputError(f"the image of {ref} matches several bundles: {listed}", "Mend the catalogs.")
            ours = ours or [each for each in self._remembered if image and each.image == image]
            if ours:
                yield OperatorFacts(bundle=ours[0], through=ref.key, namespace=dig(obj, "spec", "installNamespace"))
            elif not matching and (ref.name == self._package or ref.key == self._before.through):
                yield OperatorFacts(through=ref.key, unknown=f"the image of {ref} matches no bundle in the catalogs")

    def subscriptions(self) -> Iterator[OperatorFacts]:
        for ref, obj in self._of_kind(SUBSCRIPTION).items():
            if dig(obj, "spec", "name") == self._package:
                name = dig(obj, "status", "installedCSV")  # `currentCSV` may be an upgrade that is still pending
                bundle = self._named(
                    name, dig(self._objects.get(Ref(CSV, ref.namespace, name or "")), "spec", "version")
                )
                unknown = None if bundle else f"{ref} shows no installed version"
                yield OperatorFacts(bundle=bundle, through=ref.key, namespace=ref.namespace, unknown=unknown)

    def _named(self, name: str | None, version: str | None) -> BundleId | None:
        known = [*self._remembered, *(identity(each) for each in self._bundles if each.package == self._package)]
        same = next((each for each in known if each.name == name and version in (None, each.version)), None)
        return same or (
            BundleId(name=name, version=version) if name and version and Version.is_valid(version) else None
        )


def _described(bundle: Bundle) -> tuple[str, str, str, str]:
    return bundle.package, bundle.name, bundle.version, bundle.image
