"""Tells how a chart's Secret differs from what the live one was last brought into line with. No value is needed."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from gen.kube.objects import Obj, annotations
from gen.model import names

# For each key, a digest of the part of its value that is not made up.
Keys = Mapping[str, str]


class KeyChanges(NamedTuple):
    added: list[str]
    changed: list[str]
    dropped: list[str]


def key_changes(before: Keys, after: Keys) -> KeyChanges:
    return KeyChanges(
        added=sorted(after.keys() - before.keys()),
        changed=sorted(key for key in before.keys() & after.keys() if before[key] != after[key]),
        dropped=sorted(before.keys() - after.keys()),
    )


def recorded_keys(live: Obj) -> dict[str, str] | None:
    """Return what our commands have noted on a live Secret, if anything."""
    try:
        return {str(key): str(digest) for key, digest in json.loads(annotations(live)[names.KEYS_ANNOTATION]).items()}
    except (KeyError, ValueError, AttributeError):
        return None


def annotation_for(keys: Keys) -> dict[str, str]:
    return {names.KEYS_ANNOTATION: json.dumps(keys, sort_keys=True, separators=(",", ":"))}
