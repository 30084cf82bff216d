"""Finds the permissions that a change to an RBAC object grants."""

from collections.abc import Container, Iterator
from itertools import product
from typing import Any, NamedTuple

from gen.kube import kinds
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.paths import find
from gen.words import short_list

_ANY = "*"
_ANY_NAME = ""  # in `resourceNames`, a star is a name like any other
_NO_GROUP = "/"  # of a non-resource URL


class Right(NamedTuple):
    """One permission. Its verb, group and resource may be `*`."""

    verb: str
    api_group: str
    resource: str  # or a non-resource URL
    name: str


def gained_permissions(before: Obj | None, after: Obj) -> Iterator[str]:
    """Yield a message for each way in which the change lets somebody do more. `before` is None for a new object."""
    kind = Ref.of(after).kind
    if kind in (kinds.ROLE, kinds.CLUSTER_ROLE):
        yield from _role_gains(before, after)
    elif kind in (kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING):
        yield from _binding_gains(before, after)


def _in_words(right: Right) -> str:
    if right.resource == "*" and right.api_group not in ("", "*"):
        return f"{right.verb} * in {right.api_group}"
    return f"{right.verb} {right.resource}"


def _role_gains(before: Obj | None, after: Obj) -> Iterator[str]:
    granted = []
    if dig(before, "rules") != after.get("rules"):
        held = set(_rights(before))
        granted = [_in_words(right) for right in _rights(after) if not _is_covered(right, held)]
    if granted:
        yield f"grants {short_list(dict.fromkeys(granted))}"

    old_selectors = _aggregation_selectors(before)
    if any(selector not in old_selectors for selector in _aggregation_selectors(after)):
        yield "takes in the rules of more roles"

    new_aggregation_labels = [
        key
        for key, value in labels(after).items()
        if "aggregate-to" in key and dig(before, "metadata", "labels", key) != value
    ]
    if new_aggregation_labels:
        yield f"adds its rules to other roles, through {short_list(new_aggregation_labels)}"


def _binding_gains(before: Obj | None, after: Obj) -> Iterator[str]:
    is_same_role = dig(before, "roleRef") == after.get("roleRef")
    already_bound = set(_subjects(before)) if is_same_role else set()
    added = [subject for subject in _subjects(after) if subject not in already_bound]
    if added:
        yield f"gives {dig(after, 'roleRef', 'name')} to {short_list(added)}"


def _aggregation_selectors(role: Obj | None) -> list[Any]:
    return [selector for _, selector in find(role, "aggregationRule.clusterRoleSelectors[]")]


def _rights(role: Obj | None) -> Iterator[Right]:
    """Yield every single permission that the role's rules grant."""
    for _, rule in find(role, "rules[]"):
        verbs = rule.get("verbs") or ()
        groups = rule.get("apiGroups") or ()
        resources = rule.get("resources") or ()
        names = rule.get("resourceNames") or [_ANY_NAME]
        for verb, group, resource, name in product(verbs, groups, resources, names):
            yield Right(verb, group, resource, name)
        for verb, url in product(verbs, rule.get("nonResourceURLs") or ()):
            yield Right(verb, _NO_GROUP, url, _ANY_NAME)


def _is_covered(wanted: Right, held: Container[Right]) -> bool:
    """Say whether one of the rights that are held is the wanted one, or a wider one."""
    if wanted in held:
        return True
    if wanted.api_group == _NO_GROUP:
        # A URL that ends in `*` covers all that start as it does.
        url = wanted.resource
        groups, resources = [_NO_GROUP], [url, *(url[:length] + _ANY for length in range(len(url) + 1))]
    else:
        groups, resources = [wanted.api_group, _ANY], [wanted.resource, _ANY]
    wider = product((wanted.verb, _ANY), groups, resources, (wanted.name, _ANY_NAME))
    return any(Right(*fields) in held for fields in wider)


def _subjects(binding: Obj | None) -> Iterator[str]:
    """Yield each subject as text, such as `ServiceAccount shop/web` or `Group admins`."""
    for _, subject in find(binding, "subjects[]"):
        namespace = subject.get("namespace")
        if subject.get("kind") == kinds.SERVICE_ACCOUNT.name:
            namespace = namespace or dig(binding, "metadata", "namespace")
        parts = [part for part in (namespace, subject.get("name")) if part]
        yield f"{subject.get('kind')} {'/'.join(parts)}"
