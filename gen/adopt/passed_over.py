"""Finds what the objects that a label selector took need, among those that it left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, dig
from gen.kube.references import bound_accounts, defined_kind, references_in

_BINDINGS = (kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING)


def needed_objects(selected: Iterable[Obj], passed_over: Mapping[Ref, Obj]) -> dict[Ref, Ref]:
    """Return each object that was passed over and is needed, directly or through others, with one that needs it."""
    bindings: dict[Ref, list[Ref]] = defaultdict(list)
    crds: dict[Kind, Ref] = {}
    for ref, obj in passed_over.items():
        if ref.kind == kinds.CRD:
            crds[defined_kind(obj)] = ref
        elif ref.kind in _BINDINGS:
            for account in bound_accounts(obj):
                bindings[account].append(ref)

    needed: dict[Ref, Ref] = {}
    waiting = list(selected)
    for obj in waiting:  # which grows
        user = Ref.of(obj)
        targets = list(_named_by(obj, was_selected=user not in needed))
        pairs = [(target, user) for target in targets]
        # An account has its rights from its bindings, whether or not it is in git itself.
        pairs += [(binding, account) for account in (user, *targets) for binding in bindings.get(account, ())]
        if user.kind in crds:
            pairs.append((crds[user.kind], user))
        for target, needed_by in pairs:
            if target in passed_over and target not in needed:
                needed[target] = needed_by
                waiting.append(passed_over[target])
    return dict(sorted(needed.items()))


def _named_by(obj: Obj, *, was_selected: bool) -> Iterator[Ref]:
    ref = Ref.of(obj)
    for path, target in references_in(obj):
        # A binding that is needed for one account does not make its other subjects needed.
        if was_selected or path[0] != "subjects":
            yield target
    pod = kinds.POD_TEMPLATES.get(ref.kind)
    if pod is not None and not dig(obj, *pod, "spec", "serviceAccountName"):
        yield Ref(kinds.SERVICE_ACCOUNT, ref.namespace, "default")
