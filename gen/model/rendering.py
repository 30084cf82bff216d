"""What `render` makes of an environment, before it is laid out as files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from gen.appliers.applier import Applier
from gen.errors import InputError
from gen.kube.objects import Obj, Ref
from gen.model import names
from gen.model.chart_summary import ChartSummary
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
    left_out: Mapping[Ref, Manifest] = field(default_factory=dict)  # the parts of charts that must not reach git
    patched_away: Collection[Ref] = ()  # the objects of charts that patches delete
    charts: Mapping[str, ChartSummary] = field(default_factory=dict)  # by app
    stage_apps: Mapping[str, str] = field(default_factory=dict)  # each with the app whose hooks it has
    taking_over: Collection[str] = ()  # the apps that may take objects over from our other apps
    # What reading the cluster, or adopting, may yet mend. Where there are any, the manifests are a best guess: good
    # enough to learn what to read, and never to be saved.
    problems: tuple[InputError, ...] = ()

    def raise_for_problems(self) -> None:
        if self.problems:
            raise self.problems[0]

    def source_app(self, manifest: Manifest) -> str:
        """Return the app in the overlay from which a manifest comes."""
        return self.stage_apps.get(manifest.app, manifest.app)

    def sync_object_of(self, app: str) -> Obj | None:
        """Return the Application or Kustomization of an app."""
        name = names.sync_name(self.env, app)
        for ref, obj in self.sync.items():
            if ref.name == name:
                return obj
        return None
