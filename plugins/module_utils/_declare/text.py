"""A view as lines of plain text, for a terminal and for a playbook's output."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .._base.errors import spelled
from .._base.human import local_time, number, plural
from .._base.rows import as_number
from .._base.table import aligned, as_text, printable
from .._base.texts import clip
from .views import Column, Table, View

_INDENT = "    "


class Line(NamedTuple):
    """`role` is headline, title, headings, row, below, more or note."""

    role: str
    text: str


def as_plain_text(view: View, max_rows: int | None) -> str:
    return "\n".join(line.text for line in lines_of(view, max_rows))


def lines_of(view: View, max_rows: int | None, width: int = 120) -> Iterator[Line]:
    """Sentences are wrapped at `width`. Rows are not, and the headline stays one line for programs that read it."""
    yield Line("headline", printable(view.headline))
    for table in (table for table in view.tables if table.rows):
        yield Line("row", "")
        if table.title:
            yield Line("title", printable(table.title))
        yield from _table_lines(table, max_rows, width)
        if table.note:
            yield Line("note", printable(table.note))
    if view.notes:
        yield Line("row", "")
        yield from (Line("note", printable(note)) for note in view.notes)


def cell(column: Column, row: Mapping[str, Any]) -> str:
    value = row.get(column.key)
    if column.show and value is not None:
        return printable(column.show(value))
    return printable(number(value) if isinstance(value, float) else as_text(value, "-"))


def _table_lines(table: Table, max_rows: int | None, width: int) -> Iterator[Line]:
    rows, columns = table.rows[:max_rows], table.shown_columns()
    beside = []
    for column in (column for column in columns if not column.below):
        values = [row[column.key] for row in rows if row.get(column.key) is not None]
        numeric = bool(values) and all(as_number(value) is not None for value in values)
        cells = [printable(column.heading or column.key), *(clip(cell(column, row), column.max_width) for row in rows)]
        beside.append(aligned(cells, numeric and column.show is not local_time))
    headings, *lines = ("  ".join(cells).rstrip() for cells in zip(*beside))
    yield Line("headings", headings)
    for row, line in zip(rows, lines):
        yield Line("row", line)
        for column in (column for column in columns if column.below and row.get(column.key)):
            sentence = f"{column.heading}: {cell(column, row)}" if column.heading else cell(column, row)
            wrapped = textwrap.wrap(sentence, width - len(_INDENT), break_long_words=False, break_on_hyphens=False)
            yield from (Line("below", _INDENT + part) for part in (wrapped if column.wraps else [sentence]))
    if len(rows) < len(table.rows):
        yield Line(
            "more", f"... and {plural(len(table.rows) - len(rows), 'more row')}; {spelled('max_rows')} shows more"
        )
