"""Everything that an environment's manifests are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gen.kube.objects import Obj, Ref
from gen.model.app import AppSpec
from gen.model.catalog import Catalog
from gen.model.lock import AppFacts, Lock
from gen.model.manifest import revision_of
from gen.model.olm_settings import OlmFacts
from gen.model.overlay import Overlay
from gen.model.records import Record
from gen.model.saved_schemas import SavedSchemas
from gen.model.values import merge_values


@dataclass(frozen=True, slots=True)
class Document:
    """An object in a file of the project."""

    app: str
    path: str  # from the project's root
    obj: Obj


@dataclass(frozen=True, slots=True)
class Text:
    path: str
    text: str


@dataclass(frozen=True)
class Template:
    spec: AppSpec
    files: Mapping[str, Text]  # by their paths inside it


@dataclass(frozen=True)
class Sources:
    env: str
    overlay: Overlay
    sync_templates: Mapping[str, Text]
    lock: Lock | None = None
    adopted: tuple[Document, ...] = ()
    records: Mapping[Ref, Record] = field(default_factory=dict)
    templates: Mapping[str, Template] = field(default_factory=dict)
    patches: Mapping[str, Text] = field(default_factory=dict)  # by their paths as the overlay has them
    built: tuple[Document, ...] = ()  # by helm or kustomize
    schemas: SavedSchemas = field(default_factory=SavedSchemas)
    catalogs: tuple[Catalog, ...] = ()
    other_paths: frozenset[str] = frozenset()  # of bases, charts and the like

    @property
    def overlay_path(self) -> str:
        return f"overlays/{self.env}/overlay.yaml"

    @property
    def lock_path(self) -> str:
        return f"overlays/{self.env}/cluster.lock"

    @property
    def has_repository(self) -> bool:
        return bool(self.overlay.repo.url or self.overlay.applier.source_ref)

    @property
    def olm_facts(self) -> OlmFacts:
        return self.lock.olm if self.lock else OlmFacts()

    @property
    def depends_on_facts(self) -> bool:
        """Whether what is live can change which objects are rendered."""
        apps = self.overlay.apps.values()
        return bool(
            self.templates
            or self.built
            or self.overlay.olm.operators
            or any(app.owner or app.generators for app in apps)
        )

    def paths(self) -> set[str]:
        """The files that people wrote, and the directories that they filled."""
        in_templates = (text for template in self.templates.values() for text in template.files.values())
        files = (*self.sync_templates.values(), *self.patches.values(), *in_templates)
        return {each.path for each in files} | {each.path for each in self.adopted} | self.other_paths

    def spec_of(self, app: str) -> AppSpec:
        template = self.overlay.apps[app].template
        return self.templates[template].spec if template else AppSpec()

    def namespace_of(self, app: str) -> str:
        return self.overlay.apps[app].namespace or app

    def values_of(self, app: str) -> dict[str, Any]:
        values: dict[str, Any] = merge_values(self.spec_of(app).values, self.overlay.apps[app].values)
        return values

    def facts_of(self, app: str) -> AppFacts:
        return (self.lock.apps.get(app) if self.lock else None) or AppFacts()

    def rule_of(self, app: str, component: str) -> str:
        """A digest that tells whether the lock's facts answer the question that the template asks now."""
        rule = (
            self.spec_of(app)
            .components[component]
            .model_dump(include={"kind", "name", "match", "elsewhere"}, exclude_defaults=True)
        )
        return revision_of(rule | {"namespace": self.namespace_of(app)})
