# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: table
short_description: Show a list of mappings as aligned text
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Columns of numbers are aligned to the right. Control characters become spaces.
positional: columns, headings
options:
  _input:
    description: The rows.
    type: list
    elements: dict
    required: true
  columns:
    description: The keys to show, in order. By default every key of the rows. One that no row has is an error.
    type: list
    elements: str
  headings:
    description: A list with a heading for each column, or a mapping from some keys to their headings.
    type: raw
  missing:
    description: What to show for a null or a missing key.
    type: str
    default: "-"
  max_width:
    description: Longer cells are cut to this many characters. In a hold reason, the part with the error is kept.
    type: int
    default: 200
  max_rows:
    description: Show only the first rows, and a last line that says how many more there are.
    type: int
"""

EXAMPLES = r"""
- name: Show jobs by owner
  ansible.builtin.debug:
    msg: "{{ (counted.groups | poolops.htcondor.table(['Owner', 'count'], {'count': 'Jobs'})).splitlines() }}"
"""

RETURN = r"""
_value:
  description: A line of headings and a line for each row.
  type: str
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._base.errors import InputError
from ..module_utils._base.inputs import items
from ..module_utils._base.table import render


def table(
    rows: Iterable[Any],
    columns: Any = None,
    headings: Any = None,
    *,
    missing: str = "-",
    max_width: int = 200,
    max_rows: int | None = None,
) -> str:
    listed: list[Any] = list(rows) if isinstance(rows, Iterable) and not isinstance(rows, (str, Mapping)) else [None]
    if not all(isinstance(row, Mapping) for row in listed):
        raise AnsibleFilterError("table: expected a list of mappings, such as the jobs or groups of a result")
    shown = listed if max_rows is None else listed[: int(max_rows)]
    try:
        text = render(shown, _headings(listed, columns, headings), missing, int(max_width))
    except InputError as error:
        raise AnsibleFilterError(f"table: {error}") from None
    return text if len(shown) == len(listed) else f"{text}\n... and {len(listed) - len(shown)} more"


def _headings(rows: list[Any], columns: Any, headings: Any) -> dict[str, str]:
    keys: list[Any] = list(dict.fromkeys(key for row in rows for key in row)) if columns is None else items(columns)
    for key in keys:
        if rows and not any(key in row for row in rows):
            raise InputError(f"no row has the column {key}; the first has {', '.join(map(str, rows[0]))}")
    if headings is None or isinstance(headings, Mapping):
        return {key: str((headings or {}).get(key, key)) for key in keys}
    names = items(headings) if isinstance(headings, str) else list(headings)
    if len(names) != len(keys):
        raise InputError(f"{len(names)} headings for {len(keys)} columns")
    return dict(zip(keys, map(str, names)))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"table": table}
