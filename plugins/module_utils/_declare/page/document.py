"""A view as a web page in one file, which loads nothing. Every text is escaped, since owners write much of it."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple, Union

from ..._base.errors import InputError, about_option
from ..._base.files import replace_file
from ..._base.human import count
from ..._base.rows import as_number
from ..results import Gap, in_full
from ..text import cell
from ..views import LEVELS, Column, Table, View
from .assets import SCRIPT, STYLE
from .charts import Cards, Columns, Tiles, legend, note, text

Block = Union[Table, Cards, Columns, Tiles]
# A browser sorts this many rows at once, and the file stays small enough to mail.
MAX_ROWS = 1000
# A table with more is set in smaller type, so that it fits a sheet of paper.
_FEW_COLUMNS = 7


class Bars(NamedTuple):
    """A table's `chart`: a stacked bar in each row, with a part for each of these columns in the colour given.

    The colours are green, blue, red, amber and grey. Bars that are `shares` all have the full length.
    """

    colours: Mapping[str, str]
    shares: bool = False


def page(view: View, title: str, subtitle: str, gaps: Sequence[Gap] = (), blocks: Sequence[Block] | None = None) -> str:
    """`blocks` stand in place of the view's tables."""
    digest = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        f"<title>{text(title)}: {view.level}</title>\n<style>{STYLE}</style>\n</head>\n<body>",
        f'<header><h1>{text(title)}</h1><p class="note">{text(subtitle)}</p></header>',
        f'<p class="headline {view.level}">{text(view.headline)}</p>',
        *(f'<p class="gap warning" role="alert">{text(sentence)}</p>' for sentence in in_full(gaps)),
        "<main>",
        *(part for block in (view.tables if blocks is None else blocks) for part in _html(block)),
        "</main>",
        *map(note, view.notes),
        f"<script>{SCRIPT}</script>\n</body>\n</html>\n",
    ]
    return "\n".join(parts)


def write_page(path: str, html: str, check: bool) -> bool:
    """To the file that the option `html` names. Returns whether that has changed."""
    try:
        return replace_file(path, html.encode(), check=check)
    except OSError as error:
        with about_option("html"):
            raise InputError(f"{path} cannot be written: {error.strerror}") from None


def _html(block: Block) -> Iterator[str]:
    if not isinstance(block, Table):
        yield from block.html()
    elif block.rows:
        yield from _section(block)


def _section(table: Table) -> Iterator[str]:
    rows, columns, bars = table.rows[:MAX_ROWS], table.shown_columns(), table.chart
    beside = [column for column in columns if not column.below]
    numeric = {column.key for column in beside if all(as_number(row.get(column.key) or 0) is not None for row in rows)}
    yield f'<section class="{"wide" if len(beside) > _FEW_COLUMNS else "plain"}">'
    yield f"<h2>{text(table.title)}</h2>"
    if bars and len(bars.colours) > 1:
        yield legend((bars.colours[one.key], one.heading) for one in beside if one.key in bars.colours)
    headings = "".join(
        f'<th scope="col" class="{"number" if column.key in numeric else "text"}">'
        f"{text(column.heading or column.key)}</th>"
        for column in beside
    )
    yield f'<div class="frame"><table>\n<thead><tr>{headings}<td class="rest"></td></tr></thead>'
    longest = max(_length(row, bars) for row in rows) if bars else 0
    for row in rows:
        bar = _bar(row, bars, beside, _length(row, bars) if bars.shares else longest) if bars else ""
        cells = "".join(_cell(column, row, column.key in numeric) for column in beside)
        # A row and what stands under it are one tbody, so that they stay together when the table is sorted.
        below = [_sentence(column, row, len(beside) + 1) for column in columns if column.below and row.get(column.key)]
        # On a narrow screen the bar has no room beside the figures.
        below += [f'<tr class="narrow"><td colspan="{len(beside) + 1}">{bar}</td></tr>'] if bars else []
        yield f'<tbody><tr>{cells}<td class="rest">{bar}</td></tr>{"".join(below)}</tbody>'
    yield "</table></div>"
    if len(rows) < len(table.rows):
        yield f'<p class="note">{count(len(table.rows) - len(rows))} more rows are left out.</p>'
    if table.note:
        yield f'<p class="note">{text(table.note)}</p>'
    yield "</section>"


def _cell(column: Column, row: Mapping[str, Any], numeric: bool) -> str:
    value, shown = row.get(column.key), escape(cell(column, row))
    if numeric:
        return f'<td class="number{"" if value else " zero"}" data-value="{value or 0}">{shown}</td>'
    if column.key == "severity" and value in LEVELS:
        shown = f'<span class="badge {value}">{shown}</span>'
    return f'<td class="{"text long" if len(shown) > 20 else "text"}">{shown}</td>'


def _sentence(column: Column, row: Mapping[str, Any], width: int) -> str:
    shown = escape(cell(column, row))
    content = f'<span class="note">{text(column.heading)}: {shown}</span>' if column.heading else shown
    return f'<tr class="below"><td colspan="{width}">{content}</td></tr>'


def _length(row: Mapping[str, Any], bars: Bars) -> float:
    return sum(row.get(key) or 0 for key in bars.colours)


def _bar(row: Mapping[str, Any], bars: Bars, columns: list[Column], full: float) -> str:
    parts = (
        f'<i class="{bars.colours[column.key]}" style="width:{100 * row[column.key] / full:.2f}%" '
        f'title="{text(column.heading)}: {escape(cell(column, row))}"></i>'
        for column in columns
        if column.key in bars.colours and row.get(column.key)
    )
    return f'<div class="bar" aria-hidden="true">{"".join(parts)}</div>'
