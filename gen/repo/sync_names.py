"""Refuses a name that two environments would both give to an object of one applier.

The app `eu-shop` of `prod` and the app `shop` of `prod-eu` are both `prod-eu-shop`, and would overwrite each other.
"""

from dataclasses import dataclass

from gen.errors import InputError
from gen.kube.objects import Ref
from gen.model import names
from gen.model.lock import ClusterId
from gen.model.overlay import Overlay
from gen.model.rendering import Rendering
from gen.model.sources import Sources
from gen.repo.loading import load_cluster_id, load_overlay
from gen.repo.project import Environment, Project

_KEPT_WHEN_SHORTENED = 54  # characters of a long name
_THE_APPLIERS_OWN_CLUSTER = ({"server": "https://kubernetes.default.svc"}, {"name": "in-cluster"})


@dataclass(frozen=True)
class SyncNames:
    """The applier's objects of one environment, with what tells its applier from another's."""

    env: str
    refs: tuple[Ref, ...]
    overlay: Overlay
    cluster: ClusterId

    @classmethod
    def of(cls, sources: Sources, rendering: Rendering) -> "SyncNames":
        return cls(sources.env, tuple(rendering.sync), sources.overlay, sources.facts.cluster)

    def check(self, project: Project) -> None:
        """Raise an error if another environment's output has one of these objects for the same applier."""
        for name in project.environment_names():
            if name == self.env:
                continue
            other = Environment(project, name)
            prefix, root = f"{name}-"[:_KEPT_WHEN_SHORTENED], names.root_sync_name(name)
            candidates = [ref for ref in self.refs if ref.name.startswith(prefix) or ref.name == root]
            clashes = [ref for ref in candidates if project.exists(other.layout.sync_manifest(ref))]
            if clashes and self._may_share_applier(other):
                title = self.overlay.applier.applier.title
                raise InputError(
                    f"environments {self.env} and {name} both have {clashes[0]}, and may share one {title}",
                    "Rename the app in one of them, and render both. If each cluster runs its own applier, "
                    "set `context` in both overlays.",
                )

    def _may_share_applier(self, other: Environment) -> bool:
        """Say whether one applier may serve both. Two are known to be apart only if each runs in its own cluster."""
        overlay = load_overlay(other)
        if not (_runs_in_its_cluster(self.overlay) and _runs_in_its_cluster(overlay)):
            return True
        is_one_cluster = self.cluster.is_same_as(load_cluster_id(other))
        if is_one_cluster is not None:
            return is_one_cluster
        return not (self.overlay.context and overlay.context) or self.overlay.context == overlay.context


def _runs_in_its_cluster(overlay: Overlay) -> bool:
    destination = overlay.applier.model_dump(exclude_none=True).get("destination")
    return destination is None or destination in _THE_APPLIERS_OWN_CLUSTER
