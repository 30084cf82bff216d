"""Decides which Subscriptions there are: one for each package and namespace, for as long as any request claims it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gen.errors import InputError
from gen.generators.downgrades import Place
from gen.generators.generator import Generated
from gen.generators.odlm.operands import (
    DO_NOT_UNINSTALL_LABEL,
    GLOBAL_NAMESPACE,
    SHAPES,
    Demand,
    demands_of,
)
from gen.generators.odlm.subscriptions import build_operator_group, build_subscription
from gen.generators.operator_kinds import ODLM_LABEL, OPERAND_REGISTRY, OPERAND_REQUEST, OPERATOR_GROUP
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.shapes import check_shape
from gen.model.lock import SubscriptionFacts
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources

_ORIGIN = Origin(OriginKind.GENERATOR, "the odlm generator")


@dataclass(frozen=True)
class _AllDemands:
    by_place: Mapping[Place, Sequence[Demand]]
    doubt: str | None  # why a Subscription that nothing claims may still be wanted
    warnings: Sequence[str]
    problems: Sequence[InputError]


class _Outcome(NamedTuple):
    subscription: Obj | None
    warnings: list[str]


def generating_app(sources: Sources) -> str | None:
    """Return the app that gets the Subscriptions, if one asks for them."""
    apps = [
        name
        for name, app in sources.overlay.apps.items()
        if "odlm" in (*app.generators, *sources.spec_of(name).generators)
    ]
    if len(apps) > 1:
        raise InputError(
            f"the apps {' and '.join(apps)} have the odlm generator", "Give it to one. It sees the requests of all."
        )
    return apps[0] if apps else None


def generate_subscriptions(sources: Sources, app: str, others: Sequence[Manifest]) -> Generated:
    in_git = {manifest.ref: manifest for manifest in others}
    demands = _collect_demands(sources, in_git)
    live: dict[Place, list[SubscriptionFacts]] = defaultdict(list)
    for facts in sources.facts.olm.subscriptions:
        live[Place(facts.ref.namespace, facts.spec["name"] or "")].append(facts)

    warnings = list(demands.warnings)
    problems = list(demands.problems)
    subscriptions = {}
    for place in sorted({*demands.by_place, *live}):
        try:
            outcome = _decide(sources, demands.by_place.get(place, ()), live[place], demands.doubt)
        except InputError as problem:
            problems.append(problem)
            continue
        warnings += outcome.warnings
        if outcome.subscription:
            subscriptions[place] = outcome.subscription

    groups = _operator_groups(sources, in_git, {place: demands.by_place.get(place, ()) for place in subscriptions})
    manifests = [Manifest.of(app, _ORIGIN, obj) for obj in (*subscriptions.values(), *groups)]
    return Generated(manifests=manifests, warnings=warnings, problems=problems)


def demands_by_place(sources: Sources, in_git: Mapping[Ref, Manifest]) -> Mapping[Place, Sequence[Demand]]:
    """Return what the requests ask for. Without an app that has the generator, that is left to a live ODLM."""
    return _collect_demands(sources, in_git).by_place if generating_app(sources) else {}


def _collect_demands(sources: Sources, in_git: Mapping[Ref, Manifest]) -> _AllDemands:
    """Gather what all requests ask for: those in git, and the live ones that the lock has."""
    facts = sources.facts.olm
    registries = _specs(sources, in_git, OPERAND_REGISTRY, "operators", facts.registries)
    by_place: dict[Place, list[Demand]] = defaultdict(list)
    doubt = facts.unread
    warnings = []
    problems = []
    if sources.lock is None:
        warnings.append(
            "there is no cluster.lock, so a live Subscription would be made twice. Run `gitops-gen observe`."
        )
    for request, requests in _specs(sources, in_git, OPERAND_REQUEST, "requests", facts.requests).items():
        demands = demands_of(request, requests, registries)
        for demand in demands.met:
            by_place[Place(demand.namespace, demand.package)].append(demand)
            warnings += [warning for warning in demand.unknown_values() if warning not in warnings]
        if demands.unmet:
            doubt = f"it may be the one that {request} wants"
        if request in in_git:
            advice = "Correct the request or the registry. If that is only live, run `gitops-gen observe`."
            problems += [InputError(why, advice) for why in demands.unmet]
        else:
            warnings += demands.unmet
    return _AllDemands(by_place, doubt, warnings, problems)


def _specs(
    sources: Sources, in_git: Mapping[Ref, Manifest], kind: Kind, field: str, in_lock: Mapping[str, Any]
) -> dict[Ref, Any]:
    """Return one field of the spec of each object of a kind. For an object that is or was in git, git decides."""
    specs = {Ref.parse(key): spec for key, spec in in_lock.items() if Ref.parse(key) not in sources.records}
    for ref, manifest in in_git.items():
        if ref.kind == kind:
            check_shape(manifest.obj, SHAPES[kind], manifest.origin.name)
            specs[ref] = dig(manifest.obj, "spec", field)
    return dict(sorted(specs.items()))


def _decide(
    sources: Sources, demands: Sequence[Demand], found: Sequence[SubscriptionFacts], doubt: str | None
) -> _Outcome:
    """Decide whether one package has a Subscription in one namespace."""
    if demands and len(found) > 1:
        listed = ", ".join(facts.object for facts in found)
        raise InputError(f"{demands[0].package} has several Subscriptions: {listed}", "Delete all but one.")
    live = found[0] if found else None
    if not demands:
        return _decide_unclaimed(sources, live, doubt)
    if live and not live.is_managed:
        return _Outcome(None, [f"{live.ref} lacks the label {ODLM_LABEL}, so it is left alone"])
    if live is None and not any(demand.installs for demand in demands):
        return _Outcome(None, [f"{demand} installs nothing: {demand.why_no_install}" for demand in demands])

    subscription = build_subscription(sources, demands, live)
    channel = subscription["spec"]["channel"]
    warnings = [
        f"{demand} wants channel {demand.channel}, but {Ref.of(subscription)} is on {channel}"
        for demand in demands
        if not demand.accepts(channel)
    ]
    return _Outcome(subscription, warnings)


def _decide_unclaimed(sources: Sources, live: SubscriptionFacts | None, doubt: str | None) -> _Outcome:
    if live is None or not live.is_ours:
        return _Outcome(None, [])
    reason_to_stay = f"it has the label {DO_NOT_UNINSTALL_LABEL}" if live.do_not_uninstall else doubt
    if reason_to_stay is None:
        return _Outcome(None, [])
    warning = f"no request claims {live.ref}, but it stays: {reason_to_stay}"
    return _Outcome(build_subscription(sources, (), live), [warning])


def _operator_groups(
    sources: Sources, in_git: Mapping[Ref, Manifest], subscribed: Mapping[Place, Sequence[Demand]]
) -> list[Obj]:
    """Return an OperatorGroup for each namespace that needs one and has none of somebody else's."""
    facts = sources.facts.olm
    targets: dict[str, Sequence[str]] = {}
    for place, demands in subscribed.items():
        targets.setdefault(place.namespace, _target_namespaces(place.namespace, demands))
    # Somebody else's Subscription may have come to rely on a group of ours.
    for subscription in facts.subscriptions:
        namespace = subscription.ref.namespace
        if not subscription.is_ours and namespace in facts.own_groups:
            targets.setdefault(namespace, facts.own_groups[namespace])
    have_one = {GLOBAL_NAMESPACE, *facts.operator_groups}
    have_one.update(ref.namespace for ref in in_git if ref.kind == OPERATOR_GROUP)
    return [build_operator_group(namespace, targets[namespace]) for namespace in sorted(targets.keys() - have_one)]


def _target_namespaces(namespace: str, demands: Sequence[Demand]) -> Sequence[str]:
    for demand in demands:
        if targets := demand.entry.get("targetNamespaces"):
            return list(targets)
    return [namespace]
