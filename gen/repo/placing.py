"""Writes changes to rendered objects into the sources of one environment, and into no file that others share.

Each proposal is rendered, and is taken only if it changes the field and nothing that was not asked for.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from gen.adopt import field_edits
from gen.adopt.field_edits import FieldEdit, Proposal
from gen.charts.archives import ChartFiles
from gen.charts.checksums import is_checksum
from gen.equality import is_same
from gen.errors import GenError
from gen.kube.differences import differences
from gen.kube.images import images_in
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, Path, format_path, get, leaves, positions
from gen.kube.text_patterns import solve
from gen.model.decisions import PinnedField
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources
from gen.render.customising import customise
from gen.render.gathering import gather, gather_app
from gen.render.probing import FieldOf, Pattern
from gen.repo.app_values import AppValues
from gen.repo.project import Environment

Manifests = dict[Ref, Manifest]


class Placer:
    def __init__(
        self,
        environment: Environment,
        sources: Sources,
        wanted: Mapping[Ref, Obj],
        *,
        is_promotion: bool = False,
        new_charts: Mapping[str, ChartFiles] = {},
    ) -> None:
        """`wanted` has objects without our marks. In a promotion a value may set other fields, but no other image."""
        self._environment = environment
        self._wanted = wanted
        self._is_promotion = is_promotion
        self._new_charts = new_charts
        self.sources = sources
        self.texts: dict[str, str] = {}  # of the files that change, by path. The overlay's is in the sources.
        self.written: dict[Ref, dict[Path, str]] = {ref: {} for ref in wanted}  # where each field went

    def place(self, app: str) -> None:
        """Write what differs in one app's objects. A field that cannot be written is missing from `written`."""
        current = _manifests(self.sources, app)
        edits = [
            FieldEdit(current[ref], wanted, path)
            for ref, wanted in self._wanted.items()
            if ref in current
            for path, _, _ in differences(ref.kind, current[ref].obj, wanted)
        ]
        fields = {(edit.manifest.ref, edit.path): _fields_of(edit) for edit in edits if edit.manifest.is_templated}
        patterns = self._values(app).trace([field for own in fields.values() for field in own]) if fields else {}
        for manifest, wanted, path in edits:
            if path in self.written[manifest.ref]:  # by a value or an override that several fields share
                continue
            edit = FieldEdit(current[manifest.ref], wanted, path)
            own = {field: new for field, new in fields.get((manifest.ref, path), {}).items() if field in patterns}
            for proposal in self._proposals(edit, [(patterns[field], new) for field, new in own.items()]):
                if after := self._take(proposal, edit, current):
                    current = after
                    break

    def _values(self, app: str) -> AppValues:
        environment = replace(self._environment, project=self._environment.project.after(self.texts))
        return AppValues(environment, self.sources, app, self._new_charts)

    def _proposals(self, edit: FieldEdit, patterns: list[tuple[Pattern, object]]) -> Iterator[Proposal]:
        """Yield the ways to write a field, starting with the file that has it now."""
        sources, manifest, cause = self.sources, edit.manifest, edit.cause
        is_patched = any(file.path == cause for file in sources.patches.values())
        if cause == sources.layout.overlay:
            yield from field_edits.in_override(sources, edit, may_be_for_all_apps=True)
        elif is_patched:
            yield from field_edits.in_own_patch(sources, edit)
        elif manifest.is_adopted:
            yield from field_edits.in_adopted_file(sources, edit, self._text_of(manifest.origin.name) or "")
        else:
            yield from self._in_values(manifest.app, patterns)
        if self._is_promotion and cause != sources.layout.overlay:
            yield from field_edits.in_override(sources, edit, may_be_for_all_apps=False)
        if not is_patched:
            yield from field_edits.in_own_patch(sources, edit)
        yield from field_edits.in_new_patch(sources, edit, self._text_of)

    def _in_values(self, app: str, patterns: list[tuple[Pattern, object]]) -> Iterator[Proposal]:
        changes = {}
        for pattern, new in patterns:
            present = {part.name: part.value for part in pattern if not isinstance(part, str)}
            for path, value in (solve(pattern, None if new is ABSENT else new) or {}).items():
                if not is_same(value, present[path]):
                    changes[path] = value
        if changes:
            with suppress(GenError):  # the chart refuses the value, or an anchor is in the way
                values = self._values(app).with_values(changes)
                texts = {path: text for path, text in values.environment.project.unsaved.items() if text}
                yield Proposal(values.sources, texts, ", ".join(map(values.describe, changes)))

    def _text_of(self, path: str) -> str | None:
        project = self._environment.project.after(self.texts)
        return project.read(path) if project.exists(path) else None

    def _take(self, proposal: Proposal, edit: FieldEdit, current: Manifests) -> Manifests | None:
        """Take a proposal if it does what is wanted and no more. Return the app's objects after it, or None."""
        app, sources = edit.manifest.app, proposal.sources
        try:
            scope = None if proposal.reaches_other_apps else app
            before, after = _manifests(self.sources, None) if scope is None else current, _manifests(sources, scope)
        except GenError:
            return None
        if before.keys() != after.keys() or not is_same(get(after[edit.manifest.ref].obj, edit.path), edit.new):
            return None
        reached, pins = [(edit.manifest.ref, edit.path)], dict(sources.decisions.pinned_fields)
        for ref, old in before.items():
            new = after[ref]
            if not self._is_promotion and _secret_keys(old) != _secret_keys(new):
                return None
            for path, old_value, new_value in differences(ref.kind, old.obj, new.obj):
                if ref in self._wanted and is_same(new_value, get(self._wanted[ref], path)):
                    reached.append((ref, path))
                elif self._is_promotion:
                    if path[-1] == "image" or _images(old_value) != _images(new_value):
                        return None
                elif (
                    new.from_chart
                    and isinstance(new_value, str)
                    and isinstance(old_value, str)
                    and is_checksum(path, new_value)
                ):
                    # The pods have the hotfix or do not, and a new checksum would restart them.
                    pin = PinnedField(rendered=get(new.history[0].obj, path), live=old_value)
                    pins[ref.key] = {**pins.get(ref.key, {}), format_path(path): pin}
                else:
                    return None
        self.sources = replace(sources, decisions=replace(sources.decisions, pinned_fields=pins))
        self.texts |= proposal.texts
        for ref, path in reached:
            self.written[ref][path] = proposal.where
        return after if scope and pins == sources.decisions.pinned_fields else _manifests(self.sources, app)


def _manifests(sources: Sources, app: str | None) -> Manifests:
    """Return the objects of one app, or of all, with their patches and images."""
    if app is None:
        manifests = gather(sources).manifests
    else:
        manifests = gather_app(sources, app) if app in sources.overlay.apps else []
        for document in sources.adopted:
            if document.app == app:
                manifests.append(Manifest.of(app, Origin(OriginKind.ADOPTED, document.path), document.obj))
    return {manifest.ref: manifest for manifest in customise(sources, manifests).manifests}


def _fields_of(edit: FieldEdit) -> dict[FieldOf, object]:
    """Return the scalars of the source's object that an edit changes, with their new values."""
    start: Path = positions(edit.manifest.history[0].obj, edit.path)
    if edit.old is ABSENT:
        is_a_key = len(start) == len(edit.path) - 1 and isinstance(edit.path[-1], str)
        return {FieldOf(edit.manifest.ref, (*start, edit.path[-1])): edit.new} if is_a_key else {}
    changed = {path: get(edit.new, path) for path, old in leaves(edit.old) if not is_same(get(edit.new, path), old)}
    return {FieldOf(edit.manifest.ref, (*start, *path)): new for path, new in changed.items()}


def _secret_keys(manifest: Manifest) -> object:
    return manifest.from_chart and manifest.from_chart.secret_keys


def _images(value: object) -> list[str]:
    return [str(image) for _, image in images_in(value)] if isinstance(value, dict | list) else []
