"""Works out which of an object's past manifests the applier sent last, where no label on the object says so.

Only adopted objects, and those of a template with `asAdopted`, have a revision label. For the others there is the time
at which the applier last wrote, and the fields that it still holds.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from gen import appliers
from gen.adopt.hotfixes import came_from_git
from gen.apiserver.normal_forms import as_stored
from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.objects import Kind, Obj, labels
from gen.model import names

_SYNCED_AT_SOME_TIME = "synced"


class PastManifest(NamedTuple):
    obj: Obj
    committed: datetime | None  # None for a file that has never been committed


def sync_stamp(live: Obj) -> str:
    """Return a text that changes with each sync that changes the object. Empty before the first."""
    entries = live["metadata"].get("managedFields") or ()
    times = [str(each.get("time") or "") for each in entries if each.get("manager") in appliers.field_managers()]
    if names.APP_LABEL not in labels(live):
        return ""
    return max(times, default="") or _SYNCED_AT_SOME_TIME


def last_synced(live: Obj, schema: Obj | None, past: Iterable[PastManifest], *, is_all_history: bool) -> Obj | None:
    """Return the manifest that was synced last, or None if that cannot be told. The likeliest come first in `past`."""
    synced_at, stored = _time_of(sync_stamp(live)), as_stored(live, schema)
    possible: list[Obj] = []
    for obj, committed in past:
        found = differences(Kind.of(live), as_stored(obj, schema), stored)
        if any(came_from_git(live, path) for path, _, _ in found if not _is_appliers_mark(path)):
            continue
        if synced_at and committed and committed <= synced_at:
            return obj
        if not any(is_same(obj, other) for other in possible):
            possible.append(obj)
    return possible[0] if len(possible) == 1 and is_all_history else None


def _is_appliers_mark(path: tuple[object, ...]) -> bool:
    return any(path[-1] in applier.tracking_keys for applier in appliers.APPLIERS.values())


def _time_of(stamp: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return time if time.tzinfo else None
