"""Brings what we know of live requests, registries, Subscriptions and OperatorGroups up to date."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from gen.apiserver.managed_fields import is_held_by_others
from gen.generators.odlm.operands import DO_NOT_UNINSTALL_LABEL, SHAPES, annotation_keys, operands_of
from gen.generators.operator_kinds import ODLM_LABEL, OPERAND_REGISTRY, OPERAND_REQUEST, OPERATOR_GROUP, SUBSCRIPTION
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels
from gen.kube.shapes import check_shape
from gen.model import names
from gen.model.lock import OlmFacts, SubscriptionFacts
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.model.sources import Sources

T = TypeVar("T")

KINDS = (OPERAND_REQUEST, OPERAND_REGISTRY, SUBSCRIPTION, OPERATOR_GROUP)
_ENTRY_FIELDS = frozenset(
    {"name", "packageName", "channel", "fallbackChannels", "namespace", "scope", "installMode", "sourceName"}
    | {"sourceNamespace", "installPlanApproval", "startingCSV", "targetNamespaces", "configName", "userManaged"}
    | {"supportStatus"}
)


def observe(sources: Sources, snapshot: Snapshot, in_git: Mapping[Ref, Obj]) -> Sources:
    before = sources.facts.olm
    live_requests = _live(snapshot, OPERAND_REQUEST)
    live_registries = _live(snapshot, OPERAND_REGISTRY)
    live_subscriptions = _live(snapshot, SUBSCRIPTION)

    def was_never_in_git(ref: Ref, live: Obj) -> bool:
        return not _is_ours(live) and ref not in in_git and ref not in sources.records

    requests = {ref: _operands_only(live) for ref, live in live_requests.items() if was_never_in_git(ref, live)}
    registries = {ref: _known_fields_only(live) for ref, live in live_registries.items() if was_never_in_git(ref, live)}

    known = {facts.object: facts for facts in before.subscriptions}
    request_keys = _request_keys(live_requests) | _request_keys(in_git)
    subscriptions = {
        ref: _subscription_facts(live, known.get(ref.key), request_keys) for ref, live in live_subscriptions.items()
    }
    remembered = sources.decisions.subscription_settings
    settings = {
        ref: _settings_to_keep(live, remembered.get(ref.key))
        for ref, live in live_subscriptions.items()
        if subscriptions[ref].is_managed
    }

    other_groups, own_groups = _operator_groups(before, snapshot)
    could_not_list = snapshot.resources is not None and not snapshot.covers(OPERAND_REQUEST, EVERYWHERE)
    facts = replace(
        before,
        requests=_update(before.requests, requests, snapshot),
        registries=_update(before.registries, registries, snapshot),
        subscriptions=tuple(_update(known, subscriptions, snapshot).values()),
        operator_groups=other_groups,
        own_groups=own_groups,
        unread="OperandRequests could not be listed in every namespace" if could_not_list else None,
    )
    decisions = replace(sources.decisions, subscription_settings=_update(remembered, settings, snapshot))
    return replace(sources, lock=replace(sources.facts, olm=facts), decisions=decisions)


def forget(sources: Sources) -> Sources:
    """Remove all that `observe` adds."""
    lock = replace(sources.facts, olm=OlmFacts(operators=sources.facts.olm.operators))
    return replace(sources, lock=lock, decisions=replace(sources.decisions, subscription_settings={}))


def _live(snapshot: Snapshot, kind: Kind) -> dict[Ref, Obj]:
    objects = {ref: live for ref, live in snapshot.objects.items() if ref.kind == kind}
    for live in objects.values():
        check_shape(live, SHAPES[kind], "the cluster")
    return dict(sorted(objects.items()))


def _is_ours(live: Obj) -> bool:
    return names.APP_LABEL in labels(live)


def _update(before: Mapping[str, T], seen: Mapping[Ref, T], snapshot: Snapshot) -> dict[str, T]:
    """Return what was seen, and the earlier entries for objects that could not be read, in the order of their keys."""
    entries = {key: value for key, value in before.items() if not snapshot.knows(Ref.parse(key))}
    entries |= {ref.key: value for ref, value in seen.items()}
    return dict(sorted(entries.items()))


def _operands_only(request: Obj) -> list[Obj]:
    """Return a request's `spec.requests` without the operands' settings, which we do not need and may be secret."""
    return [
        {"registry": registry.name, "registryNamespace": registry.namespace, "operands": [{"name": name}]}
        for registry, name in operands_of(Ref.of(request), dig(request, "spec", "requests"))
    ]


def _known_fields_only(registry: Obj) -> list[Obj]:
    """Return a registry's `spec.operators` with only the fields that we read."""
    entries = dig(registry, "spec", "operators") or ()
    return [{key: entry[key] for key in sorted(entry.keys() & _ENTRY_FIELDS)} for entry in entries]


def _request_keys(objects: Mapping[Ref, Obj]) -> set[str]:
    """Return the annotations that ODLM may have written for the OperandRequests among these objects."""
    keys: set[str] = set()
    for ref, obj in objects.items():
        if ref.kind == OPERAND_REQUEST:
            keys.update(annotation_keys(ref, dig(obj, "spec", "requests")))
    return keys


def _subscription_facts(live: Obj, before: SubscriptionFacts | None, request_keys: set[str]) -> SubscriptionFacts:
    is_odlms = ODLM_LABEL in labels(live) or any(key.endswith("/request") for key in annotations(live))
    if before:
        request_keys = request_keys.union(before.foreign_keys)
    foreign_keys = tuple(
        key
        for key in sorted(request_keys & annotations(live).keys())
        if is_held_by_others(live, ("metadata", "annotations", key), names.APP_LABEL)
    )
    return SubscriptionFacts(
        object=Ref.of(live).key,
        spec={"channel": dig(live, "spec", "channel"), "name": dig(live, "spec", "name")},
        is_ours=_is_ours(live),
        is_managed=_is_ours(live) or is_odlms,
        do_not_uninstall=labels(live).get(DO_NOT_UNINSTALL_LABEL) == "true",
        foreign_keys=foreign_keys,
    )


def _settings_to_keep(live: Obj, remembered: Obj | None) -> Obj:
    """Return the settings that a Subscription keeps under us, besides its package and channel.

    Once we have applied it, its live spec is our own output, from which only the catalog is taken.
    """
    spec = live.get("spec") or {}
    if not _is_ours(live):
        return {key: spec[key] for key in sorted(spec) if key not in ("name", "channel")}
    if remembered is None:
        return {key: spec[key] for key in ("source", "sourceNamespace") if key in spec}
    return remembered


def _operator_groups(before: OlmFacts, snapshot: Snapshot) -> tuple[tuple[str, ...], dict[str, tuple[str, ...]]]:
    """Return the namespaces that have somebody else's OperatorGroup, and the targets of ours in the others."""
    live_groups = _live(snapshot, OPERATOR_GROUP)
    others = {namespace for namespace in before.operator_groups if not snapshot.covers(OPERATOR_GROUP, namespace)}
    others.update(ref.namespace for ref, live in live_groups.items() if not _is_ours(live))
    own = {name: targets for name, targets in before.own_groups.items() if not snapshot.covers(OPERATOR_GROUP, name)}
    for ref, live in live_groups.items():
        if ref.namespace not in others:
            own[ref.namespace] = tuple(dig(live, "spec", "targetNamespaces") or ())
    return tuple(sorted(others)), dict(sorted(own.items()))
