"""Everything that an environment's manifests are made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import join, normpath
from typing import Any

from gen.appliers.applier import Applier
from gen.kube.objects import Ref
from gen.model import names
from gen.model.app import AppSpec
from gen.model.capabilities import Capabilities
from gen.model.catalog import Catalog
from gen.model.decisions import Decisions
from gen.model.documents import Document, TextFile, digest_of
from gen.model.layout import Layout
from gen.model.lock import AppFacts, Lock
from gen.model.manifest import Finished, Manifest
from gen.model.memo import Memo
from gen.model.overlay import Overlay
from gen.model.parsing import Layer
from gen.model.records import Record
from gen.model.rendered_charts import RenderedChart
from gen.model.saved_schemas import SavedSchemas
from gen.model.steps import Steps
from gen.model.values import merge_values


@dataclass(frozen=True)
class Template:
    spec: AppSpec
    files: Mapping[str, TextFile]  # by their paths inside it


@dataclass(frozen=True)
class Sources:
    env: str
    overlay: Overlay  # merged with its bases
    sync_templates: Mapping[str, TextFile]
    lock: Lock | None = None  # None until a cluster has been read
    adopted: tuple[Document, ...] = ()
    empty_files: tuple[str, ...] = ()  # the adopted files that hold no object
    # The adopted objects that `render` has dealt with apart. They are not in `adopted`, and other commands have none.
    finished: Mapping[Ref, Finished] = field(default_factory=dict)
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)
    decisions: Decisions = field(default_factory=Decisions)
    steps: Steps = field(default_factory=Steps)
    are_steps_observed: bool = False  # by this run, so that the old output has nothing to add to them
    former_apps: frozenset[str] = frozenset()  # which git's history has, and which still hold live objects
    records: Mapping[Ref, Record] = field(default_factory=dict)
    salt: str = ""  # for new records
    certificate: str = ""  # the path of the one to seal Secrets with, if the overlay names one
    overlay_text: str = ""  # of the environment's own file
    overlay_bases: tuple[Layer, ...] = ()  # the files that it extends
    templates: Mapping[str, Template] = field(default_factory=dict)
    releases: Mapping[str, Mapping[str, Sequence[TextFile]]] = field(default_factory=dict)  # by name, then version
    patches: Mapping[str, TextFile] = field(default_factory=dict)  # by their paths as the overlay has them
    built: tuple[Document, ...] = ()  # by kustomize
    charts: Mapping[str, RenderedChart] = field(default_factory=dict)  # by app
    capabilities: Capabilities | None = None  # None until a cluster has been read
    schemas: SavedSchemas = field(default_factory=SavedSchemas)
    catalogs: tuple[Catalog, ...] = ()
    other_paths: frozenset[str] = frozenset()  # of bases, charts and the like
    outside_paths: frozenset[str] = frozenset()  # of the bases of kustomizations that are outside the project

    @property
    def layout(self) -> Layout:
        return Layout(self.env)

    @property
    def applier(self) -> Applier:
        return self.overlay.applier.applier

    @property
    def facts(self) -> Lock:
        """The lock, or an empty one."""
        return self.lock or Lock()

    @property
    def has_repository(self) -> bool:
        """Whether the applier can be told where the manifests are."""
        return bool(self.overlay.repo.url) or not self.applier.needs_repo_url(self.overlay.applier)

    def paths(self) -> set[str]:
        """Return the files that people wrote, and the directories that they filled."""
        files = [*self.sync_templates.values(), *self.patches.values()]
        for template in self.templates.values():
            files += template.files.values()
        for versions in self.releases.values():
            files += [file for of_version in versions.values() for file in of_version]
        return {file.path for file in files} | {document.path for document in self.adopted} | self.other_paths

    def is_alone(self, document: Document) -> bool:
        """Say whether an adopted object has its file to itself."""
        return not any(other.path == document.path and other is not document for other in self.adopted)

    def template_of(self, app: str) -> Template | None:
        name = self.overlay.apps[app].template
        return self.templates[name] if name else None

    def spec_of(self, app: str) -> AppSpec:
        template = self.template_of(app)
        return template.spec if template else AppSpec()

    def release_files_of(self, app: str) -> str | None:
        """Return the name of the vendor's files from which an app takes objects, if it takes any."""
        return self.overlay.apps[app].release_files or self.spec_of(app).release_files

    def has_product_version(self, app: str) -> bool:
        """Say whether `values.version` chooses a vendor's release, which brings more than images."""
        if app not in self.overlay.apps:
            return False
        return self.spec_of(app).lifts_version or self.release_files_of(app) is not None

    def first_name_of(self, app: str) -> str:
        """Return the name after which an app's objects are called. A rename must not change that."""
        return self.overlay.apps[app].renamed_from or app

    def namespace_of(self, app: str) -> str:
        return self.overlay.apps[app].namespace or self.first_name_of(app)

    def own_sync_ref(self, app: str) -> Ref:
        """Return the sync object that we would render for an app, whether or not the user has one for it."""
        return Ref(self.applier.sync_kind, self.overlay.applier.runs_in, names.sync_name(self.env, app))

    def sync_ref(self, app: str) -> Ref:
        return self.existing.get(app) or self.own_sync_ref(app)

    @property
    def existing(self) -> dict[str, Ref]:
        """The user's own sync objects, by app. An app that is being renamed is here under its old name too."""
        found = self.overlay.existing
        for old_name, app in self.overlay.new_names.items():
            if app in found and old_name in self.steps.moves and not self.steps.moves[old_name].has_sync_object:
                found[old_name] = found[app]
        return found

    @property
    def root_sync_ref(self) -> Ref:
        """The sync object that applies `sync/`."""
        return Ref(self.applier.sync_kind, self.overlay.applier.runs_in, names.root_sync_name(self.env))

    def path_in_repository(self, path: str) -> str:
        return normpath(join(self.overlay.repo.path, path))

    def release_of(self, app: str) -> tuple[str, str]:
        """Return the namespace and the name of the release for which an app's chart is rendered."""
        return self.namespace_of(app), self.overlay.charts[app].release_name or self.first_name_of(app)

    def release_key(self, app: str) -> str:
        return "/".join(self.release_of(app))

    def is_published(self, manifest: Manifest) -> bool:
        """Say whether an object comes from a release file, or from a chart with a name and not only a path."""
        chart = self.overlay.apps[manifest.app].helm if manifest.from_chart else None
        return manifest.is_from_release or (chart is not None and chart.name is not None)

    def takes_over(self, app: str) -> bool:
        """Say whether objects have yet to move from other apps onto this app's chart."""
        state = self.decisions.releases.get(self.release_key(app)) if app in self.charts else None
        return state is not None and state.takes_over

    def values_of(self, app: str) -> dict[str, Any]:
        values: dict[str, Any] = merge_values(self.spec_of(app).values, self.overlay.apps[app].values)
        return values

    def facts_of(self, app: str) -> AppFacts:
        return self.facts.apps.get(app) or AppFacts()

    def rule_of(self, app: str, component: str) -> str:
        """Return a digest of how a component is recognised. Facts that were found under another rule do not count."""
        described = self.spec_of(app).components[component]
        rule = described.model_dump(include={"kind", "name", "match", "elsewhere"}, exclude_defaults=True)
        return digest_of(rule | {"namespace": self.namespace_of(app)})
