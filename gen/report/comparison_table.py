"""Lays a comparison out as tables of plain text, which every format then shows in its own way."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from posixpath import commonprefix
from typing import Any

from gen import yaml
from gen.model.fleet_results import Comparison, Row
from gen.words import count, short_list

NOT_SET = "(not set)"
NOT_THERE = "-"
_FEWEST_TO_MERGE = 4


@dataclass(frozen=True)
class Line:
    app: str
    subject: str
    field: str
    cells: Mapping[str, str]  # by environment. A cell may have several lines.
    odd: str


@dataclass(frozen=True)
class Table:
    title: str
    lines: Sequence[Line]


def headline(comparison: Comparison) -> str:
    envs = f"{', '.join(comparison.envs[:-1])} and {comparison.envs[-1]}"
    counts = {"version": comparison.versions, "object": comparison.objects, "field": comparison.fields}
    if found := [count(len(rows), noun) for noun, rows in counts.items() if rows]:
        return f"{envs} differ in {', '.join(found)}."
    return f"No difference between {envs}."


def tables(comparison: Comparison, *, with_folded: bool) -> list[Table]:
    sections = [
        ("Versions", comparison.versions),
        ("Objects that only some have", comparison.objects),
        ("Fields", comparison.fields),
        ("Only the environment's name or namespace", comparison.folded if with_folded else ()),
    ]
    return [Table(title, [_line(row, comparison.envs) for row in rows]) for title, rows in sections if rows]


def merged(table: Table) -> Table:
    """Return the table with one line for a field that differs in the same way in several objects of an app."""
    alike: dict[Hashable, list[Line]] = defaultdict(list)
    for line in table.lines:
        alike[line.app, line.field or line.subject, *line.cells.values(), line.odd].append(line)
    single, several = [], []
    for lines in alike.values():
        if len(lines) < _FEWEST_TO_MERGE:
            single += lines
        else:
            several.append(replace(lines[0], subject=short_list((line.subject for line in lines), 2)))
    kept = set(map(id, single))
    lines = [*several, *(line for line in table.lines if id(line) in kept)]
    return Table(table.title, sorted(lines, key=lambda line: line.app))


def remarks(comparison: Comparison, *, with_folded: bool) -> Iterator[str]:
    for name, own in comparison.apps:
        if set(own.values()) != {name}:
            yield f"App {name} is {', '.join(f'{app} in {env}' for env, app in own.items())}."
    if comparison.folded and not with_folded:
        fields = count(len(comparison.folded), "field")
        yield f"Not shown: {fields} with only the environment's name or namespace changed. `--all` shows them."
    if comparison.has_encrypted:
        yield "The values of Secrets are not compared."


def doubt_lines(doubts: Sequence[str]) -> Iterator[str]:
    if doubts:
        yield "These may be the same, and were left apart:"
        yield from (f"  {doubt}" for doubt in doubts)
        yield "  To pair them, name one after the other under `sameAs` in its overlay."


def _line(row: Row, envs: Sequence[str]) -> Line:
    if not row.field:
        return Line(row.app, row.subject, "", {env: "yes" if env in row.values else NOT_THERE for env in envs}, row.odd)
    values = _without_common_items(row.values)
    texts = _without_common_lines({env: _as_text(value, values) for env, value in values.items()})
    cells = {env: texts.get(env, NOT_SET if env in row.among else NOT_THERE) for env in envs}
    return Line(row.app, row.subject, row.field, cells, row.odd)


def _as_text(value: Any, others: Mapping[str, Any]) -> str:
    """Return a value for people. A string has quotes only where it could be taken for something else."""
    if isinstance(value, dict) and value.keys() == {"name", "value"}:  # a variable
        value = value["value"]
    if isinstance(value, str):
        is_clear = "\n" in value or (value == value.strip() and value not in ("", NOT_SET, NOT_THERE))
        has_rival = any(not isinstance(each, str | dict | list) for each in others.values())
        return value if is_clear and not has_rival else json.dumps(value, ensure_ascii=False)
    if isinstance(value, list) and all(isinstance(each, str | int) or each is ... for each in value):
        return f"[{', '.join(map(_item_text, value))}]"
    return yaml.dump(value).rstrip("\n")


def _item_text(item: Any) -> str:
    if item is ...:
        return "..."
    return item if isinstance(item, str) and item.isidentifier() else json.dumps(item, ensure_ascii=False)


def _without_common_items(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Put dots in place of the items that all of several lists have, unless they would then look the same."""
    if len(values) < 2 or not all(isinstance(value, list) for value in values.values()):
        return values
    short = {}
    for env, items in values.items():
        marked = [... if all(item in other for other in values.values()) else item for item in items]
        short[env] = [
            item for index, item in enumerate(marked) if item is not ... or marked[index - 1 : index] != [...]
        ]
    is_flat = all(isinstance(item, str | int) for items in values.values() for item in items)
    return short if is_flat and len(set(map(repr, short.values()))) == len(set(map(repr, values.values()))) else values


def _without_common_lines(texts: dict[str, str]) -> dict[str, str]:
    """Keep only the lines that tell texts apart, unless they would then look the same."""
    lines = {env: text.split("\n") for env, text in texts.items()}
    if len(set(texts.values())) < 2 or all(len(own) == 1 for own in lines.values()):
        return texts
    common = set.intersection(*map(set, lines.values()))
    short = {
        env: "\n".join(line for line in own if line not in common) or "(lacks those lines)"
        for env, own in lines.items()
    }
    return short if len(set(short.values())) == len(set(texts.values())) else texts


def on_one_line(cells: Mapping[str, str], width: int) -> list[str]:
    """Return the cells as short lines. What long ones start with in common is cut first, and then their middles."""
    texts = [" ".join(line.strip() for line in cell.split("\n")).strip() for cell in cells.values()]
    if len(set(texts)) < len(set(cells.values())):  # they differ only in their spacing
        texts = [
            cell if cell in (NOT_SET, NOT_THERE) else json.dumps(cell, ensure_ascii=False) for cell in cells.values()
        ]
    real = {text for text in texts if text not in (NOT_SET, NOT_THERE)}
    if len(real) > 1 and any(len(text) > width for text in real):
        start = len(commonprefix(list(real))) - width // 4
        if start > 3:
            texts = [f"...{text[start:]}" if text in real else text for text in texts]
    tail = width // 4
    return [text if len(text) <= width else f"{text[: width - tail - 3]}...{text[-tail:]}" for text in texts]
