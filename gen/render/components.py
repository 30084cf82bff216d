"""Fits a template's objects to the parts that are installed already: their names, selectors and container names."""

from collections.abc import Mapping, Sequence

from gen.errors import InputError
from gen.kube import kinds
from gen.kube.images import Image
from gen.kube.objects import Obj, Ref, dig
from gen.kube.paths import ABSENT, Path, find, get, with_value
from gen.kube.references import containers, links
from gen.model.app import Component
from gen.model.lock import Installed
from gen.model.manifest import TOOL_NAME, Manifest
from gen.model.sources import Sources


def decisions(sources: Sources, app: str, *, draft: bool) -> dict[str, Installed | None]:
    """The live part that stands for each component, or None where it is to be installed."""
    found: dict[str, Installed | None] = {}
    for name in sources.spec_of(app).components:
        try:
            found[name] = _decision(sources, app, name)
        except InputError:
            if not draft:
                raise
            found[name] = None
    return found


def _decision(sources: Sources, app: str, name: str) -> Installed | None:
    component, namespace = sources.spec_of(app).components[name], sources.namespace_of(app)
    facts = sources.facts_of(app).components.get(name)
    subject, kind = f'component "{name}" of app "{app}"', component.full_kind.label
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
    spec_path = f"templates/{sources.overlay.apps[app].template}/app.yaml"
    listing = ", ".join(f"{each.namespace}/{each.name}".lstrip("/") for each in facts.found)
    if any(each.namespace not in ("", namespace) for each in facts.found):
        raise InputError(
            f"{subject} is installed, but not in namespace {namespace}:\n  {listing}",
            f"Set the app's namespace. For a second copy, set components.{name}.elsewhere to ignore in {spec_path}.",
        )
    if len(facts.found) > 1:
        raise InputError(
            f"{len(facts.found)} {kind}s match {subject}:\n  {listing}",
            f"Narrow components.{name}.match in {spec_path}.",
        )
    return facts.found[0] if facts.found else None


def fit_to_installed(
    sources: Sources, app: str, manifests: Sequence[Manifest], installed: Mapping[str, Installed | None]
) -> list[Manifest]:
    components, namespace = sources.spec_of(app).components, sources.namespace_of(app)
    tagged = [each._replace(component=_component_of(each, components, namespace)) for each in manifests]
    parts = {each.ref: part for each in tagged if (part := installed.get(each.component))}
    left = {ref for each in tagged if (ref := each.ref) in parts and components[each.component].when_found == "leave"}
    cause = f"overlays/{sources.env}/cluster.lock"
    result = [each.then(cause, _fitted(each.obj, tagged, parts)) for each in tagged if each.ref not in left]
    index = {each.component: each.ref.name for each in result if each.component}
    metadata = {"name": f"{app}-components", "namespace": namespace}
    listing = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": index}
    return [*result, Manifest(app, ((TOOL_NAME, listing),), templated=True)] if index else result


def _component_of(manifest: Manifest, components: Mapping[str, Component], namespace: str) -> str:
    ref = manifest.ref
    matching = (name for name, each in components.items() if (each.full_kind, each.name) == (ref.kind, ref.name))
    return next(matching, "") if ref.namespace in ("", namespace) else ""


def _fitted(obj: Obj, manifests: Sequence[Manifest], parts: Mapping[Ref, Installed]) -> Obj:
    ref = Ref.of(obj)
    changes: dict[Path, object] = {path: parts[target].name for path, target in links(obj) if target in parts}
    if part := parts.get(ref):
        changes["metadata", "name"] = part.name
        changes |= _container_names(obj, part.containers)
    workloads = [each.obj for each in manifests if each.ref.namespace == ref.namespace]
    changes |= _pod_selection(obj, workloads, parts) | _pod_labels(obj, workloads, parts)
    if part and part.selector:
        changes["spec", "selector"] = part.selector
    for path, value in changes.items():
        obj = obj if get(obj, path) == value else with_value(obj, path, value)
    return obj


def _labels_path(workload: Obj) -> Path | None:
    template = kinds.POD_TEMPLATES.get(Ref.of(workload).kind)
    return None if template is None else (*template, "metadata", "labels")


def _selects(selecting: Obj, workload: Obj) -> bool:
    selector, labels = kinds.POD_SELECTORS.get(Ref.of(selecting).kind), _labels_path(workload)
    wanted, present = get(selecting, selector or ("",)), get(workload, labels or ("",))
    return bool(wanted) and isinstance(wanted, dict) and isinstance(present, dict) and wanted.items() <= present.items()


def _pod_selection(obj: Obj, workloads: Sequence[Obj], parts: Mapping[Ref, Installed]) -> dict[Path, object]:
    """A Service that we install must select the pods that are there, and only those."""
    selected = [each for each in workloads if _selects(obj, each)]
    part = parts.get(Ref.of(selected[0])) if len(selected) == 1 else None
    if part is None or Ref.of(obj) in parts:
        return {}
    path = kinds.POD_SELECTORS[Ref.of(obj).kind]
    if get(obj, path).items() <= part.pod_labels.items():
        return {}
    own = (dig(selected[0], "spec", "selector", "matchLabels") or {}).items() & part.pod_labels.items()
    return {path: (dig(part.selector, "matchLabels") or {}) | dict(sorted(own))}


def _pod_labels(obj: Obj, others: Sequence[Obj], parts: Mapping[Ref, Installed]) -> dict[Path, object]:
    """Pods must meet their own live selector, and that of each live Service that the template points at them."""
    path, part = _labels_path(obj), parts.get(Ref.of(obj))
    if path is None or get(obj, path) is ABSENT:
        return {}
    needed: Obj = {}
    for service in (
        parts.get(Ref.of(each)) for each in others if Ref.of(each).kind == kinds.SERVICE and _selects(each, obj)
    ):
        needed |= (service and service.selector) or {}
    if part:
        keys = {each.get("key") for _, each in find(part.selector, "matchExpressions[]")}
        needed |= {key: value for key, value in part.pod_labels.items() if key in keys}
        return {path: get(obj, path) | needed | (dig(part.selector, "matchLabels") or {})}
    own = dig(obj, "spec", "selector", "matchLabels") or {}
    if clash := needed.keys() & own.keys():  # its selector is not live yet, so it can give way
        return {
            path: get(obj, path) | needed,
            ("spec", "selector", "matchLabels"): own | {key: needed[key] for key in clash},
        }
    return {path: get(obj, path) | needed}


def _container_names(obj: Obj, live: Mapping[str, str]) -> dict[Path, object]:
    """Pairs containers by name, then by image, then by the end of the name, then because only they are left."""
    waiting, free = {path: each for path, each in containers(obj) if "containers" in path}, dict(live)
    names: dict[Path, object] = {}
    for test in range(4):
        for path, container in list(waiting.items()):
            fits = [name for name, image in free.items() if _pairings(container, name, image, len(waiting))[test]]
            if len(fits) == 1:
                names[(*path, "name")] = fits[0]
                del waiting[path], free[fits[0]]
    return names


def _pairings(container: Obj, name: str, image: str, waiting: int) -> tuple[bool, ...]:
    own = str(container.get("name"))
    same_image = Image.parse(str(container.get("image"))).base == image
    return own == name, same_image, name.endswith(own.rpartition("-")[2]), waiting == 1
