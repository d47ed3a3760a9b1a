"""Why a daemon or a task gave no answer, as data that logic can go by."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    """`printed` are the last words of a library that ended the process."""

    error: str
    printed: str = ""
