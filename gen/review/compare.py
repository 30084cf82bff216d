"""Two versions of an object in, one change out. Secrets are masked here, so nothing later can show one."""

import re
from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

from gen.apiserver.normal_forms import as_sent, as_stored
from gen.kube.differences import Difference, differences
from gen.kube.kinds import SECRET
from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, Path, get
from gen.model import names
from gen.model.changes import Action, Change, FieldChange, Risk
from gen.review.risks import Edit, risks_of
from gen.secrets.credentials import find_credentials

HIDDEN = "(hidden)"
# The applier's and the server's own marks. They are never in git, and come and go by themselves.
_TRACKING = re.compile(
    r"kubectl\.kubernetes\.io/last-applied-configuration|kubernetes\.io/metadata\.name"
    r"|deprecated\.daemonset\.template\.generation"
    r"|kustomize\.toolkit\.fluxcd\.io/(name|namespace|checksum)|argocd\.argoproj\.io/(tracking-id|installation-id)"
)


def compare(
    env: str, app: str, before: Obj | None, after: Obj | None, schema: Obj | None = None, marks: Container[Path] = ()
) -> Change | None:
    """None where the two mean the same. Adding one of `marks` counts as bookkeeping."""
    obj = after or before or {}
    ref = Ref.of(obj)
    if before is None or after is None:
        edit = Edit(ref, before and as_stored(before, schema), after and as_stored(after, schema))
        return Change(env, app, ref, obj["apiVersion"], "create" if after else "delete", (), risks_of(edit))
    if all(before.get(key) == after.get(key) for key in (before.keys() | after.keys()) - {"metadata"}):
        old, new = {"metadata": before["metadata"]}, {"metadata": after["metadata"]}
    else:
        old, new = as_stored(before | {"apiVersion": after["apiVersion"]}, schema), as_stored(after, schema)
    found = [each for each in differences(ref.kind, old, new) if not _TRACKING.fullmatch(_mark(each.path))]
    sent = as_sent(before)
    # A default that lapses with its parent was never anybody's to remove.
    found = [each for each in found if each.after is not ABSENT or get(sent, each.path) is not ABSENT]
    real = [
        each
        for each in found
        if not _mark(each.path).startswith(names.PREFIX) and not (each.before is ABSENT and each.path in marks)
    ]
    if not real:
        return Change(env, app, ref, obj["apiVersion"], "adopt") if found else None
    old, new = before | old, after | new
    risks = risks_of(Edit(ref, old, new, real, after, schema))
    return Change(env, app, ref, obj["apiVersion"], "update", masked(real, old, new), risks)


def add_risks(change: Change, risks: Iterable[Risk]) -> Change:
    """What carries a risk is more than bookkeeping."""
    added = tuple(risks)
    action: Action = "update" if added and change.action == "adopt" else change.action
    return replace(change, action=action, risks=change.risks + added)


def _mark(path: Path) -> str:
    """The key of a label or an annotation, or nothing."""
    return str(path[-1]) if path[:2] in (("metadata", "labels"), ("metadata", "annotations")) else ""


def masked(found: Iterable[Difference], *versions: Obj) -> tuple[FieldChange, ...]:
    is_secret = Ref.of(versions[0]).kind == SECRET
    places = [path for obj in versions for path, _ in find_credentials(obj)]
    secrets = {value for path in places for obj in versions if isinstance(value := get(obj, path), str)}

    def hidden(value: Any, always: bool) -> Any:
        if isinstance(value, dict):
            return {key: hidden(item, always) for key, item in value.items()}
        if isinstance(value, list):
            return [hidden(item, always) for item in value]
        return HIDDEN if value is not ABSENT and (always or value in secrets) else value

    def shown(path: Path, value: Any) -> Any:
        return hidden(value, is_secret and path[0] not in ("metadata", "type", "immutable"))

    return tuple(FieldChange(path, shown(path, before), shown(path, after)) for path, before, after in found)
