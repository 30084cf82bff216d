"""Runs an app's template at its three levels: once for the cluster, once per instance, once per target namespace."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from posixpath import basename, dirname
from typing import TYPE_CHECKING, Any

from pydantic import Field

from gen import yaml
from gen.errors import InputError
from gen.fields import Model, Namespace
from gen.kube.differences import differences
from gen.kube.objects import Obj, Ref
from gen.kube.paths import format_path
from gen.model import parsing
from gen.model.layout import TEMPLATE_SPEC_FILE
from gen.model.lock import Installed
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources, Template
from gen.model.values import merge_values
from gen.ownership.declarations import OwnerDeclaration

if TYPE_CHECKING:
    from gen.render.jinja import Templates

_SUFFIXES = (".yaml", ".yml", ".json", ".yaml.j2", ".yml.j2", ".json.j2")
_INHERITED_FILE = "instance/_inherited.yaml.j2"


class _Level(Enum):
    """The value is the level's directory in a template."""

    CLUSTER = ""
    INSTANCE = "instance"
    NAMESPACE = "namespace"


class _Inherited(Model):
    """What an instance takes from its previous owner. It goes over the app's settings, and under the instance's own."""

    target_namespaces: tuple[Namespace, ...] = ()
    values: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class _Run:
    """One level of the template, for one instance and namespace."""

    level: _Level
    instances: tuple[str, ...]  # none, or one
    variables: Mapping[str, Any]

    @property
    def version(self) -> str:
        if self.level is _Level.NAMESPACE:  # teams of different versions may share a target namespace's objects
            return ""
        return str(self.variables["values"].get("version", ""))


def run_template(
    sources: Sources,
    app: str,
    template: Template,
    declarations: Sequence[OwnerDeclaration],
    installed: Mapping[str, Installed],
) -> list[Manifest]:
    """Return the objects as the template gives them. They get their namespaces later, when the scopes are known."""
    if _has_instance_levels(template) and not sources.overlay.apps[app].instances:
        return []  # the cluster-wide objects go with the last instance
    jinja = _jinja_for(template)
    manifests = []
    for run in _runs(sources, app, template, declarations, installed):
        for name, file in template.files.items():
            if not _is_run_at(name, run.level):
                continue
            for obj in jinja.objects(name, run.variables):
                manifest = Manifest.of(app, Origin(OriginKind.TEMPLATE, file.path), obj)
                manifests.append(
                    manifest._replace(
                        instances=run.instances,
                        default_namespace=run.variables["namespace"],
                        version=run.version,
                        as_adopted=template.spec.as_adopted,
                    )
                )
    return manifests


def _has_instance_levels(template: Template) -> bool:
    prefixes = (f"{_Level.INSTANCE.value}/", f"{_Level.NAMESPACE.value}/")
    return any(name.startswith(prefixes) for name in template.files)


def _is_run_at(name: str, level: _Level) -> bool:
    """Say whether a file gives objects at this level. One whose name starts with an underscore is only imported."""
    if name == TEMPLATE_SPEC_FILE or basename(name).startswith("_"):
        return False
    return dirname(name) == level.value and name.endswith(_SUFFIXES)


def _runs(
    sources: Sources,
    app: str,
    template: Template,
    declarations: Sequence[OwnerDeclaration],
    installed: Mapping[str, Installed],
) -> Iterator[_Run]:
    owners = {each.instance: _owner_variables(each) for each in declarations if each.app == app}
    components = sources.spec_of(app).components
    common: Obj = {
        "env": sources.env,
        "app": sources.first_name_of(app),
        "namespace": sources.namespace_of(app),
        "values": sources.values_of(app),
        "components": {key: {"name": installed.get(key, component).name} for key, component in components.items()},
        "installed": _installed_variable(sources, app),
        "owner": None,
        "previous": None,
    }
    yield _Run(_Level.CLUSTER, (), common | owners.get("", {}))
    for name, instance in sorted(sources.overlay.apps[app].instances.items()):
        namespace = instance.namespace or name
        inherited = _inherited(template, common | owners.get(name, {}) | {"namespace": namespace})
        values = merge_values(merge_values(common["values"], inherited.values), instance.values)
        targets = list(dict.fromkeys(instance.target_namespaces or inherited.target_namespaces)) or [namespace]
        described = {"name": name, "namespace": namespace, "targetNamespaces": targets, "values": values}
        variables = common | owners.get(name, {}) | {"instance": described, "values": values}
        yield _Run(_Level.INSTANCE, (name,), variables | {"namespace": namespace})
        for target in targets:
            yield _Run(_Level.NAMESPACE, (name,), variables | {"namespace": target})


def _jinja_for(template: Template) -> "Templates":
    from gen.render.jinja import Templates  # Jinja is slow to import

    return Templates(template.files)


def _inherited(template: Template, variables: Mapping[str, Any]) -> _Inherited:
    """Have the template say which settings an instance takes from its previous owner, if it has one."""
    if _INHERITED_FILE not in template.files or variables["previous"] is None:
        return _Inherited()
    source = f"the output of {template.files[_INHERITED_FILE].path} for {Ref.of(variables['previous'])}"
    documents = _jinja_for(template).documents(_INHERITED_FILE, variables)
    return parsing.parse_layers(_Inherited, [parsing.Layer.of(yaml.dump(each), source) for each in documents])


def _installed_variable(sources: Sources, app: str) -> Obj | None:
    """Return the installed version and the components that were found, or None while the lock cannot say."""
    facts = sources.facts_of(app)
    if not facts.components or any(each.unknown for each in facts.components.values()):
        return None
    return {"version": facts.version, "components": [name for name, each in facts.components.items() if each.found]}


def _owner_variables(declaration: OwnerDeclaration) -> Obj:
    """Return what a template needs to render the owner, and to convert the previous one."""
    owner = {"apiVersion": declaration.owner.api_version, "kind": declaration.owner.kind, "name": declaration.name}
    return {"owner": owner, "previous": declaration.previous.settings if declaration.previous else None}


def merge_shared(manifests: Sequence[Manifest]) -> list[Manifest]:
    """Merge the objects that an instance renders just as another one, or the template's top level, does.

    Any other duplicate stays, and is refused later.
    """
    merged: dict[Ref, Manifest] = {}
    duplicates = []
    for manifest in manifests:
        first = merged.get(manifest.ref)
        if first is None:
            merged[manifest.ref] = manifest
        elif first.instances or manifest.instances:
            merged[manifest.ref] = _share(first, manifest)
        else:
            duplicates.append(manifest)
    return [*merged.values(), *duplicates]


def _share(first: Manifest, second: Manifest) -> Manifest:
    if difference := next(differences(first.ref.kind, first.obj, second.obj), None):
        of_an_instance = second if second.instances else first
        raise InputError(
            f"{_makers(first, second)} of app {first.app} both render {first.ref}, "
            f"and differ in {format_path(difference.path)}",
            f"Give them equal values, or give each instance's object a name of its own in {of_an_instance.origin}.",
        )
    instances: tuple[str, ...] = ()  # what the top level renders is every instance's
    if first.instances and second.instances:
        instances = tuple(dict.fromkeys(first.instances + second.instances))
    return first._replace(instances=instances, version=first.version if first.version == second.version else "")


def _makers(first: Manifest, second: Manifest) -> str:
    if first.instances and second.instances:
        return f"instances {first.instances[0]} and {second.instances[0]}"
    return " and ".join(
        f"instance {each.instances[0]}" if each.instances else str(each.origin) for each in (first, second)
    )
