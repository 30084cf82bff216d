"""Finds the admission webhooks and policies that will see the objects of a sync.

Their conditions and their verdicts are code that only the server can run, so a match means "may change or refuse".
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig, labels, version_of
from gen.kube.paths import find
from gen.kube.references import defined_kind
from gen.kube.selectors import Selector
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.observe.what_to_read import ADMISSION_POLICIES, WEBHOOK_CONFIGURATIONS

_NAME_LABEL = "kubernetes.io/metadata.name"


@dataclass(frozen=True)
class _Write:
    """A write, as admission control sees it."""

    operation: str
    ref: Ref
    version: str
    resource: str | None  # None where a dump does not tell
    labels: tuple[Mapping[str, str], ...]  # before and after. Either may match.
    namespace_labels: Mapping[str, str] | None  # None where no selector of namespaces applies, or they are unknown


def matching_admission(objects: Iterable[Obj], in_git: Mapping[Ref, Obj], snapshot: Snapshot) -> tuple[str, ...]:
    """Return the names of the live webhooks and policies that match the writing of any of these objects."""
    checks = list(_checks(snapshot))
    if not checks:
        return ()
    plurals = _plurals(snapshot)
    writes = [_write_of(obj, plurals, in_git, snapshot) for obj in objects]
    found = set()
    for name, constraints in checks:
        if any(all(_matches(constraint, write) for constraint in constraints) for write in writes):
            found.add(name)
    return tuple(sorted(found))


def is_admission_unread(snapshot: Snapshot) -> bool:
    """Say whether a cluster may have webhooks or policies that the read did not show."""
    admission_kinds = (*WEBHOOK_CONFIGURATIONS, *ADMISSION_POLICIES, *ADMISSION_POLICIES.values())
    return snapshot.resources is not None and not all(snapshot.covers(kind, EVERYWHERE) for kind in admission_kinds)


def _checks(snapshot: Snapshot) -> Iterator[tuple[str, list[Obj]]]:
    """Yield the name of each webhook and each policy in force, with the constraints that a write must all meet."""
    policy_kinds = {binding: policy for policy, binding in ADMISSION_POLICIES.items()}
    for ref, obj in snapshot.objects.items():
        if ref.kind in WEBHOOK_CONFIGURATIONS:
            for _, webhook in find(obj, "webhooks[]"):
                if webhook.get("rules"):
                    yield f"{ref} ({webhook.get('name')})", [webhook | {"resourceRules": webhook["rules"]}]
        elif ref.kind in policy_kinds and "Deny" in (dig(obj, "spec", "validationActions") or ["Deny"]):
            policy = Ref(policy_kinds[ref.kind], "", str(dig(obj, "spec", "policyName")))
            if constraints := dig(snapshot.objects.get(policy), "spec", "matchConstraints"):
                yield str(policy), [constraints, dig(obj, "spec", "matchResources") or {}]


def _plurals(snapshot: Snapshot) -> dict[Kind, str]:
    if snapshot.resources is not None:
        plurals = {kind: resource.plural for kind, resource in snapshot.resources.items()}
    else:
        plurals = {ref.kind: _usual_plural(ref.kind) for ref in snapshot.objects if ref.kind.builtin}
    for ref, obj in snapshot.objects.items():
        if ref.kind == kinds.CRD:
            plurals[defined_kind(obj)] = ref.name.partition(".")[0]
    return plurals


def _usual_plural(kind: Kind) -> str:
    name = kind.name.lower()
    if kind == kinds.ENDPOINTS:
        return name
    if name.endswith("y"):
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith("s") else f"{name}s"


def _write_of(obj: Obj, plurals: Mapping[Kind, str], in_git: Mapping[Ref, Obj], snapshot: Snapshot) -> _Write:
    ref = Ref.of(obj)
    live = snapshot.objects.get(ref)
    namespace_ref = ref if ref.kind == kinds.NAMESPACE else Ref(kinds.NAMESPACE, "", ref.namespace)
    namespaces = [each for each in (snapshot.objects.get(namespace_ref), in_git.get(namespace_ref)) if each]
    namespace_labels = None
    if namespaces:
        namespace_labels = {_NAME_LABEL: namespace_ref.name}
        for namespace in namespaces:
            namespace_labels |= labels(namespace)
    return _Write(
        operation="UPDATE" if live else "CREATE",
        ref=ref,
        version=version_of(obj["apiVersion"]),
        resource=plurals.get(ref.kind),
        labels=tuple(labels(each) for each in (live, obj) if each),
        namespace_labels=namespace_labels,
    )


def _matches(constraint: Obj, write: _Write) -> bool:
    is_exact = constraint.get("matchPolicy") == "Exact"
    rules = [rule for _, rule in find(constraint, "resourceRules[]")]
    if rules and not any(_meets_rule(rule, write, is_exact) for rule in rules):
        return False
    if write.resource and any(_meets_rule(rule, write, True) for _, rule in find(constraint, "excludeResourceRules[]")):
        return False
    object_selector = Selector.of(constraint.get("objectSelector"))
    if not any(object_selector.matches(each) for each in write.labels):
        return False
    namespace_selector = Selector.of(constraint.get("namespaceSelector"))
    return write.namespace_labels is None or namespace_selector.matches(write.namespace_labels)


def _meets_rule(rule: Any, write: _Write, is_exact: bool) -> bool:
    def lists(field: str, *values: str) -> bool:
        return any(entry in ("*", *values) for _, entry in find(rule, f"{field}[]"))

    scope = "Namespaced" if write.ref.namespace else "Cluster"
    return (
        lists("operations", write.operation)
        and lists("apiGroups", write.ref.kind.group)
        and (write.resource is None or lists("resources", write.resource, f"{write.resource}/*", "*/*"))
        and (not is_exact or lists("apiVersions", write.version))
        and dig(rule, "scope") in (None, "*", scope)
        and (not dig(rule, "resourceNames") or lists("resourceNames", write.ref.name))
    )
