"""The program `poolops watch`."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from ..._base.errors import InputError, PoolOpsError, about_option
from ..._base.locks import locked
from ..._base.rows import Row
from ..._base.table import printable
from ..._io.journal.black_holes import BlackHoleLimits
from ..._io.journal.events import Thresholds
from ..._io.journal.reading import Settings, end_of, replay
from ..._io.search.names import CREDENTIALS
from .arguments import parse_arguments
from .filters import FILTERS, make_filter
from .service import Watch
from .sinks import LinesFile, Sink, StandardOutput


def main(argv: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A queue is many small objects without cycles, which the collector would walk through again and again.
    gc.set_threshold(100_000, 100, 100)
    return _guarded(lambda: _watch(parse_arguments(sys.argv[1:] if argv is None else argv)))


def _guarded(work: Callable[[], int]) -> int:
    try:
        return work()
    except KeyboardInterrupt:
        return 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more when it exits
        return 0
    except (PoolOpsError, OSError) as error:
        _say(str(error))
        return 1


def _say(text: str) -> None:
    sys.stderr.write(f"poolops watch: {printable(text)}\n")
    sys.stderr.flush()


def _watch(given: argparse.Namespace) -> int:
    filters = {name: [word for words in vars(given)[name] for word in words] for name in FILTERS}
    thresholds = Thresholds(given.short, given.big_cpus, given.big_memory * 1024, given.big_disk * 1024**2)
    black_holes = BlackHoleLimits(given.black_hole_jobs, given.black_hole_owners, given.black_hole_window, given.short)
    watch = Watch(
        _sinks(given), _telling_gaps(make_filter(filters, given.abnormal)), Settings(thresholds, black_holes, _say)
    )
    if given.replay:
        watch.deliver_once(replay(given.replay, watch.settings))
        return 0
    journal = given.journal or _configured_journal()
    if given.check:
        end_of(journal)
        return 0
    if given.state_dir:
        os.makedirs(given.state_dir, 0o700, exist_ok=True)
    # The workers of a watcher that was killed hold the lock for a moment longer.
    with locked(given.state_dir, 2) if given.state_dir else nullcontext():
        return watch.follow(journal, given.state_dir, _guarded)


def _telling_gaps(wanted: Callable[[Row], bool] | None) -> Callable[[Row], bool] | None:
    """Whoever asks only for some kinds of event must still learn that some are missing."""
    if wanted is None:
        return None

    def telling(event: Row) -> bool:
        passes = wanted(event)
        if not passes and event["event"] == "gap":
            _say(event["reason"])
        return passes

    return telling


def _configured_journal() -> str:
    from ..._io.host.tools import knob

    return knob("JOB_QUEUE_LOG") or "/var/lib/condor/spool/job_queue.log"


def _sinks(given: argparse.Namespace) -> list[Sink]:
    """The libraries for the web take longer to load than a small journal to read, so each waits until it is needed."""
    sinks: list[Sink] = [] if given.format == "none" else [StandardOutput(given.format, given.headings)]
    if given.file:
        sinks.append(LinesFile(given.file, given.file_mode))
    if given.webhook:
        from .webhook import ChatWebhook, Webhook

        if given.webhook_text and given.webhook_batch:
            raise InputError("--webhook-text posts one message at a time; leave out --webhook-batch")
        kind, size = (ChatWebhook, given.webhook_fold) if given.webhook_text else (Webhook, given.webhook_batch)
        sinks.append(kind(given.webhook, given.webhook_token, size, given.webhook_ca_cert, given.timeout))
    if given.search_url:
        from ..._io.search.options import SearchOptions, index_name
        from .search_sink import SearchSink

        with about_option("search"):
            options = {name: vars(given)[f"search_{name}"] for name in ("url", "backend", "ca_cert", *CREDENTIALS)}
            search = SearchOptions.from_options(
                {**options, "validate_certs": given.search_validate_certs == "true"}, given.timeout
            )
            sinks.append(SearchSink(search, index_name(given.search_index)))
        for warning in search.warnings():
            _say(warning)
    if not sinks:
        raise InputError("--format none leaves no sink; give --file, --webhook or --search-url")
    return sinks
