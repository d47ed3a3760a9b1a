"""What a result says to people: a headline, tables and notes. The command, the runbooks and the web page render it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# From the best to the worst
OK, UNKNOWN, WARNING, CRITICAL = LEVELS = ("ok", "unknown", "warning", "critical")
# The max_width of a column that holds a cause, such as a hold reason
LONGEST_SENTENCE = 600


@dataclass(frozen=True)
class Column:
    """`show` turns a value that is not null into text, such as `human.megabytes`. CSV keeps the exact value.

    A column that is `below` holds a sentence, which stands under its row and is never cut. An `optional` one is left
    out if no row has a value for it. A `spare` one is left out where the screen is too narrow, that with 1 first.
    One that is `often_alike` is then said once under the table if all rows have the same, and is never lost.
    """

    key: str
    heading: str = ""
    show: Callable[[Any], str] | None = None
    below: bool = False
    optional: bool = False
    max_width: int = 100
    # A command that is to be pasted stays on one line.
    wraps: bool = True
    spare: int = 0
    often_alike: bool = False


@dataclass(frozen=True)
class Table:
    """A table without rows is left out. `chart` is a hint for the web page, which text and CSV pass over."""

    title: str
    rows: Sequence[Mapping[str, Any]]
    columns: Sequence[Column]
    chart: Any = None
    note: str = ""

    def shown_columns(self) -> list[Column]:
        return [
            column
            for column in self.columns
            if not column.optional or any(row.get(column.key) not in (None, "", []) for row in self.rows)
        ]


@dataclass(frozen=True)
class View:
    """The headline is the answer, in one sentence. `level` says whether anything is wrong, for colour and --quiet.

    --csv prints the table `csv`, by default the first. The result's `incomplete` is put before the headline, unless
    that `names_the_gaps` itself.
    """

    headline: str
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    level: str = OK
    csv: Table | None = None
    names_the_gaps: bool = False
    # For a result that knows what is news: what --quiet prints in this view's place, which is one view or none
    when_quiet: Sequence[View] | None = None


def columns_of(rows: Iterable[Mapping[str, Any]], shows: Mapping[str, Callable[[Any], str]]) -> list[Column]:
    """A column for each key of any row, for rows whose keys the user chose."""
    keys: dict[str, Any] = {}
    for row in rows:
        keys.update(row)
    return [Column(key, key, shows.get(key.lower())) for key in keys]
