"""What becomes of live objects that have left git."""

from collections.abc import Iterator
from typing import NamedTuple

from gen import appliers
from gen.apiserver.managed_fields import managers_of
from gen.appliers.applier import UNNAMED
from gen.kube.kinds import CRD
from gen.kube.objects import Obj, Ref, dig, labels
from gen.model import names
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot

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
        if _was_applied(live) and not _is_tracked_by_another(live, names.sync_name(rendering.env, app)):
            yield Departure(ref, app, live)


def _was_applied(live: Obj) -> bool:
    """Say whether our label came with a manifest. Controllers copy labels too, as from a Service to its Endpoints."""
    prefixes = (*appliers.field_managers(), "kubectl")
    return any(each.name.startswith(prefixes) and each.owns(live, _APP_LABEL_PATH) for each in managers_of(live))


def _is_tracked_by_another(live: Obj, sync_name: str) -> bool:
    tracker = appliers.tracker_of(live)
    if tracker is None or Ref.of(live).kind == CRD:
        return False
    return tracker.name not in (sync_name, UNNAMED)


def why_it_stays(departure: Departure, rendering: Rendering, snapshot: Snapshot) -> str | None:
    """Return why the applier will not prune an object, or None if it will."""
    sync_object = rendering.sync_object_of(departure.app)
    if sync_object is None:
        return "its whole app has left git, which orphans the app's objects"
    if not rendering.applier.prunes(sync_object):
        return "pruning is off"
    if reason := rendering.applier.why_not_pruned(departure.live, snapshot.objects.get(Ref.of(sync_object))):
        return reason
    if appliers.tracker_of(departure.live) is None:
        return "the applier has never applied it"
    return None
