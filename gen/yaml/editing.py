"""Edits a YAML file in as few places as possible, so that its comments and layout stay."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from textwrap import indent
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from gen import sequences
from gen.equality import is_same
from gen.errors import InputError
from gen.yaml.reading import load_all
from gen.yaml.writing import dump


class Splice(NamedTuple):
    """A replacement for the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


class Edited(NamedTuple):
    text: str
    refused: dict[int, InputError]  # why a change was not made, by its index


# What an edit raises where the text is not laid out as its data is.
_OBSTACLES = (YAMLError, InputError, ValueError, LookupError)


def edit(text: str, source: str, old: Any, new: Any) -> str:
    """Return the text with its document `old` changed into `new`.

    The result is read back, and the edit is refused unless it gives exactly the expected documents.
    """
    edited = edit_all(text, source, [(old, new)])
    if edited.refused:
        raise edited.refused[0]
    return edited.text


def edit_all(text: str, source: str, changes: Sequence[tuple[Any, Any]]) -> Edited:
    """Make several edits, each from an old document to a new one. One that is refused does not stop the others."""
    documents = _documents(text, source)
    is_json = text.lstrip().startswith("{") and source.endswith(".json")
    if is_json and len(changes) == 1 and is_same(documents, [changes[0][0]]):
        return Edited(json.dumps(changes[0][1], indent=2, ensure_ascii=False) + "\n", {})
    refusal = InputError(
        f"{source} cannot be changed in place: an anchor, a merge key or a List is in the way",
        "Spell out the part that they share, or make the change by hand.",
    )
    with suppress(*_OBSTACLES):
        file = _File(text if text.endswith("\n") else f"{text}\n", source, documents)
        refused = {number: refusal for number, (old, new) in enumerate(changes) if not file.edit(old, new)}
        result = _apply_splices(file.text, file.splices)
        if is_same(_documents(result, source), file.documents):
            return Edited(result, refused)
    return Edited(text, dict.fromkeys(range(len(changes)), refusal))


class _File:
    """Collects the edits to a text's documents. The text is parsed once, however many they are."""

    def __init__(self, text: str, source: str, documents: Sequence[Any]) -> None:
        self.text = text
        self.documents = list(documents)  # as they will be
        self.splices: list[Splice] = []
        self._source = source
        self._roots = [node for node in YAML(pure=True).compose_all(text) if not isinstance(node, ScalarNode)]
        self._starts = [0, *(root.start_mark.index - root.start_mark.column for root in self._roots[1:]), len(text)]
        self._unedited = {_as_text(document): index for index, document in reversed(list(enumerate(documents)))}

    def edit(self, old: Any, new: Any) -> bool:
        """Add the splices for one document, if its own part of the text then reads as `new`. Say whether it does."""
        with suppress(*_OBSTACLES):
            index = self._unedited.pop(_as_text(old))
            splices = _Editor(self.text).edit_document(self._roots[index], old, new)
            part = _apply_splices(self.text, splices, self._starts[index], self._starts[index + 1])
            if is_same(_documents(part, self._source), [new]):
                self.splices += splices
                self.documents[index] = new
                return True
        return False


def _documents(text: str, source: str) -> list[Any]:
    return [document for _, document in load_all(text, source)]


def _apply_splices(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """Return the text from `start` up to `end`, with the splices. One that an alias repeats is applied once."""
    pieces = []
    for splice in sorted(dict.fromkeys(splices), key=lambda splice: (splice.start, splice.end)):
        pieces += [text[start : splice.start], splice.text]
        start = splice.end
    return "".join(pieces) + text[start:end]


class _Editor:
    """Works out the splices that change the value of a parsed node from `old` to `new`."""

    def __init__(self, text: str) -> None:
        self._text = text

    def edit_document(self, root: Node, old: Any, new: Any) -> list[Splice]:
        splices = self._edit_node(root, old, new)
        if splices is None:
            return [Splice(root.start_mark.index, self._end(root), dump(new).rstrip("\n"))]
        return splices

    def _edit_node(self, node: Node, old: Any, new: Any) -> list[Splice] | None:
        """Return the splices inside the node, or None if the whole node has to be replaced."""
        if is_same(old, new):
            return []
        if not new or type(old) is not type(new):
            return None
        if isinstance(node, ScalarNode) or node.flow_style:  # type: ignore[attr-defined]
            return None
        if isinstance(node, MappingNode):
            return list(self._edit_mapping(node, old, new))
        return list(self._edit_list(node, old, new))

    def _edit_mapping(self, node: Node, old: Any, new: Any) -> Iterator[Splice]:
        entries = {key.value: (key, value) for key, value in node.value}
        first_key, first_value = node.value[0]
        start = first_key.start_mark.index
        column = first_key.start_mark.column
        dash = self._text[start - column : start]
        if dash.strip() and first_key.value not in new:
            # The first key's line goes, and with it the dash of the list item, which the next key needs.
            first_name = next(iter(new))
            if first_name in entries:
                heir = next(key for key, _ in node.value if key.value in new).start_mark.index
                yield Splice(heir - column, heir, dash)
            else:
                position = self._line_after(first_value)
                yield Splice(position, position, dash + _block({first_name: new[first_name]}, column)[column:])
                new = {name: value for name, value in new.items() if name != first_name}
        previous = first_value  # a new key goes after this node
        for name, wanted in new.items():
            if name not in entries:
                yield self._insert(self._line_after(previous), column, {name: wanted})
                continue
            key, value = entries[name]
            splices = self._edit_node(value, old[name], wanted)
            if splices is None:
                yield self._replace(key.start_mark.index, column, value, {name: wanted})
            else:
                yield from splices
            previous = value
        for name in old.keys() - new.keys():
            key, value = entries[name]
            yield self._remove(key.start_mark.index, value)

    def _edit_list(self, node: Node, old: Any, new: Any) -> Iterator[Splice]:
        items = node.value
        dashes = [self._dash_before(item.start_mark.index) for item in items]
        first_line = self._line_start(dashes[0])
        column = dashes[0] - first_line
        matcher = sequences.match(list(map(_identity, old)), list(map(_identity, new)))
        for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            # In each run, old and new elements are paired off. Those left over are removed or added.
            paired = min(old_stop - old_start, new_stop - new_start)
            for offset in range(paired):
                index = old_start + offset
                wanted = new[new_start + offset]
                splices = self._edit_node(items[index], old[index], wanted)
                if splices is None:
                    yield self._replace(dashes[index], column, items[index], [wanted])
                else:
                    yield from splices
            for index in range(old_start + paired, old_stop):
                yield self._remove(dashes[index], items[index])
            added = new[new_start + paired : new_stop]
            if added:
                position = self._line_after(items[old_stop - 1]) if old_stop else first_line
                yield self._insert(position, column, added)

    def _dash_before(self, index: int) -> int:
        """Return the position of the dash of the list item that starts here. Comments may lie between them."""
        while index > 0:
            start = self._line_start(index)
            code = self._text[start:index].partition("#")[0]
            if "-" in code:
                return start + code.rindex("-")
            index = start - 1
        raise LookupError("a list item has no dash")

    def _replace(self, start: int, column: int, last: Node, value: Any) -> Splice:
        """Replace the text from `start` through the node `last`, and keep the comment that follows it."""
        end = self._end(last)
        comment = self._text[end : self._line_end(end) - 1]
        head, _, rest = _block(value, column)[column:].partition("\n")
        return Splice(start, self._line_end(end), f"{head}{comment}\n{rest}")

    def _insert(self, position: int, column: int, value: Any) -> Splice:
        return Splice(position, position, _block(value, column))

    def _remove(self, start: int, last: Node) -> Splice:
        """Remove the whole lines from `start` through the node `last`."""
        return Splice(self._line_start(start), self._line_after(last), "")

    def _end(self, node: Node) -> int:
        """Return the position after the node's last character.

        The parser's own end mark will not do for a block, because it also covers the comments that follow.
        """
        if isinstance(node, MappingNode) and not node.flow_style:
            _, last_value = node.value[-1]
            return self._end(last_value)
        if isinstance(node, SequenceNode) and not node.flow_style:
            return self._end(node.value[-1])
        end: int = node.end_mark.index
        return end - 1 if self._text[end - 1] == "\n" else end

    def _line_after(self, node: Node) -> int:
        """Return the position at which the first line after the node starts."""
        return self._line_end(self._end(node))

    def _line_start(self, index: int) -> int:
        return self._text.rfind("\n", 0, index) + 1

    def _line_end(self, index: int) -> int:
        return self._text.index("\n", index) + 1


def _block(value: Any, column: int) -> str:
    """Return the value as YAML, indented to this column."""
    return indent(dump(value), " " * column, lambda line: line != "\n")


def _identity(element: Any) -> str:
    """Return the text by which list elements are matched: the name if there is one, or else the whole value."""
    if isinstance(element, dict) and "name" in element:
        return _as_text(element["name"])
    return _as_text(element)


def _as_text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
