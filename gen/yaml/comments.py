"""Lifts the comments out of a YAML document, and puts them into another at the same fields."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent, ScalarEvent

from gen.yaml.from_yaml import events_of

KeyPath = tuple[str | int, ...]

_COMMENT = re.compile(r"(?:^|(?<=[ \t]))#.*", re.MULTILINE)


class Comment(NamedTuple):
    path: KeyPath  # of the field that it is about. Empty for the whole document.
    text: str  # from its `#` on
    is_inline: bool = False


class _Outline:
    """Where the fields and the scalars of a text are."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.starts: dict[KeyPath, int] = {}  # of each key and list item
        self.scalars: list[range] = []
        events = events_of(text)
        for event in events:
            if isinstance(event, NodeEvent):
                self._visit(event, (), events)

    def _visit(self, event: Any, path: KeyPath, events: Iterator[Any]) -> None:
        if isinstance(event, ScalarEvent):
            start = event.start_mark.index
            if event.style in ("|", ">"):  # the line that opens a block may have a comment
                start = self._text.find("\n", start) + 1 or len(self._text)
            self.scalars.append(range(start, event.end_mark.index))
        if not isinstance(event, CollectionStartEvent):
            return
        for index in count():
            child = next(events)
            if isinstance(child, CollectionEndEvent):
                return
            step = str(getattr(child, "value", "")) if isinstance(event, MappingStartEvent) else index
            self.starts.setdefault((*path, step), child.start_mark.index)
            if isinstance(event, MappingStartEvent):
                self._visit(child, path, events)
                child = next(events)
            self._visit(child, (*path, step), events)

    def without_scalars(self) -> str:
        """Return the text with each scalar blotted out, so that any `#` after a space opens a comment."""
        pieces, position = [], 0
        for scalar in self.scalars:
            blot = re.sub(r".", "x", self._text[scalar.start : scalar.stop])
            pieces += [self._text[position : scalar.start], blot]
            position = scalar.stop
        return "".join(pieces) + self._text[position:]


def comments_in(text: str) -> list[Comment]:
    """Return the comments of a valid document. One on a line of its own is about the field that follows."""
    return [comment for comment, _ in _find_comments(text)]


def without_comments(text: str, unwanted: Container[Comment]) -> str:
    pieces, position = [], 0
    for comment, start in _find_comments(text):
        if comment in unwanted:
            before = text[position:start].rstrip(" \t")
            line_end = text.find("\n", start)
            has_own_line = not before or before.endswith("\n")
            pieces.append(before)
            if line_end < 0:
                position = len(text)
            else:
                position = line_end + 1 if has_own_line else line_end
    return "".join(pieces) + text[position:]


def _find_comments(text: str) -> Iterator[tuple[Comment, int]]:
    """Yield each comment with its position."""
    if "#" not in text:
        return
    outline = _Outline(text)
    fields = sorted(outline.starts, key=outline.starts.__getitem__)
    starts = [outline.starts[path] for path in fields]
    for found in _COMMENT.finditer(outline.without_scalars()):
        following = bisect_left(starts, found.start())
        is_inline = following > 0 and "\n" not in text[starts[following - 1] : found.start()]
        if is_inline:
            path = fields[following - 1]
        else:
            path = fields[following] if 0 < following < len(fields) else ()
        yield Comment(path, found[0].rstrip(), is_inline), found.start()


def with_missing_comments(text: str, comments: Iterable[Comment]) -> str:
    """Add each of these comments once, unless the document has its words already."""
    there = {comment.text for comment in comments_in(text)}
    return with_comments(text, dict.fromkeys(comment for comment in comments if comment.text not in there))


def with_comments(text: str, comments: Iterable[Comment]) -> str:
    """Add comments to a document, each at its field or else at the nearest ancestor of that."""
    comments = list(comments)
    if not comments:
        return text
    outline = _Outline(text)
    breaks = [found.start() for found in re.finditer("\n", text)]
    by_line: dict[int, list[Comment]] = defaultdict(list)
    for comment in comments:
        path = comment.path
        while path and path not in outline.starts:
            path = path[:-1]
        number = bisect_left(breaks, outline.starts[path]) if path else 0
        by_line[number].append(comment._replace(is_inline=comment.is_inline and path == comment.path))

    lines, blotted = text.split("\n"), outline.without_scalars().split("\n")
    continued = {bisect_left(breaks, each.start) for each in outline.scalars if "\n" in text[each.start : each.stop]}
    for number, own in by_line.items():
        line = lines[number]
        inline = next((comment for comment in own if comment.is_inline), None)
        if inline and number not in continued and not _COMMENT.search(blotted[number]):
            own.remove(inline)
            line += f"  {inline.text}"
        indentation = " " * (len(line) - len(line.lstrip(" ")))
        lines[number] = "".join(f"{indentation}{comment.text}\n" for comment in own) + line
    return "\n".join(lines)
