"""Decides from the lock which of a template's components are installed already, and which are to be installed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gen.errors import InputError
from gen.model import layout, names
from gen.model.app import Component
from gen.model.lock import Installed
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources
from gen.render.fitting import fit_object


class Choices(NamedTuple):
    installed: dict[str, Installed]  # by component. The others are installed under the template's names.
    problems: list[InputError]


def choose(sources: Sources, app: str) -> Choices:
    choices = Choices({}, [])
    for name in sources.spec_of(app).components:
        try:
            if installed := _find_in_lock(sources, app, name):
                choices.installed[name] = installed
        except InputError as problem:
            choices.problems.append(problem)
    return choices


def _find_in_lock(sources: Sources, app: str, name: str) -> Installed | None:
    """Return the live object that stands for a component, or None if it is for us to install."""
    component = sources.spec_of(app).components[name]
    namespace = sources.namespace_of(app)
    facts = sources.facts_of(app).components.get(name)
    subject = f'component "{name}" of app "{app}"'
    kind = component.full_kind.label
    if facts is None or facts.rule != sources.rule_of(app, name):
        raise InputError(
            f"cluster.lock does not say whether the {kind} for {subject} is installed",
            f"Run `gitops-gen adopt {sources.env}`, or `observe`, with the right to list {kind.lower()}s.",
        )
    if facts.unknown:
        raise InputError(
            f"cannot tell whether {subject} is installed: the list of {kind.lower()}s was not read ({facts.unknown})",
            "Installing it could make a second copy. Get the right to list them, or pass --complete with a dump.",
        )
    spec_path = layout.template_spec(sources.overlay.apps[app].template or "")
    listing = ", ".join(f"{found.namespace}/{found.name}".lstrip("/") for found in facts.found)
    if any(found.namespace not in ("", namespace) for found in facts.found):
        raise InputError(
            f"{subject} is installed, but not in namespace {namespace}:\n  {listing}",
            f"Set the app's namespace. For a second copy, set components.{name}.elsewhere to ignore in {spec_path}.",
        )
    if len(facts.found) > 1:
        raise InputError(
            f"{len(facts.found)} {kind}s match {subject}:\n  {listing}",
            f"Narrow components.{name}.match in {spec_path}.",
        )
    if facts.is_applied and component.when_found == "leave":  # we installed it, so leaving it out would prune it
        return None
    return facts.found[0] if facts.found else None


def fit_to_installed(
    sources: Sources, app: str, manifests: Sequence[Manifest], installed: Mapping[str, Installed]
) -> list[Manifest]:
    """Fit a template's objects to the installed components, and add the ConfigMap that lists its own ones' names."""
    components = sources.spec_of(app).components
    if not components:
        return list(manifests)
    namespace = sources.namespace_of(app)
    tagged = [manifest._replace(component=_component_of(manifest, components, namespace)) for manifest in manifests]
    objects = [manifest.obj for manifest in tagged]
    live_by_ref = {
        manifest.ref: installed[manifest.component] for manifest in tagged if manifest.component in installed
    }

    fitted = []
    for manifest in tagged:
        is_left_alone = manifest.component in installed and components[manifest.component].when_found == "leave"
        if not is_left_alone:
            fitted.append(manifest.after_edit(fit_object(manifest.obj, objects, live_by_ref), sources.layout.lock))
    listed = [manifest for manifest in fitted if manifest.component and not manifest.is_from_release]
    if index := {manifest.component: manifest.ref.name for manifest in listed}:
        metadata = {"name": f"{sources.first_name_of(app)}-components", "namespace": namespace}
        config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": index}
        fitted.append(Manifest.of(app, Origin(OriginKind.COMPONENT_INDEX, names.TOOL_NAME), config_map))
    return fitted


def _component_of(manifest: Manifest, components: Mapping[str, Component], namespace: str) -> str:
    ref = manifest.ref
    if ref.namespace in ("", namespace):
        for name, component in components.items():
            if component.full_kind == ref.kind and component.name == ref.name:
                return name
    return ""
