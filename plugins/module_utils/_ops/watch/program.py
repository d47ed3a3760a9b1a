"""The program `poolops watch`."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from ..._base.errors import InputError, PoolOpsError, about_option, spelling
from ..._base.rows import Row
from ..._base.table import printable
from ..._base.waiting import locked
from ..._io.journal.events import Thresholds
from ..._io.journal.reading import Settings, end_of, replay
from ..._io.search.libraries import CREDENTIALS
from ..._model.symptoms.black_holes import BlackHoleLimits
from .arguments import NAMES, parse_arguments
from .filters import make_filter
from .interface import WatchRequest
from .service import Watch
from .sinks import LinesFile, Sink, StandardOutput

# The search server's messages name its options without search_.
_OF_THE_SERVER = ("url", "backend", "ca_cert", "validate_certs", *CREDENTIALS)


def main(argv: Sequence[str]) -> int:
    # A queue is many small objects without cycles, which the collector would walk through again and again.
    gc.set_threshold(100_000, 100, 100)
    with spelling({**NAMES, **{name: NAMES[f"search_{name}"] for name in _OF_THE_SERVER}}):
        return _guarded(lambda: _watch(parse_arguments(argv)))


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


def _watch(given: WatchRequest) -> int:
    thresholds = Thresholds(given.short, given.big_cpus, given.big_memory * 1024, given.big_disk * 1024**2)
    black_holes = BlackHoleLimits(given.black_hole_jobs, given.black_hole_owners, given.black_hole_window, given.short)
    watch = Watch(_sinks(given), _telling_gaps(make_filter(given)), Settings(thresholds, black_holes, _say))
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


def _sinks(given: WatchRequest) -> list[Sink]:
    """The libraries for the web take longer to load than a small journal to read, so each waits until it is needed."""
    sinks: list[Sink] = [] if given.format == "none" else [StandardOutput(given.format, given.headings)]
    if given.file:
        sinks.append(LinesFile(given.file, given.file_mode))
    if given.webhook:
        from .webhook import ChatWebhook, Webhook

        if given.webhook_text and given.webhook_batch:
            raise InputError("--webhook-text posts one message at a time; leave out --webhook-batch")
        url, token, ca_cert = given.webhook, given.webhook_token, given.webhook_ca_cert
        with spelling({"ca_cert": NAMES["webhook_ca_cert"]}):
            sinks.append(
                ChatWebhook(url, token, given.webhook_fold, ca_cert, given.timeout)
                if given.webhook_text
                else Webhook(url, token, given.webhook_batch, ca_cert, given.timeout)
            )
    if given.search_url:
        from ..._io.search.options import SearchOptions, index_name
        from .search_sink import SearchSink

        options = {name: getattr(given, f"search_{name}") for name in _OF_THE_SERVER}
        search = SearchOptions.from_options(options, given.timeout)
        with about_option("search_index"):
            index = index_name(given.search_index)
        sinks.append(SearchSink(search, index))
        for warning in search.warnings():
            _say(warning)
    if not sinks:
        raise InputError("--format none leaves no sink; give --file, --webhook or --search-url")
    return sinks
