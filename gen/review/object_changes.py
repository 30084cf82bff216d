"""Turns two versions of an object into one change. Secrets are masked here, so nothing later can show one."""

from collections.abc import Container, Iterable
from dataclasses import replace

from gen import appliers
from gen.apiserver.managed_fields import LAST_APPLIED
from gen.apiserver.normal_forms import as_sent, as_stored
from gen.equality import is_same
from gen.kube.differences import Difference, differences
from gen.kube.list_index import ListIndex
from gen.kube.objects import Obj, Ref, annotations
from gen.kube.paths import ABSENT, Path
from gen.model import names
from gen.model.changes import Action, Change, Risk
from gen.review.edit import Edit
from gen.review.masking import mask
from gen.review.risks import risks_of

# The server's and the appliers' own labels and annotations. They are never in git, and come and go by themselves.
_TRACKING_KEYS = frozenset(
    {LAST_APPLIED, "kubernetes.io/metadata.name", "deprecated.daemonset.template.generation"}
).union(*(applier.tracking_keys for applier in appliers.APPLIERS.values()))


def creation(env: str, app: str, obj: Obj, schema: Obj | None = None) -> Change:
    ref = Ref.of(obj)
    risks = risks_of(Edit(ref, before=None, after=as_stored(obj, schema)))
    return Change(env, app, ref, obj["apiVersion"], Action.CREATE, risks=risks)


def deletion(env: str, app: str, obj: Obj, schema: Obj | None = None) -> Change:
    ref = Ref.of(obj)
    risks = risks_of(Edit(ref, before=as_stored(obj, schema), after=None))
    return Change(env, app, ref, obj["apiVersion"], Action.DELETE, risks=risks)


def update(
    env: str, app: str, before: Obj, after: Obj, schema: Obj | None = None, marks: Container[Path] = ()
) -> Change | None:
    """Return the change from one version to the other, or None where they mean the same.

    `marks` are labels and annotations that we add. Adding one counts as bookkeeping.
    """
    ref = Ref.of(after)
    before, after = _without_hold(before), _without_hold(after)
    old, new = _comparable_parts(before, after, schema)
    found = [each for each in differences(ref.kind, old, new) if _metadata_key(each.path) not in _TRACKING_KEYS]
    # When a field goes, the defaults inside it go too. Nobody wrote those, so they are not listed as removed.
    sent, index = as_sent(before), ListIndex()
    found = [each for each in found if each.after is not ABSENT or index.get(sent, each.path) is not ABSENT]
    if not found:
        return None
    real = [each for each in found if not _is_bookkeeping(each, marks)]
    if not real:
        return Change(env, app, ref, after["apiVersion"], Action.ADOPT)
    whole_old, whole_new = before | old, after | new
    risks = risks_of(Edit(ref, before=whole_old, after=whole_new, differences=real, written=after, schema=schema))
    return Change(env, app, ref, after["apiVersion"], Action.UPDATE, mask(real, whole_old, whole_new), risks)


def add_risks(change: Change, risks: Iterable[Risk]) -> Change:
    """Return the change with these risks too. Bookkeeping that carries a risk becomes an update."""
    added = tuple(risks)
    if not added:
        return change
    action = Action.UPDATE if change.action == Action.ADOPT else change.action
    return replace(change, action=action, risks=change.risks + added)


def _without_hold(obj: Obj) -> Obj:
    """Remove the protection that an object has only while it moves, so that it shows as no change."""
    return appliers.remove_protection(obj) if names.HELD_ANNOTATION in annotations(obj) else obj


def _comparable_parts(before: Obj, after: Obj, schema: Obj | None) -> tuple[Obj, Obj]:
    """Return both versions as the server would store them, or only their metadata where the rest is equal."""
    content = (before.keys() | after.keys()) - {"metadata", "status"}
    if all(is_same(before.get(key), after.get(key)) for key in content):
        return {"metadata": before["metadata"]}, {"metadata": after["metadata"]}
    return as_stored(before, schema), as_stored(after, schema)


def _is_bookkeeping(difference: Difference, marks: Container[Path]) -> bool:
    if _metadata_key(difference.path).startswith(names.PREFIX):
        return True
    return difference.before is ABSENT and difference.path in marks


def _metadata_key(path: Path) -> str:
    """Return the key of the label or annotation at `path`. Empty for any other field."""
    if path[:2] in (("metadata", "labels"), ("metadata", "annotations")):
        return str(path[-1])
    return ""
