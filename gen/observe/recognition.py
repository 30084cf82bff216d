"""Finds the live objects that stand for a template's components, and the values that they show."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from gen.kube import kinds
from gen.kube.images import Image
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.paths import ABSENT, get, parse_path
from gen.kube.references import containers, links
from gen.model import names
from gen.model.app import AppSpec, Component, Lift, Recognition
from gen.model.lock import AppFacts, ComponentFacts, Installed
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources


def matches(sources: Sources, app: str, snapshot: Snapshot) -> dict[str, list[Obj]]:
    """The live objects for each component: those in the app's namespace or, failing that, in others."""
    namespace, found = sources.namespace_of(app), dict[str, list[Obj]]()
    for name, component in sources.spec_of(app).components.items():
        candidates = [
            obj
            for ref, obj in snapshot.objects.items()
            if ref.kind == component.full_kind and not dig(obj, "metadata", "deletionTimestamp")
        ]
        fitting = [obj for obj in candidates if any(_fits(rule, obj, found) for rule in component.match)]
        here = [
            obj
            for obj in candidates
            if Ref.of(obj).namespace in ("", namespace)
            and (obj in fitting or Ref.of(obj).name == component.name or _is_ours(obj, app, name))
        ]
        # What carries our label elsewhere is another app's copy, which somebody asked for.
        strays = [
            obj for obj in fitting if component.elsewhere == "refuse" and names.COMPONENT_LABEL not in labels(obj)
        ]
        found[name] = sorted(here or strays, key=Ref.of)
    return found


def _is_ours(obj: Obj, app: str, component: str) -> bool:
    return (labels(obj).get(names.APP_LABEL), labels(obj).get(names.COMPONENT_LABEL)) == (app, component)


def _fits(rule: Recognition, obj: Obj, found: Mapping[str, Sequence[Obj]]) -> bool:
    ref = Ref.of(obj)
    images = [Image.parse(str(container.get("image"))) for _, container in containers(obj)]
    spellings = [text for image in images for text in (str(image), image.repository)]
    others = [other for name in rule.linked_to for other in found[name]]
    return (
        (rule.labels or {}).items() <= labels(obj).items()
        and (rule.name is None or fnmatchcase(ref.name, rule.name))
        and (rule.image is None or any(fnmatchcase(f"/{text}", f"*/{rule.image}") for text in spellings))
        and (not rule.linked_to or any(_names(obj, other) or _names(other, obj) for other in others))
    )


def _names(obj: Obj, other: Obj) -> bool:
    return any(target == Ref.of(other) for _, target in links(obj))


def app_facts(sources: Sources, app: str, snapshot: Snapshot) -> AppFacts:
    before, spec, found = sources.facts_of(app), sources.spec_of(app), matches(sources, app, snapshot)
    components: dict[str, ComponentFacts] = {}
    for name, component in spec.components.items():
        rule = sources.rule_of(app, name)
        known = before.components.get(name)
        known = known if known and known.rule == rule and not known.unknown else None
        unread = [
            components[link].unknown for each in component.match for link in each.linked_to if components[link].unknown
        ]
        is_complete = snapshot.covers(component.full_kind, sources.namespace_of(app)) and not unread
        is_rendered = (
            known
            and len(known.found) == 1
            and Ref(component.full_kind, known.found[0].namespace, known.found[0].name) in sources.records
        )
        if (
            known
            and len(found[name]) == 1
            and _is_ours(found[name][0], app, name)
            and _agrees(known, component, found[name][0])
        ):
            components[name] = known  # our own output is no news
        elif found[name]:
            components[name] = ComponentFacts(rule=rule, found=tuple(map(_installed, found[name])))
        elif known and (is_rendered or not is_complete):
            components[name] = known  # an adopted part that has gone comes back under the name that git has
        else:
            cause = (
                None
                if is_complete
                else next(iter(unread), None)
                or snapshot.why_unknown(Ref(component.full_kind, sources.namespace_of(app), ""))
            )
            components[name] = ComponentFacts(rule=rule, unknown=cause)
    version = lifted_values(spec, found).get("version") if spec.upgrades else None
    is_blind = not all(snapshot.covers(each.full_kind, sources.namespace_of(app)) for each in spec.components.values())
    return AppFacts(version=str(version) if version else before.version if is_blind else None, components=components)


def _agrees(known: ComponentFacts, component: Component, live: Obj) -> bool:
    return [each.name for each in known.found or [component]] == [Ref.of(live).name]


def _installed(live: Obj) -> Installed:
    ref = Ref.of(live)
    template = kinds.POD_TEMPLATES.get(ref.kind)
    has_selector = ref.kind in (kinds.DEPLOYMENT, kinds.DAEMON_SET, kinds.STATEFUL_SET, kinds.SERVICE)
    return Installed(
        name=ref.name,
        namespace=ref.namespace,
        selector=dig(live, "spec", "selector") if has_selector else None,
        podLabels=dig(live, *template, "metadata", "labels") or {} if template else {},
        containers={
            each["name"]: Image.parse(each.get("image", "")).base
            for path, each in containers(live)
            if "containers" in path
        },
    )


def lifted_values(spec: AppSpec, found: Mapping[str, Sequence[Obj]]) -> dict[str, Any]:
    """Where the parts disagree, most of them decide. The others end up pinned by a patch."""
    votes: dict[str, list[Any]] = defaultdict(list)
    for name, component in spec.components.items():
        for key, places in component.lift.items() if len(found[name]) == 1 else ():
            votes[key] += list(_shown(found[name][0], places))[:1]
    winners = {key: Counter(map(repr, values)).most_common(1) for key, values in votes.items()}
    return {
        key: next(value for value in votes[key] if repr(value) == best[0][0]) for key, best in winners.items() if best
    }


def _shown(obj: Obj, places: Sequence[Lift]) -> Iterator[Any]:
    for place in places:
        value = get(obj, parse_path(place.path))
        if value is not ABSENT and place.pattern is None:
            yield value
        elif isinstance(value, str) and place.pattern and (found := re.search(place.pattern, value)):
            yield found[1]
