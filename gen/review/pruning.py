"""What becomes of live objects that have left git."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gen import appliers
from gen.apiserver.managed_fields import managers_of
from gen.appliers.applier import UNNAMED, Evidence, Tracker
from gen.kube.kinds import CRD
from gen.kube.kubectl import kubectl
from gen.kube.objects import Obj, Ref, dig, labels, owner_references
from gen.model import names
from gen.model.changes import Change, Note, NoteCode
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.review import object_changes
from gen.review.garbage_collection import Cascades

_APP_LABEL_PATH = ("metadata", "labels", names.APP_LABEL)


class Departure(NamedTuple):
    """A live object that was applied from an environment of this name, which no longer renders it."""

    ref: Ref
    app: str
    live: Obj


def departures(rendering: Rendering, snapshot: Snapshot) -> Iterator[Departure]:
    for ref, live in snapshot.objects.items():
        app = labels(live).get(names.APP_LABEL)
        if not app or ref in rendering.manifests or dig(live, "metadata", "deletionTimestamp"):
            continue
        if _was_applied(live) and not _is_tracked_by_another(live, rendering.env, app):
            yield Departure(ref, app, live)


def _was_applied(live: Obj) -> bool:
    """Say whether our label came with a manifest. Controllers copy labels too, as from a Service to its Endpoints."""
    prefixes = (*appliers.field_managers(), "kubectl")
    return any(each.name.startswith(prefixes) and each.owns(live, _APP_LABEL_PATH) for each in managers_of(live))


def _is_tracked_by_another(live: Obj, env: str, app: str) -> bool:
    tracker = appliers.tracker_of(live)
    if tracker is None or Ref.of(live).kind == CRD or _has_only_a_charts_label(tracker, app):
        return False
    return tracker.name not in (names.sync_name(env, app), UNNAMED)


def _has_only_a_charts_label(tracker: Tracker, app: str) -> bool:
    """Say whether a label that seems to name a sync object cannot name one of ours, in any environment."""
    is_from_label = tracker.evidence is Evidence.FIELD_MANAGER and tracker.name != UNNAMED
    return is_from_label and not tracker.name.endswith(f"-{app}")


def _why_it_stays(departure: Departure, rendering: Rendering, snapshot: Snapshot) -> str | None:
    """Return why the applier will not prune an object, or None if it will."""
    sync_object = rendering.sync_object_of(departure.app)
    if sync_object is None:
        return "its whole app has left git, which orphans the app's objects"
    if not rendering.applier.prunes(sync_object):
        return "pruning is off"
    if reason := rendering.applier.why_not_pruned(departure.live, snapshot.objects.get(Ref.of(sync_object))):
        return reason
    tracker = appliers.tracker_of(departure.live)
    if tracker is None:
        return "the applier has never applied it"
    if _has_only_a_charts_label(tracker, departure.app) and tracker.name != names.sync_name(
        rendering.env, departure.app
    ):
        return "the applier has not marked it as its own"
    return None


def predict_departures(
    departed: Sequence[Departure], changes: Sequence[Change], rendering: Rendering, snapshot: Snapshot
) -> Iterator[tuple[Change, str | None]]:
    """Yield the deletion of each object, with the reason if the applier will not carry it out."""
    # An object that gains another owner in this sync is safe, as appliers prune last and only after success.
    changing = (rendering.manifests[change.ref] for change in changes)
    with_new_owners = {manifest.ref: manifest.obj for manifest in changing if owner_references(manifest.obj)}
    objects = (with_new_owners.get(ref, live) for ref, live in snapshot.objects.items())
    cascades = Cascades(objects, (departure.ref for departure in departed))

    for departure in sorted(departed, key=lambda departure: departure.ref):
        ref, app, live = departure
        deletion = object_changes.add_risks(object_changes.deletion(rendering.env, app, live), cascades.risks(ref))
        yield deletion, _why_it_stays(departure, rendering, snapshot)


def left_behind(deletion: Change, reason: str) -> Note:
    """Return the note on an object that stays, with the command that deletes it and the risks of that."""
    message = reason
    if deletion.risks:
        message += ". Careful: " + "; ".join(risk.message for risk in deletion.risks)
    command = kubectl("delete", deletion.ref)
    return Note(NoteCode.LEFT_BEHIND, deletion.env, deletion.app, deletion.ref, message, command)
