"""Why an object is left out of git. The codes are part of the interface."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cause:
    code: str
    summary: str
    # An `adopt.include` rule overrules this only if it has one of these keys, so that a broad rule
    # such as `namespace: shop` does not sweep in ReplicaSets, or another application's objects.
    lifted_by: tuple[str, ...] = ()
    advice: str = ""


@dataclass(frozen=True)
class Reason:
    cause: Cause
    detail: str = ""  # what is particular to this object, but never one of its values
    edit: str = ""  # what people changed in an object that is not theirs
    remedy: tuple[str, ...] = ()  # lines for the user, with commands

    def __str__(self) -> str:
        text = f"{self.cause.summary}: {self.detail}" if self.detail else self.cause.summary
        return f"{text}; {self.edit}" if self.edit else text


_BY_NAME = "To take one anyway, give its kind and name under adopt.include in overlay.yaml."
_ANY_KEY = ("kind", "name", "namespace", "labels", "manager")

RUNTIME = Cause("runtime", "the cluster's record of itself")
TERMINATING = Cause("terminating", "being deleted")
READ_ONLY = Cause("read-only", "of a kind that cannot be written")
MIRROR = Cause("mirror", "a mirror of another object")
DELETED = Cause("deleted", "deleted from git", advice="To adopt one again, pass --restore KIND/NAME.")
EXCLUDED = Cause("excluded", "excluded in overlay.yaml")
OWNED = Cause("owned", "owned by another object", ("name",), _BY_NAME)
HELM_RECORD = Cause("helm-record", "Helm's record of a release")
TOOL_RECORD = Cause("tool-record", "a deploy tool's record of its state")
CLUSTER_MADE = Cause("cluster-made", "made by the cluster", ("name",), _BY_NAME)
OURS = Cause("rendered", "rendered by gitops-gen, and not from an adopted file")
MANAGED = Cause(
    "managed",
    "managed by another application",
    ("name", "managed_by"),
    "To take them over, add `- managedBy: KIND/NAME`, as it is shown here, under adopt.include in overlay.yaml.",
)
HELM_HOOK = Cause("helm-hook", "a Helm hook, which Argo CD would run on every sync", ("kind", "name"), _BY_NAME)
HARMED_BY_SYNC = Cause(
    "harmed-by-sync",
    "marked so that the applier would delete it, or fail",
    ("name",),
    "Remove that annotation with `kubectl annotate KIND/NAME KEY-`, then adopt again.",
)
FINISHED = Cause("finished", "would run again", ("kind", "name"), _BY_NAME)
CONTROLLER_MADE = Cause("controller-made", "a Secret that a controller makes", ("name",), _BY_NAME)
UNKNOWN_MANAGER = Cause(
    "unknown-manager",
    "written only by an unknown manager",
    _ANY_KEY,
    "If that is people's work, add `- manager: NAME` under adopt.include in overlay.yaml.",
)
ADD_ON = Cause("add-on", "kept in place by the cluster's add-on manager", ("name", "labels"), _BY_NAME)
PROVIDER = Cause("provider", "installed by the cluster's provider", ("name", "labels", "manager"), _BY_NAME)
OTHER_VERSION = Cause(
    "other-version",
    "read in another API version than people wrote",
    ("kind", "name"),
    "That version may lack their fields. Dump it with `kubectl get PLURAL.VERSION.GROUP`, or include its kind.",
)
SECRET = Cause("secret", "a Secret", advice="Create it by other means before you rebuild the cluster.")
CREDENTIAL = Cause(
    "credential",
    "seems to hold a credential",
    advice="Move the value into a Secret, or give the object's kind, name and field under adopt.allowCredentials "
    "in overlay.yaml.",
)
UNAPPLIABLE = Cause(
    "unappliable", "cannot be applied as it is", advice="Mend the field in the cluster, then adopt again."
)
HELD_BACK = Cause(
    "held-back",
    "in a chart, and deleted from the output by a patch",
    advice="To adopt it, take that patch off the overlay's list, and adopt again.",
)
NOT_LIVE = Cause("not-live", "in the chart, and not in the cluster")
IN_OTHER_APP = Cause("in-other-app", "rendered by another app")
IN_OTHER_RELEASE = Cause("in-other-release", "part of another release")
NOT_SELECTED = Cause("not-selected", "does not match the label selector")
ELSEWHERE = Cause("elsewhere", "cluster-scoped, and serves none of these namespaces alone", advice="Adopt it with -A.")
