"""`plan`: what the applier's next sync will do."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gen.adopt.clean import Cleaner
from gen.kube import kinds
from gen.kube.commands import kubectl
from gen.kube.objects import Kind, Ref
from gen.kube.snapshot import EVERYWHERE, Scope, Snapshot
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.olm.kinds import SUBSCRIPTION
from gen.olm.observing import survivors
from gen.project import sops
from gen.project.cores import spread
from gen.project.layout import Project
from gen.project.loading import load_sources
from gen.render import pipeline
from gen.render.output import output_files
from gen.review.changes import Change, Note, Review
from gen.review.outline import BOOTSTRAP
from gen.review.planning import Planner
from gen.review.words import some
from gen.workflows.live import Access, viewing


def plan(env: str, *, access: Access = Access(), directory: Path = Path()) -> Review:
    """Compare what the sources render to with the cluster. Objects that could not be read are in `unknown`."""
    environment = Project.find(directory).environment(env)
    sources = load_sources(environment)
    rendering = pipeline.render(sources)
    with viewing(sources, access) as view:
        snapshot = view.read(scope_of(sources, rendering))
    decrypted = {
        ref: sops.decrypt(each.obj, environment.project.root)
        for ref, each in rendering.manifests.items()
        if "sops" in each.obj
    }
    review = Planner(rendering, snapshot, Cleaner(snapshot).clean, decrypted).review(spread)
    remarks = [*_blind_spots(snapshot), *rendering.pending, *rendering.warnings]
    if locked := [ref for ref, plain in decrypted.items() if plain is None]:
        remarks.append(f"sops has no key for {some(locked)}, so changed values would not show.")
    if environment.output_changes(output_files(rendering, spread)):
        remarks.append(f"manifests/{env} is stale, and this plan is for the sources. Run `gitops-gen render {env}`.")
    if rendering.has_repository:
        remarks.append(BOOTSTRAP[review.bootstrap].replace("ENV", env))
    leaving: list[Change | Note] = [
        *(each for each in review.changes if each.action == "delete"),
        *(each for each in review.notes if each.command),
    ]
    running = (
        Note("left-behind", env, each.app, ref, why, kubectl("delete", ref))
        for each in leaving
        for ref, why in survivors(each.ref, snapshot)
    )
    return replace(review, notes=(*review.notes, *running), remarks=tuple(remarks))


def scope_of(sources: Sources, rendering: Rendering) -> Scope:
    """The kinds in use in full, and the metadata of the others, which shows what has left git."""
    objects = [*(each.obj for each in rendering.manifests.values()), *rendering.sync.values()]
    versions = {Kind.of(obj): obj["apiVersion"].rpartition("/")[2] for obj in objects}
    locked = (name for entry in (sources.lock.read if sources.lock else ()) for name in entry.namespaces)
    return Scope(
        fallback=frozenset({*locked, *(Ref.of(obj).namespace for obj in objects)} - {"", EVERYWHERE}),
        whole=frozenset({*versions, kinds.HPA, kinds.CRD, kinds.STATEFUL_SET, SUBSCRIPTION}),
        versions=versions,
        secret_values=kinds.SECRET in versions,
        wants_child=lambda obj: Ref.of(obj) in rendering.manifests,
    )


def _blind_spots(snapshot: Snapshot) -> Iterator[str]:
    if not snapshot.has_managers:
        yield "The dump has no managedFields, so removals cannot be predicted. Add --show-managed-fields."
    if unread := sorted({gap.kind.label.strip(".") for gap in snapshot.gaps}):
        yield f"Objects that have left git may be missing here, for want of a full list of {some(unread)}."
