"""`state/adopted/`: one record for each object that was ever adopted.

A record without a file means that a person deleted the object from git, so it must not come back. Its
`base` is the object as adopted, for three-way merges. Merging needs only to compare, so the base holds
digests in place of text: a password that somebody edits out of a file does not reach git through here.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gen.errors import InputError
from gen.kube.list_keys import KEY_FIELDS
from gen.kube.objects import Obj, Ref
from gen.model import names
from gen.model.parsing import FORMAT_VERSION, check_version

_IN_THE_CLEAR = KEY_FIELDS | {"apiVersion", "kind", "namespace"}
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True, slots=True)
class Record:
    base: Obj
    revision: str  # of the object as first adopted
    seen: str = ""  # the revision that the live object said it had, when `base` was taken


def hashed(value: Any) -> Any:
    """The same structure with a digest for each string, except those that say which element is which."""
    if isinstance(value, dict):
        return {
            key: item if key in _IN_THE_CLEAR and isinstance(item, str) else hashed(item) for key, item in value.items()
        }
    if isinstance(value, list):
        return [hashed(item) for item in value]
    return _digest(value) if isinstance(value, str) else value


@lru_cache(maxsize=4096)
def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def parse_records(text: str, source: str) -> dict[Ref, Record]:
    records = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            entry = json.loads(line) if line.strip() else {}
            check_version(entry, source)
            if entry and "version" not in entry:
                records[Ref.of(entry["base"])] = Record(entry["base"], entry["revision"], entry.get("seen", ""))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{source}:{number}: not a record that gitops-gen wrote",
                "If this is a merge conflict, keep the lines of both sides. Otherwise restore the file from git.",
            ) from None
    return records


def record_files(records: Mapping[Ref, Record]) -> dict[str, str]:
    """One file for each namespace and one line for each object, so that branches rarely conflict."""
    lines: dict[str, list[str]] = defaultdict(lambda: [_ENCODER.encode({"version": FORMAT_VERSION})])
    for ref, record in sorted(records.items()):
        stem = f"namespace-{names.app_for_namespace(ref.namespace)}" if ref.namespace else "cluster"
        entry = {"base": record.base, "revision": record.revision} | ({"seen": record.seen} if record.seen else {})
        lines[f"{stem}.jsonl"].append(_ENCODER.encode(entry))
    return {name: "\n".join(entries) + "\n" for name, entries in lines.items()}
