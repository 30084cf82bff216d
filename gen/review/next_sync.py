"""Predicts the applier's next sync, from the rendered manifests and one read of the cluster.

This is the core of `plan`, and the verdict of `adopt`.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from gen.apiserver.defaults import CrdSchemas
from gen.appliers.applier import Effect
from gen.clean.cleaner import Cleaner
from gen.kube.objects import Obj, Ref
from gen.model.changes import Action, Bootstrap, Change, Note, Review
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe.existing import Existing, existing_sync_objects
from gen.observe.trackers import Trackers
from gen.parallel import parallel_map
from gen.review import existing_notes, object_changes, pruning
from gen.review.admission import matching_admission
from gen.review.asking import Questions, ServerAnswers
from gen.review.chart_notes import SecretNotes, hook_notes
from gen.review.garbage_collection import unseen_owners
from gen.review.instructed_objects import follow_instructions
from gen.review.limits import limits_of, newer_than_model
from gen.review.outages import add_outages
from gen.review.prediction import Prediction, Predictor
from gen.review.secret_takeover import add_secret_takeovers
from gen.review.syncing_apps import apps_that_sync, without_changes_in_other_apps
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
        return Predictor(self.rendering, self.snapshot, self.trackers, self.cleaner, self.decrypted, self.just_adopted)

    @cached_property
    def trackers(self) -> Trackers:
        return Trackers(self.sources.overlay.applier, self.snapshot)

    @cached_property
    def existing(self) -> list[Existing]:
        return list(existing_sync_objects(self.sources, self.snapshot))

    def departures(self) -> list[pruning.Departure]:
        """Return the live objects that are not in git, and that one of this project's apps has applied."""
        rendering, snapshot = self.rendering, self.snapshot
        found = {
            each.ref: each
            for each in pruning.departures(rendering, snapshot)
            if each.ref in self.sources.records or each.app in self.own_apps
        }
        for existing in self.existing:
            found |= {each.ref: each for each in pruning.departures_from(existing, rendering, snapshot)}
        return list(found.values())

    def questions(self) -> Questions:
        return Questions(self.predictor)


def departed_apps(rendering: Rendering, snapshot: Snapshot) -> set[str]:
    """Return the apps of the live objects that have left git."""
    return {departure.app for departure in pruning.departures(rendering, snapshot)}


def predict(sync: NextSync, server: ServerAnswers | None = None) -> Review:
    """Predict the sync. `server` has the answers to the dry runs of `sync.questions()`, if they were sent."""
    rendering, snapshot, predictor = sync.rendering, sync.snapshot, sync.predictor
    answers = server.by_ref if server else {}
    unknown = _unknown(rendering, snapshot)
    known = [ref for ref in rendering.manifests if ref not in unknown]

    def predict_one(ref: Ref) -> Prediction:
        return predictor.predict(rendering.manifests[ref], answers.get(ref))

    predictions = dict(zip(known, parallel_map(predict_one, known, "Predicting the sync"), strict=True))
    in_git = [prediction.change for prediction in predictions.values() if prediction.change]
    departures = [
        *pruning.predict_departures(sync.departures(), in_git, rendering, snapshot, sync.trackers),
        *pruning.predict_departed_sync_objects(sync.sources, rendering, snapshot),
    ]
    deletions = [deletion for deletion, why_it_stays in departures if not why_it_stays]
    syncing_apps = apps_that_sync(predictor, predictions, departures)
    predictions = without_changes_in_other_apps(predictions, syncing_apps)
    predictions |= follow_instructions(predictor, predictions, syncing_apps, answers)

    plain_changes = [*(each.change for each in predictions.values() if each.change), *deletions]
    findings = add_outages(plain_changes, _transition(sync, predictions, plain_changes))
    findings += [note for each in predictions.values() for note in each.notes]
    findings += _left_behind(sync, predictions, plain_changes, departures)
    findings = add_secret_takeovers(findings, rendering, snapshot, sync.sources.records)
    findings += _chart_notes(sync, plain_changes)
    findings += [note for each in sync.existing for note in existing_notes.notes_on(each, rendering, snapshot)]
    findings += server.notes(rendering) if server else ()
    changes = tuple(finding for finding in findings if isinstance(finding, Change))
    review = Review(
        f"{rendering.applier.title}'s next sync of {rendering.env}",
        changes,
        tuple(finding for finding in findings if isinstance(finding, Note)),
        unchanged=len(rendering.manifests.keys() - unknown.keys() - {change.ref for change in changes}),
        unknown=unknown,
        bootstrap=_bootstrap(rendering, snapshot, predictor.schemas),
        server_check=server.summary() if server else None,
        admission=() if server else matching_admission(rendering, snapshot, {change.app for change in changes}),
        newer_server=newer_than_model(sync.server_version),
    )
    remarks = [remark for each in sync.existing for remark in existing_notes.remarks_on(each, rendering, snapshot)]
    return replace(review, remarks=(*remarks, *limits_of(review, snapshot, rendering.applier)))


def _chart_notes(sync: NextSync, changes: Sequence[Change]) -> list[Note]:
    sources, rendering = sync.sources, sync.rendering
    notes = list(hook_notes(changes, {ref: each.obj for ref, each in rendering.manifests.items() if each.stage}))
    for app, summary in rendering.charts.items():
        secrets = SecretNotes(rendering.env, app, summary, sources.overlay.secret_policy, sources.decisions)
        notes += secrets.against_cluster(sync.snapshot)
    return notes


def _left_behind(
    sync: NextSync,
    predictions: Mapping[Ref, Prediction],
    changes: Sequence[Change],
    departures: Sequence[tuple[Change, str | None]],
) -> list[Note]:
    """Return a note for each object that will not be pruned, with what it would break to delete them all by hand."""
    reasons = {deletion.ref: reason for deletion, reason in departures if reason}
    if not reasons:
        return []
    by_hand = [deletion for deletion, reason in departures if reason]
    findings = add_outages(by_hand, _transition(sync, predictions, [*changes, *by_hand]))
    return [pruning.left_behind(each, reasons[each.ref]) for each in findings if isinstance(each, Change)]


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
        transient={
            ref
            for ref, each in predictions.items()
            if each.instruction and each.instruction.effect is Effect.DELETE_AFTERWARDS
        },
        snapshot=sync.snapshot,
    )


def _unknown(rendering: Rendering, snapshot: Snapshot) -> dict[Ref, str]:
    """Return the objects and owners that could not be read, each with the cause."""
    owners = [owner for manifest in rendering.manifests.values() for owner in unseen_owners(manifest.obj, snapshot)]
    needed = (*rendering.manifests, *owners, *rendering.existing.values())
    return {ref: snapshot.why_unknown(ref) for ref in needed if not snapshot.knows(ref)}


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
        if object_changes.update(rendering.env, "", takeover.before(), takeover.dry_run(), schema):
            return Bootstrap.OUTDATED
    return Bootstrap.DONE
