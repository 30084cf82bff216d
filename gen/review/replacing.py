"""What an object holds after the applier has replaced it whole, as `kubectl replace` does."""

from gen.apiserver.managed_fields import managers_of
from gen.apiserver.normal_forms import as_sent
from gen.apiserver.server_side_apply import server_side_apply
from gen.clean.noise import is_bookkeeping
from gen.kube.kinds import SERVICE
from gen.kube.objects import Kind, Obj, annotations, with_metadata
from gen.kube.paths import with_value


def outcome_of_replacing(live: Obj, manifest: Obj) -> Obj:
    """Return the manifest, with what the server carries over. No other manager's field is left."""
    outcome = as_sent(manifest)
    if Kind.of(live) == SERVICE:  # which keeps its addresses and ports
        outcome = server_side_apply(as_sent(live), outcome, [manager.fields for manager in managers_of(live)], [])
    return with_controllers_records(outcome, live)


def with_controllers_records(outcome: Obj, live: Obj) -> Obj:
    """Add the annotations and finalizers that controllers put back as soon as they are removed."""
    records = {key: value for key, value in annotations(live).items() if is_bookkeeping(key)}
    outcome = with_metadata(outcome, "annotations", records | annotations(outcome))
    if finalizers := live["metadata"].get("finalizers"):
        outcome = with_value(outcome, ("metadata", "finalizers"), outcome["metadata"].get("finalizers") or finalizers)
    return outcome
