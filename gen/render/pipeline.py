"""The steps from an environment's sources to its output, in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gen.errors import well_formed
from gen.generators.odlm.subscriptions import generating_app, subscriptions
from gen.generators.olm.extensions import extensions
from gen.kube.objects import Ref
from gen.kube.references import scale_targets
from gen.model.manifest import Manifest, Rendering
from gen.model.sources import Sources
from gen.ownership import handover
from gen.ownership.declarations import OwnerDeclaration, owner_declarations
from gen.ownership.owner_references import Owners, announced, without_references
from gen.render import components, templates
from gen.render.checks import check, unique
from gen.render.labels import Labeller
from gen.render.namespacing import Scopes, scopes_of
from gen.render.owners import guarded, with_previous_owners
from gen.render.patches import pinned_images, with_images, with_patches
from gen.render.safeguards import safeguarded
from gen.render.sync import sync_objects
from gen.render.versions import check_upgrade


def render(sources: Sources, *, without_owners: bool = False, draft: bool = False) -> Rendering:
    """A draft shows what to read from the cluster. It guesses where the lock is silent, and is never saved."""
    overlay, owners = sources.overlay, Owners(sources, list(owner_declarations(sources)))
    if not draft:
        _check_facts(sources, owners.seats)
    manifests, scopes, remarks = _authored(sources, owners, draft)
    autoscaled = scale_targets(each.obj for each in manifests)
    autoscaled.update(map(Ref.parse, sources.lock.autoscaled if sources.lock else ()))
    labeller = Labeller(sources)

    def marked(manifest: Manifest) -> Manifest:
        with well_formed(f"{manifest.origin}: {manifest.ref}"):
            manifest = guarded(owners, owners.owned(labeller.labelled(manifest)), overlay.applier)
            manifest = manifest.marked(without_references(manifest.obj) if without_owners else announced(manifest.obj))
            manifest = safeguarded(manifest, overlay.applier, autoscaled)
            check(manifest, scopes, overlay)
            return manifest

    by_ref = unique(map(marked, manifests))
    filled = {each.app for each in manifests}
    apps = tuple(sorted(filled | overlay.apps.keys() | ({overlay.olm.app} if overlay.olm.catalogs else set())))
    return Rendering(
        sources.env,
        overlay.applier.type,
        by_ref,
        apps,
        sync_objects(sources, apps, by_ref, autoscaled),
        has_repository=sources.has_repository,
        autoscaled=autoscaled,
        pending=tuple(line for seat in owners.seats if seat.app in filled for line in handover.progress(seat)),
        warnings=(*_warnings(sources, manifests), *remarks),
    )


def unmarked(sources: Sources, owners: Owners) -> dict[Ref, Manifest]:
    """The objects of a draft, before our labels and references."""
    return unique(_authored(sources, owners, draft=True)[0])


def _authored(sources: Sources, owners: Owners, draft: bool) -> tuple[list[Manifest], Scopes, list[str]]:
    gathered, scopes = _gathered(sources, owners.seats, draft)
    gathered = list(with_previous_owners(owners, gathered, sources.lock_path))
    generated = list(_generated(sources, gathered, draft))
    manifests = _customised(sources, [*gathered, *(each for each in generated if isinstance(each, Manifest))], draft)
    return manifests, scopes, [each for each in generated if isinstance(each, str)]


def _check_facts(sources: Sources, seats: Sequence[OwnerDeclaration]) -> None:
    for seat in seats:
        seat.check_facts()
    for app in sources.overlay.apps:
        check_upgrade(
            app, sources.facts_of(app).version, sources.values_of(app).get("version"), sources.spec_of(app).upgrades
        )


def _gathered(sources: Sources, seats: Sequence[OwnerDeclaration], draft: bool) -> tuple[list[Manifest], Scopes]:
    """Every source's objects, under the names that they have in the cluster."""
    templated = [name for name, app in sorted(sources.overlay.apps.items()) if app.template]
    installed = {app: components.decisions(sources, app, draft=draft) for app in templated}
    made = {app: templates.from_template(sources, app, seats, installed[app]) for app in templated}
    built = [
        Manifest(each.app, ((each.path, each.obj),), templated=True, home=sources.namespace_of(each.app))
        for each in sources.built
    ]
    adopted = [Manifest.of(each.app, each.path, each.obj) for each in sources.adopted]
    scopes = scopes_of(sources.lock, (each.obj for group in (*made.values(), built, adopted) for each in group))
    manifests = [templates.placed(each, scopes) for each in built]
    for app, objects in made.items():
        together = templates.shared([templates.placed(each, scopes) for each in objects])
        manifests += components.fit_to_installed(sources, app, together, installed[app])
    # `adopt` is about to move such a file onto the template.
    superseded = {each.ref for each in manifests} if draft else set()
    return manifests + [each for each in adopted if each.ref not in superseded], scopes


def _generated(sources: Sources, manifests: Sequence[Manifest], draft: bool) -> Iterator[Manifest | str]:
    """Objects that follow from others, and warnings about them. Patches apply to both."""
    yield from extensions(sources, draft=draft)
    if app := generating_app(sources):
        yield from subscriptions(sources, app, _customised(sources, manifests, draft=True), draft=draft)


def _customised(sources: Sources, manifests: Sequence[Manifest], draft: bool) -> list[Manifest]:
    by_app: dict[str, list[Manifest]] = defaultdict(list)
    for manifest in manifests:
        by_app[manifest.app].append(manifest)
    for name, app in sources.overlay.apps.items():
        # An app whose last instance has gone keeps its patches for the next.
        is_lenient = draft or bool(app.template and not by_app[name])
        by_app[name] = with_images(
            app.images,
            with_patches(sources, name, by_app[name], draft=is_lenient),
            sources.overlay_path,
            draft=is_lenient,
        )
    return with_images(
        sources.overlay.images, [each for group in by_app.values() for each in group], sources.overlay_path, draft=draft
    )


def _warnings(sources: Sources, manifests: Sequence[Manifest]) -> Iterator[str]:
    if not sources.has_repository:
        yield f"there is no sync/ yet: set repo.url in {sources.overlay_path}"
    for name, app in sources.overlay.apps.items():
        defaults, given = sources.spec_of(name).values, [app.values, *(each.values for each in app.instances.values())]
        for key in sorted({key for values in given for key in values} - defaults.keys()) if defaults else ():
            yield f"app {name} sets the value {key}, which its template does not declare"
        parts = sources.facts_of(name).components
        if new := [
            each.component
            for each in manifests
            if each.app == name
            and each.component in parts
            and parts[each.component].found
            and each.ref not in sources.records
        ]:
            yield f"app {name} overwrites the live settings of {', '.join(new)}. To keep them, run `gitops-gen adopt`."
    patch_paths = {each.path for each in sources.patches.values()}
    yield from (line for manifest in manifests for line in pinned_images(manifest, patch_paths))
