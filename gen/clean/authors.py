"""Tells people's tools from the cluster's own components, by the names of their field managers."""

import re
from collections.abc import Sequence

from gen.apiserver.managed_fields import Manager

# Programs that write only what a person told them to. The last few are web consoles and editors.
_PEOPLE = re.compile(
    r"kubectl.*|helm|oc|flux|flux-client-side-apply|before-first-apply"
    r"|kustomize-controller|helm-controller|argocd-controller|argocd-application-controller"
    r"|k9s|dashboard|headlamp|Mozilla"
)
_CLUSTER = re.compile(
    r"kube-apiserver|kube-controller-manager|kube-scheduler|kubelet|clusterrole-aggregation-controller"
    r"|api-priority-and-fairness-.*"
)
# Labelling or restarting something does not make it yours.
_TOUCHES = frozenset({"kubectl-label", "kubectl-annotate", "kubectl-rollout"})
_EDITS = frozenset({"kubectl-patch", "kubectl-edit"})


def is_person(manager: Manager) -> bool:
    return bool(_PEOPLE.fullmatch(manager.name))


def is_cluster(manager: Manager) -> bool:
    return bool(_CLUSTER.fullmatch(manager.name))


def makers(managers: Sequence[Manager]) -> Sequence[Manager]:
    """The managers that count when we ask whose work an object is."""
    substantial = [each for each in managers if not _only_touched(each)]
    wrote_content = any(set(each.fields) - {"f:metadata"} for each in substantial)
    return substantial if wrote_content else managers


def authors(managers: Sequence[Manager]) -> list[Manager]:
    """The managers whose fields belong in git, given that the object does."""
    if any(map(is_person, makers(managers))):
        return [each for each in managers if is_person(each)]
    # The user opted in to a program's object, so that program stands in for a person.
    return [each for each in managers if not is_cluster(each)] or list(managers)


def _only_touched(manager: Manager) -> bool:
    edited_metadata = manager.name in _EDITS and set(manager.fields) <= {"f:metadata"}
    return edited_metadata or manager.name in _TOUCHES or bool(manager.subresource)
