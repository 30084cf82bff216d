"""`plan`: what the applier's next sync will do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from gen.clean.cleaner import Cleaner
from gen.cluster.access import Access, viewing
from gen.errors import InputError
from gen.generators.odlm.live_facts import survivors
from gen.kube.kubectl import kubectl
from gen.kube.objects import Ref
from gen.model.changes import Change, Note, Review, Risk
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe.observation import facts_scope, with_facts, with_parts
from gen.parallel import parallel_map
from gen.programs import encryption
from gen.render import pipeline
from gen.render.output import output_files
from gen.repo.git import Git
from gen.repo.loading import load_sources
from gen.repo.project import Environment, Project
from gen.report.outline import BOOTSTRAP
from gen.review.compare import add_risks
from gen.review.next_sync import Planner
from gen.words import short_list


def plan(env: str, *, access: Access = Access(), directory: Path = Path()) -> Review:
    """Compare what the sources render to with the cluster. Objects that could not be read are in `unknown`."""
    environment = Project.find(directory).environment(env)
    sources = load_sources(environment)
    rendering = pipeline.render(sources)
    with viewing(sources, access) as view:
        snapshot = view.read(facts_scope(sources, rendering, view))
    decrypted = {
        ref: encryption.decrypt(each.obj, environment.project.root)
        for ref, each in rendering.manifests.items()
        if "sops" in each.obj
    }
    review = Planner(
        rendering, snapshot, Cleaner(snapshot).clean, decrypted, was_ours=were_ours(environment, sources)
    ).review(parallel_map)
    if sources.depends_on_facts:
        review = replace(review, changes=tuple(_with_stale_facts(review.changes, sources, snapshot)))
    remarks = [*_blind_spots(snapshot), *rendering.pending, *rendering.warnings]
    if locked := [ref for ref, plain in decrypted.items() if plain is None]:
        remarks.append(f"sops has no key for {short_list(locked)}, so changed values would not show.")
    if environment.output_changes(output_files(rendering, parallel_map)):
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


def were_ours(environment: Environment, sources: Sources) -> Callable[[str, Ref], bool]:
    """Whether this project has rendered an object, or its app. Another may have an environment of the same name."""
    git = Git(environment.project.root)

    @cache
    def had(app: str) -> bool:
        directory = f"{environment.output_directory}/apps/{app}"
        return environment.project.exists(directory) or bool(
            git.ask("log", "-1", "--format=%h", "--", f":(literal){directory}")
        )

    return lambda app, ref: ref in sources.records or had(app)


def _with_stale_facts(changes: Sequence[Change], sources: Sources, snapshot: Snapshot) -> Iterator[Change]:
    """Flags each install and removal that rests on a fact which this read shows to be false."""
    try:
        fresh = pipeline.render(with_facts(with_parts(sources, snapshot), snapshot)).manifests
        objection = ""
    except InputError as error:
        fresh, objection = {}, f", which will say: {' '.join(error.problem.split())}"
    risk = Risk(
        "stale-lock", f"the cluster has changed since cluster.lock was written. Run `gitops-gen observe`{objection}"
    )
    for change in changes:
        is_outdated = change.action == ("delete" if change.ref in fresh else "create")
        yield add_risks(change, [risk] if is_outdated else [])


def _blind_spots(snapshot: Snapshot) -> Iterator[str]:
    if not snapshot.has_managers:
        yield "The dump has no managedFields, so removals cannot be predicted. Add --show-managed-fields."
    if unread := sorted({gap.kind.label.strip(".") for gap in snapshot.gaps}):
        yield f"Objects that have left git may be missing here, for want of a full list of {short_list(unread)}."
