"""Finds Services that select no pods any more."""

from collections.abc import Iterator, Mapping

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig, owner_references
from gen.model.changes import Risk, RiskCode
from gen.review.transition import Finding, RiskOf, Transition

Labels = Mapping[str, str]

# Controllers add these to pods, so no pod template has them.
_ADDED_LABELS = frozenset(
    {
        "apps.kubernetes.io/pod-index",
        "batch.kubernetes.io/job-name",
        "controller-revision-hash",
        "job-name",
        "pod-template-hash",
        "rollouts-pod-template-hash",
        "statefulset.kubernetes.io/pod-name",
    }
)


def affects_selection(before: Obj | None, after: Obj | None) -> bool:
    """Say whether a change could leave a Service without pods."""
    if before is None:
        return False
    if Kind.of(before) == kinds.SERVICE:
        return after is not None and _selector(before) != _selector(after)
    return _pod_labels(before) != (_pod_labels(after) if after else None)


def services_without_pods(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    causes = [ref for ref in transition.changes if affects_selection(before.get(ref), after.get(ref))]
    for namespace in sorted({ref.namespace for ref in causes}):
        old_pods, new_pods = pods_before_and_after(transition, namespace)
        for ref, service in transition.after_in([namespace]):
            if ref.kind != kinds.SERVICE or ref not in before or dig(service, "spec", "type") == "ExternalName":
                continue
            if not _selected(before[ref], old_pods) or _selected(service, new_pods):
                continue
            where = "" if transition.snapshot else " of a workload in git"
            if ref in causes:
                yield RiskOf(ref, Risk(RiskCode.DANGLING, f"will select no pods{where} any more"))
            else:
                for workload in _selected(before[ref], old_pods).intersection(causes) or old_pods.keys() & causes:
                    yield RiskOf(workload, Risk(RiskCode.DANGLING, f"{ref} will select no pods{where} any more"))


def pods_before_and_after(transition: Transition, namespace: str) -> tuple[dict[Ref, Labels], dict[Ref, Labels]]:
    """Return the labels of the pods in a namespace, by the Pod or the workload that has them."""
    old, new = _pods_in(namespace, transition.before), _pods_in(namespace, transition.after)
    relabelled = {ref: labels for ref, labels in old.items() if ref in transition.changes and new.get(ref) != labels}
    staying = {
        ref: labels for ref, labels in new.items() if not _is_replaced(transition.after[ref], labels, relabelled)
    }
    return old, staying


def _selector(service: Obj) -> Labels:
    return dig(service, "spec", "selector") or {}


def _pod_labels(obj: Obj) -> Labels | None:
    """Return the labels of a Pod, or of the pods that an object makes. A custom kind may have a template too."""
    kind = Kind.of(obj)
    if kind.builtin and (kind not in kinds.POD_TEMPLATES or kind.name == "PodTemplate"):
        return None
    labels = dig(obj, *kinds.POD_TEMPLATES.get(kind, ("spec", "template")), "metadata", "labels")
    return labels if labels and isinstance(labels, dict) else None


def _pods_in(namespace: str, objects: Mapping[Ref, Obj]) -> dict[Ref, Labels]:
    return {ref: labels for ref, obj in objects.items() if ref.namespace == namespace and (labels := _pod_labels(obj))}


def _is_replaced(obj: Obj, labels: Labels, relabelled: Mapping[Ref, Labels]) -> bool:
    """Say whether this is a child, such as a Pod, of a workload that goes or whose pods get other labels."""
    is_child = Kind.of(obj) in (*kinds.CHILD_KINDS, kinds.JOB) and bool(owner_references(obj))
    return is_child and any(_has_all(labels, old) for old in relabelled.values())


def _selected(service: Obj, pods: Mapping[Ref, Labels]) -> set[Ref]:
    selector = _selector(service)
    if not selector:
        return set()
    written = {key: value for key, value in selector.items() if key not in _ADDED_LABELS}
    return {ref for ref, labels in pods.items() if _has_all(labels, written)}


def _has_all(labels: Labels, wanted: Labels) -> bool:
    return all(labels.get(key) == value for key, value in wanted.items())
