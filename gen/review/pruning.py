"""What becomes of live objects that have left git."""

from collections.abc import Iterator

from gen.apiserver.managed_fields import managers_of
from gen.appliers.tracking import UNNAMED, argo_options, tells_flux, tracker_of
from gen.kube.kinds import CRD
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.paths import find
from gen.model import names
from gen.model.manifest import Rendering
from gen.model.snapshot import Snapshot
from gen.review.takeover import MANAGERS, is_ignored_by_flux

_LABEL = ("metadata", "labels", names.APP_LABEL)


def departed(rendering: Rendering, snapshot: Snapshot) -> Iterator[tuple[str, Obj]]:
    """Each live object that this environment applied and no longer renders, with its app."""
    for ref, live in snapshot.objects.items():
        app = labels(live).get(names.APP_LABEL)
        if not app or ref in rendering.manifests or dig(live, "metadata", "deletionTimestamp"):
            continue
        # Controllers copy labels to their children, such as a Service's Endpoints.
        is_applied = any(
            each.name.startswith((*MANAGERS.values(), "kubectl")) and each.owns(live, _LABEL)
            for each in managers_of(live)
        )
        tracker = tracker_of(live)
        if is_applied and (
            tracker is None or tracker.name in (names.sync_name(rendering.env, app), UNNAMED) or ref.kind == CRD
        ):
            yield app, live


def why_it_stays(live: Obj, app: str, rendering: Rendering, snapshot: Snapshot) -> str | None:
    """None if the applier will prune it."""
    ref, sync = Ref.of(live), rendering.sync_of(app)
    if sync is None:
        return "its whole app has left git, which orphans the app's objects"
    if not (dig(sync, "spec", "prune") or dig(sync, "spec", "syncPolicy", "automated", "prune")):
        return "pruning is off"
    if rendering.applier == "flux":
        inventory = {
            dig(entry, "id") for _, entry in find(snapshot.objects.get(Ref.of(sync)), "status.inventory.entries[]")
        }
        entry = f"{ref.namespace}_{ref.name.replace(':', '__')}_{ref.kind.group}_{ref.kind.name}"
        reasons = {
            "it is protected from pruning": tells_flux(live, "prune", "disabled"),
            "Flux is told to ignore it": is_ignored_by_flux(live),
            "it left git while pruning was off, so Flux has forgotten it": bool(inventory) and entry not in inventory,
        }
    else:
        reasons = {
            "it is protected from pruning": argo_options(live).get("Prune") in ("false", "confirm"),
            "Argo CD never prunes an object that has an owner": bool(dig(live, "metadata", "ownerReferences")),
            "Argo CD never prunes a CRD": ref.kind == CRD,
        }
    reasons["the applier has never applied it"] = tracker_of(live) is None
    return next((reason for reason, holds in reasons.items() if holds), None)
