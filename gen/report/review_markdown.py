"""A review as one pull-request comment. It always fits, and users' text stays text."""

import re
from collections.abc import Iterator

from gen.model.changes import Review
from gen.report.outline import Entry, Section, sections, verdict
from gen.words import count, printable

LIMIT = 65_536  # GitHub's. Counted in bytes here, which is never fewer than it counts.
_RESERVED = 2_000  # for the headings, and for saying what was cut
_LONGEST_LINE = 400
_MOST_LINES = 120
_MOST_SUBJECTS = 5
_MOST_LISTED = 50


def as_markdown(review: Review) -> str:
    parts = [f"### {_prose(review.title)}\n\n**{verdict(review)}**\n"]
    closing = [f"\n{_prose(remark)}\n" for remark in review.remarks[:10]]
    room = LIMIT - _RESERVED - _size("".join(parts + closing))
    is_full = False
    for section in sections(review):  # the weightiest first, so details go before risks do
        shown = []
        for text in () if is_full else (_entry(entry, section.is_detail) for entry in section.entries):
            if is_full := _size(text) > room:
                break
            shown.append(text)
            room -= _size(text)
        parts += _framed(section, shown)
    return "".join(parts + closing)


def _framed(section: Section, shown: list[str]) -> Iterator[str]:
    yield f"\n<details><summary>{section.title}</summary>\n" if section.is_detail else f"\n**{section.title}**\n\n"
    yield from shown
    yield "\n</details>\n" if section.is_detail else ""
    if cut := section.entries[len(shown) :]:
        objects = count(len({subject for entry in cut for subject in entry.subjects}), "object")
        yield f"\n_{section.title}: {objects} cut to fit the comment. `--format text` shows all._\n"


def _entry(entry: Entry, is_detail: bool) -> str:
    most = _MOST_LISTED if is_detail and not entry.lines else _MOST_SUBJECTS
    subjects = ", ".join(map(_code, entry.subjects[:most]))
    if len(entry.subjects) > most:
        subjects = f"{len(entry.subjects):,} objects: {subjects} and {len(entry.subjects) - most:,} more"
    head = " ".join(filter(None, [entry.label and f"**{entry.label}**", subjects]))
    if not is_detail:
        return f"- {head}: {' '.join(filter(None, [_prose(entry.message), *map(_code, entry.lines)]))}\n"
    lines = list(map(_line, entry.lines[:_MOST_LINES]))
    lines += [f"    ... {count(len(entry.lines) - _MOST_LINES, 'more line')} cut"] if entry.lines[_MOST_LINES:] else []
    fence = _fence("\n".join(lines), 3)
    return "\n".join(["", head, *(["", f"{fence}diff", *lines, fence] if lines else []), ""])


def _line(text: str) -> str:
    line = printable(text)
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}... (cut)"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    line = _line(text)
    fence, pad = _fence(line, 1), " " * ("`" in line)
    return f"{fence}{pad}{line}{pad}{fence}"


def _prose(text: str) -> str:
    """Each word that Markdown or GitHub could take for markup, a link or a mention goes in as code."""
    words = _line(text).split(" ")
    return " ".join(
        word if re.fullmatch(r"(\(?[A-Za-z0-9][A-Za-z0-9'-]*\)?[,.;:]?)?", word) else _code(word) for word in words
    )


def _size(text: str) -> int:
    return len(text.encode())
