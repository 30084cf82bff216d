"""Results go to standard output; progress, warnings and errors to standard error."""

import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from gen import progress
from gen.words import printable

if TYPE_CHECKING:
    from gen.model.changes import Review

# Names come from the cluster, and must not be able to move the cursor, start a line or reverse the text.
# Only the line breaks that these patterns find are taken for our own.
_BREAK_IN_A_WARNING = re.compile(r"\n(?=  )")
_BREAK_IN_AN_ERROR = re.compile(r"\n")
_ERASE_LINE = "\x1b[2K"
_WORKING = "Working..."
PROGRESS_SECONDS = 0.2


def say(lines: Iterable[str]) -> None:
    """Print lines, with their control characters escaped."""
    write("".join(f"{printable(line)}\n" for line in lines))


def show_review(review: "Review", form: str) -> None:
    from gen.report import review_json, review_markdown, review_text

    if form == "json":
        write(review_json.as_json(review))
    elif form == "markdown":
        write(review_markdown.as_markdown(review))
    else:
        write(review_text.as_text(review, paint))


def warn(*texts: str) -> None:
    for text in texts:
        _to_standard_error("warning", "yellow", _BREAK_IN_A_WARNING.split(text))


def error(text: str) -> None:
    _to_standard_error("error", "red", _BREAK_IN_AN_ERROR.split(text))


def _to_standard_error(word: str, colour: str, lines: Iterable[str]) -> None:
    _erase_progress()
    text = "\n".join(printable(line.expandtabs()) for line in lines)
    click.echo(f"{paint(f'{word}:', colour)} {text}", err=True)


def start_progress() -> None:
    """Keep one line of progress from now on, if somebody is watching. Whatever is said next erases it."""
    progress.listen(_ProgressLine().update if sys.stderr.isatty() else None)
    _show_progress(_WORKING)


def show_lists_read(done: int, total: int) -> None:
    _show_progress(f"Reading the cluster: {done} of {total} lists" if done < total else _WORKING)


class _ProgressLine:
    def __init__(self) -> None:
        self._shown_at = time.monotonic()
        self._shows_a_phase = False

    def update(self, phases: Sequence[progress.Phase]) -> None:
        """Show how far the phases are, a few times a second, and take them away as soon as they have ended."""
        if not phases and self._shows_a_phase:
            self._shows_a_phase = False
            _show_progress(_WORKING)
        elif phases and time.monotonic() - self._shown_at >= PROGRESS_SECONDS:
            self._shown_at, self._shows_a_phase = time.monotonic(), True
            _show_progress(". ".join(f"{phase.doing}: {100 * phase.done // phase.total}%" for phase in phases[:2]))


def _show_progress(line: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"{_ERASE_LINE}{line}\r", nl=False, err=True)


def _erase_progress() -> None:
    if sys.stderr.isatty():
        click.echo(_ERASE_LINE, nl=False, err=True)


def paint(text: str, style: str) -> str:
    """Give text a colour, or make it `bold`. click drops that again where the output is no terminal."""
    if os.environ.get("NO_COLOR"):
        return text
    return click.style(text, bold=True) if style == "bold" else click.style(text, fg=style)


def write(text: str) -> None:
    """Print text that is already safe to show."""
    _erase_progress()
    click.echo(text, nl=False)
