"""Formats a review as one pull-request comment.

The comment always fits GitHub's limit, and text that comes from users is never read as markup.
"""

from collections.abc import Iterator

from gen.model.changes import Review
from gen.report.markdown import code, fence_for, inline_code, prose, safe_line
from gen.report.outline import Entry, Section, bumps_sentence, sections, summary_line
from gen.words import count, printable

LIMIT = 65_536  # GitHub's. Counted in bytes here, which is never fewer than it counts.
_RESERVED = 2_000  # for the headings, and for saying what was cut
_MAX_COMMAND_LENGTH = 2_000
_MAX_DIFF_LINES = 120
_MAX_SUBJECTS = 5
_MAX_SUBJECTS_WITHOUT_DIFF = 50
_MAX_REMARKS = 10


def as_markdown(review: Review) -> str:
    """Return the review as Markdown. From the first entry that does not fit, entries are counted and not shown."""
    parts = [f"### {prose(review.title)}\n\n**{prose(bumps_sentence(review))}{summary_line(review)}**\n"]
    closing = [f"\n{prose(remark)}\n" for remark in review.remarks[:_MAX_REMARKS]]
    room = LIMIT - _RESERVED - _size("".join(parts + closing))
    is_full = False
    for section in sections(review):  # the most important first, so details are cut before risks are
        shown = []
        for entry in section.entries:
            if is_full:
                break
            text = _detail_entry(entry) if section.is_detail else _list_entry(entry)
            if _size(text) > room:
                is_full = True
            else:
                shown.append(text)
                room -= _size(text)
        parts += _section_parts(section, shown)
    return "".join(parts + closing)


def _section_parts(section: Section, shown: list[str]) -> Iterator[str]:
    """Yield the section's heading, the entries that are shown, and a note about any that were cut."""
    if section.is_detail:
        yield f"\n<details><summary>{section.title}</summary>\n"
        yield from shown
        yield "\n</details>\n"
    else:
        yield f"\n**{section.title}**\n\n"
        yield from shown
    cut = section.entries[len(shown) :]
    if cut:
        objects = count(len({subject for entry in cut for subject in entry.subjects}), "object")
        yield f"\n_{section.title}: {objects} cut to fit the comment. `--format text` shows all._\n"


def _list_entry(entry: Entry) -> str:
    """Format an entry as one item of a list."""
    parts = [prose(entry.message), *map(code, entry.lines)]
    if len(entry.command) > _MAX_COMMAND_LENGTH:
        parts.append("_`--format text` shows the command._")
    elif entry.command:
        parts.append(inline_code(printable(entry.command)))
    body = " ".join(part for part in parts if part)
    return f"- {_entry_heading(entry, _MAX_SUBJECTS)}: {body}\n"


def _detail_entry(entry: Entry) -> str:
    """Format an entry as a paragraph, with its lines in a diff block."""
    if entry.is_folded:
        return f"\n{_entry_heading(entry, _MAX_SUBJECTS)}: {prose(entry.message)}\n"
    if not entry.lines:
        return f"\n{_entry_heading(entry, _MAX_SUBJECTS_WITHOUT_DIFF)}\n"
    lines = [safe_line(line) for line in entry.lines[:_MAX_DIFF_LINES]]
    if len(entry.lines) > _MAX_DIFF_LINES:
        lines.append(f"    ... {count(len(entry.lines) - _MAX_DIFF_LINES, 'more line')} cut")
    diff = "\n".join(lines)
    fence = fence_for(diff, 3)
    return f"\n{_entry_heading(entry, _MAX_SUBJECTS)}\n\n{fence}diff\n{diff}\n{fence}\n"


def _entry_heading(entry: Entry, max_subjects: int) -> str:
    """Return the entry's label in bold, and the objects that it is about."""
    subjects = ", ".join(map(code, entry.subjects[:max_subjects]))
    total = len(entry.subjects)
    if total > max_subjects:
        subjects = f"{total:,} objects: {subjects} and {total - max_subjects:,} more"
    parts = []
    if entry.label:
        parts.append(f"**{entry.label}**")
    if subjects:
        parts.append(subjects)
    return " ".join(parts)


def _size(text: str) -> int:
    return len(text.encode())
