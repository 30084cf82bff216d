"""Adopts onto a template: live values go into the overlay, and whatever else differs into patches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gen import progress
from gen.adopt.overlay_edits import with_first_patches, with_setting
from gen.apiserver.normal_forms import as_authored
from gen.charts.live_fields import Versions, patch_and_pins, patch_of_peoples_changes
from gen.clean.gate import Gate
from gen.equality import is_same
from gen.errors import InputError
from gen.kube.kinds import RUN_ONCE, SECRET
from gen.kube.objects import Obj, Ref, labels
from gen.kube.paths import ABSENT, get
from gen.kube.strategic_merge import DIRECTIVE, apply_patch, patch_between
from gen.model import names
from gen.model.documents import Document, TextFile, dump_object
from gen.model.manifest import Manifest, OriginKind
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe import recognition
from gen.render.gathering import gather_app
from gen.render.hooks import is_hook
from gen.render.lifting import lifted_values
from gen.render.patches import patches_of
from gen.render.release_files import read_release
from gen.render.validation import without_unknown_fields
from gen.words import printable


@dataclass(frozen=True)
class OntoTemplates:
    sources: Sources  # with the new values, patches and records, and the overlay's new text
    adopted: Mapping[Ref, TextFile | None] = field(default_factory=dict)  # each with its patch, if it needs one
    replaced_files: Sequence[str] = ()  # adopted files whose objects now come from a template
    lifted: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the values that changed, by app
    warnings: Sequence[str] = ()
    deletions: Sequence[TextFile] = ()  # the patches that hold objects back

    @property
    def patches(self) -> list[TextFile]:
        return [*filter(None, self.adopted.values()), *self.deletions]


def adopt_onto_templates(result: OntoTemplates, snapshot: Snapshot, gate: Gate) -> OntoTemplates:
    """Adopt onto each app's template, release files, chart or kustomization whatever `result` has not adopted yet."""
    for name, app in progress.counted("Adopting onto templates", sorted(result.sources.overlay.apps.items())):
        if not app.has_source:
            continue
        files = _files_of(result.sources)
        manifests = _adoptable(result.sources, name)
        waiting = [manifest for manifest in manifests if _is_waiting(manifest.ref, result.sources, files, snapshot)]
        has_component = any(manifest.component for manifest in waiting)
        can_lift = has_component or _is_waiting_for_release_files(result.sources, name, files, snapshot)
        if can_lift and _is_first_adoption(manifests, result.sources, files):
            result = _lift_values(result, name, files, snapshot)
        if name in result.lifted:  # the template gives other objects with those values
            manifests = _adoptable(result.sources, name)
            waiting = [manifest for manifest in manifests if _is_waiting(manifest.ref, result.sources, files, snapshot)]
        result = adopt_objects(result, waiting, snapshot, gate)
    return result


def _is_waiting_for_release_files(
    sources: Sources, app: str, files: Mapping[Ref, Document], snapshot: Snapshot
) -> bool:
    """Say whether an app lacks its release files, while a component that could show its version is to be adopted."""
    if not read_release(sources, app).problems:
        return False
    found = recognition.find_components(sources, app, snapshot).values()
    return any(_is_waiting(Ref.of(live), sources, files, snapshot) for objects in found for live in objects)


def source_manifests(sources: Sources, app: str) -> list[Manifest]:
    """Return the objects as the app's source alone gives them. The user's own patches are changes that they want."""
    manifests = [each for each in gather_app(sources, app) if each.origin.kind is not OriginKind.COMPONENT_INDEX]
    return sorted(manifests, key=lambda manifest: manifest.ref)


def _adoptable(sources: Sources, app: str) -> list[Manifest]:
    """Return those of the source's objects that are rendered under their own names."""
    manifests = source_manifests(sources, app)
    if app not in sources.charts and not sources.release_files_of(app):
        return manifests
    deletions = [patch for patch in patches_of(sources, app) if patch.deletes_object]
    return [
        manifest
        for manifest in manifests
        if not manifest.is_left_out
        and not (is_hook(manifest) and (manifest.ref.kind in RUN_ONCE or not sources.overlay.charts[app].hooks))
        and not any(patch.matches(manifest) for patch in deletions)
    ]


def _files_of(sources: Sources) -> dict[Ref, Document]:
    return {Ref.of(document.obj): document for document in sources.adopted}


def _is_waiting(ref: Ref, sources: Sources, files: Mapping[Ref, Document], snapshot: Snapshot) -> bool:
    """Say whether an object is adopted as a plain file, or is live and has been neither adopted nor applied by us."""
    if ref in files:
        return True
    live = snapshot.objects.get(ref)
    if live is None or ref.kind.name == SECRET.name:
        return False
    return ref not in sources.records and names.APP_LABEL not in labels(live)


def _is_first_adoption(manifests: Sequence[Manifest], sources: Sources, files: Mapping[Ref, Document]) -> bool:
    return not any(each.component and each.ref in sources.records and each.ref not in files for each in manifests)


def _lift_values(result: OntoTemplates, app: str, files: Mapping[Ref, Document], snapshot: Snapshot) -> OntoTemplates:
    """Write the values that the installed components show into the overlay."""
    sources = result.sources
    # Git wins: a plain file may have edits that are not live yet.
    components = {
        name: [files[Ref.of(live)].obj if Ref.of(live) in files else live for live in found]
        for name, found in recognition.find_components(sources, app, snapshot).items()
    }
    effective_values = sources.values_of(app)
    lifted = {}
    warnings = list(result.warnings)
    for key, value in lifted_values(sources.spec_of(app), components).items():
        path = tuple(key.split("."))
        in_overlay = get(sources.overlay.apps[app].values, path)
        # The version is written even where it is the template's default, so that it stays when that moves.
        if is_same(in_overlay, value) or (key != "version" and is_same(get(effective_values, path), value)):
            continue
        if in_overlay is not ABSENT:
            warnings.append(
                f"{key} of app {app} is now {value}, as installed. After the first sync, set it back to {in_overlay}."
            )
        lifted[key] = value
        sources = with_setting(sources, ("apps", app, "values", *path), value)
    if not lifted:
        return result
    return replace(result, sources=sources, lifted={**result.lifted, app: lifted}, warnings=warnings)


def adopt_objects(
    result: OntoTemplates, manifests: Sequence[Manifest], snapshot: Snapshot, gate: Gate
) -> OntoTemplates:
    """Adopt objects of one app onto its source, each from its plain file or else from the cluster."""
    if not manifests:
        return result
    sources = result.sources
    files = _files_of(sources)
    moving = {manifest.ref for manifest in manifests if manifest.ref.kind != SECRET}
    replaced_files = {files[ref].path: ref for ref in sorted(moving & files.keys())}
    staying = tuple(document for document in sources.adopted if Ref.of(document.obj) not in moving)
    for document in staying:
        if ref := replaced_files.get(document.path):
            raise InputError(
                f"{document.path} holds {ref}, which moves onto a template, and other objects",
                "Give it a file of its own.",
            )

    adopted: dict[Ref, TextFile | None] = {}
    records, pins = dict(sources.records), dict(sources.decisions.pinned_fields)
    for manifest in manifests:
        ref = manifest.ref
        adopted[ref] = None
        if ref not in moving:
            continue
        live = snapshot.objects.get(ref, {"metadata": {}})
        target = files[ref].obj if ref in files else gate.clean_or_raise(live)
        records[ref] = gate.record(target, live)
        schema = gate.cleaner.schemas.schema(target)
        if manifest.from_chart or manifest.is_from_release:
            cleaned = gate.clean(live)[0] if ref in files and ref in snapshot.objects else target
            known = without_unknown_fields(sources, manifest.obj, gate.cleaner.schemas)
            versions = Versions(manifest.obj, known, target, live, cleaned)
            if manifest.from_chart:
                patch, pinned = patch_and_pins(versions, manifest.from_chart, schema)
                if pinned:
                    pins[ref.key] = pinned
            else:
                patch = patch_of_peoples_changes(versions, schema)
        else:
            wanted = as_authored(target | {"apiVersion": manifest.obj["apiVersion"]}, schema)
            patch = patch_between(ref.kind, as_authored(manifest.obj, schema), wanted)
        if patch and sources.has_product_version(manifest.app):
            patched = apply_patch(ref.kind, manifest.obj, patch)
            patch = patch_between(ref.kind, manifest.obj, patched, edits_lists=True)
        if patch:
            adopted[ref] = _patch_file(sources, manifest, patch)

    sources = replace(
        sources, adopted=staying, records=records, decisions=replace(sources.decisions, pinned_fields=pins)
    )
    sources = with_first_patches(sources, manifests[0].app, [patch for patch in adopted.values() if patch])
    return replace(
        result,
        sources=sources,
        adopted={**result.adopted, **adopted},
        replaced_files=[*result.replaced_files, *replaced_files],
    )


def patch_that_deletes(sources: Sources, manifest: Manifest, why: str) -> TextFile:
    """Return a patch that keeps one of the source's objects out of the output."""
    header = f"{manifest.ref} was held back at adoption: {why}."
    return _as_file(
        sources,
        manifest,
        {DIRECTIVE: "delete"},
        [header, "To have it rendered, take this patch off the overlay's list and adopt again."],
    )


def _patch_file(sources: Sources, manifest: Manifest, patch: Obj) -> TextFile:
    ref = manifest.ref
    source = manifest.source_in_words
    header = [
        f"How {ref} differed from the {source} when it was adopted.",
        f"Delete a line to take the {source}'s value.",
    ]
    return _as_file(sources, manifest, patch, header)


def _as_file(sources: Sources, manifest: Manifest, patch: Obj, header: Sequence[str]) -> TextFile:
    ref = manifest.ref
    identity = {"name": ref.name}
    if ref.namespace:
        identity["namespace"] = ref.namespace
    metadata = identity | (patch.get("metadata") or {})
    patch = patch | {"apiVersion": manifest.obj["apiVersion"], "kind": ref.kind.name, "metadata": metadata}
    comment = "".join(f"# {printable(line)}\n" for line in header)
    path = sources.layout.patch_file(ref, manifest.app, sources.namespace_of(manifest.app))
    return TextFile(path, comment + dump_object(patch))
