"""Works out how to end Helm's hold on the releases that are in git."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from gen import appliers
from gen.apiserver.managed_fields import FieldTree, Manager, managers_of
from gen.charts.release_records import latest_records, revision_of_record
from gen.clean.helm_marks import HelmRelease, helm_managers, helm_release_of
from gen.errors import ClusterError, InputError
from gen.kube.objects import Obj, Ref, owner_references
from gen.model.manifest import Manifest
from gen.review.freeing import names_in_tree, with_nodes
from gen.review.next_sync import NextSync
from gen.words import short_list


@dataclass(frozen=True)
class HeldObject:
    ref: Ref
    managers: tuple[str, ...]  # Helm's
    is_annotated: bool
    # The applier's fields, before and after it gets those that Helm holds and git has dropped. None if there are none.
    fields: tuple[FieldTree, FieldTree] | None = None


@dataclass(frozen=True)
class Retirement:
    release: HelmRelease | None  # None for objects that Helm made without its marks, as it does those of `crds/`
    objects: list[HeldObject] = field(default_factory=list)
    revision: int | None = None  # the last, if a record was seen
    not_in_git: list[Ref] = field(default_factory=list)


def releases_with_fields(sync: NextSync) -> list[HelmRelease]:
    """Return the releases whose field manager is still on an object in git."""
    return sorted({release for release, _, live in _members(sync) if release and helm_managers(live)})


def retirements(sync: NextSync, apps: Collection[str]) -> list[Retirement]:
    """Return what is left to do for the releases of these apps, or of all. Refuse if the applier has not synced."""
    sources, rendering, snapshot = sync.sources, sync.rendering, sync.snapshot
    if unknown := set(apps).difference(rendering.apps):
        raise InputError(f"{sources.env} has no app {min(unknown)}", f"It has {short_list(rendering.apps, 10)}.")
    in_apps = {ref for ref, each in rendering.manifests.items() if not apps or rendering.source_app(each) in apps}
    if unread := sorted(ref for ref in in_apps if not snapshot.knows(ref)):
        raise ClusterError(
            f"{unread[0]} cannot be read: {snapshot.why_unknown(unread[0])}", "Get the right to list it."
        )

    members: dict[HelmRelease | None, list[tuple[Manifest, Obj]]] = defaultdict(list)
    for release, manifest, live in _members(sync):
        if release or manifest.ref in in_apps:
            members[release].append((manifest, live))
    records = latest_records(snapshot.objects)
    found = []
    for release, pairs in sorted(members.items(), key=lambda entry: entry[0] or ()):
        is_held = release in records or any(helm_managers(live) or helm_release_of(live) for _, live in pairs)
        if is_held and any(manifest.ref in in_apps for manifest, _ in pairs):
            _require_synced(release, pairs, sync)
            revision = revision_of_record(records[release]) if release in records else None
            objects = [_held_object(manifest, live, sync) for manifest, live in pairs]
            found.append(Retirement(release, objects, revision, _not_in_git(release, sync)))
    return found


def _members(sync: NextSync) -> Iterator[tuple[HelmRelease | None, Manifest, Obj]]:
    """Yield each live object in git that may be Helm's, with its release."""
    for ref, manifest in sync.rendering.manifests.items():
        live = sync.snapshot.objects.get(ref)
        if live is None:
            continue
        release = helm_release_of(live)
        if manifest.from_chart:
            release = HelmRelease(*sync.sources.release_of(sync.rendering.source_app(manifest)))
        if (release or helm_managers(live)) and not sync.predictor.why_skipped(manifest):
            yield release, manifest, live


def _appliers_entry(live: Obj, sync: NextSync) -> Manager | None:
    name = sync.rendering.applier.field_manager
    return next(
        (each for each in managers_of(live) if (each.name, each.operation, each.subresource) == (name, "Apply", "")),
        None,
    )


def _require_synced(release: HelmRelease | None, pairs: list[tuple[Manifest, Obj]], sync: NextSync) -> None:
    subject = f"release {release}" if release else "Helm's objects"
    applier = sync.rendering.applier
    if waiting := [manifest.ref for manifest, live in pairs if not _appliers_entry(live, sync)]:
        raise InputError(
            f"{subject} cannot be retired yet: {applier.title} has not applied {short_list(waiting, 3)}",
            "Commit and push, wait for the sync, and run this again.",
        )
    for manifest, live in pairs:
        tracker = appliers.tracker_of(live)
        if tracker and tracker.kind != applier.sync_kind.name:
            raise InputError(
                f"{subject} cannot be retired: {tracker} manages {manifest.ref}, and would install it again",
                "Suspend that, and delete it while it is suspended.",
            )


def _held_object(manifest: Manifest, live: Obj, sync: NextSync) -> HeldObject:
    helm = helm_managers(live)
    held = HeldObject(manifest.ref, tuple(sorted({each.name for each in helm})), bool(helm_release_of(live)))
    own = _appliers_entry(live, sync)
    if not helm or own is None:
        return held
    paths = sync.predictor.fields_to_free(manifest)
    dropped = [names for path in paths for each in helm if (names := names_in_tree(each.fields, live, path))]
    if not dropped:
        return held
    return HeldObject(held.ref, held.managers, held.is_annotated, (own.fields, with_nodes(own.fields, dropped)))


def _not_in_git(release: HelmRelease | None, sync: NextSync) -> list[Ref]:
    return sorted(
        ref
        for ref, live in sync.snapshot.objects.items()
        if release
        and helm_release_of(live) == release
        and ref not in sync.rendering.manifests
        and not owner_references(live)
    )
