"""Works out which of an object's past manifests the applier may have sent last, where no label on the object says so.

Only adopted objects, and those of a template with `asAdopted`, have a revision label. For the others there is the time
at which the applier last wrote, and the fields that it still holds.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from gen import appliers
from gen.adopt.hotfixes import came_from_git
from gen.apiserver.field_owners import FieldOwners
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


def possibly_synced(live: Obj, schema: Obj | None, past: Iterable[PastManifest], *, is_all_history: bool) -> list[Obj]:
    """Return the manifests that the last sync may have sent, the likeliest first, as they are in `past`.

    A commit that is older than the sync proves nothing, since the applier may have fetched the one before it.
    """
    synced_at, stored = _time_of(sync_stamp(live)), as_stored(live, schema)
    early: list[Obj] = []
    late: list[Obj] = []
    for obj, committed in past:
        group = early if synced_at and committed and committed <= synced_at else late
        if not any(is_same(obj, other) for other in group) and _agrees(as_stored(obj, schema), stored, live):
            group.append(obj)
    if early:
        return early
    return late if len(late) == 1 and is_all_history else []


def _agrees(manifest: Obj, stored: Obj, live: Obj) -> bool:
    """Say whether a manifest has the live value of every field that an applier holds."""
    owners = FieldOwners(live)
    for path, before, after in differences(Kind.of(live), manifest, stored):
        if any(path[-1] in applier.tracking_keys for applier in appliers.APPLIERS.values()):
            continue
        if isinstance(before, list) and isinstance(after, list):  # others may hold some of its elements
            if came_from_git(owners, path):
                return False
        elif owners.of(path) & appliers.field_managers():
            return False
    return True


def _time_of(stamp: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return time if time.tzinfo else None
