"""The part of `adopt` that needs the project's files, git's history or a cipher's program."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from gen import progress
from gen.adopt import refresh
from gen.adopt.adoption import Choice
from gen.adopt.hotfixes import Merged
from gen.adopt.last_sync import possibly_synced
from gen.adopt.onto_templates import OntoTemplates
from gen.adopt.refresh import Candidate, FileEdit, PlainTexts, Refreshed
from gen.adopt.rotation import rotations
from gen.errors import InputError
from gen.kube.objects import Ref
from gen.model.documents import Document, dump_object
from gen.model.sources import Sources
from gen.parallel import parallel_map
from gen.programs.encryption import decrypt, encrypt_again, encrypt_if_secret
from gen.programs.kubeseal import seal
from gen.repo.files import Changes
from gen.repo.past_output import is_saved, manifest_with_revision, manifests_by_time
from gen.repo.placing import Placer
from gen.repo.project import Environment, Project


def seal_stand_ins(project: Project, choice: Choice) -> Choice:
    """Return the choice with the ciphertext in its new SealedSecrets."""
    stand_ins = dict(choice.stand_ins)
    for ref, stand_in in progress.counted("Sealing", choice.stand_ins.items()):
        if stand_in.needs_sealing:
            stand_ins[ref] = stand_in.with_ciphertext(seal(stand_in.secret, choice.sources.certificate, project.root))
    return replace(choice, stand_ins=stand_ins)


def prepare_new_files(project: Project, choice: Choice) -> dict[Ref, Document]:
    """Return the objects that were taken, each Secret encrypted or as its stand-in. No file replaces another."""
    for patch in choice.onto_templates.patches:
        if project.exists(patch.path) and project.read(patch.path) != patch.text:
            raise InputError(f"a new patch belongs in {patch.path}, which holds something else", "Rename that file.")
    policy = choice.sources.overlay.secret_policy
    documents = {}
    for live_ref, taken in progress.counted("Preparing the files", choice.selection.taken.items()):
        document = choice.stand_ins[live_ref].document if live_ref in choice.stand_ins else taken
        ref = Ref.of(document.obj)
        if project.exists(document.path):
            raise InputError(f"{ref} belongs in {document.path}, which holds something else", "Rename that file.")
        obj = encrypt_if_secret(document.obj, policy, project.root, document.path)
        documents[ref] = Document(document.app, document.path, obj)
    return documents


def refresh_files(environment: Environment, choice: Choice, refs: Collection[Ref]) -> tuple[Choice, Refreshed]:
    """Merge the live changes to these objects into the text of their files, or into their values and patches."""
    candidates = list(refresh.candidates(choice.sources, choice.rendering, choice.snapshot, refs))
    merges = [
        (each, _merge(environment, choice, each))
        for each in progress.counted("Merging", candidates)
        if each.manifest.is_adopted
    ]
    result = refresh.edit_files(merges, environment.project.read, choice.gate)
    _refresh_stand_ins(environment.project, choice, refs, result)

    just_adopted = choice.onto_templates.adopted
    others = [each for each in candidates if not each.manifest.is_adopted and each.manifest.ref not in just_adopted]
    sources = _refresh_templated(environment, choice, others, result)
    return replace(choice, sources=sources, onto_templates=replace(choice.onto_templates, sources=sources)), result


def _refresh_templated(
    environment: Environment, choice: Choice, candidates: Sequence[Candidate], result: Refreshed
) -> Sources:
    """Add to the result what has changed in objects that have no adopted file. Return the sources with that."""
    merges = [(candidate, _merge_templated(environment, choice, candidate)) for candidate in candidates]
    changed = [(candidate.manifest, merged.obj) for candidate, merged in merges if merged.taken]
    placer = Placer(environment, choice.sources, {manifest.ref: obj for manifest, obj in changed})
    for app in sorted({choice.rendering.source_app(manifest) for manifest, _ in changed}):
        placer.place(app)
    for candidate, merged in merges:
        refresh.add_placed(result, candidate, merged, placer.written.get(candidate.manifest.ref, {}), choice.gate)
    result.texts.update(placer.texts)
    return placer.sources


def _merge_templated(environment: Environment, choice: Choice, candidate: Candidate) -> Merged:
    manifest, live = candidate.manifest, candidate.live
    texts = PlainTexts(manifest.unmarked, manifest.unmarked, None)
    if not candidate.needs_history:
        return refresh.merge(candidate, texts, choice.gate)
    if manifest.is_marked_as_adopted:
        synced = manifest_with_revision(environment, manifest, candidate.revision)
        return refresh.merge(candidate, replace(texts, last_synced=synced), choice.gate)
    # History is slow to read. It is of no use where all agree, unless a run was cut off before it had rendered.
    merged = refresh.merge(candidate, texts, choice.gate)
    if not (merged.taken or merged.conflicts) and is_saved(environment, manifest):
        return merged
    past = manifests_by_time(environment, manifest, choice.sources.overlay.repo.branch)
    schema = choice.gate.cleaner.schemas.schema(live)
    possible = possibly_synced(live, schema, past, is_all_history=not environment.project.git.is_shallow())
    if not possible:
        return merged
    return refresh.merge(candidate, replace(texts, last_synced=possible[0], maybe_synced=possible[1:]), choice.gate)


def _refresh_stand_ins(project: Project, choice: Choice, refs: Collection[Ref], result: Refreshed) -> None:
    """Add to the result what has changed in the live Secrets that have stand-ins."""
    edits, records = [], {}
    for rotation in rotations(choice.sources, choice.rendering, choice.snapshot, choice.gate, refs, result):
        if rotation.needs_sealing:
            ciphertext = seal(rotation.stand_in.secret, choice.sources.certificate, project.root)
            rotation = rotation.with_ciphertext(ciphertext)
        edits.append(FileEdit(rotation.record.live_ref, rotation.stand_in.document, rotation.merged))
        records[rotation.record.live_ref] = rotation.record
    without_conflict = refresh.add_edits(result, edits, project.read)
    for ref, document, _ in edits:
        if ref in without_conflict:
            result.records[Ref.of(document.obj)] = records[ref]


def _merge(environment: Environment, choice: Choice, candidate: Candidate) -> Merged | None:
    """Decrypt one object, merge it, and encrypt it again. Return None if there is no key."""
    root = environment.project.root
    file = decrypt(candidate.document.obj, root)
    rendered = decrypt(candidate.manifest.unmarked, root)
    if file is None or rendered is None:
        return None
    synced = None
    if candidate.needs_history:
        synced = manifest_with_revision(environment, candidate.manifest, candidate.revision)
    texts = PlainTexts(file, rendered, decrypt(synced, root) if synced else None)
    merged = refresh.merge(candidate, texts, choice.gate)
    if not merged.taken:
        return merged
    policy = choice.sources.overlay.secret_policy
    document = candidate.document
    return replace(merged, obj=encrypt_again(document.obj, file, merged.obj, policy, root, document.path))


def source_changes(
    environment: Environment, new_files: Mapping[Ref, Document], onto_templates: OntoTemplates, refreshed: Refreshed
) -> Changes:
    """Return the changes to people's files, in an order that is safe to cut off.

    Patches come before the overlay that lists them, and the files that they replace go last.
    """
    project = environment.project
    documents = list(new_files.values())
    texts = parallel_map(dump_object, [document.obj for document in documents], "Writing the adopted files")
    changes: dict[str, str | None] = {document.path: text for document, text in zip(documents, texts, strict=True)}

    edited = {patch.path: patch.text for patch in onto_templates.patches}
    edited |= refreshed.texts
    edited |= project.differing({environment.layout.overlay: onto_templates.sources.overlay_text})
    changes |= {path: project.with_its_line_ends(path, text) for path, text in edited.items()}
    return changes | dict.fromkeys(onto_templates.replaced_files)
