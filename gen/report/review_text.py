"""A review as text for a terminal, and as JSON for programs."""

import json
from collections.abc import Callable, Iterator

from gen.kube.objects import Obj, Ref
from gen.kube.paths import ABSENT, show
from gen.model.changes import Change, Review
from gen.report.outline import Entry, sections, verdict
from gen.words import printable, short_list

# Gives text a colour, or `bold`.
Paint = Callable[[str, str], str]
_COLOURS = {"+": "green", "-": "red", "!": "yellow", "create": "green", "update": "yellow"}


def as_text(review: Review, paint: Paint = lambda text, _: text) -> str:
    lines = [paint(f"{printable(review.title)}: {verdict(review)}", "bold")]
    for section in sections(review):
        lines += ["", paint(f"{section.title}:", "bold")]
        lines += (line for entry in section.entries for line in _entry_lines(entry, section.is_detail, paint))
    lines += ["", *map(printable, review.remarks)] if review.remarks else []
    return "\n".join(lines) + "\n"


def _entry_lines(entry: Entry, is_detail: bool, paint: Paint) -> Iterator[str]:
    label = f"{paint(entry.label, _COLOURS.get(entry.label, 'red'))} " if entry.label else ""
    several = f"{len(entry.subjects):,} objects: " if len(entry.subjects) > 1 else ""
    subjects = short_list(entry.subjects, len(entry.subjects) if is_detail and not entry.lines else 5)
    yield f"  {label}{printable(several + subjects)}{f': {printable(entry.message)}' if entry.message else ''}"
    for line in map(printable, entry.lines):
        yield f"    {paint(line, _COLOURS[line[0]]) if is_detail and line[0] in _COLOURS else line}"


def as_json(review: Review) -> str:
    document = {
        "changes": [_change(change) for change in review.changes],
        "notes": [
            {"code": note.code, "env": note.env, "app": note.app, **_identity(note.ref), "message": note.message}
            | ({"command": note.command} if note.command else {})
            for note in review.notes
        ],
        "unknown": [{**_identity(ref), "cause": cause} for ref, cause in review.unknown.items()],
    }
    return json.dumps(document | ({"bootstrap": review.bootstrap} if review.bootstrap else {}), indent=2) + "\n"


def _identity(ref: Ref) -> Obj:
    return {"group": ref.kind.group, "kind": ref.kind.name, "namespace": ref.namespace, "name": ref.name}


def _change(change: Change) -> Obj:
    fields = ({"path": show(each.path), "before": each.before, "after": each.after} for each in change.fields)
    return {
        "env": change.env,
        "app": change.app,
        "apiVersion": change.api_version,
        **_identity(change.ref),
        "action": change.action,
        "risks": [{"code": risk.code, "message": risk.message} for risk in change.risks],
        "fields": [{key: value for key, value in each.items() if value is not ABSENT} for each in fields],
    }
