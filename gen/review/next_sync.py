"""Predicts the applier's next sync, from the rendered manifests and one read of the cluster.

This is the core of `plan`, and the verdict of `adopt`.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gen.apiserver.defaults import CrdSchemas
from gen.clean.cleaner import Cleaner
from gen.kube.kubectl import kubectl
from gen.kube.objects import Obj, Ref, owner_references
from gen.model.changes import Bootstrap, Change, Note, NoteCode, Review
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.parallel import parallel_map
from gen.review import compare, pruning
from gen.review.garbage_collection import Cascades, unseen_owners
from gen.review.prediction import Predictor
from gen.review.takeover import Takeover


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


def departed_apps(rendering: Rendering, snapshot: Snapshot) -> set[str]:
    """Return the apps of the live objects that have left git."""
    return {departure.app for departure in pruning.departures(rendering, snapshot)}


def predict(sync: NextSync) -> Review:
    rendering, snapshot = sync.rendering, sync.snapshot
    unknown = _unknown(rendering, snapshot)
    known = [manifest for ref, manifest in rendering.manifests.items() if ref not in unknown]
    predictor = Predictor(rendering, snapshot, sync.cleaner, sync.decrypted, sync.just_adopted)
    findings = [finding for found in parallel_map(predictor.predict, known) for finding in found]
    findings += _predict_departures(sync, [finding for finding in findings if isinstance(finding, Change)])
    changes = tuple(finding for finding in findings if isinstance(finding, Change))
    return Review(
        f"{rendering.applier.title}'s next sync of {rendering.env}",
        changes,
        tuple(finding for finding in findings if isinstance(finding, Note)),
        unchanged=len(rendering.manifests.keys() - unknown.keys() - {change.ref for change in changes}),
        unknown=unknown,
        bootstrap=_bootstrap(rendering, snapshot, predictor.schemas),
    )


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
