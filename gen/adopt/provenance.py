"""Finds out whose work a live object is. Each check returns the reason to leave it out, if it finds one.

They go by field managers and owners. Names count only where the managers do not tell.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from gen.adopt.distributions import Installers, edits_by_people, is_for_people
from gen.adopt.views import Views
from gen.apiserver.managed_fields import LAST_APPLIED, managers_of
from gen.appliers import tracker_of
from gen.appliers.applier import Applier
from gen.clean import deploy_tools, helm_marks
from gen.clean.authors import creators, is_cluster, is_person
from gen.clean.injected import is_generated_pull_secret
from gen.clean.written_version import are_versions_alike, written_versions
from gen.kube import controllers, kinds
from gen.kube.objects import Kind, Obj, Ref, annotations, dig, labels, version_of
from gen.kube.paths import find
from gen.kube.references import bound_accounts, defined_kind, referenced_objects
from gen.model import names, reasons
from gen.model.layout import Layout
from gen.model.reasons import Reason
from gen.model.snapshot import Snapshot
from gen.secrets.external import SEED_LABEL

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
_PULL_SECRET_ANNOTATION = "openshift.io/internal-registry-pull-secret-ref"


class Provenance:
    def __init__(self, snapshot: Snapshot, env: str, applier: Applier) -> None:
        self._objects = snapshot.objects
        self._resources = snapshot.resources
        self._env = env
        self._applier = applier
        self._views = Views(snapshot)
        self._installers = Installers(snapshot)

    def reasons_against(self, obj: Obj, maker_in_git: Ref | None = None) -> Iterator[Reason]:
        """Yield every reason to leave the object, the weightiest first."""
        checks: tuple[Callable[[Obj], Reason | None], ...] = (
            _runtime,
            self._views.reason_against,
            _owned,
            _helm_record,
            _tool_record,
            self._cluster_made,
            self._applied_by_another,
            _helm_hook,
            _finished,
            _add_on,
            self._installed_by_provider,
            self._owned_without_reference,
            partial(self._made_by_controller, maker_in_git=maker_in_git),
            _unknown_manager,
            self._in_other_version,
            self._harmed_by_sync,
        )
        for check in checks:
            if reason := check(obj):
                yield reason

    def reason_to_remove(self, obj: Obj) -> Reason | None:
        """Return why an object that is in git should not be there, if it is a view or a provider's."""
        return self._views.reason_against(obj) or self._installed_by_provider(obj)

    def _harmed_by_sync(self, obj: Obj) -> Reason | None:
        if helm_marks.hook_of(obj):  # which has a reason of its own
            return None
        mark = self._applier.why_not_adoptable(obj)
        return Reason(reasons.HARMED_BY_SYNC, mark) if mark else None

    def _installed_by_provider(self, obj: Obj) -> Reason | None:
        distribution = self._installers.distribution_of(obj)
        return Reason(reasons.PROVIDER, distribution, edits_by_people(obj)) if distribution else None

    def _owned_without_reference(self, obj: Obj) -> Reason | None:
        """Leave out the children of operators that run Helm or Ansible, and so look like people."""
        if chart := self._installers.chart_object_of(obj):
            return Reason(reasons.OWNED, f"{chart.kind.name} {chart.name}")
        if owner := annotations(obj).get("operator-sdk/primary-resource"):
            kind = annotations(obj).get("operator-sdk/primary-resource-type", "").partition(".")[0]
            return Reason(reasons.OWNED, f"{kind} {owner}".strip())
        return None

    def _made_by_controller(self, obj: Obj, maker_in_git: Ref | None) -> Reason | None:
        ref = Ref.of(obj)
        if ref.kind != kinds.SECRET:
            return None
        if source := maker_in_git or self._makers.get(ref):
            return Reason(reasons.CONTROLLER_MADE, f"from {source}")
        maker = controllers.maker_of(obj)
        return Reason(reasons.CONTROLLER_MADE, maker) if maker else None

    @cached_property
    def _makers(self) -> dict[Ref, Ref]:
        """The live object from which each Secret is made. Those that we applied count only while they are in git."""
        others = (obj for obj in self._objects.values() if names.APP_LABEL not in labels(obj))
        return controllers.makers_among(others)

    def _in_other_version(self, obj: Obj) -> Reason | None:
        """Leave out a custom object that could not be read in the version that people wrote, as from a dump."""
        kind = Kind.of(obj)
        if kind.builtin:
            return None
        version = version_of(obj["apiVersion"])
        written = written_versions(obj)
        crd = self._crds.get(kind)
        if self._resources and kind in self._resources:
            written = [each for each in written if each in self._resources[kind].versions]
        elif crd:
            served = [each.get("name") for _, each in find(crd, "spec.versions[]") if each.get("served")]
            written = [each for each in written if each in served]
        if not written or version in written or are_versions_alike(crd, version, written[0]):
            return None
        return Reason(reasons.OTHER_VERSION, f"written in {written[0]}, and read in {version}")

    @cached_property
    def _crds(self) -> dict[Kind, Obj]:
        return {defined_kind(obj): obj for ref, obj in self._objects.items() if ref.kind == kinds.CRD}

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
        """The ServiceAccounts in kube-system that people's workloads run as, and any that their bindings name."""
        accounts = set()
        for ref, obj in self._objects.items():
            if ref.namespace != "kube-system" and ref.kind not in (kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING):
                continue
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
    settings = set(obj) - {"apiVersion", "kind", "metadata", "secrets", "imagePullSecrets"}
    pull_secrets = [each for _, each in find(obj, "imagePullSecrets[]") if not is_generated_pull_secret(each)]
    marks = [key for key in (*labels(obj), *annotations(obj)) if key != _PULL_SECRET_ANNOTATION]
    return not (settings or pull_secrets or marks)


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


def _tool_record(obj: Obj) -> Reason | None:
    tool = deploy_tools.record_of(obj)
    return Reason(reasons.TOOL_RECORD, tool) if tool else None


def _helm_hook(obj: Obj) -> Reason | None:
    hook = helm_marks.hook_of(obj)
    return Reason(reasons.HELM_HOOK, hook) if hook else None


def _finished(obj: Obj) -> Reason | None:
    kind = Kind.of(obj)
    if SEED_LABEL in labels(obj):
        return Reason(reasons.FINISHED, "`seed-store` printed it, to be run once")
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
    mode = labels(obj).get("addonmanager.kubernetes.io/mode")
    if mode is None or (mode == "EnsureExists" and is_for_people(obj)):
        return None
    return Reason(reasons.ADD_ON, edit=edits_by_people(obj))


def _unknown_manager(obj: Obj) -> Reason | None:
    writers = creators(managers_of(obj))
    unknown = sorted({each.name for each in writers if not is_cluster(each)})
    if not unknown or any(map(is_person, writers)):
        return None
    return Reason(reasons.UNKNOWN_MANAGER, ", ".join(unknown))
