"""What the records say about the Secrets for which `adopt` wrote stand-ins."""

from collections.abc import Mapping

from gen.kube.objects import Obj, Ref
from gen.model.documents import digest_of
from gen.model.records import Record
from gen.secrets import sealed
from gen.secrets.outlines import entries_of, mapping_at


def stand_ins_by_secret(records: Mapping[Ref, Record]) -> dict[Ref, list[Ref]]:
    """Return the stand-ins that each Secret ever had, whether or not they are still in git."""
    found: dict[Ref, list[Ref]] = {}
    for ref, record in records.items():
        if record.secret:
            found.setdefault(record.live_ref, []).append(ref)
    return found


def has_recorded_values(record: Record, secret: Obj) -> bool:
    """Say whether a Secret has the values that were last sealed. It may have other keys too."""
    if record.secret is None:
        return False
    data = entries_of(secret, "data")
    values = {key: data[key] for key in entries_of(record.secret.base, "data") if key in data}
    return sealed.slow_hash(Ref.of(secret), values, record.salt) == record.secret.values


def has_recorded_ciphertext(record: Record, stand_in: Obj) -> bool:
    """Say whether a SealedSecret has the ciphertext that `adopt` last gave it."""
    return record.secret is not None and digest_of(mapping_at(stand_in, *sealed.CIPHERTEXT)) == record.secret.ciphertext
