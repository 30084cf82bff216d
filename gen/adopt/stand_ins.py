"""Turns the Secrets that were taken into SealedSecrets or ExternalSecrets, and records what they stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gen import secrets
from gen.apiserver.normal_forms import as_sent
from gen.clean.cleaner import without_bookkeeping
from gen.kube.controllers import SEALED_SECRET
from gen.kube.kinds import SECRET
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import with_value
from gen.model.documents import Document, digest_of
from gen.model.records import SecretRecord, merge_base
from gen.model.snapshot import Snapshot
from gen.model.sources import Sources
from gen.secrets import sealed
from gen.secrets.outlines import mapping_at, outline_of


@dataclass(frozen=True)
class StandIn:
    secret: Obj  # cleaned, with its values
    document: Document

    @property
    def needs_sealing(self) -> bool:
        return Kind.of(self.document.obj) == SEALED_SECRET

    def with_ciphertext(self, ciphertext: Mapping[str, str]) -> "StandIn":
        obj = with_value(self.document.obj, sealed.CIPHERTEXT, dict(ciphertext))
        return replace(self, document=replace(self.document, obj=obj))

    def record(self, salt: str) -> SecretRecord:
        obj = self.document.obj
        if not self.needs_sealing:
            return SecretRecord(merge_base(secrets.STAND_INS[Kind.of(obj)].outline(obj), None, salt))
        base = merge_base(outline_of(self.secret), None, salt)
        values = sealed.slow_hash(Ref.of(self.secret), self.secret["data"], salt)
        return SecretRecord(base, values, digest_of(mapping_at(obj, *sealed.CIPHERTEXT)))


def stand_in_ref(sources: Sources, secret: Obj) -> Ref | None:
    """Return which object would stand in for this cleaned one, or None. A Secret without values needs none."""
    kind = sources.overlay.secret_policy.stand_in
    if kind is None or Kind.of(secret) != SECRET or not secret.get("data"):
        return None
    return Ref.of(secret)._replace(kind=kind.kind)


def make_stand_ins(sources: Sources, taken: Mapping[Ref, Document], snapshot: Snapshot) -> dict[Ref, StandIn]:
    """Return the stand-in of each Secret that gets one, by the Secret."""
    maker = sources.overlay.stand_in_maker
    if maker is None:
        return {}
    made = {}
    for secret_ref, document in taken.items():
        if ref := stand_in_ref(sources, document.obj):
            live = without_bookkeeping(as_sent(snapshot.objects[secret_ref]))
            obj = maker.stand_in_for(document.obj, live, sources.env, snapshot.objects)
            path = sources.layout.adopted_file(ref, document.app)
            made[secret_ref] = StandIn(document.obj, Document(document.app, path, obj))
    return made
