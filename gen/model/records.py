"""`state/adopted/`: one record for each object that was ever adopted.

A record without a file means that a person deleted the object from git, so it must not come back. Its
`base` is the object as adopted, for three-way merges. Merging needs only to compare, so the base holds
salted hashes in place of text. Even those can confirm a guess, so it holds none for a credential.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from gen import secrets
from gen.apiserver.normal_forms import as_authored
from gen.errors import InputError
from gen.kube.list_keys import KEY_FIELDS
from gen.kube.objects import Obj, Ref, labels
from gen.kube.paths import ABSENT, Path, get, leaves, with_value
from gen.model import names
from gen.model.documents import digest_of
from gen.model.layout import Layout
from gen.model.parsing import FORMAT_VERSION, check_version

_SALTED_VERSION = 2  # of a file that has a salted record, which an older release would misread
_WITHHELD = "(withheld)"  # in place of the hash of a credential
_UNKNOWN = "(unknown)"  # in place of a revision. No label can have this value.
_NOT_HASHED = KEY_FIELDS | {"apiVersion", "kind", "namespace"}  # these say which object or list element is which
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True, slots=True)
class SecretRecord:
    """What is known of the live Secret for which `adopt` wrote a stand-in."""

    base: Obj  # its outline, as `merge_base` gives that
    values: str = ""  # if they were sealed, their slow hash
    ciphertext: str = ""  # the digest of what they were sealed to


@dataclass(frozen=True, slots=True)
class Record:
    base: Obj
    revision: str  # a hash of the object as first adopted. Empty if that had a credential, or is not known.
    seen: str = ""  # the revision that the live object said it had, when `base` was taken
    # Each line has the salt, so that the lines of two branches can be merged. Release 0.1.0 wrote none.
    salt: str = ""
    secret: SecretRecord | None = None
    # The labels and annotations that have shown a Secret's value. After a rotation, nothing else would tell.
    revealing: tuple[Path, ...] = ()

    @classmethod
    def of(cls, adopted: Obj, live: Obj, schema: Obj | None, salt: str, credentials: Collection[Path]) -> "Record":
        base = merge_base(secrets.without_envelope(adopted), schema, salt)
        for path in credentials:
            if get(base, path) is not ABSENT:
                base = with_value(base, path, _WITHHELD)
        revision = "" if credentials else _salted_digest(digest_of(adopted), salt)
        return cls(base, revision, revision_of(live), salt)

    def with_unknown_past(self) -> "Record":
        """Return the record for a file that may never have synced. A merge then takes its base from git's history."""
        return replace(self, revision="", seen=_UNKNOWN)

    @property
    def live_ref(self) -> Ref:
        """The live object that was adopted. For a stand-in, that is its Secret."""
        return Ref.of(self.secret.base if self.secret else self.base)

    def is_as_adopted(self, digest: str) -> bool:
        """Say whether the object with this digest is certainly the one that was first adopted."""
        return self.revision == _salted_digest(digest, self.salt)

    def has_value(self, path: Path, value: Any) -> bool:
        """Say whether the base has this text at this path."""
        return isinstance(value, str) and get(self.base, path) == _hash(value, self.salt)


def revision_of(obj: Obj) -> str:
    """Return which edit of its adopted file a manifest or a live object has. Empty for the file as adopted."""
    return labels(obj).get(names.REVISION_LABEL, "")


def merge_base(obj: Obj, schema: Obj | None, salt: str = "") -> Obj:
    """Return an object in the form in which merges compare it: without defaults, and with its text hashed."""
    base: Obj = _hashed(as_authored(obj, schema), salt)
    return base


def is_withheld(part_of_a_base: Any) -> bool:
    """Say whether a part of a record's base lacks the hash of a credential."""
    return any(value == _WITHHELD for _, value in leaves(part_of_a_base))


def _hashed(value: Any, salt: str) -> Any:
    if isinstance(value, dict):
        return {
            key: item if key in _NOT_HASHED and isinstance(item, str) else _hashed(item, salt)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_hashed(item, salt) for item in value]
    if isinstance(value, str):
        return _hash(value, salt)
    return value


@lru_cache(maxsize=4096)
def _hash(text: str, salt: str) -> str:
    return hashlib.sha256((salt + text).encode(errors="replace")).hexdigest()[:10]


def _salted_digest(digest: str, salt: str) -> str:
    return _hash(digest, salt) if salt else digest


def parse_records(text: str, source: str) -> dict[Ref, Record]:
    records = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            check_version(entry, source, _SALTED_VERSION)
            if entry and "version" not in entry:
                records[Ref.of(entry["base"])] = _record_from(entry)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{source}:{number}: not a record that gitops-gen wrote",
                "If this is a merge conflict, keep the lines of both sides. Otherwise restore the file from git.",
            ) from None
    return records


def _record_from(entry: Obj) -> Record:
    secret = None
    if "secret" in entry:
        secret = SecretRecord(**entry["secret"])
        Ref.of(secret.base)  # which fails unless it is an object
    revealing = tuple(tuple(map(str, path)) for path in entry.get("revealing", ()))
    salt = str(entry.get("salt", ""))
    return Record(entry["base"], entry["revision"], entry.get("seen", ""), salt, secret, revealing)


def record_files(records: Mapping[Ref, Record], layout: Layout) -> dict[str, str]:
    """Return the text of the records, by path.

    There is one file for each namespace and one line for each object, so that branches rarely conflict.
    """
    paths = {namespace: layout.records_file(namespace) for namespace in {ref.namespace for ref in records}}
    salted = {paths[ref.namespace] for ref, record in records.items() if record.salt}
    lines = {
        path: [_ENCODER.encode({"version": _SALTED_VERSION if path in salted else FORMAT_VERSION})]
        for path in sorted(paths.values())
    }
    for ref, record in sorted(records.items()):
        optional = {
            "seen": record.seen,
            "salt": record.salt,
            "secret": record.secret and asdict(record.secret),
            "revealing": record.revealing,
        }
        entry: Obj = {"base": record.base, "revision": record.revision}
        entry |= {key: value for key, value in optional.items() if value}
        lines[paths[ref.namespace]].append(_ENCODER.encode(entry))
    return {path: "\n".join(entries) + "\n" for path, entries in lines.items()}
