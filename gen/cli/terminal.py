"""Results go to standard output; progress, warnings and errors to standard error."""

import os
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from gen.words import printable

if TYPE_CHECKING:
    from gen.model.changes import Review

# Names come from the cluster, and must not be able to move the cursor, start a line or reverse the text.
# Only the line breaks that these patterns find are taken for our own.
_BREAK_IN_A_WARNING = re.compile(r"\n(?=  )")
_BREAK_IN_AN_ERROR = re.compile(r"\n")
_ERASE_LINE = "\x1b[2K"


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


def show_progress(done: int = 0, total: int = 0) -> None:
    """Show one line of progress, if somebody is watching. Whatever is said next erases it."""
    if sys.stderr.isatty():
        doing = f"Reading the cluster: {done} of {total} lists" if done < total else "Working..."
        click.echo(f"{_ERASE_LINE}{doing}\r", nl=False, err=True)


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
