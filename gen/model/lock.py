"""`cluster.lock`: the live facts that `render` needs, so that it never needs the cluster."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from gen.kube import yaml
from gen.kube.objects import Kind
from gen.model.schema import Model

HEADER = "# Facts about the cluster, written by gitops-gen. Do not edit.\n"


def _ref_key(text: str) -> str:
    if text.count("/") != 2:
        raise ValueError("should be KIND/NAMESPACE/NAME")
    return text


RefKey = Annotated[str, AfterValidator(_ref_key)]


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


class Lock(Model):
    version: Literal[1] = 1
    cluster: ClusterId = ClusterId()
    outside_labels: dict[str, tuple[RefKey, ...]] = {}
    """Labels that adopted objects have live but not in git. `render` must not give them another value."""
    autoscaled: tuple[RefKey, ...] = ()
    """Workloads under an autoscaler that is not in git."""
    read: tuple[Coverage, ...] = ()

    def scopes(self) -> dict[Kind, bool]:
        """Whether each kind that was read is namespaced."""
        return {Kind.parse(kind): bool(entry.namespaces) for entry in self.read for kind in entry.kinds}

    def text(self) -> str:
        facts = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return HEADER + yaml.dump({"version": self.version, **facts})
