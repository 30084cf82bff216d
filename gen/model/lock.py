"""`cluster.lock`: the live facts that `render` needs, so that it never needs the cluster."""

from enum import IntEnum
from typing import Any, Literal

from gen import yaml
from gen.kube.objects import Kind
from gen.model.olm_settings import OlmFacts
from gen.model.parsing import Model, RefKey

HEADER = "# Facts about the cluster, written by gitops-gen. Do not edit.\n"


class ClusterId(Model):
    uid: str | None = None
    """Of the kube-system Namespace."""
    ca: str | None = None
    """The fingerprint of the server's CA, for readers who may not see kube-system."""


class Coverage(Model):
    """Kinds that were listed in full."""

    namespaces: tuple[str, ...] = ()
    """`*` is all of them. Cluster-scoped kinds have none."""
    kinds: tuple[str, ...]


class Installed(Model):
    """What cannot change about a live part without replacing it."""

    name: str
    namespace: str = ""
    selector: dict[str, Any] | None = None
    pod_labels: dict[str, str] = {}
    containers: dict[str, str] = {}
    """The last part of each one's image, by its name."""


class ComponentFacts(Model):
    rule: str
    found: tuple[Installed, ...] = ()
    unknown: str | None = None
    """Why finding nothing proves nothing."""


class AppFacts(Model):
    version: str | None = None
    components: dict[str, ComponentFacts] = {}


class OwnerIdentity(Model):
    object: RefKey
    api_version: str
    uid: str


class Step(IntEnum):
    CREATE = 1
    DEMOTE = 2
    DROP = 3
    UNPROTECT = 4
    REMOVE = 5
    DONE = 6


class OwnerFacts(Model):
    declaration: str
    owner: OwnerIdentity | None = None
    previous: OwnerIdentity | None = None
    step: Step | None = None
    settings: dict[str, Any] | None = None
    """The previous owner, as adoption would write it. The new one is converted from this."""
    blocking: tuple[RefKey, ...] = ()
    """Dependents whose demoted reference sets `blockOwnerDeletion`, so as to differ from the live one."""
    contested: dict[RefKey, str] = {}
    blockers: tuple[str, ...] = ()


class Lock(Model):
    version: Literal[1] = 1
    cluster: ClusterId = ClusterId()
    outside_labels: dict[str, tuple[RefKey, ...]] = {}
    """Labels that objects have live but not in git. `render` must not give them another value."""
    autoscaled: tuple[RefKey, ...] = ()
    """Workloads under an autoscaler that is not in git."""
    apps: dict[str, AppFacts] = {}
    owners: dict[str, OwnerFacts] = {}
    """By app, or by `APP/INSTANCE`."""
    olm: OlmFacts = OlmFacts()
    read: tuple[Coverage, ...] = ()

    def scopes(self) -> dict[Kind, bool]:
        """Whether each kind that was read is namespaced."""
        return {Kind.parse(kind): bool(entry.namespaces) for entry in self.read for kind in entry.kinds}

    def text(self) -> str:
        facts = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return HEADER + yaml.dump({"version": self.version, **facts})
