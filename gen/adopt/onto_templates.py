"""Adopts onto a template: live values go into the overlay, and whatever else differs into patches."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from posixpath import relpath
from typing import Any

from gen import yaml
from gen.adopt.hotfixes import record_of
from gen.adopt.selection import ObjectFilter
from gen.apiserver.normal_forms import as_authored
from gen.errors import InputError
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.paths import ABSENT, get, with_value
from gen.kube.strategic_merge import patch_between
from gen.model import names
from gen.model.documents import dump_object
from gen.model.manifest import TOOL_NAME, Manifest
from gen.model.overlay import App, Patch
from gen.model.snapshot import Snapshot
from gen.model.sources import Document, Sources, Text
from gen.observe import recognition
from gen.render import pipeline
from gen.repo.project import Environment

_HEADER = "# How {ref} differed from the template when it was adopted.\n# Delete a line to take the template's value.\n"


@dataclass
class Lifting:
    """The outcome, built up one app at a time. Nothing is saved here."""

    environment: Environment
    sources: Sources
    snapshot: Snapshot
    judge: ObjectFilter
    files: dict[str, str | None] = field(default_factory=dict)
    adopted: dict[Ref, str] = field(default_factory=dict)  # with its patch, if it needs one
    values: dict[str, dict[str, Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def run(self) -> None:
        for name, app in sorted(self.sources.overlay.apps.items()):
            if (app.template or app.directory) and (waiting := list(self._waiting(name))):
                is_first = not any(
                    each.component and each.ref in self.sources.records and each.ref not in self._documents
                    for each in self._manifests(name)
                )
                if is_first and any(each.component for each in waiting):
                    self._lift(name)
                for manifest in list(self._waiting(name))[::-1]:
                    self._adopt(manifest)

    @property
    def _documents(self) -> dict[Ref, Document]:
        return {Ref.of(document.obj): document for document in self.sources.adopted}

    def _manifests(self, name: str) -> list[Manifest]:
        """As the template alone gives them. The user's own patches are changes that they want."""
        bare = self.sources.overlay.apps[name].model_copy(update={"patches": (), "images": ()})
        overlay = self.sources.overlay.model_copy(update={"apps": {name: bare}, "images": ()})
        manifests = pipeline.render(replace(self.sources, overlay=overlay, adopted=()), draft=True).manifests
        return [each for each in manifests.values() if each.templated and each.origin != TOOL_NAME]

    def _waiting(self, name: str) -> Iterator[Manifest]:
        """Those that are adopted as plain files, or are live and have been neither adopted nor applied by us."""
        documents = self._documents
        for manifest in self._manifests(name):
            live = self.snapshot.objects.get(manifest.ref)
            is_new = live and manifest.ref not in self.sources.records and names.APP_LABEL not in labels(live)
            if manifest.ref in documents or (is_new and manifest.ref.kind.name != "Secret"):
                yield manifest

    def _lift(self, name: str) -> None:
        documents, found = self._documents, recognition.matches(self.sources, name, self.snapshot)
        # Git wins: a plain file may have edits that are not live yet.
        current = {
            key: [documents[ref].obj if (ref := Ref.of(obj)) in documents else obj for obj in objects]
            for key, objects in found.items()
        }
        app = self.sources.overlay.apps[name]
        values = app.values
        for key, value in recognition.lifted_values(self.sources.spec_of(name), current).items():
            path = tuple(key.split("."))
            if get(values, path) == value or (key != "version" and get(self.sources.values_of(name), path) == value):
                continue
            if (wanted := get(values, path)) is not ABSENT:
                self.warnings.append(
                    f"{key} of app {name} is now {value}, as installed. After the first sync, set it back to {wanted}."
                )
            values = with_value(values, path, value)
            self.values.setdefault(name, {})[key] = value
            self._edit(name, ("values", *path), value)
        self._set(name, app.model_copy(update={"values": values}))

    def _adopt(self, manifest: Manifest) -> None:
        ref, document = manifest.ref, self._documents.get(manifest.ref)
        live = self.snapshot.objects.get(ref, {"metadata": {}})
        target = document.obj if document else self.judge.fit_for_git(live)
        schema = self.judge.cleaner.schema(target)
        patch = patch_between(
            ref.kind,
            as_authored(manifest.unmarked, schema),
            as_authored(target | {"apiVersion": manifest.obj["apiVersion"]}, schema),
        )
        self.adopted[ref] = self._add_patch(manifest, patch) if patch else ""
        if document and sum(each.path == document.path for each in self.sources.adopted) > 1:
            raise InputError(
                f"{document.path} holds {ref}, which moves onto a template, and other objects",
                "Give it a file of its own.",
            )
        self.files |= {document.path: None} if document else {}
        rest = tuple(each for each in self.sources.adopted if each is not document)
        self.sources = replace(
            self.sources, adopted=rest, records={**self.sources.records, ref: record_of(target, live, schema)}
        )

    def _add_patch(self, manifest: Manifest, patch: Obj) -> str:
        ref, name, project = manifest.ref, manifest.app, self.environment.project
        path = f"{self.environment.directory}/patches/{name}/{names.file_name(ref, self.sources.namespace_of(name))}"
        identity = {"name": ref.name} | ({"namespace": ref.namespace} if ref.namespace else {})
        patch |= {
            "apiVersion": manifest.obj["apiVersion"],
            "kind": ref.kind.name,
            "metadata": identity | patch.get("metadata", {}),
        }
        text, key = (
            _HEADER.format(ref=ascii(str(ref))[1:-1]) + dump_object(patch),
            relpath(path, self.environment.directory),
        )
        if project.exists(path) and project.read(path) != text:
            raise InputError(f"the patch for {ref} belongs in {path}, which holds something else", "Rename that file.")
        self.files[path] = text
        app = self.sources.overlay.apps[name]
        self.sources = replace(self.sources, patches={**self.sources.patches, key: Text(path, text)})
        if all(each.path != key for each in app.patches):  # a run that was cut off may have listed it
            self._edit(name, ("patches",), [key, *(dig(self._overlay()[1], "apps", name, "patches") or ())])
            self._set(name, app.model_copy(update={"patches": (Patch(path=key), *app.patches)}))
        return path

    def _set(self, name: str, app: App) -> None:
        overlay = self.sources.overlay
        self.sources = replace(self.sources, overlay=overlay.model_copy(update={"apps": overlay.apps | {name: app}}))

    def _overlay(self) -> tuple[str, Any]:
        path = self.environment.overlay_path
        text = self.files.get(path) or self.environment.project.read(path)
        return text, yaml.load(text, path)

    def _edit(self, name: str, path: tuple[str, ...], value: Any) -> None:
        (text, data), file = self._overlay(), self.environment.overlay_path
        self.files[file] = yaml.edit(text, file, data, with_value(data, ("apps", name, *path), value))
