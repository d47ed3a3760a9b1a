"""Rows of plain values, and counting rows by them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

from .errors import InputError

Row = dict[str, Any]


def as_number(value: object) -> float | None:
    """None for any other value, and so for a boolean, which Python takes for a number."""
    return value if isinstance(value, (int, float)) and not isinstance(value, bool) else None


def check_group_by(names: Sequence[str]) -> Sequence[str]:
    if "count" in names:
        raise InputError("count is the key of each group's size; write Count for an attribute of that name")
    return names


def group(counted: Iterable[tuple[Row, int]], names: Sequence[str]) -> list[Row]:
    """One row for each combination of values, with its `count`, largest first."""
    groups: dict[str, Row] = {}
    for row, count in counted:
        values = [row[name] for name in names]
        # repr keeps 1, 1.0 and true apart, and serves for lists, which have no hash.
        key = repr(values)
        if key not in groups:
            groups[key] = {**dict(zip(names, values)), "count": 0}
        groups[key]["count"] += count
    return sorted(groups.values(), key=lambda row: (-row["count"], json.dumps(row)))
