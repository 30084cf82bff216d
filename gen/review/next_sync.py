"""Predicts the applier's next sync, from the rendered manifests and one read of the cluster.

This is the core of `plan`, and the verdict of `adopt`.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from gen.apiserver.defaults import CrdSchemas
from gen.appliers.applier import Effect, Instruction
from gen.clean.cleaner import Cleaner
from gen.kube.kinds import NAMESPACE
from gen.kube.kubectl import kubectl
from gen.kube.objects import Obj, Ref, owner_references
from gen.model.changes import Action, Bootstrap, Change, Note, NoteCode, Review, Risk
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.parallel import parallel_map
from gen.review import compare, pruning
from gen.review.admission import matching_admission
from gen.review.asking import Questions, ServerAnswers
from gen.review.garbage_collection import Cascades, unseen_owners
from gen.review.instructions import deletes_it, follow
from gen.review.limits import limits_of, newer_than_model
from gen.review.outages import add_outages
from gen.review.prediction import Prediction, Predictor
from gen.review.server_replies import Answer
from gen.review.takeover import Takeover
from gen.review.transition import Transition


@dataclass(frozen=True, kw_only=True)
class NextSync:
    """All that a prediction rests on."""

    sources: Sources
    rendering: Rendering
    snapshot: Snapshot
    cleaner: Cleaner
    # Those of `departed_apps` that this project has rendered. Another project may have an environment of this name.
    own_apps: Container[str]
    decrypted: Mapping[Ref, Obj] = field(default_factory=dict)  # the encrypted manifests that there is a key for
    just_adopted: Container[Ref] = ()  # whose files lack nothing that people wrote
    server_version: tuple[int, int] | None = None

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.rendering, self.snapshot, self.cleaner, self.decrypted, self.just_adopted)

    def questions(self) -> Questions:
        return Questions(self.rendering, self.snapshot, self.predictor)


def departed_apps(rendering: Rendering, snapshot: Snapshot) -> set[str]:
    """Return the apps of the live objects that have left git."""
    return {departure.app for departure in pruning.departures(rendering, snapshot)}


def predict(sync: NextSync, server: ServerAnswers | None = None) -> Review:
    """Predict the sync. `server` has the answers to the dry runs of `sync.questions()`, if they were sent."""
    rendering, snapshot = sync.rendering, sync.snapshot
    answers = server.by_ref if server else {}
    unknown = _unknown(rendering, snapshot)
    known = [ref for ref in rendering.manifests if ref not in unknown]

    def predict_one(ref: Ref) -> tuple[Prediction, Instruction | None]:
        manifest = rendering.manifests[ref]
        instruction = sync.predictor.instruction(manifest)
        is_replaced = instruction is not None and instruction.effect is Effect.REPLACE
        return sync.predictor.predict(manifest, None if is_replaced else answers.get(ref)), instruction

    results = dict(zip(known, parallel_map(predict_one, known), strict=True))
    predictions = {ref: prediction for ref, (prediction, _) in results.items()}
    instructions = {ref: instruction for ref, (_, instruction) in results.items() if instruction}
    departures = list(_predict_departures(sync, [each.change for each in predictions.values() if each.change]))
    deletions = [finding for finding in departures if isinstance(finding, Change)]
    predictions |= _follow_instructions(sync, instructions, predictions, deletions, answers)

    plain_changes = [*(each.change for each in predictions.values() if each.change), *deletions]
    findings = add_outages(plain_changes, _transition(sync, predictions, plain_changes))
    findings += [note for each in predictions.values() for note in each.notes]
    findings += [finding for finding in departures if isinstance(finding, Note)]
    findings += server.notes(rendering) if server else ()
    changes = tuple(finding for finding in findings if isinstance(finding, Change))
    review = Review(
        f"{rendering.applier.title}'s next sync of {rendering.env}",
        changes,
        tuple(finding for finding in findings if isinstance(finding, Note)),
        unchanged=len(rendering.manifests.keys() - unknown.keys() - {change.ref for change in changes}),
        unknown=unknown,
        bootstrap=_bootstrap(rendering, snapshot, sync.predictor.schemas),
        server_check=server.summary() if server else None,
        admission=() if server else _admission(sync, changes),
        newer_server=newer_than_model(sync.server_version),
    )
    return replace(review, remarks=tuple(limits_of(review, snapshot, rendering.applier)))


def _follow_instructions(
    sync: NextSync,
    instructions: Mapping[Ref, Instruction],
    predictions: Mapping[Ref, Prediction],
    deletions: Sequence[Change],
    answers: Mapping[Ref, Answer],
) -> dict[Ref, Prediction]:
    """Predict anew the objects that have instructions for the applier. Those act only if their app syncs."""
    if not instructions:
        return {}
    rendering, objects = sync.rendering, sync.snapshot.objects
    # A hook that is not there is no reason to sync.
    absent_hooks = {ref for ref, instruction in instructions.items() if instruction.is_hook and ref not in objects}
    changes = [
        *deletions,
        *(each.change for ref, each in predictions.items() if each.change and ref not in absent_hooks),
    ]
    syncing_apps = {change.app for change in changes}
    followed = {}
    for ref, instruction in instructions.items():
        manifest, prediction, live = rendering.manifests[ref], predictions[ref], objects.get(ref)
        if manifest.app not in syncing_apps:
            followed[ref] = Prediction(notes=prediction.notes)
            continue
        if instruction.effect is Effect.REPLACE:
            prediction = sync.predictor.predict(manifest, answers.get(ref), is_replaced=True)
        change = prediction.change or Change(rendering.env, manifest.app, ref, manifest.obj["apiVersion"], Action.ADOPT)
        if_deleted: list[Risk] = []
        if live and deletes_it(instruction, change):
            if_deleted += compare.deletion(rendering.env, manifest.app, live).risks
            if_deleted += Cascades(objects.values(), [ref]).risks(ref)
        result, notes = follow(instruction, change, if_deleted)
        is_unchanged = prediction.change is None and result.action == Action.ADOPT
        followed[ref] = Prediction(None if is_unchanged else result, prediction.after, (*prediction.notes, *notes))
    return followed


def _transition(sync: NextSync, predictions: Mapping[Ref, Prediction], changes: Sequence[Change]) -> Transition:
    differences = {change.ref: change for change in changes if change.action != Action.ADOPT}
    after = dict(sync.snapshot.objects)
    for ref, change in differences.items():
        if change.action == Action.DELETE:
            del after[ref]
        elif outcome := predictions[ref].after:
            after[ref] = outcome
    return Transition(
        env=sync.rendering.env,
        before=sync.snapshot.objects,
        after=after,
        changes=differences,
        apps={ref: manifest.app for ref, manifest in sync.rendering.manifests.items() if ref in after},
        snapshot=sync.snapshot,
    )


def _admission(sync: NextSync, changes: Sequence[Change]) -> tuple[str, ...]:
    """Return the webhooks and policies that will see the sync. It sends every object of an app that changes."""
    manifests = sync.rendering.manifests
    apps = {change.app for change in changes}
    written = [manifest.obj for manifest in manifests.values() if manifest.app in apps]
    namespaces = {ref: manifest.obj for ref, manifest in manifests.items() if ref.kind == NAMESPACE}
    return matching_admission(written, namespaces, sync.snapshot)


def _unknown(rendering: Rendering, snapshot: Snapshot) -> dict[Ref, str]:
    """Return the objects and owners that could not be read, each with the cause."""
    owners = [owner for manifest in rendering.manifests.values() for owner in unseen_owners(manifest.obj, snapshot)]
    return {ref: snapshot.why_unknown(ref) for ref in (*rendering.manifests, *owners) if not snapshot.knows(ref)}


def _predict_departures(sync: NextSync, changes: Sequence[Change]) -> Iterator[Change | Note]:
    """Yield a deletion for each object that will be pruned, and a note for each that has left git and will stay."""
    rendering, snapshot = sync.rendering, sync.snapshot
    departures = [
        departure
        for departure in pruning.departures(rendering, snapshot)
        if departure.ref in sync.sources.records or departure.app in sync.own_apps
    ]
    # An object that gains another owner in this sync is safe, as appliers prune last and only after success.
    changing = (rendering.manifests[change.ref] for change in changes)
    with_new_owners = {manifest.ref: manifest.obj for manifest in changing if owner_references(manifest.obj)}
    objects = (with_new_owners.get(ref, live) for ref, live in snapshot.objects.items())
    cascades = Cascades(objects, (departure.ref for departure in departures))

    for departure in sorted(departures, key=lambda departure: departure.ref):
        ref, app, live = departure
        deletion = compare.add_risks(compare.deletion(rendering.env, app, live), cascades.risks(ref))
        if reason := pruning.why_it_stays(departure, rendering, snapshot):
            warnings = "".join(f". Careful: {risk.message}" for risk in deletion.risks)
            yield Note(NoteCode.LEFT_BEHIND, rendering.env, app, ref, reason + warnings, kubectl("delete", ref))
        else:
            yield deletion


def _bootstrap(rendering: Rendering, snapshot: Snapshot, schemas: CrdSchemas) -> Bootstrap:
    if not all(snapshot.knows(ref) for ref in rendering.sync):
        return Bootstrap.UNKNOWN
    if not any(ref in snapshot.objects for ref in rendering.sync):
        return Bootstrap.MISSING
    for ref, manifest in rendering.sync.items():
        live = snapshot.objects.get(ref)
        if live is None:
            return Bootstrap.OUTDATED
        schema = schemas.schema(manifest)
        takeover = Takeover(rendering.applier, live, manifest, schema)
        if compare.update(rendering.env, "", takeover.before(), takeover.dry_run(), schema):
            return Bootstrap.OUTDATED
    return Bootstrap.DONE
