"""Predicts what a controller does to a live Secret, once the applier has given it a SealedSecret or ExternalSecret."""

from collections.abc import Iterator, Mapping, Sequence

from gen import secrets
from gen.apiserver.normal_forms import as_sent
from gen.clean.cleaner import without_bookkeeping
from gen.kube.controllers import made_from
from gen.kube.objects import Obj, Ref
from gen.model.changes import Action, Change, Note, NoteCode, Risk, RiskCode
from gen.model.manifest import Manifest
from gen.model.records import Record
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.stood_in_for import has_recorded_ciphertext, has_recorded_values
from gen.review import object_changes
from gen.secrets.outlines import entries_of, outline_of
from gen.secrets.policy import StandInKind
from gen.secrets.sealed import is_unsealed
from gen.words import short_list


def add_secret_takeovers(
    findings: Sequence[Change | Note], rendering: Rendering, snapshot: Snapshot, records: Mapping[Ref, Record]
) -> list[Change | Note]:
    """Return the findings with the risks and notes of the stand-ins. One that is unchanged can gain a risk too."""
    changes = {finding.ref: finding for finding in findings if isinstance(finding, Change)}
    notes = [finding for finding in findings if isinstance(finding, Note)]
    for ref, manifest in rendering.manifests.items():
        kind = secrets.STAND_INS.get(ref.kind)
        if kind is None or not snapshot.knows(ref):
            continue
        secret_ref = Ref.of(kind.outline(manifest.obj))
        record = records.get(ref) if secret_ref in made_from(manifest.obj) else None
        if record and record.secret is None:  # somebody else wrote it, and the Secret's values were not read
            record = None
        live = snapshot.objects.get(secret_ref)
        messages = []
        if live is None and record and not snapshot.knows(secret_ref):
            messages.append(f"{secret_ref} could not be compared with it: {snapshot.why_unknown(secret_ref)}")
        if live and kind.values_unseen and _changes_content(changes.get(ref)):
            messages.append(kind.values_unseen)
        notes += [Note(NoteCode.NOT_CHECKED, rendering.env, manifest.app, ref, message) for message in messages]
        if live and (command := kind.command_to_consent(manifest.obj, live)):
            message = "the controller leaves the live Secret alone until it is annotated. Before the sync, run this"
            notes.append(Note(NoteCode.NEEDS_ANNOTATION, rendering.env, manifest.app, ref, message, command))
        if live is None or record is None:
            continue
        if risks := list(_risks(kind, manifest, snapshot.objects.get(ref), as_sent(live), record, rendering.env)):
            unchanged = Change(rendering.env, manifest.app, ref, manifest.obj["apiVersion"], Action.ADOPT)
            changes[ref] = object_changes.add_risks(changes.get(ref, unchanged), risks)
    return [*changes.values(), *notes]


def _changes_content(change: Change | None) -> bool:
    if change is None:
        return False
    return change.action == Action.CREATE or any(field.path[0] == "spec" for field in change.fields)


def _risks(
    kind: StandInKind, manifest: Manifest, live_stand_in: Obj | None, live: Obj, record: Record, env: str
) -> Iterator[Risk]:
    advice = f"To keep that, run `gitops-gen adopt {env} --refresh`"
    wanted, present = kind.outline(manifest.obj), outline_of(without_bookkeeping(live))
    for field in kind.replaces(manifest.obj, live):
        if lost := sorted(entries_of(present, field).keys() - entries_of(wanted, field).keys()):
            code = RiskCode.DATA_LOSS if field == "data" else RiskCode.FIELD_REMOVED
            yield Risk(code, f"the controller will erase {short_list(lost)} from the live Secret's {field}. {advice}")
    if not kind.values_unseen and _would_undo_a_rotation(manifest.obj, live_stand_in, live, record):
        message = "the live Secret has changed since it was sealed, and the controller will overwrite that change"
        yield Risk(RiskCode.DATA_LOSS, f"{message}. {advice}")


def _would_undo_a_rotation(stand_in: Obj, live_stand_in: Obj | None, live: Obj, record: Record) -> bool:
    # Where people have sealed values themselves and the controller has unsealed them, the record is out of date.
    if live_stand_in and is_unsealed(live_stand_in):
        is_outdated = not any(has_recorded_ciphertext(record, each) for each in (stand_in, live_stand_in))
        if is_outdated:
            return False
    return not has_recorded_values(record, live)
