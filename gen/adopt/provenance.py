"""Finds out whose work a live object is. Each check returns the reason to leave it out, if it finds one.

They go by field managers and owners. Names count only where there are no managers to ask.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

from gen.apiserver.managed_fields import LAST_APPLIED, managers_of
from gen.appliers import tracker_of
from gen.clean import helm_marks
from gen.clean.authors import creators, is_cluster, is_person
from gen.kube import kinds
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels
from gen.kube.references import bound_accounts, referenced_objects
from gen.model import names, reasons
from gen.model.layout import Layout
from gen.model.reasons import Reason
from gen.model.snapshot import Snapshot

# How to know the cluster's own objects in a dump that has no managedFields.
_CLUSTER_MARKS = frozenset(
    {
        "apf.kubernetes.io/autoupdate-spec",
        "kube-aggregator.kubernetes.io/automanaged",
        "kubernetes.io/bootstrapping",
        "pv.kubernetes.io/provisioned-by",
    }
)
_CLUSTER_NAMES = {
    "ConfigMap": {
        "kube-root-ca.crt",
        "extension-apiserver-authentication",
        "kube-apiserver-legacy-service-account-token-tracking",
    },
    "Namespace": {"default", "kube-node-lease", "kube-public", "kube-system"},
    "PriorityClass": {"system-cluster-critical", "system-node-critical"},
    "ServiceCIDR": {"kubernetes"},
}


class Provenance:
    def __init__(self, snapshot: Snapshot, env: str) -> None:
        self._objects = snapshot.objects
        self._env = env

    def reasons_against(self, obj: Obj) -> Iterator[Reason]:
        """Yield every reason to leave the object, the weightiest first."""
        checks: tuple[Callable[[Obj], Reason | None], ...] = (
            _runtime,
            _owned,
            _helm_record,
            self._cluster_made,
            self._applied_by_another,
            _helm_hook,
            _finished,
            _add_on,
            _unknown_manager,
        )
        for check in checks:
            if reason := check(obj):
                yield reason

    def _cluster_made(self, obj: Obj) -> Reason | None:
        writers = creators(managers_of(obj))
        if not writers:
            return Reason(reasons.CLUSTER_MADE) if self._looks_cluster_made(obj) else None
        if all(map(is_cluster, writers)):
            return Reason(reasons.CLUSTER_MADE, ", ".join(sorted({writer.name for writer in writers})))
        return None

    def _looks_cluster_made(self, obj: Obj) -> bool:
        ref = Ref.of(obj)
        if LAST_APPLIED in annotations(obj):
            return False
        if ref.kind == kinds.SERVICE_ACCOUNT:
            # An account with nothing in it has no managers. Each built-in controller has one of those.
            is_a_controllers = ref.namespace == "kube-system" and ref not in self._accounts_in_use
            return _is_blank_account(obj) and (ref.name == "default" or is_a_controllers)
        if ref.kind in (kinds.SERVICE, kinds.ENDPOINTS, kinds.ENDPOINT_SLICE):
            service = self._objects.get(ref._replace(kind=kinds.SERVICE))
            is_generated = ref.kind != kinds.SERVICE and bool(dig(service, "spec", "selector"))
            return is_generated or (ref.namespace, ref.name) == ("default", "kubernetes")
        is_marked = not _CLUSTER_MARKS.isdisjoint([*labels(obj), *annotations(obj)])
        return is_marked or (ref.kind.builtin and ref.name in _CLUSTER_NAMES.get(ref.kind.name, ()))

    @cached_property
    def _accounts_in_use(self) -> set[Ref]:
        """The ServiceAccounts that people's workloads run as, or that their bindings name."""
        accounts = set()
        for ref, obj in self._objects.items():
            is_peoples = LAST_APPLIED in annotations(obj) or any(map(is_person, creators(managers_of(obj))))
            if is_peoples and ref.kind != kinds.SERVICE_ACCOUNT:
                accounts |= referenced_objects(obj, kinds.SERVICE_ACCOUNT) | bound_accounts(obj)
        return accounts

    def _applied_by_another(self, obj: Obj) -> Reason | None:
        if env := labels(obj).get(names.SYNC_LABEL):
            return Reason(reasons.OURS, Layout(env).sync)
        tracker = tracker_of(obj)
        app = labels(obj).get(names.APP_LABEL)
        if tracker and app and tracker.name == names.sync_name(self._env, app):
            return Reason(reasons.OURS, f"app {app}")
        return Reason(reasons.MANAGED, str(tracker)) if tracker else None


def _is_blank_account(obj: Obj) -> bool:
    settings = set(obj) - {"apiVersion", "kind", "metadata", "secrets"}
    return not (settings or labels(obj) or annotations(obj))


def _runtime(obj: Obj) -> Reason | None:
    if Kind.of(obj) in kinds.RUNTIME_KINDS:
        return Reason(reasons.RUNTIME)
    return Reason(reasons.TERMINATING) if dig(obj, "metadata", "deletionTimestamp") else None


def _owned(obj: Obj) -> Reason | None:
    """Leave out a controller's child, and an object whose file would need the uid of its owner."""
    for index, owner in enumerate(dig(obj, "metadata", "ownerReferences") or ()):
        reason = Reason(reasons.OWNED, f"{owner.get('kind')} {owner.get('name')}")
        if owner.get("controller"):
            return reason
        managers = managers_of(obj)
        people = [each for each in creators(managers) if is_person(each)]
        if not people or any(each.owns(obj, ("metadata", "ownerReferences", index)) for each in people):
            return reason
    return None


def _helm_record(obj: Obj) -> Reason | None:
    return Reason(reasons.HELM_RECORD) if helm_marks.is_release_record(obj) else None


def _helm_hook(obj: Obj) -> Reason | None:
    hook = helm_marks.hook_of(obj)
    return Reason(reasons.HELM_HOOK, hook) if hook else None


def _finished(obj: Obj) -> Reason | None:
    kind = Kind.of(obj)
    if kind == kinds.POD and dig(obj, "status", "phase") in ("Succeeded", "Failed"):
        return Reason(reasons.FINISHED, "it has finished")
    if kind != kinds.JOB:
        return None
    reached = {each.get("type") for each in dig(obj, "status", "conditions") or () if each.get("status") == "True"}
    if reached & {"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"}:
        return Reason(reasons.FINISHED, "it has finished")
    if dig(obj, "spec", "ttlSecondsAfterFinished") is not None:
        return Reason(reasons.FINISHED, "it deletes itself when it finishes, and the applier would recreate it")
    return None


def _add_on(obj: Obj) -> Reason | None:
    """Leave out what the add-on manager keeps in place. It runs kubectl, so only its label gives it away."""
    return Reason(reasons.ADD_ON) if "addonmanager.kubernetes.io/mode" in labels(obj) else None


def _unknown_manager(obj: Obj) -> Reason | None:
    writers = creators(managers_of(obj))
    unknown = sorted({each.name for each in writers if not is_cluster(each)})
    if not unknown or any(map(is_person, writers)):
        return None
    return Reason(reasons.UNKNOWN_MANAGER, ", ".join(unknown))
