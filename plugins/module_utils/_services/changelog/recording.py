"""Recording a change to a pool's jobs or users."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypedDict

from ..._base.rows import Row
from ..._declare.operations import Context
from ..._declare.results import Doc
from ..._io.pool.pool import Pool
from .folder import Logged
from .recorder import Recorder


class Recorded(TypedDict, total=False):
    change: Annotated[
        str | None,
        Doc(
            "The id of this write in the change log, for M(poolops.htcondor.job_undo). "
            "It is null in check mode, if there was nothing to change, and if no log is kept.",
            "when the targets were read",
            "20260301-080000-3fa2",
        ),
    ]


class _PoolRecorder(Recorder):
    def __init__(self, pool: Pool, request: Logged, context: Context, about: Row) -> None:
        super().__init__(request, context, about, pool.warnings.append)
        self._pool = pool

    def _reach(self) -> Row:
        options = self._pool.options
        only_this_host = options.collectors is None and options.schedds is None
        return {
            "identity": ", ".join(dict.fromkeys(token.identity for token in options.tokens if token.identity)) or None,
            "collectors": None if only_this_host else self._pool.collector_names,
        }


@contextmanager
def recording(
    pool: Pool, request: Logged, context: Context, operation: str, reason: str | None = None, undoes: str | None = None
) -> Iterator[Recorder]:
    """If the block is left by an error or by Ctrl-C, the record stays as that of an interrupted run."""
    recorder = _PoolRecorder(pool, request, context, {"operation": operation, "reason": reason, "undoes": undoes})
    try:
        yield recorder
        recorder.finish(pool.not_contacted)
    finally:
        recorder.close()
