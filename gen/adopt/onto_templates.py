"""Adopts onto a template: live values go into the overlay, and whatever else differs into patches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from posixpath import relpath
from typing import Any

from gen import yaml
from gen.apiserver.normal_forms import as_authored
from gen.clean.gate import Gate
from gen.equality import is_same
from gen.errors import InputError
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref, dig, labels
from gen.kube.paths import ABSENT, get, with_value
from gen.kube.strategic_merge import patch_between
from gen.model import names
from gen.model.documents import Document, TextFile, dump_object
from gen.model.manifest import Manifest, OriginKind
from gen.model.overlay import Patch
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.observe import recognition
from gen.render.gathering import gather_app

_PATCH_HEADER = (
    "# How {ref} differed from the template when it was adopted.\n# Delete a line to take the template's value.\n"
)


@dataclass(frozen=True)
class OntoTemplates:
    sources: Sources  # with the new values, patches and records, and the overlay's new text
    adopted: Mapping[Ref, TextFile | None] = field(default_factory=dict)  # each with its patch, if it needs one
    replaced_files: Sequence[str] = ()  # adopted files whose objects now come from a template
    lifted: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the values that changed, by app
    warnings: Sequence[str] = ()


def adopt_onto_templates(sources: Sources, snapshot: Snapshot, gate: Gate) -> OntoTemplates:
    result = OntoTemplates(sources)
    files = {Ref.of(document.obj): document for document in sources.adopted}
    for name, app in sorted(sources.overlay.apps.items()):
        if not (app.template or app.directory):
            continue
        manifests = _template_manifests(result.sources, name)
        waiting = [manifest for manifest in manifests if _is_waiting(manifest.ref, result.sources, files, snapshot)]
        if any(manifest.component for manifest in waiting) and _is_first_adoption(manifests, result.sources, files):
            result = _lift_values(result, name, files, snapshot)
        if name in result.lifted:  # the template gives other objects with those values
            manifests = _template_manifests(result.sources, name)
        for manifest in reversed(manifests):  # each patch is listed before the others, so they end up in order
            if _is_waiting(manifest.ref, result.sources, files, snapshot):
                result = _adopt(result, manifest, files.pop(manifest.ref, None), snapshot, gate)
    return result


def _template_manifests(sources: Sources, app: str) -> list[Manifest]:
    """Return the objects as the template alone gives them. The user's own patches are changes that they want."""
    manifests = [each for each in gather_app(sources, app) if each.origin.kind is not OriginKind.COMPONENT_INDEX]
    return sorted(manifests, key=lambda manifest: manifest.ref)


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
    for key, value in recognition.lifted_values(sources.spec_of(app), components).items():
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
        sources = _set_value(sources, app, path, value)
    if not lifted:
        return result
    return replace(result, sources=sources, lifted={**result.lifted, app: lifted}, warnings=warnings)


def _adopt(
    result: OntoTemplates, manifest: Manifest, file: Document | None, snapshot: Snapshot, gate: Gate
) -> OntoTemplates:
    """Adopt one object onto its template, from its plain file if it has one and otherwise from the cluster."""
    sources, ref = result.sources, manifest.ref
    live = snapshot.objects.get(ref, {"metadata": {}})
    replaced_files = list(result.replaced_files)
    if file:
        if not sources.is_alone(file):
            raise InputError(
                f"{file.path} holds {ref}, which moves onto a template, and other objects", "Give it a file of its own."
            )
        target = file.obj
        replaced_files.append(file.path)
        sources = replace(sources, adopted=tuple(other for other in sources.adopted if other is not file))
    else:
        target = gate.clean_or_raise(live)

    schema = gate.cleaner.schemas.schema(target)
    patch = _patch_file(sources, manifest, target, schema)
    if patch:
        sources = _add_patch(sources, manifest.app, patch)
    sources = replace(sources, records={**sources.records, ref: gate.record(target, live)})
    return replace(result, sources=sources, adopted={**result.adopted, ref: patch}, replaced_files=replaced_files)


def _patch_file(sources: Sources, manifest: Manifest, target: Obj, schema: Obj | None) -> TextFile | None:
    """Return the patch that turns the template's object into `target`, or None if they are the same."""
    ref, api_version = manifest.ref, manifest.obj["apiVersion"]
    wanted = as_authored(target | {"apiVersion": api_version}, schema)
    patch = patch_between(ref.kind, as_authored(manifest.obj, schema), wanted)
    if not patch:
        return None
    identity = {"name": ref.name}
    if ref.namespace:
        identity["namespace"] = ref.namespace
    patch |= {"apiVersion": api_version, "kind": ref.kind.name, "metadata": identity | patch.get("metadata", {})}
    path = sources.layout.patch_file(ref, manifest.app, sources.namespace_of(manifest.app))
    printable_ref = ascii(str(ref))[1:-1]
    return TextFile(path, _PATCH_HEADER.format(ref=printable_ref) + dump_object(patch))


def _set_value(sources: Sources, name: str, path: tuple[str, ...], value: Any) -> Sources:
    app = sources.overlay.apps[name]
    overlay = sources.overlay.with_app(name, app.with_values(with_value(app.values, path, value)))
    return replace(
        sources, overlay=overlay, overlay_text=_edit_overlay(sources, ("apps", name, "values", *path), value)
    )


def _add_patch(sources: Sources, name: str, patch: TextFile) -> Sources:
    app = sources.overlay.apps[name]
    listed_as = relpath(patch.path, sources.layout.directory)
    sources = replace(sources, patches={**sources.patches, listed_as: patch})
    if any(listed.path == listed_as for listed in app.patches):  # by a run that was cut off
        return sources
    own_patches = dig(yaml.load(sources.overlay_text, sources.layout.overlay), "apps", name, "patches") or ()
    return replace(
        sources,
        overlay=sources.overlay.with_app(name, app.with_first_patch(Patch(path=listed_as))),
        overlay_text=_edit_overlay(sources, ("apps", name, "patches"), [listed_as, *own_patches]),
    )


def _edit_overlay(sources: Sources, path: tuple[str, ...], value: Any) -> str:
    """Return the text of the overlay's own file with one value set."""
    data = yaml.load(sources.overlay_text, sources.layout.overlay)
    return yaml.edit(sources.overlay_text, sources.layout.overlay, data, with_value(data, path, value))
