"""Brings what changed in a live object back into its adopted file: a three-way merge, field by field."""

from collections.abc import Callable
from dataclasses import dataclass

from gen.apiserver.defaults import fill_defaults
from gen.apiserver.managed_fields import ARGO_MANAGER, FLUX_MANAGER, managers_of
from gen.apiserver.normal_forms import as_authored
from gen.kube.differences import differences
from gen.kube.merge import copy_field
from gen.kube.objects import Kind, Obj, labels
from gen.kube.paths import ABSENT, Item, Path, get
from gen.model import names
from gen.model.manifest import revision_of
from gen.model.records import Record, hashed


@dataclass(frozen=True)
class Conflict:
    path: Path
    cause: str


@dataclass(frozen=True)
class Merged:
    obj: Obj
    taken: tuple[Path, ...]
    conflicts: tuple[Conflict, ...]


@dataclass(frozen=True)
class Versions:
    file: Obj
    rendered: Obj  # the file with its patches
    base: Obj | None  # what the last sync left, as `base_of` gives it. None if that is not known.
    live: Obj
    cleaned: Obj  # the live object, as adoption would write it
    schema: Obj | None = None
    ignored: frozenset[Path] = frozenset()  # our marks, and an autoscaler's count


def base_of(obj: Obj, schema: Obj | None) -> Obj:
    base: Obj = hashed(as_authored(obj, schema))
    return base


def record_of(obj: Obj, live: Obj, schema: Obj | None) -> Record:
    unsigned = {key: value for key, value in obj.items() if key != "sops"}
    return Record(base_of(unsigned, schema), revision_of(obj), labels(live).get(names.REVISION, ""))


def merge(versions: Versions, objection: Callable[[Obj, Obj], object] = lambda *_: None) -> Merged:
    """`objection` says why the file must not go from one state to the next, if it must not."""
    file, ours, theirs = (base_of(obj, versions.schema) for obj in (versions.file, versions.rendered, versions.cleaned))
    obj, taken, conflicts = versions.file, [], []
    for path, before, after in differences(Kind.of(obj), versions.base or ours, theirs):
        now = get(ours, path)
        if now == after or path in versions.ignored or path == ("apiVersion",) or _was_synced(versions.live, path):
            continue
        if now != get(file, path):
            conflicts.append(Conflict(path, "changed in the cluster, and set by a patch"))
        elif versions.base is None:
            conflicts.append(Conflict(path, "differs, and the version that was last synced is not in git's history"))
        elif now != before or _lost_its_element(file, path):
            conflicts.append(Conflict(path, "changed both in the cluster and in git"))
        elif reason := objection(obj, changed := copy_field(obj, _source(versions, path), path)):
            conflicts.append(Conflict(path, f"changed in the cluster, but {reason}"))
        else:
            obj = changed
            taken.append(path)
    return Merged(obj, tuple(taken), tuple(conflicts))


def _was_synced(live: Obj, path: Path) -> bool:
    """Whoever changes a field takes it from the applier, so what the applier alone holds came from git."""
    holders = {each.name for each in managers_of(live) if each.owns(live, path)}
    return bool(holders) and holders <= {ARGO_MANAGER, FLUX_MANAGER}


def _lost_its_element(file: Obj, path: Path) -> bool:
    return any(
        isinstance(step, Item) and get(file, path[: index + 1]) is ABSENT for index, step in enumerate(path[:-1])
    )


def _source(versions: Versions, path: Path) -> Obj:
    """A count that went from 3 to 1 reads better as `replicas: 1` than as a line that is gone."""
    filled = fill_defaults(versions.cleaned, versions.schema)
    is_default = get(versions.cleaned, path) is ABSENT and isinstance(get(filled, path), str | int)
    return filled if is_default else versions.cleaned
