"""Finds pods that will go on with the old values of a ConfigMap or a Secret, since nothing restarts them."""

from collections.abc import Iterator

from gen.kube import kinds
from gen.kube.needs import needs_of
from gen.kube.objects import Obj, Ref, annotations
from gen.model.changes import Action, Change, Note, NoteCode, RiskCode
from gen.review.dangling import DATA_FIELDS, LONG_RUNNING
from gen.review.transition import Finding, Transition

_RELOADER = "reloader.stakater.com/"


def pods_not_restarted(transition: Transition) -> Iterator[Finding]:
    changed_keys = {ref: keys for ref, change in transition.changes.items() if (keys := _changed_keys(change))}
    namespaces = {ref.namespace for ref in changed_keys}
    for ref, workload in sorted(each for namespace in namespaces for each in transition.after_in(namespace).items()):
        if ref.kind not in LONG_RUNNING or _gets_new_pods(transition.changes.get(ref)):
            continue
        sources = {
            need.target
            for need in needs_of(workload)
            if need.is_read_once
            and need.target in changed_keys
            and (not need.key or need.key in changed_keys[need.target])
        }
        for source in sorted(sources):
            if not _is_reloaded(workload, source):
                app = transition.apps.get(ref) or transition.changes[source].app
                message = f"its pods read {source} only when they start, and this change does not restart them"
                yield Note(NoteCode.NOT_RESTARTED, transition.env, app, ref, message)


def _changed_keys(change: Change) -> set[str]:
    if change.ref.kind not in (kinds.CONFIG_MAP, kinds.SECRET):
        return set()
    return {str(field.path[-1]) for field in change.fields if field.path[0] in DATA_FIELDS}


def _gets_new_pods(change: Change | None) -> bool:
    if change is None:
        return False
    return change.action == Action.CREATE or any(risk.code == RiskCode.RESTART for risk in change.risks)


def _is_reloaded(workload: Obj, source: Ref) -> bool:
    """Say whether the workload asks Reloader, a controller, to restart it when this source changes."""
    marks = annotations(workload)
    prefix = f"{source.kind.name.lower()}.{_RELOADER}"
    named = [name.strip() for name in marks.get(f"{prefix}reload", "").split(",")]
    return source.name in named or "true" in (marks.get(f"{_RELOADER}auto"), marks.get(f"{prefix}auto"))
