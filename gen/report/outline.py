"""Arranges a review for a reader: the verdict, the risks, the images, then the rest. What repeats is shown once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from gen.kube.paths import ABSENT, Path, leaves
from gen.model.changes import Action, Change, Note, NoteCode, Review, RiskCode
from gen.report.field_lines import field_lines
from gen.words import count, short_list

K = TypeVar("K")
_MOST_BUMPS = 10
_VERSION_LABELS = ("helm.sh/chart", "chart", "app.kubernetes.io/version", "version", "app-version", "appVersion")
_NOTE_TITLES = {
    NoteCode.NOT_CHECKED: "Not checked",
    NoteCode.SERVER_WARNING: "The server warns",
    NoteCode.LEFT_BEHIND: "Left git, and will stay live",
    NoteCode.LINGERING: "Not in git, and will stay live",
    NoteCode.NOT_SYNCED: "In git, and will not be applied",
    NoteCode.NOT_RESTARTED: "Will keep old settings",
    NoteCode.RUNS_AGAIN: "Will run again",
    NoteCode.RUNS_HOOK: "Hooks that will run",
    NoteCode.CHART_SECRET: "In the chart, and no sync will write it",
    NoteCode.NEEDS_ANNOTATION: "Will not take over the live Secret",
}


@dataclass(frozen=True)
class Entry:
    """One thing to report, with the names of all the objects that it is true of."""

    label: str  # a risk code or an action, and never a user's text
    subjects: tuple[str, ...]
    message: str = ""
    lines: tuple[str, ...] = ()
    command: str = ""  # for the reader to run, so it is shown whole or not at all
    is_folded: bool = False  # one line, however many its subjects are


@dataclass(frozen=True)
class Section:
    """Entries under a title. In a detail section, their lines are diffs."""

    title: str
    entries: tuple[Entry, ...]
    is_detail: bool = False


def summary_line(review: Review) -> str:
    """Return the one-line summary: how many objects change, how many do not, and the risks."""
    actions = Counter(change.action for change in review.changes)
    changing = [f"{actions[action]:,} to {action}" for action in Action if action != Action.ADOPT and actions[action]]
    others = {"only relabelled": actions[Action.ADOPT], "unchanged": review.unchanged, "unknown": len(review.unknown)}
    rest = ", ".join(f"{number:,} {state}" for state, number in others.items() if number)
    aside = f" ({rest})" if rest else ""
    if changing:
        line = f"{', '.join(changing)}{aside}. {_risk_summary(review.changes)}"
    elif review.unknown:
        line = f"No difference among what is known{aside}."
    else:
        line = f"No difference{aside}."
    return line + unchecked_sentence(review)


def bumps_sentence(review: Review) -> str:
    """Return a sentence to put before the summary, if charts change their versions."""
    bumps = dict.fromkeys(f"{each.chart} {each.before} -> {each.after}" for each in review.charts)
    return f"{short_list(bumps, _MOST_BUMPS)}. " if bumps else ""


def unchecked_sentence(review: Review) -> str:
    """Return a sentence to put after a verdict, if some objects were not checked."""
    unchecked = {note.ref for note in review.notes if note.code == NoteCode.NOT_CHECKED}
    return f" Not checked: {count(len(unchecked), 'object')}." if unchecked else ""


def _risk_summary(changes: Sequence[Change]) -> str:
    """Return a sentence that says how many objects have each risk."""
    risks = Counter(code for change in changes for code in {risk.code for risk in change.risks})
    tally = ", ".join(f"{risks[code]:,} {code}" for code in RiskCode if risks[code])
    return f"Risks: {tally}." if tally else "No risks."


def sections(review: Review) -> list[Section]:
    """Return the sections that have entries, the most important first."""
    changes = review.differences
    show_env = len({change.env for change in changes} | {note.env for note in review.notes}) > 1
    found = [
        Section("Risks", _risk_entries(changes, show_env)),
        Section("Deletions", _deletion_entries(changes, show_env)),
        Section("Images", _image_entries(changes, show_env)),
        Section("Unknown", _unknown_entries(review)),
        *(Section(_NOTE_TITLES[code], _note_entries(review.notes, code, show_env)) for code in NoteCode),
        Section(f"Details of {count(len(changes), 'object')}", _detail_entries(review, show_env), is_detail=True),
    ]
    return [section for section in found if section.entries]


def _group_subjects(pairs: Iterable[tuple[K, Change | Note]], show_env: bool) -> dict[K, tuple[str, ...]]:
    """Return the names of the objects that come with each key, in order and without repeats."""
    groups: dict[K, list[str]] = defaultdict(list)
    for key, item in pairs:
        groups[key].append(f"{item.env}: {item.ref}" if show_env else str(item.ref))
    return {key: tuple(dict.fromkeys(names)) for key, names in groups.items()}


def _risk_entries(changes: Sequence[Change], show_env: bool) -> tuple[Entry, ...]:
    pairs = [(risk, change) for change in changes for risk in change.risks]
    entries = [
        Entry(risk.code, subjects, risk.message, command=risk.command)
        for risk, subjects in _group_subjects(pairs, show_env).items()
    ]
    entries.sort(key=lambda entry: list(RiskCode).index(RiskCode(entry.label)))
    # A command that ends several risks is shown once, after the last of them.
    last = {entry.command: entry for entry in entries}
    return tuple(entry if last[entry.command] is entry else replace(entry, command="") for entry in entries)


def _deletion_entries(changes: Sequence[Change], show_env: bool) -> tuple[Entry, ...]:
    """Return the deletions by app. Those that have a risk are listed under the risks."""
    pairs = [(change.app, change) for change in changes if change.action == Action.DELETE and not change.risks]
    return tuple(Entry("", subjects, f"from app {app}") for app, subjects in _group_subjects(pairs, show_env).items())


def _image_entries(changes: Sequence[Change], show_env: bool) -> tuple[Entry, ...]:
    pairs = [(line, change) for change in changes for line in _image_changes(change)]
    return tuple(Entry("", subjects, lines=(line,)) for line, subjects in _group_subjects(pairs, show_env).items())


def _unknown_entries(review: Review) -> tuple[Entry, ...]:
    by_cause: dict[str, list[str]] = defaultdict(list)
    for ref, cause in review.unknown.items():
        by_cause[cause].append(str(ref))
    return tuple(Entry("", tuple(subjects), cause) for cause, subjects in by_cause.items())


def _note_entries(notes: Sequence[Note], code: NoteCode, show_env: bool) -> tuple[Entry, ...]:
    pairs = [((note.message, note.command), note) for note in notes if note.code == code]
    groups = _group_subjects(pairs, show_env)
    return tuple(Entry("", subjects, message, command=command) for (message, command), subjects in groups.items())


def _detail_entries(review: Review, show_env: bool) -> tuple[Entry, ...]:
    """Return one entry for each distinct action and diff, and last one for all that only follows a chart's version."""
    pairs = []
    folded = []
    for change in review.differences:
        if _changes_only_version_labels(change):
            folded.append(("", change))
            continue
        diff = tuple(line for field in change.fields for line in field_lines(field))
        pairs.append(((change.action, diff), change))
    groups = _group_subjects(pairs, show_env)
    entries = [Entry(action, subjects, lines=lines) for (action, lines), subjects in groups.items()]
    entries.sort(key=_detail_order)
    for subjects in _group_subjects(folded, show_env).values():
        entries.append(Entry(Action.UPDATE, subjects, "only the chart's version labels change", is_folded=True))
    return tuple(entries)


def _changes_only_version_labels(change: Change) -> bool:
    """Say whether only a chart's labels on the object itself change. In a pod template, they restart the pods."""
    paths = [field.path for field in change.fields]
    has_new_chart = any(path[-1] in _VERSION_LABELS[:2] for path in paths)
    are_labels = all(path[:2] == ("metadata", "labels") and path[-1] in _VERSION_LABELS for path in paths)
    return change.action == Action.UPDATE and has_new_chart and are_labels and not change.risks


def _detail_order(entry: Entry) -> tuple[int, int]:
    """Sort by action, and then put first the change that the fewest objects share."""
    return (Action.DELETE, Action.UPDATE, Action.CREATE).index(entry.label), len(entry.subjects)


def _image_changes(change: Change) -> Iterator[str]:
    """Yield `OLD -> NEW` for each image that the change adds, removes or replaces."""
    for field in change.fields:
        old = _images_in(field.before, field.path)
        new = _images_in(field.after, field.path)
        for path in old | new:
            if old.get(path) != new.get(path):
                yield f"{old.get(path, '(none)')} -> {new.get(path, '(none)')}"


def _images_in(value: Any, at: Path) -> dict[Path, Any]:
    if value is ABSENT:
        return {}
    return {path: leaf for path, leaf in leaves(value, at) if path[-1] == "image"}
