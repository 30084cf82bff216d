"""The programs that apply our output. No I/O.

All that is particular to one of them is in its own module, behind the protocol in `applier.py`. Code elsewhere asks
the environment's applier, or one of the functions below, and never compares a name.
"""

from gen.appliers.applier import Applier, Tracker
from gen.appliers.argocd import ArgoCD
from gen.appliers.flux import Flux
from gen.kube.objects import Kind, Obj

# By `applier.type` in the overlay. Its templates are templates/_sync/TYPE-app.yaml.j2 and TYPE-bootstrap.yaml.j2.
APPLIERS: dict[str, Applier] = {
    "argocd": ArgoCD(),
    "flux": Flux(),
}


def tracker_of(live: Obj) -> Tracker | None:
    """Return what applies a live object, whichever applier that belongs to."""
    best = None
    for applier in APPLIERS.values():
        tracker = applier.tracker_of(live)
        if tracker and (best is None or tracker.evidence > best.evidence):
            best = tracker
    return best


def field_managers() -> frozenset[str]:
    """Return the names under which the appliers apply manifests."""
    return frozenset(applier.field_manager for applier in APPLIERS.values())


def bookkeeping_keys() -> frozenset[str]:
    """Return the keys of the appliers' labels and annotations that never belong in git."""
    return frozenset(
        key for applier in APPLIERS.values() for key in applier.tracking_keys | applier.other_bookkeeping_keys
    )


def remove_protection(obj: Obj) -> Obj:
    """Remove every applier's protection from pruning."""
    for applier in APPLIERS.values():
        obj = applier.remove_protection(obj)
    return obj


def why_deletion_cascades(obj: Obj) -> str | None:
    """Return what any applier deletes when this object is deleted, or None."""
    for applier in APPLIERS.values():
        if reason := applier.why_deletion_cascades(obj):
            return reason
    return None


def prunes(obj: Obj) -> bool:
    """Say whether an object is any applier's sync object, and has pruning turned on."""
    return any(Kind.of(obj) == applier.sync_kind and applier.prunes(obj) for applier in APPLIERS.values())


def keeps_live_replicas(manifest: Obj) -> bool:
    """Say whether a manifest tells any applier to leave the live replica count alone."""
    return any(applier.keeps_live_replicas(manifest) for applier in APPLIERS.values())
