"""`state/adopted/`: one record for each object that was ever adopted.

A record without a file means that a person deleted the object from git, so it must not come back. Its
`base` is the object as adopted, for three-way merges. Merging needs only to compare, so the base holds
hashes in place of text: a password that somebody edits out of a file does not reach git through here.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gen import secrets
from gen.apiserver.normal_forms import as_authored
from gen.errors import InputError
from gen.kube.list_keys import KEY_FIELDS
from gen.kube.objects import Obj, Ref, labels
from gen.model import names
from gen.model.documents import digest_of
from gen.model.layout import Layout
from gen.model.parsing import FORMAT_VERSION, check_version

_NOT_HASHED = KEY_FIELDS | {"apiVersion", "kind", "namespace"}  # these say which object or list element is which
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True, slots=True)
class Record:
    base: Obj
    revision: str  # the digest of the object as first adopted
    seen: str = ""  # the revision that the live object said it had, when `base` was taken

    @classmethod
    def of(cls, adopted: Obj, live: Obj, schema: Obj | None) -> "Record":
        return cls(merge_base(secrets.without_envelope(adopted), schema), digest_of(adopted), revision_of(live))


def revision_of(obj: Obj) -> str:
    """Return which edit of its adopted file a manifest or a live object has. Empty for the file as adopted."""
    return labels(obj).get(names.REVISION_LABEL, "")


def merge_base(obj: Obj, schema: Obj | None) -> Obj:
    """Return an object in the form in which merges compare it: without defaults, and with its text hashed."""
    base: Obj = _hashed(as_authored(obj, schema))
    return base


def _hashed(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: item if key in _NOT_HASHED and isinstance(item, str) else _hashed(item) for key, item in value.items()
        }
    if isinstance(value, list):
        return [_hashed(item) for item in value]
    if isinstance(value, str):
        return _hash(value)
    return value


@lru_cache(maxsize=4096)
def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def parse_records(text: str, source: str) -> dict[Ref, Record]:
    records = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            check_version(entry, source)
            if entry and "version" not in entry:
                records[Ref.of(entry["base"])] = Record(entry["base"], entry["revision"], entry.get("seen", ""))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{source}:{number}: not a record that gitops-gen wrote",
                "If this is a merge conflict, keep the lines of both sides. Otherwise restore the file from git.",
            ) from None
    return records


def record_files(records: Mapping[Ref, Record], layout: Layout) -> dict[str, str]:
    """Return the text of the records, by path.

    There is one file for each namespace and one line for each object, so that branches rarely conflict.
    """
    paths = {namespace: layout.records_file(namespace) for namespace in {ref.namespace for ref in records}}
    lines = {path: [_ENCODER.encode({"version": FORMAT_VERSION})] for path in sorted(paths.values())}
    for ref, record in sorted(records.items()):
        entry = {"base": record.base, "revision": record.revision}
        if record.seen:
            entry["seen"] = record.seen
        lines[paths[ref.namespace]].append(_ENCODER.encode(entry))
    return {path: "\n".join(entries) + "\n" for path, entries in lines.items()}
