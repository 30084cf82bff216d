"""Writes changes to rendered objects into the sources of one environment, and into no file that others share.

Each proposal is rendered, and is taken only if it changes the field and nothing that was not asked for.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from gen.adopt import field_edits
from gen.adopt.edit_effects import effects_of
from gen.adopt.field_edits import FieldEdit, Proposal
from gen.charts.archives import ChartFiles
from gen.equality import is_same
from gen.errors import GenError
from gen.kube.differences import differences
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, Path, get, leaves, positions
from gen.kube.text_patterns import solve
from gen.model.manifest import Manifest, Origin, OriginKind
from gen.model.sources import Sources
from gen.model.values import merge_values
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
        self.followers: list[tuple[Ref, Path]] = []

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
        traced = {
            key: [(patterns[field], new) for field, new in own.items() if field in patterns]
            for key, own in fields.items()
        }
        runs = groupby(
            edits, lambda edit: self._run_of(edit, has_values=bool(traced.get((edit.manifest.ref, edit.path))))
        )
        for key, run in [(key, list(run)) for key, run in runs]:
            if key and self._place_together(run, current):
                current = _manifests(self.sources, app)
            for each in run:
                ref = each.manifest.ref
                if each.path in self.written[ref]:  # with its run, or by a value or an override that fields share
                    continue
                edit = each._replace(manifest=current[ref])
                for proposal in self._proposals(edit, traced.get((ref, edit.path), [])):
                    if self._take(proposal, edit, current):
                        current = _manifests(self.sources, app)
                        break

    def _run_of(self, edit: FieldEdit, *, has_values: bool) -> tuple[Ref, str] | None:
        """Return what a field shares with those that can go into one patch with it. None if it may go elsewhere."""
        if has_values or self._is_promotion or edit.manifest.is_adopted or edit.cause == self.sources.layout.overlay:
            return None
        return edit.manifest.ref, edit.cause

    def _place_together(self, run: list[FieldEdit], current: Manifests) -> bool:
        """Write several fields of an object into one patch, since each proposal renders the app. Say whether it did."""
        ref = run[0].manifest.ref
        paths = [edit.path for edit in run if edit.path not in self.written[ref]]
        if len(paths) < 2:
            return False
        edit = FieldEdit(current[ref], run[0].wanted, paths[0], tuple(paths[1:]))
        if any(self._take(each, edit, current) for each in field_edits.in_own_patch(self.sources, edit)):
            return True
        if self._is_patched(edit):  # the fields can still be changed in that patch, one by one
            return False
        proposals = field_edits.in_new_patch(self.sources, edit, self._text_of)
        return any(self._take(each, edit, current) for each in proposals)

    def _is_patched(self, edit: FieldEdit) -> bool:
        return edit.cause in {file.path for file in self.sources.patches.values()}

    def _values(self, app: str) -> AppValues:
        environment = replace(self._environment, project=self._environment.project.after(self.texts))
        return AppValues(environment, self.sources, app, self._new_charts)

    def _proposals(self, edit: FieldEdit, patterns: list[tuple[Pattern, object]]) -> Iterator[Proposal]:
        """Yield the ways to write a field, starting with the file that has it now."""
        sources, manifest, cause = self.sources, edit.manifest, edit.cause
        is_patched = self._is_patched(edit)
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

    def _take(self, proposal: Proposal, edit: FieldEdit, current: Manifests) -> bool:
        """Take a proposal if it does what is wanted and no more. Say whether it did."""
        before, sources = current, proposal.sources
        try:
            if proposal.reaches_other_apps:
                before, after = _manifests(self.sources, None), _manifests(sources, None)
            else:
                after = _manifests(sources, edit.manifest.app)
        except GenError:
            return False
        effects = effects_of(edit, before, after, self._wanted, is_promotion=self._is_promotion)
        if effects is None or any(map(self._environment.project.is_link, proposal.texts)):  # which others may share
            return False
        pins = merge_values(sources.decisions.pinned_fields, effects.pins)
        self.sources = replace(sources, decisions=replace(sources.decisions, pinned_fields=pins))
        self.texts |= proposal.texts
        self.followers += effects.followers
        for ref, path in effects.reached:
            self.written[ref][path] = proposal.where
        return True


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
