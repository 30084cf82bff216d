"""Finds NetworkPolicies whose removal opens traffic.

A pod that no policy selects takes all traffic. One that any policy selects takes only what the policies allow. So
removing a policy opens traffic only where it was the last one to select its pods.
"""

from collections.abc import Iterator

from gen.apiserver.normal_forms import as_stored
from gen.kube.objects import Kind, Obj, dig
from gen.kube.paths import find
from gen.kube.selectors import Selector
from gen.model.changes import Risk, RiskCode
from gen.review.transition import Finding, RiskOf, Transition

NETWORK_POLICY = Kind("networking.k8s.io", "NetworkPolicy")
# Each policy type, with the field that has its rules and the field of a rule that has its peers.
_DIRECTIONS = {"Ingress": ("ingress", "from"), "Egress": ("egress", "to")}


def opened_traffic(transition: Transition) -> Iterator[Finding]:
    changed = [ref for ref in transition.changes if ref.kind == NETWORK_POLICY and ref in transition.before]
    remaining = [
        (ref.namespace, as_stored(obj))
        for ref, obj in transition.after_in(ref.namespace for ref in changed)
        if ref.kind == NETWORK_POLICY
    ]
    for ref in changed:
        old = as_stored(transition.before[ref])
        others = [policy for namespace, policy in remaining if namespace == ref.namespace]
        opened = [
            direction.lower()
            for direction in _DIRECTIONS
            if _isolates(old, direction)
            and not _allows_all(old, direction)
            and not any(_isolates(other, direction) and _pods(other).covers(_pods(old)) for other in others)
        ]
        if opened:
            message = f"allows all {' and '.join(opened)} for those of its pods that no other policy selects"
            yield RiskOf(ref, Risk(RiskCode.OPENS_TRAFFIC, message))


def _isolates(policy: Obj, direction: str) -> bool:
    return any(each == direction for _, each in find(policy, "spec.policyTypes[]"))


def _allows_all(policy: Obj, direction: str) -> bool:
    rules, peers = _DIRECTIONS[direction]
    return any(not dig(rule, peers) and not dig(rule, "ports") for _, rule in find(policy, f"spec.{rules}[]"))


def _pods(policy: Obj) -> Selector:
    return Selector.of(dig(policy, "spec", "podSelector"))
