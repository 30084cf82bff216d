"""Runs an app's template at its three levels: once for the cluster, once per instance, once per target namespace."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gen.errors import InputError
from gen.kube.differences import differences
from gen.kube.objects import Obj, Ref
from gen.kube.paths import show
from gen.model.lock import Installed
from gen.model.manifest import Manifest
from gen.model.sources import Sources
from gen.model.values import merge_values
from gen.ownership.declarations import OwnerDeclaration
from gen.render.jinja import Templates
from gen.render.namespacing import Scopes

_SUFFIXES = tuple(f"{suffix}{template}" for suffix in (".yaml", ".yml", ".json") for template in ("", ".j2"))


@dataclass(frozen=True)
class Run:
    """One level of the template, for one instance and namespace."""

    directory: str
    instance: str
    variables: Mapping[str, Any]


def from_template(
    sources: Sources, app: str, seats: Sequence[OwnerDeclaration], installed: Mapping[str, Installed | None]
) -> list[Manifest]:
    """The objects as the template gives them. Those that lack a namespace get the level's when the scopes are known."""
    files = sources.templates[sources.overlay.apps[app].template or ""].files
    templates = Templates(files)
    return [
        Manifest(
            app,
            ((files[name].path, obj),),
            templated=True,
            instances=(run.instance,) if run.instance else (),
            home=run.variables["namespace"],
            version=_version(run),
        )
        for run in _runs(sources, app, seats, installed)
        for name in files
        if _is_run(name, run.directory)
        for obj in templates.objects(name, run.variables)
    ]


def has_instances(sources: Sources, app: str) -> bool:
    files = sources.templates[sources.overlay.apps[app].template or ""].files
    return any(name.startswith(("instance/", "namespace/")) for name in files)


def _is_run(name: str, directory: str) -> bool:
    """A file whose name starts with an underscore is there to be imported."""
    parent, _, base = name.rpartition("/")
    return parent == directory and base.endswith(_SUFFIXES) and not base.startswith("_") and name != "app.yaml"


def _version(run: Run) -> str:
    """Teams of different versions may share a target namespace, and so its objects."""
    return "" if run.directory == "namespace" else str(run.variables["values"].get("version", ""))


def _runs(
    sources: Sources, name: str, seats: Sequence[OwnerDeclaration], installed: Mapping[str, Installed | None]
) -> Iterator[Run]:
    app, spec = sources.overlay.apps[name], sources.spec_of(name)
    if has_instances(sources, name) and not app.instances:
        return  # the cluster-wide parts go with the last claim
    owners = {seat.instance: seat.variables() for seat in seats if seat.app == name}
    shared = {
        "env": sources.env,
        "app": name,
        "namespace": sources.namespace_of(name),
        "values": sources.values_of(name),
        "components": {key: {"name": (installed.get(key) or each).name} for key, each in spec.components.items()},
        "owner": None,
        "previous": None,
    }
    yield Run("", "", shared | owners.get("", {}))
    for key, instance in sorted(app.instances.items()):
        namespace, values = instance.namespace or key, merge_values(shared["values"], instance.values)
        targets = list(dict.fromkeys(instance.target_namespaces)) or [namespace]
        described = {"name": key, "namespace": namespace, "targetNamespaces": targets, "values": values}
        own = shared | owners.get(key, {}) | {"instance": described, "values": values}
        yield Run("instance", key, own | {"namespace": namespace})
        yield from (Run("namespace", key, own | {"namespace": target}) for target in targets)


def placed(manifest: Manifest, scopes: Scopes) -> Manifest:
    """With the namespace that its kind calls for."""
    ref, obj = manifest.ref, manifest.obj
    namespaced = scopes.get(ref.kind)
    if namespaced is None or namespaced == bool(ref.namespace):
        return manifest
    metadata: Obj = {key: value for key, value in obj["metadata"].items() if key != "namespace"}
    placed_obj = obj | {"metadata": metadata | ({"namespace": manifest.home} if namespaced else {})}
    return manifest._replace(history=((manifest.origin, placed_obj),))


def shared(manifests: Sequence[Manifest]) -> list[Manifest]:
    """Instances that render the same object share it. Anything else that occurs twice is left for `unique`."""
    first: dict[tuple[str, Ref], Manifest] = {}
    rest = []
    for manifest in manifests:
        key = (manifest.app, manifest.ref)
        known = first.setdefault(key, manifest)
        if known is manifest:
            continue
        if not (known.instances and manifest.instances):
            rest.append(manifest)
            continue
        for difference in differences(manifest.ref.kind, known.obj, manifest.obj):
            raise InputError(
                f"instances {known.instances[0]} and {manifest.instances[0]} of app {manifest.app} both render "
                f"{manifest.ref}, and differ in {show(difference.path)}",
                f"Give them equal values, or put the instance's name into the object's in {manifest.origin}.",
            )
        version = known.version if known.version == manifest.version else ""
        first[key] = known._replace(
            instances=tuple(dict.fromkeys(known.instances + manifest.instances)), version=version
        )
    return [*first.values(), *rest]
