"""Reading history files, with the epoch history and the queue's journal where those are among them."""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ...._base import human
from ...._base.children import run_all, tell
from ...._base.errors import InputError, PoolOpsError, about_option
from ...._base.failures import Failure
from ...._declare.results import Gap, gap
from ...._io.history.completeness import lost_epochs
from ...._io.history.epoch_index import FIRST_RECORDS, EpochIndex, is_of_epochs
from ...._io.history.files import files_of, require_matches, shown
from ...._io.history.portions import Piece, portions
from ...._io.history.seeking import start_of
from ...._io.journal.contents import queued_jobs
from .figures import Source
from .file_books import PROGRESS_EVERY, Books
from .ledger import Ledger
from .options import UsageRequest

_JOURNAL = "job_queue.log"
_MOST_PROCESSES, _LONGEST = 4, 86400


def from_files(
    patterns: Sequence[str], request: UsageRequest, progress: Callable[[str], None]
) -> tuple[Ledger, list[Gap], list[Source]]:
    journals, of_epochs, histories = _sorted_out(patterns)
    ticks, epochs = itertools.count(PROGRESS_EVERY, PROGRESS_EVERY), EpochIndex(of_epochs)

    def tick(_: object = None) -> None:
        progress(f"Read {next(ticks):,} records")

    books = Books(request, epochs, tick)
    # The queue is read first and booked last, so a job that leaves it meanwhile is taken from the history.
    gaps = [missing for path in journals if (missing := _read_journal(path, books))]
    has_queue = len(gaps) < len(journals)
    for piece in epochs.unread_since(request.period[0]):
        places = itertools.count()
        books.read_each(piece, lambda text: epochs.add(text, next(places) < FIRST_RECORDS))  # noqa: B023 - Called at once.
    shares = portions(_of_the_period(histories, request, books.pass_over), min(_MOST_PROCESSES, _cores()))
    tasks = [partial(_read_in_child, request, epochs, share) for share in shares] if len(shares) > 1 else []
    for share, outcome in itertools.zip_longest(shares, run_all(tasks, _LONGEST, listeners=[tick] * len(tasks))):
        # Where a job is in two shares, the second is read again here, and the job is passed over.
        if outcome is None or isinstance(outcome, Failure) or not books.absorb(*outcome):
            books.read(share)
    books.finish()
    name = shown(", ".join(patterns))
    gaps = [*books.found.reach.gaps(name, histories, request.period, request.zone), *gaps, *_faults(books)]
    gaps += [lost_epochs(name)] if books.ledger.lacks_epochs else []
    has_queue = has_queue or bool(books.found.queued)
    return books.ledger, gaps, [{"name": name, "has_queue": has_queue, "has_epochs": bool(of_epochs)}]


def _sorted_out(patterns: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The journals, the epoch histories and the histories of jobs."""
    with about_option("history_files"):
        require_matches(patterns)
        kinds: tuple[list[str], list[str], list[str]] = ([], [], [])
        for path in dict.fromkeys(files_of(patterns, ("history", "epoch_history", _JOURNAL))):
            name = os.path.basename(path)
            if name == _JOURNAL:
                kinds[0].append(path)
            elif not name.startswith(_JOURNAL):
                kinds[1 if is_of_epochs(path) else 2].append(path)
        if kinds[1] and not kinds[2]:
            raise InputError(
                f"no job can be read from {shown(kinds[1][0])}: it is an epoch history, which has only runs; "
                "name the job history too, or the folder of both"
            )
        if not kinds[2]:
            raise InputError("holds no file whose name begins with history")
        return kinds


def _of_the_period(paths: Sequence[str], request: UsageRequest, pass_over: Callable[[bytes], None]) -> Iterator[Piece]:
    for path in paths:
        offset, passed = start_of(path, request.period[0])
        if passed:
            pass_over(passed)
        if offset is not None:
            yield Piece(path, offset)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _read_in_child(request: UsageRequest, epochs: EpochIndex, share: Sequence[Piece]) -> Any:
    books = Books(request, epochs, lambda: tell(None))
    books.read(share)
    return books.handed_over()


def _read_journal(path: str, books: Books) -> Gap | None:
    try:
        # The journal of a schedd that runs is never more than minutes old, and a copy's is as old as the copy.
        read_at = b"ServerTime = %d\n" % min(time.time(), os.stat(path).st_mtime)
        books.found.queued.extend(text + read_at for text in queued_jobs(path, books.names))
    except (OSError, PoolOpsError) as error:
        return gap(shown(path), "could not be read", f"jobs that have not ended are missing. {error}")
    return None


def _faults(books: Books) -> Iterator[Gap]:
    for name, faults in books.found.faults.items():
        more = f". It has {human.plural(len(faults) - 1, 'more fault')}" if len(faults) > 1 else ""
        if not (books.found.reach.jobs or books.found.queued):
            with about_option("history_files"):
                raise InputError(f"no job can be read from {name}: {faults[0]}{more}")
        yield gap(name, "could not be read whole", f"{faults[0]}{more}")
