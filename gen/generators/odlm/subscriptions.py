"""Writes one Subscription, or one OperatorGroup, as ODLM would."""

from collections.abc import Sequence

from gen.errors import InputError
from gen.generators.downgrades import version_in
from gen.generators.odlm.operands import DO_NOT_UNINSTALL_LABEL, Demand
from gen.generators.operator_kinds import ODLM_LABEL, OPERATOR_GROUP, SUBSCRIPTION
from gen.kube.objects import Obj, Ref, with_metadata
from gen.model.lock import SubscriptionFacts
from gen.model.sources import Sources
from gen.ownership.claims import add_claims

_GROUP_NAME = "operand-deployment-lifecycle-manager-operatorgroup"
# Each field of a Subscription's spec, with the key that a registry's entry has for it.
_CATALOG_FIELDS = {"source": "sourceName", "sourceNamespace": "sourceNamespace"}
_SPEC_FIELDS = _CATALOG_FIELDS | {
    "installPlanApproval": "installPlanApproval",
    "startingCSV": "startingCSV",
    "config": "subscriptionConfig",
}


def build_subscription(sources: Sources, demands: Sequence[Demand], live: SubscriptionFacts | None) -> Obj:
    """Return the Subscription for these demands. A live one keeps its name and settings."""
    if live:
        ref = live.ref
        spec = sources.decisions.subscription_settings.get(live.object, {}) | live.spec
    else:
        ref = Ref(SUBSCRIPTION, demands[0].namespace, demands[0].package)
        spec = {"name": demands[0].package}
    channel = _choose_channel(sources, ref, demands, spec.get("channel"))
    spec = _with_registry_settings(spec | {"channel": channel}, demands)
    if not all(spec.get(field) for field in _CATALOG_FIELDS):
        raise InputError(
            f"{demands[0] if demands else ref} does not say which catalog has it",
            "Give the registry's entry a sourceName and a sourceNamespace.",
        )

    labels = {ODLM_LABEL: "true"}
    if live and live.do_not_uninstall:
        labels[DO_NOT_UNINSTALL_LABEL] = "true"
    subscription = {
        "apiVersion": f"{SUBSCRIPTION.group}/v1alpha1",
        "kind": SUBSCRIPTION.name,
        "metadata": {"name": ref.name, "namespace": ref.namespace, "labels": labels},
        "spec": spec,
    }
    if live:
        # Dropping a key that another manager wrote would leave it there. Overwriting it makes it ours to drop.
        subscription = with_metadata(subscription, "annotations", dict.fromkeys(live.foreign_keys, ""))
    claims = [claim for demand in demands for claim in demand.claims(_claimed_channel(demand, channel))]
    return add_claims(subscription, claims)


def build_operator_group(namespace: str, target_namespaces: Sequence[str]) -> Obj:
    return {
        "apiVersion": f"{OPERATOR_GROUP.group}/v1",
        "kind": OPERATOR_GROUP.name,
        "metadata": {"name": _GROUP_NAME, "namespace": namespace, "labels": {ODLM_LABEL: "true"}},
        "spec": {"targetNamespaces": list(target_namespaces)},
    }


def _with_registry_settings(spec: Obj, demands: Sequence[Demand]) -> Obj:
    """Lay the settings of the entry that installs this channel over the spec. Any entry may name a missing catalog."""
    installing = [demand for demand in demands if demand.installs and demand.channel == spec["channel"]]
    if installing:
        spec = spec | _settings_of(installing[0], _SPEC_FIELDS)
    for demand in demands:
        spec = _settings_of(demand, _CATALOG_FIELDS) | spec
    return spec


def _settings_of(demand: Demand, fields: dict[str, str]) -> Obj:
    return {field: demand.entry[key] for field, key in fields.items() if demand.entry.get(key)}


def _choose_channel(sources: Sources, ref: Ref, demands: Sequence[Demand], current: str | None) -> str:
    """Return the live channel while somebody requests it, and otherwise the lowest that is requested."""
    if not current:
        # An entry that cannot install its channel has no say in where a new Subscription starts.
        return min((demand.channel for demand in demands if demand.installs), key=_channel_order, default="")
    requested = [demand.channel for demand in demands]
    if current in requested or not any(demand.installs for demand in demands):
        return current
    lowest = min(requested, key=_channel_order)
    package = demands[0].package
    if version_in(lowest) < version_in(current) and package not in sources.overlay.olm.allow_downgrade:
        raise InputError(
            f"{ref} would move down from channel {current} to {lowest}",
            f"Keep a request for {current}, or list {package} under olm.allowDowngrade in the overlay.",
        )
    return lowest


def _claimed_channel(demand: Demand, channel: str) -> str:
    """Return the channel that a demand's annotation names. One that cannot install never names a higher one."""
    if demand.installs:
        return demand.channel
    return min(demand.channel, channel, key=_channel_order)


def _channel_order(channel: str) -> tuple[tuple[int, ...], str]:
    return version_in(channel), channel
