"""Finds Services that select no pods any more."""

from collections.abc import Iterator, Mapping

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig, owner_references
from gen.model.changes import Risk, RiskCode
from gen.review.label_index import Labels, PodIndex
from gen.review.transition import Finding, RiskOf, Transition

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
    causes = {ref for ref in transition.changes if affects_selection(before.get(ref), after.get(ref))}
    for namespace in sorted({ref.namespace for ref in causes}):
        old_pods, new_pods = pods_before_and_after(transition, namespace)
        changed_workloads = {ref for ref in old_pods.labels if ref in causes}
        for ref, service in transition.after_in(namespace).items():
            if ref.kind != kinds.SERVICE or ref not in before or dig(service, "spec", "type") == "ExternalName":
                continue
            if not any(_selected(before[ref], old_pods)) or any(_selected(service, new_pods)):
                continue
            where = "" if transition.snapshot else " of a workload in git"
            if ref in causes:
                yield RiskOf(ref, Risk(RiskCode.DANGLING, f"will select no pods{where} any more"))
            else:
                for workload in causes.intersection(_selected(before[ref], old_pods)) or changed_workloads:
                    yield RiskOf(workload, Risk(RiskCode.DANGLING, f"{ref} will select no pods{where} any more"))


def pods_before_and_after(transition: Transition, namespace: str) -> tuple[PodIndex, PodIndex]:
    """Return the pods of a namespace. A child, such as a Pod, goes when its workload goes or gets other labels."""
    old, new = _pods_among(transition.before_in(namespace)), _pods_among(transition.after_in(namespace))
    relabelled = [labels for ref, labels in old.items() if ref in transition.changes and new.get(ref) != labels]
    children = PodIndex({ref: labels for ref, labels in new.items() if _is_child(transition.after[ref])})
    replaced = {ref for labels in relabelled for ref in children.with_all(labels)}
    return PodIndex(old), PodIndex({ref: labels for ref, labels in new.items() if ref not in replaced})


def _selector(service: Obj) -> Labels:
    return dig(service, "spec", "selector") or {}


def _pod_labels(obj: Obj) -> Labels | None:
    """Return the labels of a Pod, or of the pods that an object makes. A custom kind may have a template too."""
    kind = Kind.of(obj)
    if kind.builtin and (kind not in kinds.POD_TEMPLATES or kind.name == "PodTemplate"):
        return None
    labels = dig(obj, *kinds.POD_TEMPLATES.get(kind, ("spec", "template")), "metadata", "labels")
    return labels if labels and isinstance(labels, dict) else None


def _pods_among(objects: Mapping[Ref, Obj]) -> dict[Ref, Labels]:
    return {ref: labels for ref, obj in objects.items() if (labels := _pod_labels(obj))}


def _is_child(obj: Obj) -> bool:
    return Kind.of(obj) in (*kinds.CHILD_KINDS, kinds.JOB) and bool(owner_references(obj))


def _selected(service: Obj, pods: PodIndex) -> Iterator[Ref]:
    if selector := _selector(service):
        yield from pods.with_all({key: value for key, value in selector.items() if key not in _ADDED_LABELS})
