"""Everything that an environment's manifests are made from."""

from collections.abc import Mapping
from dataclasses import dataclass

from gen.kube.objects import Obj, Ref
from gen.model.lock import Lock
from gen.model.overlay import Overlay
from gen.model.records import Record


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
class Sources:
    env: str
    overlay: Overlay
    lock: Lock | None
    adopted: tuple[Document, ...]
    records: Mapping[Ref, Record]
    sync_templates: Mapping[str, Text]  # by file name

    @property
    def overlay_path(self) -> str:
        return f"overlays/{self.env}/overlay.yaml"

    def paths(self) -> set[str]:
        """The files that people wrote."""
        return {document.path for document in self.adopted} | {text.path for text in self.sync_templates.values()}
