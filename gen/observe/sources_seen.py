"""The lock's facts about what templates and release files give: held images, Secrets and owners' API versions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gen.apiserver.managed_fields import managers_of
from gen.clean.authors import is_person
from gen.kube.kinds import CRD, SECRET
from gen.kube.objects import Kind, Obj, Ref, labels, version_of
from gen.kube.paths import find, get, leaves
from gen.kube.references import defined_kind
from gen.model import names
from gen.model.lock import HeldImage
from gen.model.manifest import Manifest
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.ownership.declarations import declared_owners
from gen.render.gathering import gather_app
from gen.render.held_images import Hold
from gen.render.pipeline import Assembly
from gen.render.release_files import has_values

_VERSION_LABEL = "app.kubernetes.io/version"


def held_images(sources: Sources, assembly: Assembly, snapshot: Snapshot) -> tuple[HeldImage, ...]:
    """Return each held image, with the version to which it belongs."""
    found = [_held_image(sources, hold, snapshot) for hold in assembly.holds if hold.version]
    # While the source gives the very image that is pinned, nothing shows the pin. It may still be there.
    for known in sources.facts.held_images:
        manifest = assembly.manifests.get(Ref.parse(known.object))
        if manifest is None or any(hold.is_about(known) for hold in assembly.holds):
            continue
        if manifest.version and any(value == known.image for _, value in leaves(manifest.unmarked)):
            found.append(replace(known, version=manifest.version, in_place_of=known.image))
    return tuple(sorted(set(found), key=lambda held: (held.object, held.image, held.in_place_of)))


def _held_image(sources: Sources, hold: Hold, snapshot: Snapshot) -> HeldImage:
    ref = hold.manifest.ref
    for known in sources.facts.held_images:
        if hold.is_about(known) and known.version != hold.version:
            return known
    live = snapshot.objects.get(ref)
    is_new = not any(map(hold.is_about, sources.facts.held_images))
    if is_new and live and names.APP_LABEL in labels(live) and get(live, hold.path) == hold.image:
        # The version may have been changed already, and not yet synced.
        installed = sources.facts_of(hold.manifest.app).version
        if not hold.manifest.is_from_release:
            installed = installed or labels(live).get(_VERSION_LABEL)
        if installed and installed.removeprefix("v") != hold.version.removeprefix("v"):
            return HeldImage(object=ref.key, image=hold.image, version=installed)
    return HeldImage(object=ref.key, image=hold.image, version=hold.version, in_place_of=hold.in_place_of)


def outside_secrets(sources: Sources, snapshot: Snapshot) -> tuple[str, ...]:
    """Return the release files' Secrets that are live and not ours, and whose values a sync would change or remove."""
    found = []
    for manifest in _secrets_of_releases(sources):
        ref = manifest.ref
        live = snapshot.objects.get(ref)
        if live is None:
            # One that has gone must not come back empty, since its values are for people to restore.
            is_outside = ref.key in sources.facts.outside_secrets
        else:
            is_outside = names.APP_LABEL not in labels(live) and (
                has_values(manifest.obj) or _was_filled_by_people(live)
            )
        if is_outside:
            found.append(ref.key)
    return tuple(sorted(found))


def _secrets_of_releases(sources: Sources) -> Iterator[Manifest]:
    for app in filter(sources.release_files_of, sources.overlay.apps):
        yield from (each for each in gather_app(sources, app) if each.is_from_release and each.ref.kind == SECRET)


def _was_filled_by_people(secret: Obj) -> bool:
    """Say whether a Secret may have values that an applier would take over from kubectl, and then remove."""
    managers = managers_of(secret)
    if not managers:
        return True
    return any(is_person(each) and each.fields.keys() & {"f:data", "f:stringData"} for each in managers)


def served_owners(sources: Sources, in_git: Mapping[Ref, Obj], snapshot: Snapshot) -> dict[str, str]:
    """Return the API version to use for each kind of owner that is not served in the declared one.

    A CRD in git goes before the cluster's, which the next sync will replace.
    """
    found = {}
    for owner in declared_owners(sources):
        kind = owner.full_kind
        versions = _versions_by_crd(kind, in_git) or _served_versions(kind, snapshot)
        if versions and version_of(owner.api_version) not in versions:
            found[str(kind)] = kind.api_version(versions[0])
        elif not versions and str(kind) in sources.facts.served_owners:
            found[str(kind)] = sources.facts.served_owners[str(kind)]
    return dict(sorted(found.items()))


def _served_versions(kind: Kind, snapshot: Snapshot) -> list[str]:
    """Return the versions in which a kind is served, the preferred one first. A dump shows them through the CRD."""
    if snapshot.resources and kind in snapshot.resources:
        return list(snapshot.resources[kind].versions)
    return _versions_by_crd(kind, snapshot.objects)


def _versions_by_crd(kind: Kind, objects: Mapping[Ref, Obj]) -> list[str]:
    for ref, obj in objects.items():
        if ref.kind == CRD and defined_kind(obj) == kind:
            served = [version for _, version in find(obj, "spec.versions[]") if version.get("served")]
            return [version["name"] for version in sorted(served, key=lambda version: not version.get("storage"))]
    return []
