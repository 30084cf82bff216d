"""`adopt --refresh`: merges what changed live into the objects that are in git already."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gen import secrets, yaml
from gen.adopt import hotfixes
from gen.adopt.hotfixes import Conflict, Merged, Versions
from gen.adopt.last_sync import sync_stamp
from gen.apiserver.normal_forms import as_sent, as_stored
from gen.clean.cleaner import without_bookkeeping
from gen.clean.gate import Gate
from gen.clean.helm_marks import MANAGED_BY_LABEL, MANAGED_BY_VALUE
from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.kinds import SECRET
from gen.kube.list_index import ListIndex
from gen.kube.merge import copy_fields
from gen.kube.objects import Kind, Obj, Ref, labels, owner_references
from gen.kube.paths import ABSENT, Path, format_path
from gen.model.documents import Document
from gen.model.manifest import Manifest, OriginKind
from gen.model.records import Record, is_withheld, merge_base, revision_of
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources


@dataclass(frozen=True)
class Candidate:
    """An object in git that is live."""

    document: Document  # for one from a template, a chart or a kustomization, the object with its patches
    manifest: Manifest
    live: Obj
    record: Record | None
    is_autoscaled: bool

    @property
    def revision(self) -> str:
        """What tells the last sync of the live object from the others."""
        return revision_of(self.live) if self.manifest.is_marked_as_adopted else sync_stamp(self.live)

    @property
    def recorded_base(self) -> Obj | None:
        """The record's base, if that is what the last sync left. Otherwise the base must come from git's history."""
        if self.record is None or self.record.seen != self.revision or secrets.is_encrypted(self.manifest.obj):
            return None
        return self.record.base

    @property
    def needs_history(self) -> bool:
        return self.recorded_base is None or is_withheld(self.recorded_base)


@dataclass(frozen=True)
class PlainTexts:
    """A candidate's versions in git, decrypted."""

    file: Obj
    rendered: Obj  # the file with its patches
    last_synced: Obj | None  # the manifest, where the base must come from that and it was found
    maybe_synced: Sequence[Obj] = ()  # older manifests that cannot be ruled out


@dataclass(frozen=True)
class Refreshed:
    documents: dict[Ref, Document] = field(default_factory=dict)
    records: dict[Ref, Record] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)  # of the files that change, by path
    taken: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    conflicts: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    remedies: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    written_to: dict[Ref, tuple[str, ...]] = field(default_factory=dict)  # for objects that have no adopted file


class FileEdit(NamedTuple):
    ref: Ref  # of the live object
    document: Document
    merged: Merged


def candidates(sources: Sources, rendering: Rendering, snapshot: Snapshot, refs: Container[Ref]) -> Iterator[Candidate]:
    files = {Ref.of(document.obj): document for document in sources.adopted}
    for ref, manifest in rendering.manifests.items():
        if ref not in refs or ref in snapshot.in_other_version:
            continue
        if manifest.is_adopted:
            document = files[ref]
        elif _has_peoples_source(manifest):
            document = Document(manifest.app, manifest.origin.name, manifest.unmarked)
        else:
            continue
        yield Candidate(
            document, manifest, snapshot.objects[ref], sources.records.get(ref), ref in rendering.autoscaled
        )


def _has_peoples_source(manifest: Manifest) -> bool:
    """Say whether values or a patch can change an object. A hook would run again, and a patch cannot hold a Secret."""
    is_from_source = manifest.origin.kind in (OriginKind.TEMPLATE, OriginKind.RELEASE, OriginKind.BUILT)
    return is_from_source and manifest.stage is None and manifest.ref.kind != SECRET


def merge(candidate: Candidate, texts: PlainTexts, gate: Gate) -> Merged:
    """Merge one object's live changes into its file's plain text."""
    file, rendered, last_synced = texts.file, texts.rendered, texts.last_synced
    if secrets.is_encrypted(candidate.document.obj):  # people may have written it with `stringData`
        file, rendered = as_sent(file), as_sent(rendered)
    schema = gate.cleaner.schemas.schema(candidate.live)
    salt = candidate.record.salt if candidate.record else ""
    base = candidate.recorded_base
    if last_synced:
        base = _completed(base, merge_base(without_bookkeeping(last_synced), schema, salt))
    ignored = candidate.manifest.added_marks().union(candidate.manifest.made_up_fields)
    if not candidate.manifest.is_adopted and owner_references(candidate.manifest.obj) != owner_references(rendered):
        ignored.add(("metadata", "ownerReferences"))
    if candidate.is_autoscaled:
        ignored.add(("spec", "replicas"))
    if labels(candidate.live).get(MANAGED_BY_LABEL) == MANAGED_BY_VALUE:  # Helm's own label, which outlasts a release
        ignored.add(("metadata", "labels", MANAGED_BY_LABEL))
    cleaned, fields = gate.clean(candidate.live)
    if base and candidate.record and not candidate.manifest.is_marked_as_adopted:
        base = _with_what_lingers(base, candidate.record.base, merge_base(cleaned, schema, salt))
    if base and last_synced:  # a default that adoption keeps, and that git leaves to the server
        defaulted = merge_base(as_stored(without_bookkeeping(last_synced), schema), schema, salt)
        base = _with_what_lingers(base, defaulted, merge_base(cleaned, schema, salt))
    versions = Versions(file, rendered, base, candidate.live, cleaned, schema, frozenset(ignored), salt=salt)
    if texts.maybe_synced:
        versions = replace(versions, unsure=_unsure_fields(versions, texts.maybe_synced, candidate.record))
    if dropped := [each for each in fields if not each.is_kept]:
        in_full = gate.secret_marks.remove_from(gate.cleaner.with_controller_fields(candidate.live), candidate.live)
        versions = replace(versions, controller_fields=dropped, with_controller_fields=in_full)
    return hotfixes.merge(versions, gate)


def _completed(recorded: Obj | None, last_synced: Obj) -> Obj:
    """Return the recorded base, if there is one, with the credentials that it lacks as they were last synced."""
    if recorded is None:
        return last_synced
    found = differences(Kind.of(recorded), recorded, last_synced)
    base: Obj = copy_fields(recorded, last_synced, [path for path, in_record, _ in found if is_withheld(in_record)])
    return base


def _with_what_lingers(base: Obj, recorded: Obj, live: Obj) -> Obj:
    """Add the fields that were live before, and that git has never had or has dropped. They are no hotfix."""
    get = ListIndex().get
    found = differences(Kind.of(base), base, live)
    paths = [path for path, in_base, value in found if in_base is ABSENT and is_same(get(recorded, path), value)]
    completed: Obj = copy_fields(base, live, paths)
    return completed


def _unsure_fields(versions: Versions, maybe_synced: Sequence[Obj], record: Record | None) -> frozenset[Path]:
    """Return the fields that would be live as they are with no hotfix at all, if an older manifest was synced last."""
    live = merge_base(versions.cleaned, versions.schema, versions.salt)
    get = ListIndex().get
    unsure = set()
    for path, _, value in differences(Kind.of(live), versions.base, live):
        was_so_before = value is ABSENT or (record is not None and is_same(get(record.base, path), value))
        if was_so_before and any(get(older, path) is ABSENT for older in maybe_synced):
            unsure.add(path)
    return frozenset(unsure)


def edit_files(
    merges: Sequence[tuple[Candidate, Merged | None]], text_of: Callable[[str], str], gate: Gate
) -> Refreshed:
    """Write each merged object into the text of its file. None stands for one that could not be decrypted."""
    result = Refreshed()
    edits = [FileEdit(each.manifest.ref, each.document, merged) for each, merged in merges if merged]
    without_conflict = add_edits(result, edits, text_of)
    for candidate, merged in merges:
        ref, document = candidate.manifest.ref, candidate.document
        if merged is None:
            cipher = secrets.cipher_of(candidate.manifest.obj) or secrets.cipher_of(document.obj)
            cause = f"{cipher.name if cipher else 'its cipher'} has no key for it, or cannot read its key file"
            result.warnings.append(f"{ref} was not refreshed, and the sync may undo a change to it: {cause}")
            continue
        for frozen in merged.frozen:
            result.warnings.append(
                f"{document.path} has {format_path(frozen.path)}, which {', '.join(frozen.managers)} sets. "
                "Remove it from the file, or a sync will undo that controller's next change."
            )
        if ref in without_conflict:
            _renew_record(result, candidate, merged, gate)
    return result


def add_placed(
    result: Refreshed, candidate: Candidate, merged: Merged, written: Mapping[Path, str], gate: Gate
) -> None:
    """Add the merge of an object that has no adopted file. `written` says where each of its changes went."""
    ref = candidate.manifest.ref
    changed = [each.path for each in differences(ref.kind, candidate.document.obj, merged.obj)]
    cause = "changed in the cluster, and no value, override or patch can change it alone"
    conflicts = [*merged.conflicts, *(Conflict(path, cause) for path in changed if path not in written)]
    if written:
        result.taken[ref] = tuple(map(format_path, written))
        result.written_to[ref] = tuple(dict.fromkeys(written.values()))
    if _add_conflicts(result, ref, conflicts):
        _renew_record(result, candidate, merged, gate)


def add_edits(result: Refreshed, edits: Sequence[FileEdit], text_of: Callable[[str], str]) -> set[Ref]:
    """Add these merges to the result. Return the live objects whose merges have no conflict."""
    refusals = _edit_texts(result, [edit for edit in edits if edit.merged.taken], text_of)
    without_conflict = set()
    for ref, document, merged in edits:
        conflicts = list(merged.conflicts)
        if ref in refusals:
            conflicts += [Conflict(path, refusals[ref]) for path in merged.taken]
        elif merged.taken:
            result.documents[Ref.of(document.obj)] = replace(document, obj=merged.obj)
            result.taken[ref] = tuple(format_path(path) for path in merged.taken)
        if _add_conflicts(result, ref, conflicts):
            without_conflict.add(ref)
    return without_conflict


def _edit_texts(result: Refreshed, edits: Sequence[FileEdit], text_of: Callable[[str], str]) -> dict[Ref, str]:
    """Edit each file once, for all its objects. Return the cause for each object that could not be written."""
    by_file: dict[str, list[FileEdit]] = defaultdict(list)
    for edit in edits:
        by_file[edit.document.path].append(edit)
    refusals: dict[Ref, str] = {}
    for path, own in by_file.items():
        text = result.texts.get(path) or text_of(path)
        edited = yaml.edit_all(text, path, [(edit.document.obj, edit.merged.obj) for edit in own])
        if len(edited.refused) < len(own):
            result.texts[path] = edited.text
        refusals |= {own[index].ref: error.problem for index, error in edited.refused.items()}
    return refusals


def _add_conflicts(result: Refreshed, ref: Ref, conflicts: Sequence[Conflict]) -> bool:
    """Add an object's conflicts to the result. Say whether it has none."""
    if conflicts:
        result.conflicts[ref] = tuple(f"{format_path(conflict.path)}: {conflict.cause}" for conflict in conflicts)
    if remedy := tuple(line for conflict in conflicts for line in conflict.remedy):
        result.remedies[ref] = remedy
    return not conflicts


def _renew_record(result: Refreshed, candidate: Candidate, merged: Merged, gate: Gate) -> None:
    """Make the live object the base, so that the next hotfix is told from this one.

    That is also due where a run was cut off between the file and its record. An encrypted object gets no new base,
    since the hashes of its live values could confirm a guess.
    """
    manifest, old = candidate.manifest, candidate.record
    is_as_adopted = manifest.is_marked_as_adopted and not revision_of(manifest.obj)
    if not (merged.taken or (merged.is_base_stale and not is_as_adopted)) or secrets.is_encrypted(merged.obj):
        return
    new = gate.record(gate.clean(candidate.live)[0], candidate.live, salt=old.salt if old else "")
    # An unsalted revision does not fit a salted record. The file has changed since, so none is needed.
    new = replace(new, revision="", seen=candidate.revision)
    if old and old.salt:
        new = replace(new, revision=old.revision, secret=old.secret, revealing=old.revealing)
    result.records[manifest.ref] = new
