"""Renders the objects that tell the applier about each app, from the applier's two templates."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from gen.errors import InputError
from gen.kube.kinds import CRD, NAMESPACE
from gen.kube.objects import Kind, Obj, Ref, with_metadata
from gen.kube.references import defined_kind
from gen.model import layout, names
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.repo_urls import check_repo_url
from gen.model.sources import Sources
from gen.render.checks import by_ref
from gen.render.hook_order import Ordered
from gen.render.placement import Placement


def sync_objects(
    sources: Sources, placement: Placement, ordered: Ordered, autoscaled: Collection[Ref]
) -> dict[Ref, Obj]:
    """Run the bootstrap template once, and the app template for `sync/` itself and for each app."""
    if sources.applier.needs_repo_url(sources.overlay.applier):
        check_repo_url(sources.overlay.repo.url or "", f"Set repo.url in {sources.layout.overlay} to the full URL")
    _refuse_stages_of_existing(sources, ordered)
    bootstrap_template = _template_name(sources, "bootstrap")
    app_template = _template_name(sources, "app")
    common = _common_variables(sources)
    runs = [(bootstrap_template, common), (app_template, common | _root_variables(sources, placement))]
    runs += [(app_template, common | own) for own in _app_variables(sources, placement, ordered, autoscaled)]

    made = []
    for (template, variables), objects_of_run in zip(runs, _run_templates(sources, runs), strict=True):
        origin = Origin(OriginKind.SYNC, sources.sync_templates[template].path)
        for obj in objects_of_run:
            if Kind.of(obj) == sources.applier.sync_kind:
                obj = _complete(sources, placement, ordered, variables.get("app"), obj)
            made.append(Manifest.of("", origin, with_metadata(obj, "labels", {names.SYNC_LABEL: sources.env})))
    objects = {ref: manifest.obj for ref, manifest in sorted(by_ref(made).items())}
    for app, ref in sources.overlay.existing.items():
        if ref in objects:
            raise InputError(
                f"app {app} names {ref} as its application, but gitops-gen renders that one",
                "Name one of your own, or remove `application`.",
            )
    return objects


def _run_templates(sources: Sources, runs: Sequence[tuple[str, Obj]]) -> list[list[Obj]]:
    """Return the objects that each template gives with its variables."""

    def run_all() -> list[list[Obj]]:
        from gen.render.jinja import Templates  # Jinja is slow to import

        jinja = Templates(sources.sync_templates)
        return [jinja.objects(template, variables) for template, variables in runs]

    return sources.memo.result_of(run_all, runs, {name: file.text for name, file in sources.sync_templates.items()})


def _refuse_stages_of_existing(sources: Sources, ordered: Ordered) -> None:
    for app, ref in sources.overlay.existing.items():
        if app in ordered.stage_apps.values():
            raise InputError(
                f"the chart of app {app} has hooks, which {ref} alone cannot run in their order",
                "Remove `application`, or delete the hooks with a patch.",
            )


def _complete(sources: Sources, placement: Placement, ordered: Ordered, app: str | None, obj: Obj) -> Obj:
    """Add to a sync object what is not left to the templates, of which users have old copies."""
    applier = sources.applier
    obj = applier.fit_sync_object(obj, sources.overlay.applier, sources.facts.applier_lacks)
    if app is None:
        return obj
    if app in ordered.stage_apps:
        obj = applier.wait_until_finished(obj)
    if sources.takes_over(app) or app in placement.taking_over:
        obj = applier.allow_takeover(obj)
    return with_metadata(obj, "annotations", placement.sync_annotations.get(app, {}))


def _template_name(sources: Sources, role: str) -> str:
    name = f"{sources.overlay.applier.type}-{role}.yaml.j2"
    if name not in sources.sync_templates:
        directory = layout.template_directory(layout.SYNC_TEMPLATE)
        raise InputError(f"there is no {directory}/{name}", "Write it. It may be empty.")
    return name


def _common_variables(sources: Sources) -> Obj:
    applier, overlay = sources.applier, sources.overlay
    settings = overlay.applier.model_dump(by_alias=True, exclude={"unprotected"})
    return {
        "env": sources.env,
        "applier": settings | {"namespace": overlay.applier.runs_in},
        "repo": {"url": applier.repo_url(overlay.repo.url or ""), "branch": overlay.repo.branch},
        "root": names.root_sync_name(sources.env),
        "decrypt": overlay.secret_policy.needs_applier_to_decrypt,
        **applier.template_variables(overlay.applier),
    }


def _root_variables(sources: Sources, placement: Placement) -> Obj:
    """Return the variables of the object that keeps `sync/` itself applied."""
    return {
        "app": None,
        "name": names.root_sync_name(sources.env),
        "path": sources.path_in_repository(sources.layout.sync),
        "prune": sources.overlay.applier.prune or placement.prunes_sync_objects,
        "dependsOn": [],
        "autoscaled": [],
        "kinds": [],
        "empty": False,
    }


def _app_variables(
    sources: Sources, placement: Placement, ordered: Ordered, autoscaled: Collection[Ref]
) -> Iterator[Obj]:
    manifests = placement.manifests
    with_sync_object = placement.apps - placement.without_sync_object
    contents = {(each.app, ref.kind, ref.namespace) for ref, each in manifests.items()}
    contents.update((each.app, ref.kind, ref.namespace) for ref, each in sources.finished.items())
    dependencies = _dependencies(manifests, contents, ordered.waits_for)
    kinds_by_app: dict[str, set[Kind]] = defaultdict(set)
    for app, kind, _ in contents:
        kinds_by_app[app].add(kind)
    for app in sorted(with_sync_object - sources.overlay.existing.keys()):
        # The app that a workload moves to must know of its autoscaler before it gets the workload.
        workloads = sorted(
            ref for ref in autoscaled if ref in manifests and app in (manifests[ref].app, manifests[ref].moving_to)
        )
        needed = [sources.sync_ref(other) for other in sorted(with_sync_object.intersection(dependencies.get(app, ())))]
        yield {
            "app": app,
            "name": names.sync_name(sources.env, app),
            "path": sources.path_in_repository(sources.layout.app_output(app)),
            "prune": placement.prunes.get(app, sources.overlay.prunes(ordered.stage_apps.get(app, app))),
            "dependsOn": [ref.name for ref in needed if ref.namespace == sources.overlay.applier.runs_in],
            "autoscaled": [
                {"group": ref.kind.group, "kind": ref.kind.name, "namespace": ref.namespace, "name": ref.name}
                for ref in workloads
            ],
            "kinds": sorted(map(str, kinds_by_app[app])),
            "empty": not kinds_by_app[app] or app in placement.emptying,
        }


def _dependencies(
    manifests: Mapping[Ref, Manifest], contents: Collection[tuple[str, Kind, str]], waits_for: Mapping[str, str]
) -> dict[str, set[str]]:
    """Return the other apps that hold each app's CRDs and Namespaces, or hooks that come before it.

    `contents` has each app with each kind and namespace in which it has objects.
    """
    providers: dict[Kind | str, str] = {}  # by kind, and by the name of a namespace
    for ref, manifest in manifests.items():
        if ref.kind == NAMESPACE:
            providers[ref.name] = manifest.app
        elif ref.kind == CRD:
            providers[defined_kind(manifest.obj)] = manifest.app
    edges = {
        (app, providers[needed])
        for app, kind, namespace in contents
        for needed in (kind, namespace)
        if needed in providers and providers[needed] != app
    }
    dependencies: dict[str, set[str]] = defaultdict(set, {app: {earlier} for app, earlier in waits_for.items()})
    for app, provider in sorted(edges):
        dependencies[app].add(provider)
        try:
            TopologicalSorter(dependencies).prepare()
        except CycleError:
            # Each would wait for the other for ever. CRDs and Namespaces are applied first, so retrying converges.
            dependencies[app].remove(provider)
    return dependencies
