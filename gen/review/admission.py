"""Finds the admission webhooks and policies that will see the objects of a sync.

Their conditions and their verdicts are code that only the server can run, so a match means "may change or refuse".
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig, labels, version_of
from gen.kube.paths import find
from gen.kube.references import defined_kind
from gen.kube.selectors import Selector
from gen.model.rendering import Rendering
from gen.model.snapshot import EVERYWHERE, Snapshot
from gen.observe.what_to_read import ADMISSION_POLICIES, WEBHOOK_CONFIGURATIONS

_NAME_LABEL = "kubernetes.io/metadata.name"


class _Target(NamedTuple):
    """What a rule says of a write, but for the object's name."""

    operation: str
    group: str
    version: str
    resource: str | None  # None where a dump does not tell
    scope: str


class _Write(NamedTuple):
    name: str
    labels: tuple[Mapping[str, str], ...]  # before and after. Either may match.
    namespace_labels: Mapping[str, str] | None  # None where no selector of namespaces applies, or they are unknown


def matching_admission(rendering: Rendering, snapshot: Snapshot, apps: Container[str]) -> tuple[str, ...]:
    """Return the names of the live webhooks and policies that will see a sync of these apps.

    A sync sends every object of its app, changed or not.
    """
    checks = list(_checks(snapshot))
    if not checks:
        return ()
    plurals = _plurals(snapshot)
    alike: dict[_Target, list[_Write]] = defaultdict(list)
    for ref, manifest in rendering.manifests.items():
        if manifest.app not in apps:
            continue
        obj = manifest.obj
        operation = "UPDATE" if ref in snapshot.objects else "CREATE"
        scope = "Namespaced" if ref.namespace else "Cluster"
        target = _Target(operation, ref.kind.group, version_of(obj["apiVersion"]), plurals.get(ref.kind), scope)
        alike[target].append(_write_of(obj, rendering, snapshot))
    found = set()
    for name, constraints in checks:
        for target, writes in alike.items():
            for constraint in constraints:
                writes = _matching(constraint, target, writes)
            if writes:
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


def _write_of(obj: Obj, rendering: Rendering, snapshot: Snapshot) -> _Write:
    ref = Ref.of(obj)
    namespace_ref = ref if ref.kind == kinds.NAMESPACE else Ref(kinds.NAMESPACE, "", ref.namespace)
    namespace_labels = None
    in_git = rendering.manifests.get(namespace_ref)
    for namespace in (snapshot.objects.get(namespace_ref), in_git.obj if in_git else None):
        if namespace:
            namespace_labels = {**(namespace_labels or {}), **labels(namespace), _NAME_LABEL: namespace_ref.name}
    versions = (snapshot.objects.get(ref), obj)
    return _Write(ref.name, tuple(labels(each) for each in versions if each), namespace_labels)


def _matching(constraint: Obj, target: _Target, writes: list[_Write]) -> list[_Write]:
    """Return those of the writes to one target that meet a webhook's, a policy's or a binding's constraints."""
    is_exact = constraint.get("matchPolicy") == "Exact"
    all_rules = [rule for _, rule in find(constraint, "resourceRules[]")]
    rules = [rule for rule in all_rules if _is_for(rule, target, is_exact)]
    if all_rules and not rules:
        return []
    excluding = [
        rule
        for _, rule in find(constraint, "excludeResourceRules[]")
        if target.resource and _is_for(rule, target, True)
    ]
    object_selector = Selector.of(constraint.get("objectSelector"))
    namespace_selector = Selector.of(constraint.get("namespaceSelector"))
    return [
        write
        for write in writes
        if (not rules or any(_names(rule, write) for rule in rules))
        and not any(_names(rule, write) for rule in excluding)
        and any(object_selector.matches(each) for each in write.labels)
        and (write.namespace_labels is None or namespace_selector.matches(write.namespace_labels))
    ]


def _is_for(rule: Any, target: _Target, is_exact: bool) -> bool:
    def lists(field: str, *values: str) -> bool:
        return any(entry in ("*", *values) for _, entry in find(rule, f"{field}[]"))

    return (
        lists("operations", target.operation)
        and lists("apiGroups", target.group)
        and (target.resource is None or lists("resources", target.resource, f"{target.resource}/*", "*/*"))
        and (not is_exact or lists("apiVersions", target.version))
        and dig(rule, "scope") in (None, "*", target.scope)
    )


def _names(rule: Any, write: _Write) -> bool:
    names = dig(rule, "resourceNames")
    return not isinstance(names, list) or not names or write.name in names
