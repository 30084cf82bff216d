"""What `plan` adds to a prediction: a stale lock, what deletions leave running, and what could not be seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gen import secrets
from gen.equality import is_same
from gen.errors import InputError
from gen.generators import GENERATORS
from gen.kube.kubectl import kubectl
from gen.kube.objects import Ref
from gen.model.changes import Action, Bootstrap, Change, Note, NoteCode, Review, Risk, RiskCode
from gen.model.manifest import Manifest
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe.facts import applier_lacks
from gen.observe.observation import observe
from gen.observe.what_to_read import depends_on_cluster
from gen.review.next_sync import NextSync
from gen.review.object_changes import add_risks
from gen.review.retiring import releases_with_fields
from gen.words import short_list

_BOOTSTRAP_REMARKS = {
    Bootstrap.DONE: "sync/ is bootstrapped.",
    Bootstrap.MISSING: "sync/ is not bootstrapped. Install the applier, push, then run: kubectl apply -k {sync}",
    Bootstrap.OUTDATED: "sync/ is bootstrapped, and has changes that the applier has yet to pick up.",
    Bootstrap.UNKNOWN: "Whether sync/ is bootstrapped could not be seen.",
}


def add_caveats(review: Review, sync: NextSync, *, is_output_stale: bool) -> Review:
    changes = review.changes
    if depends_on_cluster(sync.sources):
        changes = _flag_stale_lock(changes, sync.sources, sync.snapshot, sync.rendering.manifests)
    return replace(
        review,
        changes=changes,
        notes=(*review.notes, *_left_running(review, sync.snapshot)),
        remarks=tuple(_remarks(review, sync, is_output_stale)),
    )


def _flag_stale_lock(
    changes: Sequence[Change], sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Manifest]
) -> tuple[Change, ...]:
    """Flag each install, removal and change of channel that `observe` would take back, given this snapshot."""
    message = "the cluster has changed since cluster.lock was written. Run `gitops-gen observe`"
    wanted: Mapping[Ref, Manifest] = {}
    try:
        fresh = observe(sources, snapshot).rendering
        fresh.raise_for_problems()
        wanted = fresh.manifests
    except InputError as error:
        message += f", which will say: {' '.join(error.problem.split())}"

    def is_taken_back(change: Change) -> bool:
        ref = change.ref
        if change.action == Action.CREATE:
            return ref not in wanted
        if change.action == Action.DELETE:
            return ref in wanted and ref not in in_git  # one in git is a hook, which the applier deletes by itself
        if not any(risk.code == RiskCode.CHANNEL_CHANGE for risk in change.risks):
            return False
        return ref not in wanted or not is_same(wanted[ref].obj.get("spec"), in_git[ref].obj.get("spec"))

    risk = Risk(RiskCode.STALE_LOCK, message)
    return tuple(add_risks(change, [risk]) if is_taken_back(change) else change for change in changes)


def _left_running(review: Review, snapshot: Snapshot) -> Iterator[Note]:
    """Yield a note for whatever keeps running when the sync, or a command that we print, deletes an object."""
    leaving: list[Change | Note] = [change for change in review.changes if change.action == Action.DELETE]
    leaving += [note for note in review.notes if note.code == NoteCode.LEFT_BEHIND]
    for finding in leaving:
        for generator in GENERATORS:
            for ref, why in generator.left_running(snapshot.objects[finding.ref]).items():
                yield Note(NoteCode.LEFT_BEHIND, finding.env, finding.app, ref, why, kubectl("delete", ref))


def _remarks(review: Review, sync: NextSync, is_output_stale: bool) -> Iterator[str]:
    rendering, layout = sync.rendering, sync.sources.layout
    if not sync.snapshot.has_managers:
        yield "The dump has no managedFields, so removals cannot be predicted. Add --show-managed-fields."
    if unread := sorted({gap.kind.label.strip(".") for gap in sync.snapshot.gaps}):
        yield f"Objects that have left git may be missing here, for want of a full list of {short_list(unread)}."
    yield from review.remarks
    for step in rendering.pending:
        yield from step.split("\n")
    yield from rendering.warnings
    yield from _missing_keys(sync)
    if releases := releases_with_fields(sync):
        yield (
            f"Helm still holds the fields of {short_list(releases)}, so those that git drops will linger. "
            f"After the first sync, run `gitops-gen helm retire {layout.env}`."
        )
    if is_output_stale:
        yield f"{layout.output} is stale, and this plan is for the sources. Run `gitops-gen render {layout.env}`."
    if lacking := set(applier_lacks(sync.sources, sync.snapshot)).difference(sync.sources.facts.applier_lacks):
        yield (
            f"{rendering.applier.title} will refuse sync/, since its version lacks {short_list(sorted(lacking))}. "
            f"Run `gitops-gen observe {layout.env}`, which renders without that."
        )
    has_only_existing = bool(rendering.apps) and set(rendering.apps) <= rendering.existing.keys()
    if rendering.has_repository and not (has_only_existing and review.bootstrap is Bootstrap.MISSING):
        yield _BOOTSTRAP_REMARKS[review.bootstrap].format(sync=layout.sync)


def _missing_keys(sync: NextSync) -> Iterator[str]:
    unreadable: dict[str, list[str]] = {}
    for ref, manifest in sync.rendering.manifests.items():
        cipher = secrets.cipher_of(manifest.obj)
        if cipher and ref not in sync.decrypted:
            unreadable.setdefault(cipher.name, []).append(str(ref))
    for name, refs in unreadable.items():
        yield f"{name} has no key for {short_list(refs)}, so changed values would not show."
