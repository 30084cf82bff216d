"""Which apps the applier will sync. Argo CD leaves an app alone while it sees no difference in it."""

from collections.abc import Container, Mapping, Sequence

from gen.kube.objects import Ref
from gen.model.changes import Action, Change
from gen.review.prediction import Prediction, Predictor


def apps_that_sync(
    predictor: Predictor, predictions: Mapping[Ref, Prediction], departures: Sequence[tuple[Change, str | None]]
) -> set[str]:
    """Return the apps in which something starts a sync. A departure is a deletion, and why it is not carried out."""
    apps = {
        deletion.app
        for deletion, why_it_stays in departures
        if not why_it_stays or _tries_to_prune(predictor, deletion)
    }
    for ref, prediction in predictions.items():
        change, instruction = prediction.change, prediction.instruction
        if change is None or change.app in apps:
            continue
        is_absent_hook = instruction is not None and instruction.is_hook and change.action == Action.CREATE
        if not is_absent_hook and predictor.starts_a_sync(predictor.rendering.manifests[ref], change):
            apps.add(change.app)
    return apps


def _tries_to_prune(predictor: Predictor, deletion: Change) -> bool:
    """Say whether an object that has left git starts a sync, although it will stay."""
    rendering, objects = predictor.rendering, predictor.snapshot.objects
    sync_object = rendering.sync_object_of(deletion.app, objects)
    if sync_object is None or not rendering.applier.prunes(sync_object):
        return False
    return rendering.applier.syncs_for_leftover(objects[deletion.ref])


def without_changes_in_other_apps(predictions: Mapping[Ref, Prediction], apps: Container[str]) -> dict[Ref, Prediction]:
    """Return the predictions with no change to an object outside these apps. Its notes stay."""
    return {
        ref: each._replace(change=None, after=None) if each.change and each.change.app not in apps else each
        for ref, each in predictions.items()
    }
