"""Formats a comparison as text, Markdown or JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from gen.model.fleet_results import Comparison
from gen.report.comparison_table import Line, Table, doubt_lines, headline, merged, on_one_line, remarks, tables
from gen.report.markdown import code, prose
from gen.words import printable

_LEAST_CELL_WIDTH = 36
_ROOM_FOR_CELLS = 120
_LABEL_WIDTH = 44
_MARKDOWN_CELL_WIDTH = 100
_ODD = " *"
_POD_SPEC = ("spec.template.spec.", "spec.jobTemplate.spec.template.spec.")


def as_text(comparison: Comparison, *, with_folded: bool = False) -> str:
    lines = [headline(comparison)]
    found = tables(comparison, with_folded=with_folded)
    for table in found:
        lines += ["", *_text_table(merged(table), comparison.envs)]
    closing = [*remarks(comparison, with_folded=with_folded), *doubt_lines(comparison.doubts)]
    if any(line.odd for table in found for line in table.lines):
        closing.insert(0, "* is the odd one: all the others agree.")
    if closing:
        lines += ["", *closing]
    return "".join(f"{printable(line).rstrip()}\n" for line in lines)


def _text_table(table: Table, envs: tuple[str, ...]) -> Iterator[str]:
    rows: list[tuple[str, list[str]]] = [(table.title, list(envs))]
    heading = ""
    for line in table.lines:
        cells = on_one_line(line.cells, max(_ROOM_FOR_CELLS // len(envs), _LEAST_CELL_WIDTH))
        cells = [printable(cell) + (_ODD if env == line.odd else "") for env, cell in zip(envs, cells, strict=True)]
        subject = f"  {line.app}: {line.subject}"
        if not line.field:
            rows.append((subject, cells))
            continue
        if subject != heading:
            rows.append((heading := subject, []))
        rows.append((f"    {_short(line.field)}", cells))

    rows = [(printable(label), cells) for label, cells in rows]
    label_width = max(len(label) for label, cells in rows if cells and len(label) <= _LABEL_WIDTH)
    widths = [max(len(cells[column]) for _, cells in rows if cells) for column in range(len(envs))]
    for label, cells in rows:
        if cells and len(label) > label_width:
            yield label
            label = ""
        yield "  ".join([label.ljust(label_width), *map(str.ljust, cells, widths)])


def _short(field: str) -> str:
    """Leave out the start of a path into a pod's spec, which is long and tells nothing."""
    return next((field.removeprefix(start) for start in _POD_SPEC if field.startswith(start)), field)


def as_markdown(comparison: Comparison, *, with_folded: bool = False) -> str:
    lines = [f"### {prose(headline(comparison))}"]
    for table in tables(comparison, with_folded=with_folded):
        columns = ["App", "Object", "Field", *comparison.envs]
        lines += ["", f"**{table.title}**", "", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
        lines += map(_markdown_row, merged(table).lines)
    for remark in (*remarks(comparison, with_folded=with_folded), *doubt_lines(comparison.doubts)):
        lines += ["", prose(remark.strip())]
    return "\n".join(lines) + "\n"


def _markdown_row(line: Line) -> str:
    cells = [code(text) if text else "" for text in (line.app, line.subject, _short(line.field))]
    for env, cell in zip(line.cells, on_one_line(line.cells, _MARKDOWN_CELL_WIDTH), strict=True):
        cells.append(code(cell) + (" **odd**" if env == line.odd else ""))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def as_json(comparison: Comparison) -> str:
    """Return the comparison for programs. Its keys are part of the interface."""
    document = {
        "environments": comparison.envs,
        "apps": [{"name": name, "names": names} for name, names in comparison.apps],
        **{
            key: [asdict(row) | {"odd": row.odd or None} for row in getattr(comparison, key)]
            for key in ("versions", "objects", "fields", "folded")
        },
        "doubts": comparison.doubts,
    }
    return json.dumps(document, indent=2) + "\n"
