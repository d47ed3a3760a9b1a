"""Warnings that arise in a child process, on their way to the task's own."""

from __future__ import annotations

from typing import NamedTuple

from .._children import tell


class Notice(NamedTuple):
    text: str


def warn(text: str) -> None:
    """In a child of a Pool."""
    tell(Notice(text))
