"""Options that fall back on an environment variable."""

from __future__ import annotations

import os


def from_environment(name: str, *, keep_blank: bool = False) -> str | None:
    """A blank variable counts as not set, since AWX sets one for each field of a credential, also for empty ones.

    `keep_blank` is for options whose default is risky. A blank POOLOPS_COLLECTORS must not mean this host's own pool.
    """
    value = os.environ.get(name)
    return value if value is None or keep_blank or value.strip() else None
