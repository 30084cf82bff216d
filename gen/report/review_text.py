"""Writes a review as text for a terminal."""

from collections.abc import Callable, Iterator

from gen.model.changes import Action, Review
from gen.report.outline import Entry, Section, bumps_sentence, sections, summary_line
from gen.words import printable, short_list

# Gives text a colour, or `bold`.
Paint = Callable[[str, str], str]

_LINE_COLOURS = {"+": "green", "-": "red", "!": "yellow"}
_LABEL_COLOURS: dict[str, str] = {Action.CREATE: "green", Action.UPDATE: "yellow"}  # any other is red
_MOST_SUBJECTS = 5


def as_text(review: Review, paint: Paint) -> str:
    lines = [paint(f"{printable(review.title)}: {printable(bumps_sentence(review))}{summary_line(review)}", "bold")]
    for section in sections(review):
        lines += ["", *section_lines(section, paint)]
    if review.remarks:
        lines += ["", *map(printable, review.remarks)]
    return "\n".join(lines) + "\n"


def section_lines(section: Section, paint: Paint = lambda text, _: text) -> Iterator[str]:
    yield paint(f"{section.title}:", "bold")
    for entry in section.entries:
        yield from _entry_lines(entry, section.is_detail, paint)


def _entry_lines(entry: Entry, is_detail: bool, paint: Paint) -> Iterator[str]:
    is_long_list = is_detail and not (entry.lines or entry.is_folded) and len(entry.subjects) > _MOST_SUBJECTS
    heading = printable(short_list(entry.subjects, _MOST_SUBJECTS))
    if is_long_list:
        heading = f"{len(entry.subjects):,} objects"
    elif len(entry.subjects) > 1:
        heading = f"{len(entry.subjects):,} objects: {heading}"
    if entry.label:
        heading = f"{paint(entry.label, _LABEL_COLOURS.get(entry.label, 'red'))} {heading}"
    if entry.message:
        heading += f": {printable(entry.message)}"
    yield f"  {heading}"
    if is_long_list:
        yield from (f"    {printable(subject)}" for subject in entry.subjects)
    for line in map(printable, entry.lines):
        if is_detail and line[0] in _LINE_COLOURS:
            line = paint(line, _LINE_COLOURS[line[0]])
        yield f"    {line}"
    if entry.command:
        yield f"    {printable(entry.command)}"
