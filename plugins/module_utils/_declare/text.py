"""A view as lines of plain text, for a terminal and for a playbook's output."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._base.errors import spelled
from .._base.human import listed, local_time, number, plural
from .._base.rows import as_number
from .._base.table import aligned, as_text, padded, printable, width_of
from .._base.texts import clip
from .fitting import GAP, Cells, Fit, fit
from .views import LONGEST_SENTENCE, Column, Table, View

_INDENT = "    "
# Longer lines of prose are hard to read, however wide the screen is.
_WIDEST_PROSE = 120
# A column whose max_width is no more than this holds names, which stay cut where sentences are wrapped.
_WIDEST_NAME = 30
# Wrapping 100,000 different sentences takes a quarter of a minute. In a table with more than these, each gets one line.
_MOST_WRAPPED = 2000
_COMMAND_AT_THE_END = re.compile(
    r"(.*?:) (?:`((?:poolops|ansible-playbook) [^`]*)`\.?|((?:poolops|ansible-playbook) .*))"
)
_CODE = re.compile(r"`[^`]+`")
_COMMAND = re.compile(r"`(?:poolops|ansible-playbook|condor_\w+|cd) ")
# Stands for a space at which no line may end
_GLUE = "\ue000"


class Line(NamedTuple):
    """`role` is headline, title, headings, row, below, more or note."""

    role: str
    text: str


def _wrap_words(text: str, width: int) -> Sequence[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


@dataclass(frozen=True)
class Screen:
    """With a `width`, all is made to fit but commands, which must stay one line to be pasted.

    Without one the text is for a file or a pipe: the headline, each row and each note are one line, for grep.
    `reword` is applied to sentences before they are wrapped.
    """

    width: int | None = None
    wrap: Callable[[str, int], Sequence[str]] = _wrap_words
    reword: Callable[[str], str] = str

    def sentence(self, text: str, indent: str = "") -> list[str]:
        """For the headline, a note or a message. Text that is indented has been laid out already."""
        text = self.reword(printable(text))
        return [text] if self.width is None or text[:1] in ("", " ") else self.folded(text, self.width, indent)

    def folded(self, text: str, width: int, indent: str = "") -> list[str]:
        """A command with which the text ends gets a line of its own. `indent` is for the lines after the first."""
        ending = _COMMAND_AT_THE_END.fullmatch(text) if width_of(text) > width else None
        if not ending:
            return self.wrapped(text, width, indent)
        prose, command = ending[1], ending[2] or ending[3]
        return [*self.wrapped(prose, width, indent), f"{indent}  {command}"]

    def wrapped(self, text: str, width: int, indent: str = "") -> list[str]:
        """What stands in backticks stays on one line if it is short, or a command."""
        if width_of(text) <= width:
            return [text]
        room = width - len(indent)
        whole = [code for code in _CODE.findall(text) if len(code) < room // 2 or _COMMAND.match(code)]
        for code in whole:
            text = text.replace(code, code.replace(" ", _GLUE))
        wrap = _wrap_words if any(len(code) >= room - 1 for code in whole) else self.wrap
        first, *rest = (line.replace(_GLUE, " ") for line in wrap(text, room) or [""])
        return [first, *(indent + line for line in rest)]


def as_plain_text(view: View, max_rows: int | None) -> str:
    return "\n".join(line.text for line in lines_of(view, max_rows, Screen()))


def lines_of(view: View, max_rows: int | None, screen: Screen) -> Iterator[Line]:
    yield from (Line("headline", part) for part in screen.sentence(view.headline))
    for table in (table for table in view.tables if table.rows):
        yield Line("row", "")
        if table.title:
            yield from (Line("title", part) for part in screen.sentence(table.title))
        yield from _table_lines(table, max_rows, screen)
        if table.note:
            yield from (Line("note", part) for part in screen.sentence(table.note))
    if view.notes:
        yield Line("row", "")
        yield from (Line("note", part) for note in view.notes for part in screen.sentence(note, "  "))


def cell(column: Column, row: Mapping[str, Any]) -> str:
    value = row.get(column.key)
    if column.show and value is not None:
        return printable(column.show(value))
    return printable(number(value) if isinstance(value, float) else as_text(value, "-"))


def _cells(column: Column, rows: Sequence[Mapping[str, Any]], is_fitted: bool) -> Cells:
    values = [row[column.key] for row in rows if row.get(column.key) is not None]
    numeric = bool(values) and all(as_number(value) is not None for value in values)
    most = LONGEST_SENTENCE if is_fitted and column.max_width > _WIDEST_NAME else column.max_width
    heading, texts = printable(column.heading or column.key), [clip(cell(column, row), most) for row in rows]
    width = max(map(width_of, {heading, *texts}))
    return Cells(column, heading, texts, width, numeric and column.show is not local_time)


def _table_lines(table: Table, max_rows: int | None, screen: Screen) -> Iterator[Line]:
    rows, columns = table.rows[:max_rows], table.shown_columns()
    cells = [_cells(column, rows, screen.width is not None) for column in columns if not column.below]
    layout = fit(cells, screen.width) if screen.width else Fit(cells)
    long = [*layout.below, *(layout.wrapped[:1] if layout.wrapped else ())]
    if any(one.width > _WIDEST_NAME and len(set(one.texts)) > _MOST_WRAPPED for one in long):
        screen = replace(screen, wrap=lambda text, width: [clip(text, width)])
    headings, *lines = _side_by_side(layout, screen)
    yield from (Line("headings", part) for part in headings.split("\n"))
    under = _Under(layout.below, [column for column in columns if column.below], screen)
    if layout.wrapped or under.has_any:
        for position, (row, line) in enumerate(zip(rows, lines)):
            yield from (Line("row", part) for part in line.split("\n"))
            yield from (Line("below", _INDENT + part) for part in under.lines(position, row))
    else:
        yield from (Line("row", line) for line in lines)
    for sentence in _left_out(layout, len(table.rows) - len(rows)):
        yield from (Line("more", part) for part in screen.sentence(sentence))


def _side_by_side(layout: Fit, screen: Screen) -> list[str]:
    """The headings, and then each row. One with a wrapped cell has line breaks."""
    columns, offset = [], 0
    for one in layout.beside:
        texts = [one.heading, *one.texts]
        if layout.wrapped and layout.wrapped[0] is one:
            width = layout.wrapped[1]
            parts = {
                text: [text] if width_of(text) <= width else screen.wrap(text, width) or [""] for text in set(texts)
            }
            columns.append([padded(parts[text][0], width) for text in texts])
            further = ["".join(f"\n{' ' * offset}{part}" for part in parts[text][1:]) for text in texts]
        else:
            columns.append(aligned(texts, one.is_numeric))
        offset += one.width + len(GAP)
    lines = [GAP.join(cells).rstrip() for cells in zip(*columns)]
    return [line + more for line, more in zip(lines, further)] if layout.wrapped else lines


class _Under:
    """What stands under each row: the columns that had no room beside the others, and then its sentences."""

    def __init__(self, moved: Sequence[Cells], sentences: Sequence[Column], screen: Screen) -> None:
        self._moved, self._sentences, self._screen = moved, sentences, screen
        self._width = min(screen.width or _WIDEST_PROSE, _WIDEST_PROSE) - len(_INDENT)
        self._above: dict[str, str] = {}
        self.has_any = bool(moved or sentences)

    def lines(self, position: int, row: Mapping[str, Any]) -> Iterator[str]:
        moved = [(one, one.texts[position]) for one in self._moved if row.get(one.column.key) is not None]
        if names := [f"{one.heading}: {text}" for one, text in moved if one.width <= _WIDEST_NAME]:
            glued = GAP.join(name.replace(" ", _GLUE) for name in names)
            yield from (line.replace(_GLUE, " ") for line in self._screen.wrapped(glued, self._width))
        told = [(one.column, one.heading, text) for one, text in moved if one.width > _WIDEST_NAME]
        told += [(one, one.heading, self._screen.reword(cell(one, row))) for one in self._sentences if row.get(one.key)]
        above, self._above = self._above, {column.key: text for column, _, text in told}
        for column, heading, text in told:
            is_repeated = above.get(column.key) == text and len(text) > self._width
            sentence = f"{heading}: " * bool(heading) + ("As above." if is_repeated else text)
            # A command in a job's own attribute is not ours, and is not set apart as one to paste.
            fold = self._screen.folded if column.below else self._screen.wrapped
            yield from fold(sentence, self._width) if column.wraps else [sentence]


def _left_out(layout: Fit, more_rows: int) -> Iterator[str]:
    if more_rows:
        yield f"... and {plural(more_rows, 'more row')}; {spelled('max_rows')} shows more"
    if alike := [f"{one.heading}: {one.texts[0]}" for one in layout.alike if one.texts[0] != "-"]:
        yield ("In each row above, " if len(layout.alike[0].texts) > 1 else "") + "; ".join(alike)
    if layout.dropped:
        yield f"No room for {listed([one.heading for one in layout.dropped])}; widen the window, or pipe to less -S."
