"""Brings what changed in a live object back into its adopted file: a three-way merge, field by field."""

from collections.abc import Sequence
from dataclasses import dataclass

from gen import appliers
from gen.apiserver.defaults import fill_defaults
from gen.apiserver.managed_fields import managers_of
from gen.clean.controller_fields import ControllerField
from gen.clean.gate import Gate
from gen.equality import is_same
from gen.kube.differences import differences
from gen.kube.merge import copy_field
from gen.kube.objects import Kind, Obj
from gen.kube.paths import ABSENT, Item, Path, get, positions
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
    obj = versions.file
    taken = []
    conflicts = []
    is_base_stale = False
    for path, before, after in differences(Kind.of(obj), versions.base or ours, theirs):
        in_git = get(ours, path)
        if (
            any(path[: len(ignored)] == ignored for ignored in versions.ignored)
            or path == ("apiVersion",)
            or came_from_git(versions.live, path)
            or (after is ABSENT and _is_still_live(versions, path))
        ):
            continue
        if is_same(in_git, after):
            is_base_stale |= not is_withheld(before)
        elif field := _controller_field_at(versions, path):
            if get(ours, field.path) is not ABSENT:
                conflicts.append(Conflict(path, f"changed in the cluster by {', '.join(field.managers)}, a controller"))
        elif not is_same(in_git, get(file, path)):
            conflicts.append(Conflict(path, "changed in the cluster, and set by a patch"))
        elif versions.base is None:
            conflicts.append(Conflict(path, "differs, and the version that was last synced is not in git's history"))
        elif path in versions.unsure:
            conflicts.append(Conflict(path, "differs, and nothing shows whether the commit that added it has synced"))
        elif is_withheld(before):
            conflicts.append(Conflict(path, "differs, and no record of a credential says which side has changed"))
        elif not is_same(in_git, before) or _lacks_list_element(file, path):
            conflicts.append(Conflict(path, "changed both in the cluster and in git"))
        else:
            changed = copy_field(obj, _version_to_copy(versions, path), path)
            if gate and (reason := gate.why_edit_refused(versions.live, obj, changed)):
                conflicts.append(Conflict(path, f"changed in the cluster, but {reason}", reason.remedy))
            else:
                obj = changed
                taken.append(path)
    frozen = tuple(field for field in versions.controller_fields if _is_still_live(versions, field.path))
    return Merged(obj, tuple(taken), tuple(conflicts), frozen, is_base_stale)


def came_from_git(live: Obj, path: Path) -> bool:
    """Say whether an applier alone holds a field. Whoever changes a field takes it from the applier."""
    holders = {manager.name for manager in managers_of(live) if manager.owns(live, path)}
    return bool(holders) and holders <= appliers.field_managers()


def _is_still_live(versions: Versions, path: Path) -> bool:
    """Say whether the cluster has a field as the file has it. Adoption may leave out today what it once wrote."""
    value = get(versions.live, path)
    return value is not ABSENT and is_same(value, get(versions.file, path))


def _controller_field_at(versions: Versions, path: Path) -> ControllerField | None:
    """Return the controller's field that a path leads to or into. The two may name a list element in different ways."""
    obj = versions.with_controller_fields
    for field in versions.controller_fields:
        if positions(obj, path[: len(field.path)]) == positions(obj, field.path):
            return field
    return None


def _lacks_list_element(file: Obj, path: Path) -> bool:
    """Say whether a field is inside a list element that the file no longer has."""
    return any(
        isinstance(step, Item) and get(file, path[: index + 1]) is ABSENT for index, step in enumerate(path[:-1])
    )


def _version_to_copy(versions: Versions, path: Path) -> Obj:
    """Return the cleaned object, with its defaults if the field went back to a simple one.

    A count that went from 3 to 1 reads better as `replicas: 1` than as a line that is gone.
    """
    filled = fill_defaults(versions.cleaned, versions.schema)
    is_default = get(versions.cleaned, path) is ABSENT and isinstance(get(filled, path), str | int)
    return filled if is_default else versions.cleaned
