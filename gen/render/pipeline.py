"""The steps from an environment's sources to its output, in order.

`assemble` gives the objects as people asked for them, and `finish` adds our marks and the applier's own objects.

A fault that only a person can mend, such as a broken template, is raised. One that reading the cluster or adopting
may yet mend, such as a fact that the lock lacks, is returned among the problems, and the step goes on with a guess.
"""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gen import progress
from gen.errors import InputError
from gen.generators import GENERATORS
from gen.generators.generator import Generated
from gen.kube.objects import Ref
from gen.kube.references import scale_targets
from gen.model.manifest import Manifest
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.ownership import owner_references
from gen.ownership.owner_references import Owners
from gen.ownership.pending import pending_steps
from gen.render import checks, held_images, safeguards
from gen.render.chart_apps import private_object_problems, summaries, warnings_about_charts
from gen.render.customising import customise
from gen.render.gathering import gather
from gen.render.held_images import Hold
from gen.render.hook_order import order_hooks
from gen.render.hooks import Hook, arrange_hooks, pending_installs
from gen.render.labels import Labeller
from gen.render.moves import follow_moves
from gen.render.namespacing import Scopes
from gen.render.needed_defaults import NeededDefaults
from gen.render.placement import Placement
from gen.render.retirements import follow_retirements
from gen.render.step_guide import steps_to_take
from gen.render.sync import sync_objects
from gen.render.versions import check_upgrade, mislabelled_releases
from gen.render.warnings import warnings_about


@dataclass(frozen=True, kw_only=True)
class Assembly:
    """An environment's objects before our marks. It does not depend on the lock's labels, autoscalers or defaults."""

    manifests: Mapping[Ref, Manifest]
    left_out: Mapping[Ref, Manifest]  # the parts of charts that must not reach git
    patched_away: Collection[Ref]  # the objects of charts that patches delete
    hooks: Mapping[str, Sequence[Hook]]  # by app, whether or not they are due
    holds: Sequence[Hold]  # the images that patches and overrides give
    apps: tuple[str, ...]
    scopes: Scopes
    warnings: tuple[str, ...]
    problems: tuple[InputError, ...]


def render(sources: Sources, *, without_owners: bool = False) -> Rendering:
    return finish(sources, assemble(sources), without_owners=without_owners)


def assemble(sources: Sources) -> Assembly:
    """Gather the objects of every source, run the generators, and apply the overlay's patches and images.

    Hooks come last, so that a patch names a Job as its chart does, and a patched Job runs again.
    """
    gathered = gather(sources)
    generated = _generate(sources, gathered.manifests)
    customised = customise(sources, [*gathered.manifests, *generated.manifests])
    holds = list(held_images.holds_in(sources, customised.manifests))
    arranged = arrange_hooks(sources, held_images.without_wrong_versions(sources, customised.manifests, holds))
    manifests = checks.by_ref(manifest for manifest in arranged.manifests if not manifest.is_left_out)
    left_out = checks.by_ref(manifest for manifest in arranged.manifests if manifest.is_left_out)
    private = private_object_problems(each for ref, each in left_out.items() if ref not in manifests)
    apps = {manifest.app for manifest in customised.manifests}.union(sources.overlay.apps, generated.apps)
    apps.update(each.app for each in sources.finished.values())
    return Assembly(
        manifests=manifests,
        left_out=left_out,
        patched_away=_from_charts(gathered.manifests) - _from_charts(customised.manifests),
        hooks=arranged.hooks,
        holds=holds,
        apps=tuple(sorted(apps)),
        scopes=gathered.scopes,
        warnings=(
            *map(_warning_about_empty_file, sources.empty_files),
            *warnings_about(sources, customised.manifests),
            *held_images.warnings_about_holds(sources, holds),
            *warnings_about_charts(sources),
            *generated.warnings,
        ),
        problems=(
            *gathered.problems,
            *mislabelled_releases(sources, gathered.manifests),
            *generated.problems,
            *customised.problems,
            *held_images.images_left_behind(sources, holds),
            *private,
        ),
    )


def finish(sources: Sources, assembly: Assembly, *, without_owners: bool = False) -> Rendering:
    """Mark each object for the applier, check it, and add the applier's own objects."""
    owners = Owners(sources)
    autoscaled = _autoscaled(sources, assembly.manifests.values())
    manifests = add_marks(sources, assembly, autoscaled, without_owners=without_owners)
    for manifest in assembly.left_out.values():  # a patch may have given it a value
        checks.check_secret(manifest, sources.overlay.secret_policy)

    ordered = order_hooks(sources, manifests, assembly.hooks)
    placement = Placement(manifests=ordered.manifests, apps=frozenset({*assembly.apps, *ordered.stage_apps}))
    placement = follow_retirements(sources, placement, ordered.stage_apps)
    placement = follow_moves(sources, placement, ordered.old_names)
    staying_apps = {manifest.app for manifest in manifests.values() if not sources.overlay.retires(manifest.app)}
    return Rendering(
        env=sources.env,
        applier=sources.applier,
        manifests=placement.manifests,
        apps=tuple(sorted(placement.apps)),
        sync=sync_objects(sources, placement, ordered, autoscaled),
        has_repository=sources.has_repository,
        autoscaled=autoscaled,
        pending=(
            *_pending_steps(owners, staying_apps),
            *pending_installs(sources, assembly.hooks),
            *steps_to_take(sources, placement),
        ),
        warnings=assembly.warnings,
        left_out=assembly.left_out,
        patched_away=assembly.patched_away,
        charts=summaries(sources, manifests, assembly.left_out),
        stage_apps=ordered.stage_apps,
        taking_over={*filter(sources.takes_over, sources.charts), *ordered.stage_apps},
        existing=sources.existing,
        steps=placement.steps,
        wanted=ordered.manifests,
        old_names=ordered.old_names,
        finished=sources.finished,
        memo=sources.memo,
        is_without_owners=without_owners,
        problems=(*_disagreements_with_lock(sources, owners), *assembly.problems),
    )


def add_marks(
    sources: Sources, assembly: Assembly, autoscaled: Container[Ref], *, without_owners: bool
) -> dict[Ref, Manifest]:
    """Give each object its labels, owner, safeguards and needed defaults, and check it."""
    owners = Owners(sources)
    labeller = Labeller(sources)
    needed_defaults = NeededDefaults(sources, assembly.manifests.values())
    manifests = {}
    for ref, unmarked in progress.counted("Adding labels", sorted(assembly.manifests.items())):
        manifest = labeller.add_labels(unmarked)
        manifest = _add_ownership(sources, owners, manifest, without_owners)
        manifest = safeguards.add_safeguards(sources, manifest, is_autoscaled=ref in autoscaled)
        manifest = needed_defaults.add_to(manifest)
        checks.check_secret(manifest, sources.overlay.secret_policy)
        checks.check_namespace(manifest, assembly.scopes)
        manifests[ref] = manifest
    return manifests


def _generate(sources: Sources, gathered: Sequence[Manifest]) -> Generated:
    """Run every generator. They see the other objects with their patches, which may change what those ask for."""
    others: Sequence[Manifest] = ()
    if any(generator.is_used(sources) for generator in GENERATORS):
        others = customise(sources, gathered).manifests
    results = [generator.generate(sources, others) for generator in GENERATORS]
    return Generated(
        manifests=[manifest for result in results for manifest in result.manifests],
        apps=[app for result in results for app in result.apps],
        warnings=[warning for result in results for warning in result.warnings],
        problems=[problem for result in results for problem in result.problems],
    )


def _warning_about_empty_file(path: str) -> str:
    return f"{path} holds no object, so any that it had are not rendered. Restore it from git, or delete it."


def _from_charts(manifests: Iterable[Manifest]) -> set[Ref]:
    return {manifest.ref for manifest in manifests if manifest.from_chart}


def _autoscaled(sources: Sources, manifests: Iterable[Manifest]) -> set[Ref]:
    """Return the workloads under an autoscaler, whether that is in git or only live."""
    in_git = scale_targets(manifest.obj for manifest in manifests)
    return in_git | {Ref.parse(key) for key in sources.facts.autoscaled}


def _add_ownership(sources: Sources, owners: Owners, manifest: Manifest, without_owners: bool) -> Manifest:
    if sources.overlay.retires(manifest.app):  # Argo CD prunes nothing that has an owner, and an owner is protected
        return manifest.after_mark(owner_references.remove_owner_references(manifest.obj))
    if declaration := owners.declaration_of(manifest.ref):
        manifest = safeguards.mark_as_owner(sources, manifest, declaration)
    elif declaration := owners.owner_for(manifest):
        manifest = owner_references.add_owner_reference(manifest, declaration)
    if without_owners:
        return manifest.after_mark(owner_references.remove_owner_references(manifest.obj))
    return manifest.after_mark(owner_references.annotate_with_owners(manifest.obj))


def _pending_steps(owners: Owners, apps_with_objects: Container[str]) -> Iterator[str]:
    for declaration in owners.declarations:
        if declaration.app in apps_with_objects:
            yield from pending_steps(declaration)


def _disagreements_with_lock(sources: Sources, owners: Owners) -> Iterator[InputError]:
    """Yield a problem for each owner and each version that cannot follow from what the lock says is live."""
    for declaration in owners.declarations:
        if declaration.has_changed_since_lock:
            yield InputError(
                f"the owner of {declaration.key} has changed since cluster.lock was written",
                "Run `gitops-gen observe`. To hand the objects over, first list the old one under previousOwners.",
            )
    for app in sources.overlay.apps:
        wanted = sources.values_of(app).get("version")
        try:
            check_upgrade(app, sources.facts_of(app).version, wanted, sources.spec_of(app).upgrades)
        except InputError as problem:
            yield problem
