"""Tells people's tools from the cluster's own components and from other programs, by their field managers."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from gen.apiserver.managed_fields import LAST_APPLIED, FieldTree, Manager
from gen.appliers import APPLIERS
from gen.clean import deploy_tools
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, annotations, dig

# Programs that write only what a person told them to, besides kubectl, the appliers and the deploy tools.
_COMMAND_LINES = frozenset({"helm", "oc", "before-first-apply"})
_CONSOLES = frozenset({"k9s", "dashboard", "headlamp", "Mozilla"})
_PEOPLES_TOOLS = _COMMAND_LINES.union(
    _CONSOLES, *({applier.field_manager, *applier.other_field_managers} for applier in APPLIERS.values())
)
_CLUSTER_COMPONENTS = re.compile(
    r"kube-apiserver|kube-controller-manager|kube-scheduler|kubelet|clusterrole-aggregation-controller"
    r"|api-priority-and-fairness-.*"
    r"|k3s"  # all of those in one program
)
# Labelling or restarting something does not make it yours.
_TOUCHING_COMMANDS = frozenset({"kubectl-label", "kubectl-annotate", "kubectl-rollout"})
_EDITING_COMMANDS = frozenset({"kubectl-patch", "kubectl-edit"})
_NEVER_CREATING = _TOUCHING_COMMANDS | _EDITING_COMMANDS | {"kubectl-set", "k9s"}
# OpenShift gives every ServiceAccount a pull secret.
_PULL_SECRET_CONTROLLERS = ("openshift.io/image-registry-pull-secrets", "openshift-controller-manager")

# A field that an object has from its creation on, and that programs do not rewrite. Its manager made the object.
_FIRST_FIELDS: dict[Kind, tuple[str, ...]] = {
    kinds.API_SERVICE: ("f:spec", "f:group"),
    kinds.CLUSTER_ROLE_BINDING: ("f:roleRef",),
    kinds.CRD: ("f:spec", "f:group"),
    kinds.CRON_JOB: ("f:spec", "f:jobTemplate", "f:spec", "f:template", "f:spec", "f:restartPolicy"),
    kinds.DAEMON_SET: ("f:spec", "f:selector"),
    kinds.DEPLOYMENT: ("f:spec", "f:selector"),
    kinds.HPA: ("f:spec", "f:scaleTargetRef"),
    kinds.JOB: ("f:spec", "f:template", "f:spec", "f:restartPolicy"),
    kinds.POD: ("f:spec", "f:restartPolicy"),
    kinds.PVC: ("f:spec", "f:accessModes"),
    kinds.REPLICA_SET: ("f:spec", "f:selector"),
    kinds.ROLE_BINDING: ("f:roleRef",),
    kinds.SECRET: ("f:type",),
    kinds.SERVICE: ("f:spec", "f:sessionAffinity"),
    kinds.STATEFUL_SET: ("f:spec", "f:selector"),
    kinds.STORAGE_CLASS: ("f:provisioner",),
}


def is_person(manager: Manager) -> bool:
    if manager.name == "openshift-apiserver":  # which makes the Namespace for `oc new-project`
        return dig(manager.fields, "f:metadata", "f:annotations", "f:openshift.io/requester") is not None
    return _is_peoples_tool(manager.name)


@lru_cache(maxsize=1024)
def _is_peoples_tool(name: str) -> bool:
    return name.startswith("kubectl") or name in _PEOPLES_TOOLS or deploy_tools.is_tool(name)


def is_cluster(manager: Manager) -> bool:
    return bool(_CLUSTER_COMPONENTS.fullmatch(manager.name))


def only_edits(manager: Manager) -> bool:
    """Say whether a manager is one that changes objects and never creates one."""
    return manager.name in _NEVER_CREATING or bool(manager.subresource)


def creators(managers: Sequence[Manager]) -> Sequence[Manager]:
    """Return the managers that count when we ask whose work an object is."""
    managers = [manager for manager in managers if not _only_added_pull_secret(manager)]
    substantial = [manager for manager in managers if not _only_touched(manager)]
    wrote_content = any(set(manager.fields) - {"f:metadata"} for manager in substantial)
    return substantial if wrote_content else managers


def authors(managers: Sequence[Manager]) -> list[Manager]:
    """Return the managers whose fields belong in git, given that the object does."""
    if any(map(is_person, creators(managers))):
        return [manager for manager in managers if is_person(manager)]
    # The user opted in to a program's object, so that program stands in for a person.
    managers = [manager for manager in managers if not _only_added_pull_secret(manager)]
    return [manager for manager in managers if not is_cluster(manager)] or managers


def controllers(kind: Kind, managers: Sequence[Manager]) -> list[Manager]:
    """Return the programs that wrote to an object which somebody else made.

    A program that made the object is none of them, however much people have changed since. A backup tool that restored
    it is such a program, and so is a script.
    """
    if all(is_cluster(each) or (is_person(each) and _is_surely_a_person(each)) for each in managers):
        return []
    people = authors(managers)
    if len(people) > 1 and any(_is_surely_a_person(each) and not only_edits(each) for each in people):
        people = [each for each in people if _is_surely_a_person(each)]
    programs = [each for each in managers if each not in people and not is_cluster(each) and not each.subresource]
    if all(map(only_edits, people)):
        return [program for program in programs if _only_added_pull_secret(program)]
    return [program for program in programs if not made_the_object(kind, program, people)]


def programs_that_made(kind: Kind, managers: Sequence[Manager]) -> list[Manager]:
    """Return the programs that made an object which people have only edited."""
    people = authors(managers)
    if not all(map(only_edits, people)):
        return []
    programs = (each for each in managers if each not in people and not is_cluster(each) and not each.subresource)
    return [program for program in programs if made_the_object(kind, program, people)]


def made_the_object(kind: Kind, manager: Manager, others: Sequence[Manager]) -> bool:
    """Say whether a manager's fields show that it created the object, and did not add to the work of `others`."""
    if kind in _FIRST_FIELDS and dig(manager.fields, *_FIRST_FIELDS[kind]) is not None:
        return True
    if kind == kinds.SERVICE_ACCOUNT:  # which is complete with nothing in it
        return False
    for name, tree in manager.fields.items():
        if name == "f:metadata" or not (_began(tree) or _applied_first(kind, name, manager, others)):
            continue
        # People make an object with a mark and no content, for a controller to fill.
        was_made_empty = any(map(_wrote_first_marks, others)) and not any(name in other.fields for other in others)
        if not was_made_empty:
            return True
    return False


def last_applied(live: Obj) -> Obj | None:
    """Return the manifest that `kubectl apply` or kapp recorded on an object, if there is one."""
    text = annotations(live).get(LAST_APPLIED) or annotations(live).get(deploy_tools.KAPP_ORIGINAL)
    try:
        manifest = json.loads(text or "")
    except (ValueError, RecursionError):
        return None
    return manifest if isinstance(manifest, dict) else None


def _is_surely_a_person(manager: Manager) -> bool:
    return not deploy_tools.PYTHON_CLIENT.fullmatch(manager.name)


def _began(tree: FieldTree | None) -> bool:
    """Say whether a manager brought this mapping or list into being."""
    return "." in (tree or ())


def _applied_first(kind: Kind, name: str, manager: Manager, others: Sequence[Manager]) -> bool:
    """Say whether a manager must have begun a top-level mapping. Only an update leaves a sign of that."""
    if manager.operation != "Apply" or (kind.builtin and kind != kinds.CONFIG_MAP):
        return False
    return not any(other.operation == "Apply" or _began(other.fields.get(name)) for other in others)


def _wrote_first_marks(manager: Manager) -> bool:
    marks = (dig(manager.fields, "f:metadata", name) for name in ("f:labels", "f:annotations"))
    return not only_edits(manager) and (manager.operation == "Apply" or any(map(_began, marks)))


def _only_touched(manager: Manager) -> bool:
    edited_metadata = manager.name in _EDITING_COMMANDS and set(manager.fields) <= {"f:metadata"}
    return edited_metadata or manager.name in _TOUCHING_COMMANDS or bool(manager.subresource)


def _only_added_pull_secret(manager: Manager) -> bool:
    if not manager.name.startswith(_PULL_SECRET_CONTROLLERS):
        return False
    return set(manager.fields) <= {"f:metadata", "f:secrets", "f:imagePullSecrets"}
