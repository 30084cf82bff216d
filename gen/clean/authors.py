"""Tells people's tools from the cluster's own components, by the names of their field managers."""

import re
from collections.abc import Sequence

from gen.apiserver.managed_fields import Manager
from gen.appliers import APPLIERS

# Programs that write only what a person told them to, besides kubectl and the appliers.
_COMMAND_LINES = frozenset({"helm", "oc", "before-first-apply"})
_CONSOLES = frozenset({"k9s", "dashboard", "headlamp", "Mozilla"})
_PEOPLES_TOOLS = _COMMAND_LINES.union(
    _CONSOLES, *({applier.field_manager, *applier.other_field_managers} for applier in APPLIERS.values())
)
_CLUSTER_COMPONENTS = re.compile(
    r"kube-apiserver|kube-controller-manager|kube-scheduler|kubelet|clusterrole-aggregation-controller"
    r"|api-priority-and-fairness-.*"
)
# Labelling or restarting something does not make it yours.
_TOUCHING_COMMANDS = frozenset({"kubectl-label", "kubectl-annotate", "kubectl-rollout"})
_EDITING_COMMANDS = frozenset({"kubectl-patch", "kubectl-edit"})


def is_person(manager: Manager) -> bool:
    return manager.name.startswith("kubectl") or manager.name in _PEOPLES_TOOLS


def is_cluster(manager: Manager) -> bool:
    return bool(_CLUSTER_COMPONENTS.fullmatch(manager.name))


def creators(managers: Sequence[Manager]) -> Sequence[Manager]:
    """Return the managers that count when we ask whose work an object is."""
    substantial = [manager for manager in managers if not _only_touched(manager)]
    wrote_content = any(set(manager.fields) - {"f:metadata"} for manager in substantial)
    return substantial if wrote_content else managers


def authors(managers: Sequence[Manager]) -> list[Manager]:
    """Return the managers whose fields belong in git, given that the object does."""
    if any(map(is_person, creators(managers))):
        return [manager for manager in managers if is_person(manager)]
    # The user opted in to a program's object, so that program stands in for a person.
    return [manager for manager in managers if not is_cluster(manager)] or list(managers)


def _only_touched(manager: Manager) -> bool:
    edited_metadata = manager.name in _EDITING_COMMANDS and set(manager.fields) <= {"f:metadata"}
    return edited_metadata or manager.name in _TOUCHING_COMMANDS or bool(manager.subresource)
