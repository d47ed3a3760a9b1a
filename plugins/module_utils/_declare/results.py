"""Describing the keys of an operation's result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple


class Doc(NamedTuple):
    """Describes a key of a result, which is a TypedDict: `count: Annotated[int, Doc("The number of jobs.")]`.

    A key of the result itself is returned on success unless `returned` says otherwise.
    """

    text: str | Sequence[str]
    returned: str | None = None
    sample: Any = None
