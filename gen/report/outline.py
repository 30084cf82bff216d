"""Arranges a review for a reader: the verdict, the risks, the images, then the rest. What repeats is shown once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gen.kube.paths import ABSENT, leaves
from gen.model.changes import NOTES, RISKS, Change, Note, Review
from gen.report.field_lines import field_lines
from gen.words import count

K = TypeVar("K")
BOOTSTRAP = {
    "done": "sync/ is bootstrapped.",
    "missing": "sync/ is not bootstrapped. Install the applier, push, then run: kubectl apply -k manifests/ENV/sync",
    "outdated": "sync/ is bootstrapped, and has changes that the applier has yet to pick up.",
    "unknown": "Whether sync/ is bootstrapped could not be seen.",
}


@dataclass(frozen=True)
class Entry:
    label: str  # ours: a code or an action
    subjects: tuple[str, ...]
    message: str = ""
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Section:
    title: str
    entries: tuple[Entry, ...]
    is_detail: bool = False


def verdict(review: Review) -> str:
    actions = Counter(change.action for change in review.changes)
    parts = [f"{actions[action]:,} to {action}" for action in ("create", "update", "delete") if actions[action]]
    kept = {"only relabelled": actions["adopt"], "unchanged": review.unchanged, "unknown": len(review.unknown)}
    rest = ", ".join(f"{number:,} {state}" for state, number in kept.items() if number)
    risks = Counter(code for change in review.changes for code in {risk.code for risk in change.risks})
    if not parts:
        return f"No difference{' among what is known' if review.unknown else ''}{f' ({rest})' if rest else ''}."
    tally = ", ".join(f"{risks[code]:,} {code}" for code in RISKS if risks[code])
    return f"{', '.join(parts)}{f' ({rest})' if rest else ''}. {f'Risks: {tally}.' if tally else 'No risks.'}"


def sections(review: Review) -> list[Section]:
    changes = review.differences
    several = len({each.env for each in changes}) > 1

    def name(item: Change | Note) -> str:
        return f"{item.env}: {item.ref}" if several else str(item.ref)

    def entries(pairs: Iterable[tuple[K, Change | Note]], make: Callable[[K, tuple[str, ...]], Entry]) -> list[Entry]:
        groups: dict[K, dict[str, None]] = defaultdict(dict)
        for key, item in pairs:
            groups[key][name(item)] = None
        return [make(key, tuple(subjects)) for key, subjects in groups.items()]

    risks = entries(
        ((risk, each) for each in changes for risk in each.risks), lambda risk, who: Entry(risk.code, who, risk.message)
    )
    images = entries(
        ((text, each) for each in changes for text in _images(each)), lambda text, who: Entry("", who, lines=(text,))
    )
    details = entries(
        (
            ((each.action, tuple(line for field in each.fields for line in field_lines(field))), each)
            for each in changes
        ),
        lambda key, who: Entry(key[0], who, lines=key[1]),
    )
    unknown: dict[str, list[str]] = defaultdict(list)
    for ref, cause in review.unknown.items():
        unknown[cause].append(str(ref))
    found = [
        Section("Risks", tuple(sorted(risks, key=lambda entry: list(RISKS).index(entry.label)))),
        Section(
            "Deletions",
            tuple(
                entries(
                    ((each.app, each) for each in changes if each.action == "delete" and not each.risks),
                    lambda app, who: Entry("", who, f"from app {app}"),
                )
            ),
        ),
        Section("Images", tuple(images)),
        Section("Unknown", tuple(Entry("", tuple(refs), cause) for cause, refs in unknown.items())),
        *(Section(title, tuple(entries(_notes(review.notes, code), _note_entry))) for code, title in NOTES.items()),
        Section(f"Details of {count(len(changes), 'object')}", tuple(sorted(details, key=_rarest_first)), True),
    ]
    return [section for section in found if section.entries]


def _notes(notes: Sequence[Note], code: str) -> list[tuple[tuple[str, str], Note]]:
    return [((note.message, note.command), note) for note in notes if note.code == code]


def _note_entry(key: tuple[str, str], subjects: tuple[str, ...]) -> Entry:
    return Entry("", subjects, key[0], tuple(filter(None, key[1:])))


def _rarest_first(entry: Entry) -> tuple[int, int]:
    return ("delete", "update", "create").index(entry.label), len(entry.subjects)


def _images(change: Change) -> Iterable[str]:
    for field in change.fields:
        old, new = (
            {path: value for path, value in leaves(side, field.path) if path[-1] == "image" and side is not ABSENT}
            for side in (field.before, field.after)
        )
        yield from (
            f"{old.get(path, '(none)')} -> {new.get(path, '(none)')}"
            for path in old | new
            if old.get(path) != new.get(path)
        )
