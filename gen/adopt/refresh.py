"""`adopt --refresh`: merges what changed live into the files that are already adopted."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gen import secrets, yaml
from gen.adopt import hotfixes
from gen.adopt.hotfixes import Conflict, Merged, Versions
from gen.apiserver.normal_forms import as_sent
from gen.clean.cleaner import without_bookkeeping
from gen.clean.gate import Gate
from gen.errors import InputError
from gen.kube.differences import differences
from gen.kube.merge import copy_field
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import format_path
from gen.model.documents import Document
from gen.model.manifest import Manifest
from gen.model.records import Record, is_withheld, merge_base, revision_of
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources


@dataclass(frozen=True)
class Candidate:
    """An adopted object that is live."""

    document: Document
    manifest: Manifest
    live: Obj
    record: Record | None
    is_autoscaled: bool

    @property
    def recorded_base(self) -> Obj | None:
        """The record's base, if that is what the last sync left. Otherwise the base must come from git's history."""
        if self.record is None or self.record.seen != revision_of(self.live) or secrets.is_encrypted(self.manifest.obj):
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


@dataclass(frozen=True)
class Refreshed:
    documents: dict[Ref, Document] = field(default_factory=dict)
    records: dict[Ref, Record] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)  # of the files that change, by path
    taken: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    conflicts: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    remedies: dict[Ref, tuple[str, ...]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def candidates(sources: Sources, rendering: Rendering, snapshot: Snapshot, refs: Container[Ref]) -> Iterator[Candidate]:
    for document in sources.adopted:
        ref = Ref.of(document.obj)
        if ref in refs and ref not in snapshot.in_other_version:
            is_autoscaled = ref in rendering.autoscaled
            yield Candidate(
                document, rendering.manifests[ref], snapshot.objects[ref], sources.records.get(ref), is_autoscaled
            )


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
    ignored = candidate.manifest.added_marks()
    if candidate.is_autoscaled:
        ignored.add(("spec", "replicas"))
    cleaned, fields = gate.clean(candidate.live)
    versions = Versions(file, rendered, base, candidate.live, cleaned, schema, frozenset(ignored), salt=salt)
    if dropped := [each for each in fields if not each.is_kept]:
        in_full = gate.secret_marks.remove_from(gate.cleaner.with_controller_fields(candidate.live), candidate.live)
        versions = replace(versions, controller_fields=dropped, with_controller_fields=in_full)
    return hotfixes.merge(versions, gate)


def _completed(recorded: Obj | None, last_synced: Obj) -> Obj:
    """Return the recorded base, if there is one, with the credentials that it lacks as they were last synced."""
    if recorded is None:
        return last_synced
    base = recorded
    for path, in_record, _ in differences(Kind.of(recorded), recorded, last_synced):
        if is_withheld(in_record):
            base = copy_field(base, last_synced, path)
    return base


def edit_files(
    merges: Sequence[tuple[Candidate, Merged | None]], file_texts: Mapping[str, str], gate: Gate
) -> Refreshed:
    """Write each merged object into the text of its file. None stands for one that could not be decrypted."""
    result = Refreshed()
    for candidate, merged in merges:
        ref, document = candidate.manifest.ref, candidate.document
        if merged is None:
            cipher = secrets.cipher_of(candidate.manifest.obj) or secrets.cipher_of(document.obj)
            cause = f"{cipher.name if cipher else 'its cipher'} has no key"
            result.warnings.append(f"{ref} was not refreshed, and the sync may undo a change to it: {cause}")
            continue
        for frozen in merged.frozen:
            result.warnings.append(
                f"{document.path} has {format_path(frozen.path)}, which {', '.join(frozen.managers)} sets. "
                "Remove it from the file, or a sync will undo that controller's next change."
            )
        has_no_conflict = edit_file(result, ref, document, merged, file_texts.get(document.path, ""))
        # An encrypted object gets no new base, since the hashes of its live values could confirm a guess.
        if has_no_conflict and merged.taken and not secrets.is_encrypted(merged.obj):
            result.records[ref] = _new_record(candidate, gate)
    return result


def edit_file(result: Refreshed, ref: Ref, document: Document, merged: Merged, text: str) -> bool:
    """Add one merge to the result, under the live object's name. Say whether that went without a conflict."""
    conflicts = list(merged.conflicts)
    if merged.taken:
        text = result.texts.get(document.path, text)
        try:
            result.texts[document.path] = yaml.edit(text, document.path, document.obj, merged.obj)
        except InputError as error:
            conflicts += [Conflict(path, error.problem) for path in merged.taken]
        else:
            result.documents[Ref.of(document.obj)] = replace(document, obj=merged.obj)
            result.taken[ref] = tuple(format_path(path) for path in merged.taken)
    if conflicts:
        result.conflicts[ref] = tuple(f"{format_path(conflict.path)}: {conflict.cause}" for conflict in conflicts)
    if remedy := tuple(line for conflict in conflicts for line in conflict.remedy):
        result.remedies[ref] = remedy
    return not conflicts


def _new_record(candidate: Candidate, gate: Gate) -> Record:
    """Return the record with the live object as its base, so that the next hotfix is told from this one."""
    old = candidate.record
    new = gate.record(gate.clean(candidate.live)[0], candidate.live, salt=old.salt if old else "")
    if old is None or not old.salt:
        # An unsalted revision does not fit a salted record. The file has changed since, so none is needed.
        return replace(new, revision="")
    return replace(new, revision=old.revision, secret=old.secret, revealing=old.revealing)
