"""Finds the live objects that stand for a template's components, and the values that they show."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from gen.kube import kinds
from gen.kube.images import Image
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.references import containers, references_in
from gen.model import names
from gen.model.app import Component, Recognition
from gen.model.lock import AppFacts, ComponentFacts, Installed
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.render.held_images import is_kept
from gen.render.lifting import Matches, lifted_values

_KINDS_WITH_A_SELECTOR = (kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.STATEFUL_SET, kinds.SERVICE)


def observe_components(sources: Sources, snapshot: Snapshot) -> dict[str, AppFacts]:
    """Return the facts about each app whose template has components."""
    apps = [app for app in sorted(sources.overlay.apps) if sources.spec_of(app).components]
    return {app: _app_facts(sources, app, snapshot) for app in apps}


def find_components(sources: Sources, app: str, snapshot: Snapshot) -> Matches:
    """Return the live objects for each component: those in the app's namespace or, failing that, in others."""
    namespace = sources.namespace_of(app)
    found: dict[str, list[Obj]] = {}
    for name, component in sources.spec_of(app).components.items():
        here = []
        elsewhere = []
        for ref, live in snapshot.objects.items():
            if ref.kind != component.full_kind or dig(live, "metadata", "deletionTimestamp"):
                continue
            meets_a_rule = any(_meets(rule, live, found) for rule in component.match)
            if ref.namespace in ("", namespace):
                if meets_a_rule or ref.name == component.name or _is_ours(live, app, name):
                    here.append(live)
            # What carries our label elsewhere is another app's copy, which somebody asked for.
            elif meets_a_rule and component.elsewhere == "refuse" and names.COMPONENT_LABEL not in labels(live):
                elsewhere.append(live)
        found[name] = sorted(here or elsewhere, key=Ref.of)
    return found


def _is_ours(live: Obj, app: str, component: str) -> bool:
    return labels(live).get(names.APP_LABEL) == app and labels(live).get(names.COMPONENT_LABEL) == component


def _meets(rule: Recognition, live: Obj, found: Matches) -> bool:
    linked = [other for name in rule.linked_to for other in found[name]]
    return (
        (rule.labels is None or rule.labels.items() <= labels(live).items())
        and (rule.name is None or fnmatchcase(Ref.of(live).name, rule.name))
        and (rule.image is None or _has_image(live, rule.image))
        and (not rule.linked_to or any(_refers_to(live, other) or _refers_to(other, live) for other in linked))
    )


def _has_image(live: Obj, pattern: str) -> bool:
    """Say whether any container's image fits a pattern, with or without its registry and its tag."""
    for _, container in containers(live):
        image = Image.parse(str(container.get("image")))
        if any(fnmatchcase(f"/{spelling}", f"*/{pattern}") for spelling in (image, image.repository)):
            return True
    return False


def _refers_to(obj: Obj, other: Obj) -> bool:
    return any(target == Ref.of(other) for _, target in references_in(obj))


def _app_facts(sources: Sources, app: str, snapshot: Snapshot) -> AppFacts:
    found = find_components(sources, app, snapshot)
    components: dict[str, ComponentFacts] = {}
    for name, component in sources.spec_of(app).components.items():
        if found[name]:
            components[name] = _facts_when_found(sources, app, name, found[name])
        else:
            cause = _why_unread(component, sources.namespace_of(app), snapshot, components)
            components[name] = _facts_when_missing(sources, app, name, cause)
    return AppFacts(version=_installed_version(sources, app, snapshot, found), components=components)


def _known_facts(sources: Sources, app: str, name: str) -> ComponentFacts | None:
    """Return what the lock says about a component, if that answers the question that the template asks now."""
    facts = sources.facts_of(app).components.get(name)
    if facts is None or facts.unknown or facts.rule != sources.rule_of(app, name):
        return None
    return facts


def _facts_when_found(sources: Sources, app: str, name: str, found: Sequence[Obj]) -> ComponentFacts:
    known = _known_facts(sources, app, name)
    is_ours = len(found) == 1 and _is_ours(found[0], app, name)
    if known and is_ours:
        rendered_names = [each.name for each in known.found] or [sources.spec_of(app).components[name].name]
        if rendered_names == [Ref.of(found[0]).name]:
            return known  # our own output is no news
    installed = tuple(_describe(live) for live in found)
    return ComponentFacts(rule=sources.rule_of(app, name), found=installed, is_applied=is_ours and known is None)


def _facts_when_missing(sources: Sources, app: str, name: str, why_unread: str | None) -> ComponentFacts:
    known = _known_facts(sources, app, name)
    if known and why_unread:
        return known
    if known and len(known.found) == 1:
        kind = sources.spec_of(app).components[name].full_kind
        if Ref(kind, known.found[0].namespace, known.found[0].name) in sources.records:
            return known  # an adopted component that has gone comes back under the name that git has
    return ComponentFacts(rule=sources.rule_of(app, name), unknown=why_unread)


def _why_unread(
    component: Component, namespace: str, snapshot: Snapshot, above: Mapping[str, ComponentFacts]
) -> str | None:
    """Return why finding no object for a component proves nothing, or None where it does."""
    for rule in component.match:
        for linked in rule.linked_to:
            if above[linked].unknown:
                return above[linked].unknown
    if snapshot.covers(component.full_kind, namespace):
        return None
    return snapshot.why_unknown(Ref(component.full_kind, namespace, ""))


def _installed_version(sources: Sources, app: str, snapshot: Snapshot, found: Matches) -> str | None:
    spec = sources.spec_of(app)
    # The labels of a component whose image was kept back have gone on without it.
    kept = {name: _version_kept(sources, app, live) for name, objects in found.items() for live in objects}
    others = {name: [] if kept.get(name) else objects for name, objects in found.items()}
    version = lifted_values(spec, others).get("version") or next(filter(None, kept.values()), None)
    if spec.upgrades and version:
        return str(version)
    if all(snapshot.covers(component.full_kind, sources.namespace_of(app)) for component in spec.components.values()):
        return None
    return sources.facts_of(app).version


def _version_kept(sources: Sources, app: str, live: Obj) -> str | None:
    """Return the version of a component's first image, if that is held on purpose."""
    images = [container.get("image") for path, container in containers(live) if "containers" in path]
    for held in sources.facts.held_images:
        if held.object == Ref.of(live).key and held.image in images[:1] and is_kept(sources, app, held.image):
            return held.version
    return None


def _describe(live: Obj) -> Installed:
    ref = Ref.of(live)
    pod_labels = None
    if template := kinds.POD_TEMPLATES.get(ref.kind):
        pod_labels = dig(live, *template, "metadata", "labels")
    images = {
        str(container.get("name")): Image.parse(container.get("image") or "").base
        for path, container in containers(live)
        if "containers" in path
    }
    return Installed(
        name=ref.name,
        namespace=ref.namespace,
        selector=dig(live, "spec", "selector") if ref.kind in _KINDS_WITH_A_SELECTOR else None,
        pod_labels=pod_labels or {},
        containers=images,
    )
