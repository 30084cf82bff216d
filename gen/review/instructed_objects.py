"""Corrects `plan`'s predictions for the objects that have instructions for the applier."""

from collections.abc import Container, Mapping

from gen.appliers.applier import Effect, Instruction
from gen.kube.objects import Ref
from gen.model.changes import Action, Change, Risk
from gen.review import object_changes
from gen.review.garbage_collection import Cascades
from gen.review.instructions import deletes_it, follow
from gen.review.prediction import Prediction, Predictor
from gen.review.server_replies import Answer


def follow_instructions(
    predictor: Predictor,
    predictions: Mapping[Ref, Prediction],
    syncing_apps: Container[str],
    answers: Mapping[Ref, Answer],
) -> dict[Ref, Prediction]:
    """Return a new prediction for each object that has an instruction, in the apps that sync."""
    return {
        ref: _follow(predictor, ref, each.instruction, each, answers.get(ref))
        for ref, each in predictions.items()
        if each.instruction and predictor.rendering.manifests[ref].app in syncing_apps
    }


def _follow(
    predictor: Predictor, ref: Ref, instruction: Instruction, prediction: Prediction, answer: Answer | None
) -> Prediction:
    env, objects = predictor.rendering.env, predictor.snapshot.objects
    manifest = predictor.rendering.manifests[ref]
    if instruction.effect is Effect.REPLACE:
        prediction = predictor.predict_replacement(manifest, answer)
    change = prediction.change or Change(env, manifest.app, ref, manifest.obj["apiVersion"], Action.ADOPT)
    if_deleted: list[Risk] = []
    if deletes_it(instruction, change):
        if_deleted += object_changes.deletion(env, manifest.app, objects[ref]).risks
        if_deleted += Cascades(objects.values(), [ref]).risks(ref)
    result, notes = follow(instruction, change, if_deleted)
    is_unchanged = prediction.change is None and result.action == Action.ADOPT
    return Prediction(None if is_unchanged else result, prediction.after, (*prediction.notes, *notes), instruction)
