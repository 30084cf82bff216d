"""Takes objects out of adopted files, with their comments."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gen import yaml
from gen.kube.differences import children
from gen.kube.objects import Kind, Obj, Ref
from gen.kube.paths import Path, get, positions
from gen.model.documents import TextFile, dump_object, load_objects

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)


class Remark(NamedTuple):
    """A comment, with a path that finds its field in another copy too."""

    path: Path
    text: str
    is_inline: bool


@dataclass(frozen=True)
class _Piece:
    """One document of a file, with the comments that stand before it."""

    text: str
    objects: Sequence[Obj]  # several in a List


class AdoptedText:
    def __init__(self, file: TextFile, objects: Sequence[Obj]) -> None:
        self._pieces = [_Piece(file.text, objects)] if len(objects) == 1 else list(_pieces_of(file))

    def alone(self, ref: Ref) -> str | None:
        """Return the text of an object, if it has a document to itself."""
        piece = self._piece_of(ref)
        return piece.text if len(piece.objects) == 1 else None

    def remarks(self, ref: Ref) -> list[Remark]:
        piece = self._piece_of(ref)
        comments = yaml.comments_in(piece.text)
        if len(piece.objects) == 1:
            return [Remark(_keyed(piece.objects[0], each.path), each.text, each.is_inline) for each in comments]
        index = [Ref.of(obj) for obj in piece.objects].index(ref)
        remarks = []
        for comment in comments:
            is_in_item = comment.path[:1] == ("items",) and len(comment.path) > 1
            if (comment.path[1] if is_in_item else 0) == index:
                path = _keyed(piece.objects[index], comment.path[2:]) if is_in_item else ()
                remarks.append(Remark(path, comment.text, comment.is_inline))
        return remarks

    def without(self, refs: Container[Ref]) -> str | None:
        """Return what is left of the file without these objects, or None if nothing is."""
        texts = []
        for piece in self._pieces:
            staying = [obj for obj in piece.objects if Ref.of(obj) not in refs]
            if len(staying) == len(piece.objects):
                texts.append(piece.text)
            else:
                texts += ["---\n" + with_remarks(dump_object(obj), obj, self.remarks(Ref.of(obj))) for obj in staying]
        return "".join(texts).removeprefix("---\n") or None

    def _piece_of(self, ref: Ref) -> _Piece:
        return next(piece for piece in self._pieces if ref in map(Ref.of, piece.objects))


def _pieces_of(file: TextFile) -> Iterator[_Piece]:
    pieces: list[_Piece] = []
    waiting = ""
    for text in _DOCUMENT_START.split(file.text):
        waiting += text
        if objects := load_objects(waiting, file.path):
            pieces.append(_Piece(waiting, objects))
            waiting = ""
    *others, last = pieces
    yield from (*others, _Piece(last.text + waiting, last.objects))


def _keyed(obj: Obj, path: Path) -> Path:
    """Name the list elements along a path by their keys, where they have any."""
    keyed: Path = ()
    for step in path:
        inside = children(Kind.of(obj), keyed, get(obj, keyed)) if keyed else None
        is_keyed = isinstance(step, int) and inside is not None and step < len(inside)
        keyed = (*keyed, list(inside or ())[step] if is_keyed and isinstance(step, int) else step)
    return keyed


def with_remarks(text: str, tree: Obj, remarks: Sequence[Remark]) -> str:
    """Add the comments that the text of a tree lacks. One whose field is not there goes to the nearest that is."""
    comments = []
    for remark in remarks:
        found = positions(tree, remark.path)
        comments.append(yaml.Comment(found, remark.text, remark.is_inline and len(found) == len(remark.path)))
    return yaml.with_missing_comments(text, comments)
