"""What `render` makes of an environment, before it is laid out as files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gen.appliers.applier import Applier
from gen.errors import InputError
from gen.kube.objects import Obj, Ref
from gen.model import names
from gen.model.manifest import Manifest


@dataclass(frozen=True, kw_only=True)
class Rendering:
    env: str
    applier: Applier
    manifests: Mapping[Ref, Manifest]
    apps: tuple[str, ...]  # those with no objects too
    sync: Mapping[Ref, Obj]  # the applier's own objects
    has_repository: bool  # without one, `sync` says what the applier would do but cannot be written
    autoscaled: Collection[Ref]
    pending: tuple[str, ...]  # steps that wait for a sync
    warnings: tuple[str, ...]
    # What reading the cluster, or adopting, may yet mend. Where there are any, the manifests are a best guess: good
    # enough to learn what to read, and never to be saved.
    problems: tuple[InputError, ...] = ()

    def raise_for_problems(self) -> None:
        if self.problems:
            raise self.problems[0]

    def sync_object_of(self, app: str) -> Obj | None:
        """Return the Application or Kustomization of an app."""
        name = names.sync_name(self.env, app)
        for ref, obj in self.sync.items():
            if ref.name == name:
                return obj
        return None
