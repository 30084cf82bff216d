"""`cluster.lock`: the live facts that `render` needs, so that it never needs the cluster.

It holds only what `observe` can find again. The rest is in `decisions.py`.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from pydantic import with_config

from gen.fields import FILE_RULES, RefKey
from gen.kube.objects import Kind, Obj, Ref


@dataclass(frozen=True, kw_only=True)
class ClusterId:
    """Which cluster this is. Either part is None where it could not be learnt."""

    uid: str | None = None  # of the kube-system Namespace
    ca: str | None = None  # "sha256:" and the digest of the first CA certificate, for those who may not see kube-system

    def is_same_as(self, other: "ClusterId") -> bool | None:
        """Say whether both are one cluster, or return None where they have nothing to compare."""
        if self.uid and other.uid:  # which goes first, since a CA can be rotated or shared
            return self.uid == other.uid
        if self.ca and other.ca:
            return self.ca == other.ca
        return None


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """Kinds that were listed in full."""

    namespaces: tuple[str, ...] = ()  # `*` is all of them. Cluster-scoped kinds have none.
    kinds: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Installed:
    """What cannot change about a component's live object without replacing it."""

    name: str
    namespace: str = ""
    selector: dict[str, Any] | None = None
    pod_labels: dict[str, str] = field(default_factory=dict)
    containers: dict[str, str] = field(default_factory=dict)  # the last part of each one's image, by its name


@dataclass(frozen=True, kw_only=True)
class ComponentFacts:
    rule: str  # a digest of how the template recognised the component
    found: tuple[Installed, ...] = ()
    unknown: str | None = None  # why finding nothing proves nothing
    is_applied: bool = False  # whether we had applied it already when this lock first saw it


@dataclass(frozen=True, kw_only=True)
class AppFacts:
    version: str | None = None
    components: dict[str, ComponentFacts] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class HeldImage:
    """An image that a patch or an override gives, and the version of the app that it was first seen with."""

    object: RefKey
    image: str
    version: str
    in_place_of: str = ""  # what the app's source gave at that version, if that is known


@dataclass(frozen=True, kw_only=True)
class OwnerIdentity:
    object: RefKey
    api_version: str
    uid: str

    @property
    def ref(self) -> Ref:
        return Ref.parse(self.object)


class HandoverStep(IntEnum):
    CREATE = 1  # the new owner
    DEMOTE = 2  # the old owner, in each dependent's references
    DROP = 3  # the references to the old owner
    UNPROTECT = 4  # the old owner, so that it can be pruned
    REMOVE = 5  # the old owner from git
    DONE = 6


@dataclass(frozen=True, kw_only=True)
class OwnerFacts:
    declaration: str  # a digest of the declaration that these facts are about
    owner: OwnerIdentity | None = None
    step: HandoverStep | None = None
    # Dependents whose demoted reference sets `blockOwnerDeletion`, so as to differ from the live one.
    blocking: tuple[RefKey, ...] = ()
    # Dependents that come from another owner's previous one, and list that too while its handover is at step 2.
    arriving: dict[RefKey, OwnerIdentity] = field(default_factory=dict)
    contested: dict[RefKey, str] = field(default_factory=dict)  # dependents that must not refer to it, and why
    blockers: tuple[str, ...] = ()  # what keeps the handover at this step

    @property
    def has_retired_previous_owner(self) -> bool:
        return self.step is not None and self.step >= HandoverStep.REMOVE


@dataclass(frozen=True, kw_only=True)
class BundleId:
    name: str
    version: str
    image: str = ""


@dataclass(frozen=True, kw_only=True)
class OperatorFacts:
    bundle: BundleId | None = None
    through: RefKey | None = None  # the ClusterExtension, BundleDeployment or Subscription that has it
    namespace: str | None = None
    service_account: str | None = None
    unknown: str | None = None  # why what is installed cannot be told
    own_namespace: str | None = None  # the ClusterExtension's, if it has yet to be made or we made it
    others_namespace: str | None = None  # that of a new ClusterExtension, if somebody else made it

    @property
    def holder(self) -> Ref | None:
        return Ref.parse(self.through) if self.through else None


@dataclass(frozen=True, kw_only=True)
class SubscriptionFacts:
    object: RefKey
    spec: dict[str, Any]  # its `name` and `channel`
    is_ours: bool = False
    is_managed: bool = True  # by us or by ODLM
    do_not_uninstall: bool = False
    # Annotations of known requests that another manager holds. To remove one, we first overwrite it.
    foreign_keys: tuple[str, ...] = ()

    @property
    def ref(self) -> Ref:
        return Ref.parse(self.object)


@dataclass(frozen=True, kw_only=True)
class OlmFacts:
    operators: dict[str, OperatorFacts] = field(default_factory=dict)  # by package
    requests: dict[RefKey, Any] = field(default_factory=dict)  # `spec.requests` of OperandRequests never in git
    registries: dict[RefKey, Any] = field(default_factory=dict)  # `spec.operators` of such OperandRegistries
    subscriptions: tuple[SubscriptionFacts, ...] = ()
    operator_groups: tuple[str, ...] = ()  # namespaces that have one of somebody else's
    own_groups: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the targets of ours, by namespace
    unread: str | None = None  # why there may be requests that we have not seen


def defaults_key(obj: Obj) -> str:
    return f"{obj['apiVersion']}/{obj['kind']}"


@with_config(FILE_RULES)
@dataclass(frozen=True, kw_only=True)
class Lock:
    cluster: ClusterId = field(default_factory=ClusterId)
    # By label, the objects that have it live but not in git. `render` must not give it another value.
    outside_labels: dict[str, tuple[RefKey, ...]] = field(default_factory=dict)
    autoscaled: tuple[RefKey, ...] = ()  # workloads under an autoscaler that is not in git
    # For custom kinds whose CRDs are not in git, a schema of the defaults that the applier must find in manifests.
    needed_defaults: dict[str, dict[str, Any]] = field(default_factory=dict)  # by `defaults_key`
    applier_lacks: tuple[str, ...] = ()  # features that our sync objects use, and its version does not have
    apps: dict[str, AppFacts] = field(default_factory=dict)
    held_images: tuple[HeldImage, ...] = ()
    outside_secrets: tuple[RefKey, ...] = ()  # those of release files whose live values a sync must not touch
    served_owners: dict[str, str] = field(default_factory=dict)  # by kind, where the declared API version is not served
    owners: dict[str, OwnerFacts] = field(default_factory=dict)  # by app, or by `APP/INSTANCE`
    olm: OlmFacts = field(default_factory=OlmFacts)
    read: tuple[Coverage, ...] = ()

    def scopes(self) -> dict[Kind, bool]:
        """Return whether each kind that was read is namespaced."""
        return {Kind.parse(kind): bool(entry.namespaces) for entry in self.read for kind in entry.kinds}
