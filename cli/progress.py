"""A line on the terminal that says what goes on while the work is long."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..plugins.module_utils._base.table import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY, _INTERVAL = 1.0, 0.2


@contextmanager
def progress_line(wanted: bool) -> Iterator[Callable[..., None]]:
    """A timer's signal draws the line. A thread would not do, since the work forks."""
    line = _Line()
    if not wanted or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield line.report
        return
    line.prepare()
    signal.signal(signal.SIGALRM, lambda *_: line.draw())
    signal.setitimer(signal.ITIMER_REAL, _DELAY)
    try:
        yield line.report
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)
        line.erase()


class _Line:
    _bar: Progress

    def __init__(self) -> None:
        self.report("Working")

    def report(self, what: str, done: int | None = None, total: int | None = None) -> None:
        counted = "" if done is None else f": {done:,}" if total is None else f": {done:,} of {total:,}"
        self._latest = printable(what) + counted

    def prepare(self) -> None:
        """Before the timer starts, because a signal must not begin an import inside another."""
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        self._bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._bar.add_task("", total=None)

    def draw(self) -> None:
        self._bar.update(self._task, description=self._latest)
        self._bar.start()
        self._bar.refresh()
        signal.setitimer(signal.ITIMER_REAL, _INTERVAL)

    def erase(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
