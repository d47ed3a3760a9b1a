"""Which schedds a selection of jobs is put to."""

from __future__ import annotations

from collections.abc import Iterable

from .._errors import InputError
from .._pool.daemons import Daemon
from .._pool.pool import Pool
from .selection import Selection


def writable_schedds(pool: Pool, selections: Iterable[Selection]) -> list[Daemon]:
    schedds = pool.schedds()
    if any("ids" in selection.parts for selection in selections):
        if len(schedds) > 1:
            raise InputError(
                "ids: every schedd numbers its own jobs, so name one in schedds. "
                f"In scope now: {', '.join(schedd.name for schedd in schedds)}."
            )
        if pool.not_contacted and pool.options.schedds is None:
            raise InputError("ids: a collector did not answer, so more schedds may be in scope; name one in schedds.")
    return schedds
