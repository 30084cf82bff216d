"""`adopt --refresh` for stand-ins: brings what changed in a live Secret back into the object that stands for it."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from gen import secrets
from gen.adopt import hotfixes
from gen.adopt.hotfixes import Conflict, Merged, Versions
from gen.adopt.refresh import Refreshed
from gen.adopt.stand_ins import StandIn
from gen.clean.gate import Gate
from gen.kube.objects import Obj, Ref, dig
from gen.kube.paths import Path, with_value
from gen.model.records import Record, SecretRecord, merge_base
from gen.model.rendering import Rendering
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.model.stood_in_for import has_recorded_ciphertext, has_recorded_values
from gen.secrets import sealed
from gen.secrets.outlines import MARK_FIELDS, entries_of, outline_of

_VALUES = ("data",)


@dataclass(frozen=True)
class Rotation:
    """What became of one live Secret. The paths in `merged` are the Secret's, and its object is the stand-in."""

    stand_in: StandIn  # with the live Secret, and the file as it was
    merged: Merged
    record: Record  # of the stand-in
    needs_sealing: bool = False

    def with_ciphertext(self, ciphertext: dict[str, str]) -> "Rotation":
        new = replace(self.stand_in, document=replace(self.stand_in.document, obj=self.merged.obj))
        new = new.with_ciphertext(ciphertext)
        merged = replace(self.merged, obj=new.document.obj, taken=(*self.merged.taken, _VALUES))
        return Rotation(self.stand_in, merged, replace(self.record, secret=new.record(self.record.salt)))


def rotations(
    sources: Sources, rendering: Rendering, snapshot: Snapshot, gate: Gate, refs: Container[Ref], so_far: Refreshed
) -> Iterator[Rotation]:
    """Merge each of these Secrets that has a stand-in. `so_far` has the live changes to the stand-ins themselves."""
    for document in sources.adopted:
        ref = Ref.of(document.obj)
        record = so_far.records.get(ref) or sources.records.get(ref)
        if record is None or record.secret is None or ref not in rendering.manifests:
            continue
        if record.live_ref not in refs:
            continue
        rendered = rendering.manifests[ref].unmarked
        if ref in so_far.documents:
            rendered = so_far.documents[ref].obj
        secret = _as_adopted(snapshot.objects[record.live_ref], record.secret, gate)
        stand_in = StandIn(secret, so_far.documents.get(ref, document))
        rotation = _merge_outline(stand_in, rendered, record, record.secret)
        if stand_in.needs_sealing:
            rotation = _merge_values(rotation, rendered, snapshot.objects.get(ref), can_seal=bool(sources.certificate))
        yield rotation


def _as_adopted(live: Obj, recorded: SecretRecord, gate: Gate) -> Obj:
    """Return the cleaned Secret, with the entries that were adopted and that the controller has come to own."""
    secret = gate.clean(live)[0]
    for field in ("data", *MARK_FIELDS):
        parent: Path = ("metadata", field) if field in MARK_FIELDS else (field,)
        for key in entries_of(recorded.base, field).keys() & entries_of(live, field).keys():
            secret = with_value(secret, (*parent, key), entries_of(live, field)[key])
    return {"data": {}} | gate.secret_marks.remove_from(secret, live)


def _merge_outline(stand_in: StandIn, rendered: Obj, record: Record, recorded: SecretRecord) -> Rotation:
    file = stand_in.document.obj
    kind = secrets.STAND_INS[Ref.of(file).kind]
    live = outline_of(stand_in.secret)
    ignored: frozenset[Path] = frozenset()
    if stand_in.needs_sealing:  # whose keys change with its values
        ignored = frozenset(("data", key) for key in (*live["data"], *entries_of(recorded.base, "data")))
    versions = Versions(
        kind.outline(file), kind.outline(rendered), recorded.base, live, live, ignored=ignored, salt=record.salt
    )
    merged = hotfixes.merge(versions)
    merged = replace(merged, obj=kind.with_outline(file, merged.obj) if merged.taken else file)
    if merged.conflicts:
        return Rotation(stand_in, merged, record)
    if stand_in.needs_sealing:
        live = live | {"data": dict.fromkeys(entries_of(recorded.base, "data"), "")}
    new = replace(recorded, base=merge_base(live, None, record.salt))
    return Rotation(stand_in, merged, replace(record, secret=new))


def _merge_values(rotation: Rotation, rendered: Obj, live_stand_in: Obj | None, *, can_seal: bool) -> Rotation:
    secret, record = rotation.stand_in.secret, rotation.record
    has_same_keys = record.secret and secret["data"].keys() == entries_of(record.secret.base, "data").keys()
    if has_same_keys and has_recorded_values(record, secret):
        return rotation
    # Once the controller has unsealed git's change, the live values are no older than that.
    if not has_recorded_ciphertext(record, rendered) and not _has_been_unsealed(rendered, live_stand_in):
        cause = "changed both in the cluster and in git. To keep the cluster's values, undo the change in git"
    elif not secret["data"]:
        cause = "was emptied in the cluster"
    elif not can_seal:
        cause = "changed in the cluster, but the overlay has no sealing.cert to seal it with"
    elif rotation.merged.conflicts:
        cause = "changed in the cluster, and waits for the Secret's other conflicts"
    else:
        return replace(rotation, needs_sealing=True)
    conflicts = (*rotation.merged.conflicts, Conflict(_VALUES, cause))
    return replace(rotation, merged=replace(rotation.merged, conflicts=conflicts))


def _has_been_unsealed(in_git: Obj, live: Obj | None) -> bool:
    """Say whether the controller has put the values of git's SealedSecret into the Secret."""
    if live is None or dig(live, *sealed.CIPHERTEXT) != dig(in_git, *sealed.CIPHERTEXT):
        return False
    return sealed.is_unsealed(live)
