"""Finds the changes after which pods that a NetworkPolicy isolated take all traffic.

A pod that no policy selects takes all traffic. One that any policy selects takes only what the policies allow. So
removing a policy opens traffic only where it was the last one to select its pods.
"""

from collections.abc import Iterator

from gen.apiserver.normal_forms import as_stored
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.paths import find
from gen.kube.selectors import Selector
from gen.model.changes import Risk, RiskCode
from gen.review.selected_pods import affects_selection, pods_before_and_after
from gen.review.transition import Finding, RiskOf, Transition
from gen.words import short_list

NETWORK_POLICY = Kind("networking.k8s.io", "NetworkPolicy")
# Each policy type, with the field that has its rules and the field of a rule that has its peers.
_DIRECTIONS = {"Ingress": ("ingress", "from"), "Egress": ("egress", "to")}


def opened_traffic(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    changed = [
        ref
        for ref in transition.changes
        if ref.kind == NETWORK_POLICY or affects_selection(before.get(ref), after.get(ref))
    ]
    for namespace in sorted({ref.namespace for ref in changed}):
        isolation = _Isolation(transition, namespace)
        for ref in changed:
            if ref.namespace != namespace:
                continue
            is_opened = isolation.opened_by_policy if ref.kind == NETWORK_POLICY else isolation.left_by_pods
            if opened := " and ".join(each.lower() for each in _DIRECTIONS if is_opened(ref, each)):
                pods = (
                    "pods that were isolated" if ref.kind == NETWORK_POLICY else "its pods, which no policy selects now"
                )
                yield RiskOf(ref, Risk(RiskCode.OPENS_TRAFFIC, f"allows all {opened} for {pods}"))


def why_types_are_stale(manifest: Obj, stored: Obj) -> str | None:
    """Describe a NetworkPolicy whose rules imply other types than the server has. It chooses them only once."""
    if Kind.of(manifest) != NETWORK_POLICY or dig(manifest, "spec", "policyTypes"):
        return None
    live_types = dig(as_stored(stored), "spec", "policyTypes")
    if live_types == dig(as_stored(manifest), "spec", "policyTypes") or not isinstance(live_types, list):
        return None
    effect = "all egress is denied" if "Egress" in live_types else "its egress rules do nothing"
    return f"spec.policyTypes stays {short_list(live_types)}, so {effect}. Write spec.policyTypes in the file"


class _Isolation:
    """The policies and the pods of one namespace, before and after."""

    def __init__(self, transition: Transition, namespace: str) -> None:
        self._old, self._new = (
            {
                ref: as_stored(obj)
                for ref, obj in objects.items()
                if (ref.kind, ref.namespace) == (NETWORK_POLICY, namespace)
            }
            for objects in (transition.before, transition.after)
        )
        self._old_pods, self._new_pods = pods_before_and_after(transition, namespace)

    def opened_by_policy(self, ref: Ref, direction: str) -> bool:
        old, new = self._old.get(ref), self._new.get(ref)
        if new and _allows_all(new, direction) and not (old and _allows_all(old, direction)):
            closed = [_pods(each) for each in self._old.values() if _restricts(each, direction)]
            return any(_pods(new).covers(pods) or pods.covers(_pods(new)) for pods in closed)
        if old is None or not _restricts(old, direction) or self._lost_its_pods(_pods(old)):
            return False
        return not any(_isolates(each, direction) and _pods(each).covers(_pods(old)) for each in self._new.values())

    def left_by_pods(self, ref: Ref, direction: str) -> bool:
        """Say whether a workload's new labels take its pods out of every policy."""
        if ref not in self._old_pods or ref not in self._new_pods:
            return False
        old = [each for each in self._old.values() if _pods(each).matches(self._old_pods[ref])]
        new = [each for each in self._new.values() if _pods(each).matches(self._new_pods[ref])]
        return any(_restricts(each, direction) for each in old) and not any(_isolates(each, direction) for each in new)

    def _lost_its_pods(self, selector: Selector) -> bool:
        """Say whether the pods that a narrow selector matched all go, or get other labels."""
        had_pods = any(map(selector.matches, self._old_pods.values()))
        return bool(selector.requirements) and had_pods and not any(map(selector.matches, self._new_pods.values()))


def _restricts(policy: Obj, direction: str) -> bool:
    return _isolates(policy, direction) and not _allows_all(policy, direction)


def _isolates(policy: Obj, direction: str) -> bool:
    return any(each == direction for _, each in find(policy, "spec.policyTypes[]"))


def _allows_all(policy: Obj, direction: str) -> bool:
    rules, peers = _DIRECTIONS[direction]
    has_empty_rule = any(not dig(rule, peers) and not dig(rule, "ports") for _, rule in find(policy, f"spec.{rules}[]"))
    return has_empty_rule and _isolates(policy, direction)


def _pods(policy: Obj) -> Selector:
    return Selector.of(dig(policy, "spec", "podSelector"))
