"""Whether a change to RBAC lets anybody do more."""

from collections.abc import Iterator
from itertools import product

from gen.kube import kinds
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.paths import find
from gen.words import short_list

_ANY = "*"
# A verb, an API group, a resource or URL, and an object's name.
Right = tuple[str, str, str, str]


def gained_rights(before: Obj | None, after: Obj) -> Iterator[str]:
    kind = Ref.of(after).kind
    if kind in (kinds.ROLE, kinds.CLUSTER_ROLE):
        held = list(_rights(before))
        if gained := [right for right in _rights(after) if not any(_covers(each, right) for each in held)]:
            yield f"grants {short_list(dict.fromkeys(f'{verb} {resource}' for verb, _, resource, _ in gained))}"
        selectors = [
            [each for _, each in find(obj, "aggregationRule.clusterRoleSelectors[]")] for obj in (before, after)
        ]
        if any(each not in selectors[0] for each in selectors[1]):
            yield "takes in the rules of more roles"
        if feeds := [
            key
            for key, value in labels(after).items()
            if "aggregate-to" in key and dig(before, "metadata", "labels", key) != value
        ]:
            yield f"adds its rules to other roles, through {short_list(feeds)}"
    elif kind in (kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING):
        bound = set(_subjects(before)) if dig(before, "roleRef") == after.get("roleRef") else set()
        if added := [subject for subject in _subjects(after) if subject not in bound]:
            yield f"gives {dig(after, 'roleRef', 'name')} to {short_list(added)}"


def _rights(role: Obj | None) -> Iterator[Right]:
    for _, rule in find(role, "rules[]"):
        verbs = rule.get("verbs") or ()
        yield from product(
            verbs, rule.get("apiGroups") or (), rule.get("resources") or (), rule.get("resourceNames") or [_ANY]
        )
        yield from product(verbs, [""], rule.get("nonResourceURLs") or (), [_ANY])


def _covers(held: Right, wanted: Right) -> bool:
    is_url = wanted[2].startswith("/")
    has_prefix = is_url and held[2].startswith("/") and held[2].endswith(_ANY) and wanted[2].startswith(held[2][:-1])
    fits = [have in (need, _ANY) for have, need in zip(held, wanted, strict=True)]
    return fits[0] and fits[1] and fits[3] and (has_prefix or (held[2] == wanted[2] if is_url else fits[2]))


def _subjects(binding: Obj | None) -> Iterator[str]:
    for _, each in find(binding, "subjects[]"):
        yield f"{each.get('kind')} {'/'.join(filter(None, (each.get('namespace'), each.get('name'))))}"
