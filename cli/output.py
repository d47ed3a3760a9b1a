"""A result as text, CSV or JSON."""

from __future__ import annotations

import csv
import difflib
import functools
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO

from ..plugins.module_utils._base.table import as_text, printable
from ..plugins.module_utils._declare.text import Line, Screen, lines_of
from ..plugins.module_utils._declare.views import CRITICAL, OK, UNKNOWN, WARNING, View

if TYPE_CHECKING:
    from rich.console import Console

_HEADLINES = {OK: "bold", UNKNOWN: "bold yellow", WARNING: "bold yellow", CRITICAL: "bold red"}
_STYLES = {"title": "bold", "headings": "underline", "more": "dim", "before": "red", "after": "green"}
# A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA = ("=", "+", "-", "@")
_NARROWEST, _USUAL_WIDTH = 40, 80


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def screen_of(stream: TextIO, reword: Callable[[str], str] = str) -> Screen:
    """A terminal has a width. So has a pipe if COLUMNS is exported, as it is under `watch`."""
    asked = os.environ.get("COLUMNS", "")
    width = int(asked) if asked.isdecimal() else 0
    if not width and stream.isatty():
        width = os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
    return Screen(max(width, _NARROWEST), _wrap, reword) if width else Screen(reword=reword)


@functools.lru_cache(maxsize=4096)
def _wrap(text: str, width: int) -> Sequence[str]:
    """Unlike textwrap, rich knows which letters take two columns of a terminal."""
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(text).wrap(_console(), width, overflow="fold")]


@functools.cache
def _console() -> Console:
    from rich.console import Console

    return Console()


def say(text: str, style: str | None = None, reword: Callable[[str], str] = str) -> None:
    """A message, on standard error."""
    _write(((style, line) for line in screen_of(sys.stderr, reword).sentence(text, "  ")), sys.stderr)


def print_view(
    view: View, diff: Any, max_rows: int | None, screen: Screen, stream: TextIO, reword: Callable[[str], str] = str
) -> None:
    """`reword` is applied to every line, and so to the cells of tables too."""
    styles = {**_STYLES, "headline": _HEADLINES[view.level]}
    lines = chain(lines_of(view, max_rows, screen), _diff_lines(diff))
    _write(((styles.get(line.role), reword(line.text)) for line in lines), stream)


def _write(lines: Iterable[tuple[str | None, str]], stream: TextIO) -> None:
    if has_colour(stream):
        from rich.style import Style

        lines = ((style, Style.parse(style).render(text) if style else text) for style, text in lines)
    stream.writelines(f"{text}\n" for _, text in lines)
    stream.flush()


def _diff_lines(diff: Any) -> Iterator[Line]:
    """Of any form of diff that a module may give to Ansible."""
    for one in diff if isinstance(diff, list) else [diff] if diff else []:
        sides = [one.get(side, "") for side in ("before", "after")]
        before, after = (
            side if isinstance(side, str) else json.dumps(side, indent=2, sort_keys=True) for side in sides
        )
        compared = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
        lines = [line for line in (*one.get("prepared", "").splitlines(), *compared) if not line.startswith("@@")]
        for line in ["", *lines] if lines else []:
            yield Line({"-": "before", "+": "after"}.get(line[:1], "row"), printable(line))


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2 if sys.stdout.isatty() else None))


def print_csv(view: View) -> None:
    table = view.csv or next(iter(view.tables), None)
    keys = [column.key for column in table.columns] if table else []
    if table and keys:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, keys))
        writer.writerows([_csv_cell(row.get(key)) for key in keys] for row in table.rows)


def _csv_cell(value: object) -> object:
    if value is None or type(value) in (int, float):
        return value
    text = printable(as_text(value, ""))
    return f"'{text}" if text.lstrip().startswith(_FORMULA) else text
