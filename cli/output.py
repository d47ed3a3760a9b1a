"""A result as text, CSV or JSON."""

from __future__ import annotations

import csv
import difflib
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TextIO

from ..plugins.module_utils._base.table import as_text, printable
from ..plugins.module_utils._declare.text import Line, lines_of
from ..plugins.module_utils._declare.views import CRITICAL, OK, UNKNOWN, WARNING, View

_HEADLINES = {OK: "bold", UNKNOWN: "bold yellow", WARNING: "bold yellow", CRITICAL: "bold red"}
_STYLES = {"title": "bold", "headings": "underline", "more": "dim", "before": "red", "after": "green"}
# A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA = ("=", "+", "-", "@")
_WIDEST = 120


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(text: str, style: str | None = None) -> None:
    """A message, on standard error."""
    _write([(style, printable(text))], sys.stderr)


def print_view(view: View, diff: Any, max_rows: int | None, stream: TextIO, reword: Callable[[str], str] = str) -> None:
    width = min(shutil.get_terminal_size().columns, _WIDEST) if stream.isatty() else _WIDEST
    styles = {**_STYLES, "headline": _HEADLINES[view.level]}
    lines = chain(lines_of(view, max_rows, max(width, 40)), _diff_lines(diff))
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
