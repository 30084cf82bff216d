"""Brings the lock's facts about operators up to date, and says what deleting a Subscription leaves."""

from collections.abc import Iterator, Mapping
from typing import Any

from gen.apiserver.managed_fields import is_held_by_others
from gen.generators import operator_kinds as kinds
from gen.generators.odlm.operands import keys_of, operands
from gen.generators.odlm.subscriptions import DO_NOT_UNINSTALL, MANAGED, generating_app
from gen.generators.olm.installed import operator_facts
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels
from gen.model import names
from gen.model.olm_settings import OlmFacts, SubscriptionFacts
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.model.sources import Sources

_ENTRY_FIELDS = frozenset(
    {"name", "packageName", "channel", "fallbackChannels", "namespace", "scope", "installMode", "sourceName"}
    | {"sourceNamespace", "installPlanApproval", "startingCSV", "targetNamespaces", "configName", "userManaged"}
)


def kinds_needed(sources: Sources) -> tuple[Kind, ...]:
    return (
        *(kinds.FOR_SUBSCRIPTIONS if generating_app(sources) else ()),
        *(kinds.FOR_EXTENSIONS if sources.overlay.olm.operators else ()),
    )


def olm_facts(sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> OlmFacts:
    operators, before = operator_facts(sources, snapshot), sources.olm_facts
    if generating_app(sources) is None:
        return OlmFacts(operators=operators)
    live = {ref: obj for ref, obj in sorted(snapshot.objects.items()) if ref.kind in kinds.FOR_SUBSCRIPTIONS}
    outside = {
        ref: obj
        for ref, obj in live.items()
        if names.APP_LABEL not in labels(obj) and ref not in in_git and ref not in sources.records
    }

    def kept(facts: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in facts.items() if not snapshot.knows(Ref.parse(key))}

    requests = kept(before.requests) | {
        ref.key: _asked(ref, obj) for ref, obj in outside.items() if ref.kind == kinds.REQUEST
    }
    registries = kept(before.registries) | {
        ref.key: _entries(obj) for ref, obj in outside.items() if ref.kind == kinds.REGISTRY
    }
    every_request = [
        (ref, dig(obj, "spec", "requests"))
        for ref, obj in (*live.items(), *in_git.items())
        if ref.kind == kinds.REQUEST
    ]
    keys = {key for request in every_request for key in keys_of(*request)}
    known = {each.object: each for each in before.subscriptions}
    subscriptions = kept(known) | {
        ref.key: _subscription(obj, known.get(ref.key), keys)
        for ref, obj in live.items()
        if ref.kind == kinds.SUBSCRIPTION
    }
    groups = {
        ref.namespace
        for ref, obj in live.items()
        if ref.kind == kinds.OPERATOR_GROUP and names.APP_LABEL not in labels(obj)
    }
    groups.update(each for each in before.operator_groups if not snapshot.covers(kinds.OPERATOR_GROUP, each))
    own = {name: each for name, each in before.own_groups.items() if not snapshot.covers(kinds.OPERATOR_GROUP, name)}
    own |= {
        ref.namespace: dig(obj, "spec", "targetNamespaces") or ()
        for ref, obj in live.items()
        if ref.kind == kinds.OPERATOR_GROUP and ref.namespace not in groups
    }
    is_blind = snapshot.resources is not None and not snapshot.covers(kinds.REQUEST, EVERYWHERE)
    return OlmFacts(
        operators=operators,
        requests=dict(sorted(requests.items())),
        registries=dict(sorted(registries.items())),
        subscriptions=tuple(each for _, each in sorted(subscriptions.items())),
        operatorGroups=tuple(sorted(groups)),
        ownGroups=dict(sorted(own.items())),
        unread="OperandRequests could not be listed in every namespace" if is_blind else None,
    )


def _asked(ref: Ref, request: Obj) -> list[Obj]:
    """Without the operands' settings, which are no business of ours and may be secret."""
    asked = operands(ref, dig(request, "spec", "requests"))
    return [
        {"registry": registry.name, "registryNamespace": registry.namespace, "operands": [{"name": name}]}
        for registry, name in asked
    ]


def _entries(registry: Obj) -> list[Obj]:
    return [
        {key: entry[key] for key in sorted(entry.keys() & _ENTRY_FIELDS)}
        for entry in dig(registry, "spec", "operators") or ()
    ]


def _subscription(live: Obj, before: SubscriptionFacts | None, request_keys: set[str]) -> SubscriptionFacts:
    is_ours, spec, marks = names.APP_LABEL in labels(live), live.get("spec") or {}, annotations(live)
    is_managed = is_ours or MANAGED in labels(live) or any(key.endswith("/request") for key in marks)
    # What we rendered is no news, except for the channel, which is meant to stick.
    inherited = (
        (before.spec if before else {key: spec.get(key) for key in ("source", "sourceNamespace")})
        if is_ours
        else spec
        if is_managed
        else {}
    )
    request_keys = request_keys | set(before.foreign_keys if before else ())
    foreign = (
        key
        for key in sorted(request_keys & marks.keys())
        if is_held_by_others(live, ("metadata", "annotations", key), names.APP_LABEL)
    )
    return SubscriptionFacts(
        object=Ref.of(live).key,
        spec=dict(sorted((inherited | {"name": spec.get("name"), "channel": spec.get("channel")}).items())),
        isOurs=is_ours,
        isManaged=is_managed,
        doNotUninstall=labels(live).get(DO_NOT_UNINSTALL) == "true",
        foreignKeys=tuple(foreign),
    )


def survivors(leaving: Ref, snapshot: Snapshot) -> Iterator[tuple[Ref, str]]:
    """What keeps running when this object is deleted, and why."""
    name = dig(snapshot.objects.get(leaving), "status", "installedCSV") if leaving.kind == kinds.SUBSCRIPTION else None
    if name:
        yield (
            Ref(kinds.CSV, leaving.namespace, name),
            f"deleting Subscription {leaving.name} leaves its operator running",
        )
