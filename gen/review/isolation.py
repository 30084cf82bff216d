"""Finds the changes after which pods that a NetworkPolicy isolated take all traffic.

A pod that no policy selects takes all traffic. One that any policy selects takes only what the policies allow. So
removing a policy opens traffic only where it was the last one to select its pods.
"""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

from gen.apiserver.normal_forms import as_stored
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import find
from gen.kube.selectors import Selector
from gen.model.changes import Risk, RiskCode
from gen.review.label_index import SelectorIndex
from gen.review.selected_pods import affects_selection, pods_before_and_after
from gen.review.transition import Finding, RiskOf, Transition

NETWORK_POLICY = Kind("networking.k8s.io", "NetworkPolicy")
# Each policy type, with the field that has its rules and the field of a rule that has its peers.
_DIRECTIONS = {"Ingress": ("ingress", "from"), "Egress": ("egress", "to")}


class _Openness(IntEnum):
    """How much the widest rule of a policy allows."""

    NARROW = 0
    WIDE = 1  # every port of a protocol, for every address or every pod of the cluster
    ALL = 2


def opened_traffic(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    changed: dict[str, list[Ref]] = defaultdict(list)
    for ref in transition.changes:
        if ref.kind == NETWORK_POLICY or affects_selection(before.get(ref), after.get(ref)):
            changed[ref.namespace].append(ref)
    for namespace, refs in sorted(changed.items()):
        isolation = _Isolation(transition, namespace)
        for ref in refs:
            is_opened = isolation.opened_by_policy if ref.kind == NETWORK_POLICY else isolation.left_by_pods
            if opened := " and ".join(each.lower() for each in _DIRECTIONS if is_opened(ref, each)):
                pods = (
                    "pods that were isolated" if ref.kind == NETWORK_POLICY else "its pods, which no policy selects now"
                )
                yield RiskOf(ref, Risk(RiskCode.OPENS_TRAFFIC, f"leaves {opened} wide open for {pods}"))


class _Isolation:
    """The policies and the pods of one namespace, before and after."""

    def __init__(self, transition: Transition, namespace: str) -> None:
        self._old, self._new = (
            {ref: as_stored(obj) for ref, obj in objects.items() if ref.kind == NETWORK_POLICY}
            for objects in (transition.before_in(namespace), transition.after_in(namespace))
        )
        self._old_pods, self._new_pods = pods_before_and_after(transition, namespace)
        # For each direction, the pods that were restricted before, and those that are isolated afterwards.
        self._restricted = {
            direction: SelectorIndex(_pods(each) for each in self._old.values() if _restricts(each, direction))
            for direction in _DIRECTIONS
        }
        self._isolated = {
            direction: SelectorIndex(_pods(each) for each in self._new.values() if _isolates(each, direction))
            for direction in _DIRECTIONS
        }

    def opened_by_policy(self, ref: Ref, direction: str) -> bool:
        old, new = self._old.get(ref), self._new.get(ref)
        if new and _openness(new, direction) > (_openness(old, direction) if old else _Openness.NARROW):
            restricted = self._restricted[direction]
            return restricted.covers(_pods(new)) or any(map(_pods(new).covers, restricted.selectors))
        if old is None or not _restricts(old, direction) or self._lost_its_pods(_pods(old)):
            return False
        return not self._isolated[direction].covers(_pods(old))

    def left_by_pods(self, ref: Ref, direction: str) -> bool:
        """Say whether a workload's new labels take its pods out of every policy."""
        old, new = self._old_pods.labels.get(ref), self._new_pods.labels.get(ref)
        if old is None or new is None:
            return False
        return self._restricted[direction].matches(old) and not self._isolated[direction].matches(new)

    def _lost_its_pods(self, selector: Selector) -> bool:
        """Say whether the pods that a narrow selector matched all go, or get other labels."""
        had_pods = self._old_pods.has_match(selector)
        return bool(selector.requirements) and had_pods and not self._new_pods.has_match(selector)


def _restricts(policy: Obj, direction: str) -> bool:
    return _isolates(policy, direction) and _openness(policy, direction) != _Openness.ALL


def _isolates(policy: Obj, direction: str) -> bool:
    return any(each == direction for _, each in find(policy, "spec.policyTypes[]"))


def _openness(policy: Obj, direction: str) -> _Openness:
    if not _isolates(policy, direction):
        return _Openness.NARROW
    rules_field, peers_field = _DIRECTIONS[direction]
    openness = _Openness.NARROW
    for _, rule in find(policy, f"spec.{rules_field}[]"):
        peers, ports = ([each for _, each in find(rule, f"{field}[]")] for field in (peers_field, "ports"))
        if not peers and not ports:
            return _Openness.ALL
        if (not peers or any(map(_is_everyone, peers))) and (not ports or any(map(_is_every_port, ports))):
            openness = _Openness.WIDE
    return openness


def _is_everyone(peer: Any) -> bool:
    if block := dig(peer, "ipBlock"):
        return str(dig(block, "cidr")).endswith("/0") and not dig(block, "except")
    if dig(peer, "namespaceSelector") is None:
        return False
    return not any(Selector.of(dig(peer, field)).requirements for field in ("namespaceSelector", "podSelector"))


def _is_every_port(port: Any) -> bool:
    return dig(port, "port") is None or (dig(port, "port"), dig(port, "endPort")) == (1, 65535)


def _pods(policy: Obj) -> Selector:
    return Selector.of(dig(policy, "spec", "podSelector"))
