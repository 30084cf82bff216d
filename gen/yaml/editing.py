"""Changes a person's file in as few places as possible, so that their comments and layout stay."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from textwrap import indent
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from gen.errors import InputError
from gen.yaml.reading import load_all
from gen.yaml.writing import dump


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def edit(text: str, source: str, old: Any, new: Any) -> str:
    """The text with its document `old` turned into `new`."""
    documents = [document for _, document in load_all(text, source)]
    if documents == [old] and text.lstrip().startswith("{") and source.endswith(".json"):
        return json.dumps(new, indent=2, ensure_ascii=False) + "\n"
    text = text if text.endswith("\n") else f"{text}\n"
    try:
        index = documents.index(old)
        nodes = [node for node in YAML(pure=True).compose_all(text) if not isinstance(node, ScalarNode)]
        result = text
        for splice in sorted(_Editor(text).document(nodes[index], old, new), key=lambda each: each[:2])[::-1]:
            result = result[: splice.start] + splice.text + result[splice.end :]
        if [document for _, document in load_all(result, source)] == [*documents[:index], new, *documents[index + 1 :]]:
            return result
    except (YAMLError, InputError, ValueError, LookupError):
        pass
    raise InputError(
        f"{source} cannot be changed in place: an anchor, a merge key or a List is in the way",
        "Spell out the part that they share, or make the change by hand.",
    )


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text

    def document(self, node: Node, old: Any, new: Any) -> list[Splice]:
        splices = self._within(node, old, new)
        return [Splice(node.start_mark.index, self._end(node), dump(new).rstrip("\n"))] if splices is None else splices

    def _within(self, node: Node, old: Any, new: Any) -> list[Splice] | None:
        """None where the node has to be written anew."""
        if old == new:
            return []
        if not new or type(old) is not type(new) or isinstance(node, ScalarNode) or node.flow_style:  # type: ignore[attr-defined]
            return None
        return list(self._mapping(node, old, new) if isinstance(node, MappingNode) else self._list(node, old, new))

    def _mapping(self, node: Node, old: Any, new: Any) -> Iterator[Splice]:
        entries = {key.value: (key, value) for key, value in node.value}
        first = node.value[0][0].start_mark
        leads_line = not self._text[first.index - first.column : first.index].strip()
        if not leads_line and node.value[0][0].value not in new:  # it shares its line with a list's dash
            yield self._rewritten(first.index, first.column, node, new)
            return
        behind = node.value[0][1]
        for name, wanted in new.items():
            if name not in entries:
                yield self._inserted(self._line_end(self._end(behind)), first.column, {name: wanted})
                continue
            key, behind = entries[name]
            splices = self._within(behind, old[name], wanted)
            yield from (
                [self._rewritten(key.start_mark.index, first.column, behind, {name: wanted})]
                if splices is None
                else splices
            )
        for name in old.keys() - new.keys():
            yield self._removed(entries[name][0].start_mark.index, entries[name][1])

    def _list(self, node: Node, old: Any, new: Any) -> Iterator[Splice]:
        dashes = [self._text.rindex("-", 0, item.start_mark.index) for item in node.value]
        column = dashes[0] - self._line_start(dashes[0])
        matcher = SequenceMatcher(None, list(map(_identity, old)), list(map(_identity, new)), autojunk=False)
        for _, start, stop, new_start, new_stop in matcher.get_opcodes():
            paired = min(stop - start, new_stop - new_start)
            for index, wanted in zip(range(start, start + paired), new[new_start:], strict=False):
                splices = self._within(node.value[index], old[index], wanted)
                yield from (
                    [self._rewritten(dashes[index], column, node.value[index], [wanted])]
                    if splices is None
                    else splices
                )
            yield from (self._removed(dashes[index], node.value[index]) for index in range(start + paired, stop))
            if added := new[new_start + paired : new_stop]:
                at = self._line_end(self._end(node.value[stop - 1])) if stop else self._line_start(dashes[0])
                yield self._inserted(at, column, added)

    def _rewritten(self, start: int, column: int, last: Node, value: Any) -> Splice:
        end = self._end(last)
        comment = self._text[end : self._line_end(end) - 1]
        head, _, rest = _block(value, column)[column:].partition("\n")
        return Splice(start, self._line_end(end), f"{head}{comment}\n{rest}")

    def _inserted(self, at: int, column: int, value: Any) -> Splice:
        return Splice(at, at, _block(value, column))

    def _removed(self, start: int, last: Node) -> Splice:
        return Splice(self._line_start(start), self._line_end(self._end(last)), "")

    def _end(self, node: Node) -> int:
        """Where its last character is. The parser's mark also covers the comments that follow a block."""
        if isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
            return self._end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
        end: int = node.end_mark.index
        return end - 1 if self._text[end - 1] == "\n" else end

    def _line_start(self, index: int) -> int:
        return self._text.rfind("\n", 0, index) + 1

    def _line_end(self, index: int) -> int:
        return self._text.index("\n", index) + 1


def _block(value: Any, column: int) -> str:
    return indent(dump(value), " " * column, lambda line: line != "\n")


def _identity(element: Any) -> str:
    return json.dumps(element.get("name", element) if isinstance(element, dict) else element, sort_keys=True)
