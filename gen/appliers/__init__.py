"""The programs that apply our output. No I/O.

All that is particular to one of them is in its own module, behind the protocol in `applier.py`. Code elsewhere asks
the environment's applier, or one of the functions below, and never compares a name.
"""

from gen.appliers.applier import Applier, Tracker
from gen.appliers.argocd import ArgoCD
from gen.appliers.flux import Flux
from gen.kube.objects import Obj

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


def remove_protection(obj: Obj) -> Obj:
    """Remove every applier's protection from pruning."""
    for applier in APPLIERS.values():
        obj = applier.remove_protection(obj)
    return obj


def keeps_live_replicas(manifest: Obj) -> bool:
    """Say whether a manifest tells any applier to leave the live replica count alone."""
    return any(applier.keeps_live_replicas(manifest) for applier in APPLIERS.values())
