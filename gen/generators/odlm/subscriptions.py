"""One Subscription for each package and namespace, for as long as any request claims it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gen.errors import InputError, well_formed
from gen.generators.odlm.operands import ALL_NAMESPACES, Demand, demands
from gen.generators.operator_kinds import OPERATOR_GROUP, REGISTRY, REQUEST, SUBSCRIPTION
from gen.kube.objects import Kind, Obj, Ref, dig, with_metadata
from gen.model.manifest import Manifest
from gen.model.olm_settings import SubscriptionFacts
from gen.model.sources import Sources
from gen.ownership.claims import add_claims

MANAGED = "operator.ibm.com/opreq-control"
DO_NOT_UNINSTALL = "operator.ibm.com/opreq-do-not-uninstall"
_GROUP_NAME = "operand-deployment-lifecycle-manager-operatorgroup"
_ORIGIN = "the odlm generator"
_FROM_ENTRY = {
    "source": "sourceName",
    "sourceNamespace": "sourceNamespace",
    "installPlanApproval": "installPlanApproval",
    "startingCSV": "startingCSV",
    "config": "subscriptionConfig",
}


def generating_app(sources: Sources) -> str | None:
    apps = [
        name
        for name, app in sources.overlay.apps.items()
        if "odlm" in (*app.generators, *sources.spec_of(name).generators)
    ]
    if len(apps) > 1:
        raise InputError(
            f"the apps {' and '.join(apps)} have the odlm generator", "Give it to one. It sees the requests of all."
        )
    return next(iter(apps), None)


def subscriptions(
    sources: Sources, app: str, manifests: Sequence[Manifest], *, draft: bool
) -> Iterator[Manifest | str]:
    """The manifests, and warnings."""
    facts, in_git = sources.olm_facts, {each.ref: each.obj for each in manifests}
    registries = _known(sources, in_git, REGISTRY, facts.registries, "operators")
    wanted: dict[tuple[str, str], list[Demand]] = defaultdict(list)
    doubt = facts.unread
    if sources.lock is None:
        yield "there is no cluster.lock, so a live Subscription would be made twice. Run `gitops-gen observe`."
    for request, requests in _known(sources, in_git, REQUEST, facts.requests, "requests").items():
        with well_formed(request):
            for demand in demands(request, requests, registries):
                if isinstance(demand, Demand):
                    wanted[demand.namespace, demand.package].append(demand)
                elif request in in_git and not draft:
                    raise InputError(
                        demand, "Correct the request or the registry. If that is only live, run `gitops-gen observe`."
                    )
                else:
                    doubt = f"it may be the one that {request} wants"
                    yield demand
    live: dict[tuple[str, str], list[SubscriptionFacts]] = defaultdict(list)
    for each in facts.subscriptions:
        live[Ref.parse(each.object).namespace, each.spec["name"]].append(each)
    has_group = {
        *facts.operator_groups,
        ALL_NAMESPACES,
        *(ref.namespace for ref in in_git if ref.kind == OPERATOR_GROUP),
    }
    for namespace, package in sorted({*wanted, *live}):
        try:
            made = list(_subscription(sources, wanted[namespace, package], live[namespace, package], doubt))
        except InputError:
            made = []
            if not draft:
                raise
        for result in made:
            yield result if isinstance(result, str) else Manifest.of(app, _ORIGIN, result)
            if not isinstance(result, str) and namespace not in has_group:
                has_group.add(namespace)
                yield Manifest.of(app, _ORIGIN, _group(namespace, _targets(namespace, wanted[namespace, package])))
    # Somebody else's Subscription may have come to rely on a group of ours.
    for namespace in sorted(
        facts.own_groups.keys()
        & {Ref.parse(each.object).namespace for each in facts.subscriptions if not each.is_ours} - has_group
    ):
        yield Manifest.of(app, _ORIGIN, _group(namespace, facts.own_groups[namespace]))


def _known(
    sources: Sources, in_git: Mapping[Ref, Obj], kind: Kind, outside: Mapping[str, Any], field: str
) -> dict[Ref, Any]:
    """For one that is or was in git, git decides."""
    live = {ref: value for key, value in outside.items() if (ref := Ref.parse(key)) not in sources.records}
    return dict(
        sorted((live | {ref: dig(obj, "spec", field) for ref, obj in in_git.items() if ref.kind == kind}).items())
    )


def _subscription(
    sources: Sources, wanted: Sequence[Demand], found: Sequence[SubscriptionFacts], doubt: str | None
) -> Iterator[Obj | str]:
    if wanted and len(found) > 1:
        raise InputError(
            f"{wanted[0].package} has several Subscriptions: {', '.join(each.object for each in found)}",
            "Delete all but one.",
        )
    live = found[0] if found else None
    if live and not live.is_managed:
        yield from [f"{Ref.parse(live.object)} lacks the label {MANAGED}, so it is left alone"] if wanted else []
        return
    if live and live.is_ours and not wanted and (live.do_not_uninstall or doubt):
        why = f"it has the label {DO_NOT_UNINSTALL}" if live.do_not_uninstall else doubt
        yield f"no request claims {Ref.parse(live.object)}, but it stays: {why}"
    elif not (wanted and (live or any(each.installs for each in wanted))):
        yield from (f"{each} installs nothing: its installMode is no-op" for each in wanted)
        return
    ref = Ref.parse(live.object) if live else Ref(SUBSCRIPTION, wanted[0].namespace, wanted[0].package)
    spec = dict(live.spec) if live else {"name": wanted[0].package}
    channel = spec["channel"] = _channel(sources, ref, wanted, spec.get("channel"))
    for entry in [each.entry for each in wanted if each.channel == channel and each.installs][:1]:
        spec |= {field: entry[key] for field, key in _FROM_ENTRY.items() if entry.get(key)}
    for each in wanted:
        spec = {
            field: each.entry[_FROM_ENTRY[field]]
            for field in ("source", "sourceNamespace")
            if each.entry.get(_FROM_ENTRY[field])
        } | spec
        yield from [] if each.accepts(channel) else [f"{each} wants channel {each.channel}, but {ref} is on {channel}"]
    if not (spec.get("source") and spec.get("sourceNamespace")):
        raise InputError(
            f"{wanted[0]} does not say which catalog has it",
            "Give the registry's entry a sourceName and a sourceNamespace.",
        )
    marks = {MANAGED: "true"} | ({DO_NOT_UNINSTALL: "true"} if live and live.do_not_uninstall else {})
    metadata = {"name": ref.name, "namespace": ref.namespace, "labels": marks}
    obj = {
        "apiVersion": f"{SUBSCRIPTION.group}/v1alpha1",
        "kind": SUBSCRIPTION.name,
        "metadata": metadata,
        "spec": spec,
    }
    # Dropping a key that another manager wrote would leave it there. Overwriting it makes it ours to drop.
    obj = with_metadata(obj, "annotations", dict.fromkeys(live.foreign_keys if live else (), ""))
    votes = ((each, each.channel if each.installs else min(each.channel, channel, key=_order)) for each in wanted)
    yield add_claims(obj, (claim for each, vote in votes for claim in each.claims(vote)))


def _channel(sources: Sources, ref: Ref, wanted: Sequence[Demand], current: str | None) -> str:
    requested = [each.channel for each in wanted]
    if current and (current in requested or not any(each.installs for each in wanted)):
        return current
    # A no-op entry cannot install its channel, so it has no say in where a new Subscription starts.
    lowest = min((each.channel for each in wanted if current or each.installs), key=_order, default="")
    if (
        current
        and _order(lowest)[0] < _order(current)[0]
        and wanted[0].package not in sources.overlay.olm.allow_downgrade
    ):
        raise InputError(
            f"{ref} would move down from channel {current} to {lowest}",
            f"Keep a request for {current}, or list {wanted[0].package} under olm.allowDowngrade in the overlay.",
        )
    return lowest


def _order(channel: str) -> tuple[tuple[int, ...], str]:
    """As in ODLM, by the first version in the name. A channel without one is the lowest."""
    found = re.search(r"\bv?(\d{1,18})(?:\.(\d{1,18}))?(?:\.(\d{1,18}))?\b", channel)
    return tuple(int(part or 0) for part in (found.groups() if found else "000")), channel


def _targets(namespace: str, wanted: Sequence[Demand]) -> Sequence[str]:
    return next(filter(None, (each.entry.get("targetNamespaces") for each in wanted)), [namespace])


def _group(namespace: str, targets: Sequence[str]) -> Obj:
    metadata = {"name": _GROUP_NAME, "namespace": namespace, "labels": {MANAGED: "true"}}
    return {
        "apiVersion": f"{OPERATOR_GROUP.group}/v1",
        "kind": OPERATOR_GROUP.name,
        "metadata": metadata,
        "spec": {"targetNamespaces": list(targets)},
    }
