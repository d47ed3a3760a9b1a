"""Gaps that are met in a child process, on their way to the task's own."""

from __future__ import annotations

from typing import NamedTuple

from ..._base.children import tell
from ..._declare.incomplete import Gap, gap


class Missing(NamedTuple):
    gap: Gap


def note_gap(source: str, cause: str, detail: str = "") -> None:
    """In a child of a Pool: as `pool.incomplete.add`."""
    tell(Missing(gap(source, cause, detail)))
