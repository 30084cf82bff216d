"""Finds the credentials that a change would bring into git. `diff` and `commit` share this."""

from collections.abc import Container, Iterator

from gen.credentials import Credential, find_credentials
from gen.kube.objects import Obj
from gen.kube.paths import get, leaves
from gen.model.overlay import Adoption
from gen.model.records import Record, is_withheld
from gen.secrets import sealed


def new_credentials(old: Obj | None, new: Obj, rules: Adoption) -> list[Credential]:
    """Return the credentials of an object that its older version lacks, and that no rule allows."""
    old_texts = {value for _, value in leaves(old) if isinstance(value, str)}
    found = [each for each in _credentials(new, old_texts) if not rules.allows(new, each.path)]
    if not found or old is None:
        return found
    old_values = {each.value for each in _credentials(old)}
    return [each for each in found if each.value not in old_values]


def _credentials(obj: Obj, known_texts: Container[str] = ()) -> Iterator[Credential]:
    yield from find_credentials(obj, known_texts=known_texts)
    for key, value in sealed.plain_values(obj).items():
        yield Credential((*sealed.CIPHERTEXT, key), "a value that is not sealed", value)


def was_accepted(credential: Credential, obj: Obj, record: Record | None, rules: Adoption) -> bool:
    """Say whether `adopt` let this field into git for a reason that cannot be checked without the cluster.

    That is a rule about the live object, or a value that turned out to be the name of a live Secret.
    """
    if record is None or not record.salt:
        return False
    if is_withheld(get(record.base, credential.path)):
        return any(rule.manager or rule.managed_by or rule.labels for rule in rules.allow_credentials)
    return record.has_value(credential.path, get(obj, credential.path))
