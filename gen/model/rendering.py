"""What `render` makes of an environment, before it is laid out as files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from gen.appliers.applier import Applier
from gen.errors import InputError
from gen.kube.objects import Obj, Ref
from gen.model import names
from gen.model.chart_summary import ChartSummary
from gen.model.manifest import Finished, Manifest
from gen.model.memo import Memo
from gen.model.steps import Steps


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
    existing: Mapping[str, Ref] = field(default_factory=dict)  # the user's own sync objects, by app
    steps: Steps = field(default_factory=Steps)  # as they are to be saved
    wanted: Mapping[Ref, Manifest] = field(default_factory=dict)  # the manifests before any step holds or drops them
    old_names: Mapping[str, str] = field(default_factory=dict)  # of the renamed apps and their stages, by the new ones
    finished: Mapping[Ref, Finished] = field(default_factory=dict)  # which need not be among the manifests
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)
    is_without_owners: bool = False
    # What reading the cluster, or adopting, may yet mend. Where there are any, the manifests are a best guess: good
    # enough to learn what to read, and never to be saved.
    problems: tuple[InputError, ...] = ()

    def raise_for_problems(self) -> None:
        if self.problems:
            raise self.problems[0]

    def source_app(self, manifest: Manifest) -> str:
        """Return the app in the overlay from which a manifest comes."""
        app = manifest.moving_to or manifest.app
        return self.stage_apps.get(app, app)

    def sync_name_of(self, app: str) -> str:
        return self.existing[app].name if app in self.existing else names.sync_name(self.env, app)

    def sync_object_of(self, app: str, live: Mapping[Ref, Obj]) -> Obj | None:
        """Return the Application or Kustomization of an app. One of the user's own is taken from the live objects."""
        if app in self.existing:
            return live.get(self.existing[app])
        name = names.sync_name(self.env, app)
        for ref, obj in self.sync.items():
            if ref.name == name:
                return obj
        return None
