"""Brings what changed in a live object back into its adopted file: a three-way merge, field by field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gen import appliers
from gen.apiserver.defaults import fill_defaults
from gen.apiserver.field_owners import FieldOwners
from gen.clean.controller_fields import ControllerField
from gen.clean.gate import Gate
from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.list_index import ListIndex
from gen.kube.merge import copy_fields
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Item, Path
from gen.model.reasons import Reason
from gen.model.records import is_withheld, merge_base


@dataclass(frozen=True)
class Conflict:
    path: Path
    cause: str
    remedy: tuple[str, ...] = ()


@dataclass(frozen=True)
class Merged:
    obj: Obj
    taken: tuple[Path, ...]
    conflicts: tuple[Conflict, ...]
    frozen: tuple[ControllerField, ...] = ()  # a controller's fields that the file has, with the live value
    is_base_stale: bool = False  # whether git has a live change already, which the base lacks


@dataclass(frozen=True)
class Versions:
    file: Obj
    rendered: Obj  # the file with its patches
    base: Obj | None  # what the last sync left, as `merge_base` gives it. None if that is not known.
    live: Obj
    cleaned: Obj  # the live object, as adoption would write it
    schema: Obj | None = None
    ignored: frozenset[Path] = frozenset()  # our marks, what a chart makes up, and an autoscaler's count
    # The fields that `cleaned` lacks because only a controller owns them, and the object with them.
    controller_fields: Sequence[ControllerField] = ()
    with_controller_fields: Obj | None = None
    salt: str = ""  # of the base
    unsure: frozenset[Path] = frozenset()  # the fields of the base that may never have been synced


def merge(versions: Versions, gate: Gate | None = None) -> Merged:
    """Take each live change into the file. One that the gate refuses is a conflict."""
    file = merge_base(versions.file, versions.schema, versions.salt)
    ours = merge_base(versions.rendered, versions.schema, versions.salt)
    theirs = merge_base(versions.with_controller_fields or versions.cleaned, versions.schema, versions.salt)
    index, owners = ListIndex(), FieldOwners(versions.live)
    controller_fields = _ControllerFields(versions, index)
    found = list(differences(Kind.of(versions.file), versions.base or ours, theirs))
    wanted = []
    conflicts = {}
    is_base_stale = False
    for path, before, after in found:
        in_git = index.get(ours, path)
        cause = None
        if (
            any(path[:length] in versions.ignored for length in range(len(path) + 1))
            or path == ("apiVersion",)
            or came_from_git(owners, path)
            or (after is ABSENT and _is_still_live(versions, path, index))
        ):
            continue
        if is_same(in_git, after):
            is_base_stale |= not is_withheld(before)
        elif field := controller_fields.at(path):
            if index.get(ours, field.path) is not ABSENT:
                cause = f"changed in the cluster by {', '.join(field.managers)}, a controller"
        elif not is_same(in_git, index.get(file, path)):
            cause = "changed in the cluster, and set by a patch"
        elif versions.base is None:
            cause = "differs, and the version that was last synced is not in git's history"
        elif path in versions.unsure:
            cause = "differs, and nothing shows whether the commit that added it has synced"
        elif is_withheld(before):
            cause = "differs, and no record of a credential says which side has changed"
        elif not is_same(in_git, before) or _has_no_place(file, path, index):
            cause = "changed both in the cluster and in git"
        else:
            wanted.append(path)
        if cause:
            conflicts[path] = Conflict(path, cause)

    obj, refusals = _take(versions, wanted, gate)
    for path, reason in refusals.items():
        conflicts[path] = Conflict(path, f"changed in the cluster, but {reason}", reason.remedy)
    return Merged(
        obj,
        taken=tuple(path for path in wanted if path not in refusals),
        conflicts=tuple(conflicts[each.path] for each in found if each.path in conflicts),
        frozen=tuple(field for field in versions.controller_fields if _is_still_live(versions, field.path, index)),
        is_base_stale=is_base_stale,
    )


def _take(versions: Versions, paths: Sequence[Path], gate: Gate | None) -> tuple[Obj, dict[Path, Reason]]:
    """Return the file with the live values of these fields, except for those that the gate refuses, and why it does.

    The gate reads the whole object each time, so it is asked about many fields at once.
    """
    live, obj = versions.live, versions.file
    if not paths:
        return obj, {}
    source = _version_to_copy(versions, paths)
    changed = copy_fields(obj, source, paths)
    if gate is None or not gate.why_edit_refused(live, obj, changed):
        return changed, {}
    if reason := gate.why_edit_refused(live, obj, obj):  # whatever the edit is
        return obj, dict.fromkeys(paths, reason)

    refusals = gate.fields_adding_credentials(live, obj, changed, paths)
    # Any other cause is found by halving. The batch that is tried next is the last of these.
    batches = [[path for path in paths if path not in refusals]]
    while batches:
        batch = batches.pop()
        changed = copy_fields(obj, source, batch)
        reason = gate.why_edit_refused(live, obj, changed)
        if reason is None:
            obj = changed
        elif len(batch) > 1:
            batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
        else:
            refusals |= dict.fromkeys(batch, reason)
    return obj, refusals


def came_from_git(owners: FieldOwners, path: Path) -> bool:
    """Say whether an applier alone holds a field. Whoever changes a field takes it from the applier."""
    holders = owners.of(path)
    return bool(holders) and holders <= appliers.field_managers()


def _is_still_live(versions: Versions, path: Path, index: ListIndex) -> bool:
    """Say whether the cluster has a field as the file has it. Adoption may leave out today what it once wrote."""
    value = index.get(versions.live, path)
    return value is not ABSENT and is_same(value, index.get(versions.file, path))


class _ControllerFields:
    """Finds a controller's fields by their positions, since two paths may name a list element in different ways."""

    def __init__(self, versions: Versions, index: ListIndex) -> None:
        self._obj = versions.with_controller_fields
        self._index = index
        self._fields: dict[tuple[int, Path], ControllerField] = {
            (len(field.path), index.positions(self._obj, field.path)): field
            for field in reversed(versions.controller_fields)
        }
        self._lengths = sorted({length for length, _ in self._fields})

    def at(self, path: Path) -> ControllerField | None:
        """Return the field that a path leads to or into."""
        for length in self._lengths:
            if field := self._fields.get((length, self._index.positions(self._obj, path[:length]))):
                return field
        return None


def _has_no_place(file: Obj, path: Path, index: ListIndex) -> bool:
    """Say whether a field is inside a list element that the file lacks, or inside a value of another type there."""
    parent: Any = file
    for depth, step in enumerate(path, start=1):
        if parent not in (ABSENT, None) and not isinstance(parent, list if isinstance(step, Item) else dict):
            return True
        parent = index.get(parent, (step,))
        if parent is ABSENT and isinstance(step, Item) and depth < len(path):
            return True
    return False


def _version_to_copy(versions: Versions, paths: Sequence[Path]) -> Obj:
    """Return the cleaned object, with the default in each of these fields that went back to a simple one.

    A count that went from 3 to 1 reads better as `replicas: 1` than as a line that is gone.
    """
    cleaned, filled, get = versions.cleaned, fill_defaults(versions.cleaned, versions.schema), ListIndex().get
    defaults = [path for path in paths if get(cleaned, path) is ABSENT and isinstance(get(filled, path), str | int)]
    version: Obj = copy_fields(cleaned, filled, defaults)
    return version
