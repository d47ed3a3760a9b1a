"""One task's dealings with a pool: who is in scope, who answered and who did not."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import TypeVar

from .._children import MAX_AT_ONCE, Failure, Listener, run_all
from .._classad.values import row
from .._core.human import listed
from .._core.incomplete import Gaps
from .._errors import InputError, PoolOpsError, about_option, spelled
from .._rows import Row
from .._times import iso_time
from . import bindings
from .daemons import LOCATION, Daemon, configured_collectors, local_schedd, query_collector
from .discovery import IDENTITY, choose_schedds, schedds_called
from .notices import Missing, Notice
from .options import PoolOptions
from .schedd import Schedd
from .tokens import token_directory

T = TypeVar("T")


# A rack that is down gives one warning, and not one for each node.
_MOST_WARNINGS = 10


class Pool:
    """Use it in a `with`. Work handed to it runs in child processes and returns plain data."""

    def __init__(self, options: PoolOptions) -> None:
        self.options = options
        self.warnings: list[str] = []
        self.incomplete = Gaps()
        self.contacted: list[str] = []
        self.not_contacted: dict[str, str] = {}
        # What a program started by a child must inherit in order to use the token
        self.descriptors: tuple[int, ...] = ()
        self._settings: dict[str, str] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Pool:
        bindings.require()
        if self.options.tokens:
            folder, descriptor = self._cleanup.enter_context(token_directory(self.options.tokens))
            self.descriptors = (descriptor,)
            # With a token, no other credential of this host or account may stand in for it.
            self._settings = {
                "SEC_TOKEN_DIRECTORY": folder,
                "SEC_TOKEN_SYSTEM_DIRECTORY": folder,
                "SEC_CLIENT_AUTHENTICATION_METHODS": "IDTOKENS",
            }
        self._settings.update(self.options.condor_params or {})
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def require_live_token(self) -> None:
        """An expired token would otherwise show as a failed authentication, or as anonymous access."""
        tokens = self.options.tokens
        if tokens and all(token.expires is not None and token.expires <= time.time() for token in tokens):
            last = max(token.expires or 0 for token in tokens)
            with about_option("condor_token_file" if self.options.condor_token_file else "condor_token"):
                raise InputError(f"expired at {iso_time(last)}; get a new one from condor_token_create")

    def run(
        self, tasks: Sequence[Callable[[], T]], at_once: int = MAX_AT_ONCE, listener: Listener | None = None
    ) -> list[T | Failure]:
        """Run each task in a child that has this pool's settings and deadline. `listener` gets what they tell."""
        configured = [partial(self._configured, task) for task in tasks]
        return run_all(configured, self.options.timeout, at_once, [partial(self._hear, listener)] * len(tasks))

    def _hear(self, listener: Listener | None, news: object) -> None:
        if isinstance(news, Notice):
            self.warnings.append(news.text)
        elif isinstance(news, Missing):
            self.incomplete.extend([news.gap])
        elif listener:
            listener(news)

    def _configured(self, task: Callable[[], T]) -> T:
        bindings.configure(self._settings)
        return task()

    def serve(self, daemons: Sequence[Daemon], work: Callable[[Daemon], T]) -> dict[str, T]:
        """The answers by name. A daemon that gives none is noted, and it is an error if none does."""
        return serve_together([(self, daemons, work)])[0]

    def attempt(
        self, daemons: Sequence[Daemon], work: Callable[[Daemon], T], listener: Listener | None = None
    ) -> dict[str, T]:
        return self._note(daemons, self.run([partial(work, daemon) for daemon in daemons], listener=listener))

    def _note(self, daemons: Sequence[Daemon], outcomes: Iterable[T | Failure]) -> dict[str, T]:
        answers = {}
        for daemon, answer in zip(daemons, outcomes):
            if isinstance(answer, Failure):
                self.not_contacted[daemon.name] = answer.error
            else:
                answers[daemon.name] = answer
        self.contacted = [name for name in dict.fromkeys([*self.contacted, *answers]) if name not in self.not_contacted]
        return answers

    def absorb(self, other: Pool) -> None:
        """Report the dealings with a second pool as this one's."""
        self.warnings += other.warnings
        self.incomplete.extend(other.incomplete)
        self.not_contacted.update(other.not_contacted)
        self.contacted = list(dict.fromkeys([*other.contacted, *self.contacted]))

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For daemons that only show the way: `contacted` is for those that the task is about."""
        earlier = self.contacted
        yield
        self.contacted = earlier

    def connect(self, schedd: Daemon) -> Schedd:
        """In a child: a client for the schedd."""
        return Schedd(schedd, self.options.timeout)

    def collectors(self) -> list[Daemon]:
        """A collector that has failed this task once is not waited for again, while another is left."""
        collectors = [Daemon(address, address) for address in self.collector_names]
        return self.answering(collectors) or collectors

    def answering(self, daemons: Sequence[Daemon]) -> list[Daemon]:
        """Those that have not failed this task."""
        return [daemon for daemon in daemons if daemon.name not in self.not_contacted]

    @cached_property
    def collector_names(self) -> list[str]:
        return self.options.collectors or self._from_configuration(configured_collectors)

    def schedds(self, collectors: Sequence[Daemon] | None = None) -> list[Daemon]:
        """The schedds in scope, as the given collectors or else all of them know them."""
        options = self.options
        if options.collectors is None and options.schedds is None:
            local = self._from_configuration(local_schedd)
            return [] if any(schedds_called(name, [local.name]) for name in options.exclude_schedds) else [local]
        names = [*LOCATION, *IDENTITY]
        with self.aside():
            known = self.serve(
                self.collectors() if collectors is None else collectors,
                lambda collector: [row(ad, names) for ad in query_collector(collector, "schedd", "true", names)],
            )
        if not known:
            raise PoolOpsError("No collector lets us read where the schedds are.")
        if not any(known.values()):
            raise PoolOpsError(f"No schedd is known to {', '.join(known)}; is that the right pool, and is it up?")
        schedds, warnings = choose_schedds(known, options.schedds, options.exclude_schedds)
        self.warnings += warnings
        if not schedds:
            self.warnings.append(f"{spelled('schedds')} and {spelled('exclude_schedds')} leave no schedd to ask.")
        return schedds

    def _from_configuration(self, task: Callable[[], T]) -> T:
        [answer] = self.run([task])
        if isinstance(answer, Failure):
            bindings.blame_configuration(answer.printed)
            raise PoolOpsError(f"This host's HTCondor configuration cannot be read: {answer.error}")
        return answer

    def report(self) -> Row:
        failures = [{"name": name, "error": error} for name, error in self.not_contacted.items()]
        return {"contacted": self.contacted, "not_contacted": failures}

    def settle(self) -> None:
        """Warn or fail, as on_unreachable says, for the daemons that gave no answer."""
        if self.not_contacted and self.options.on_unreachable == "fail":
            raise PoolOpsError(f"Not every daemon could be used. {self._failures()}")
        silent = list(self.not_contacted)
        singly = silent if len(silent) <= _MOST_WARNINGS else silent[:3]
        self.warnings += [f"Left out {name}: {self.not_contacted[name]}" for name in singly]
        if others := silent[len(singly) :]:
            self.warnings.append(f"Left out {len(others):,} more daemons that could not be used: {listed(others)}.")

    def _failures(self) -> str:
        names_by_error: dict[str, list[str]] = {}
        for name, error in self.not_contacted.items():
            names_by_error.setdefault(error, []).append(name)
        return " ".join(f"{', '.join(names)}: {error.rstrip('.')}." for error, names in names_by_error.items())


def serve_together(requests: Sequence[tuple[Pool, Sequence[Daemon], Callable[[Daemon], T]]]) -> list[dict[str, T]]:
    """As Pool.serve, for several pools within one timeout."""
    tasks = [partial(pool._configured, partial(work, daemon)) for pool, daemons, work in requests for daemon in daemons]
    listeners = [partial(pool._hear, None) for pool, daemons, _ in requests for _ in daemons]
    outcomes = run_all(tasks, max((pool.options.timeout for pool, _, _ in requests), default=0), listeners=listeners)
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            bindings.blame_configuration(outcome.printed)
    unnoted = iter(outcomes)
    answers = [pool._note(daemons, unnoted) for pool, daemons, _ in requests]
    for (pool, daemons, _), found in zip(requests, answers):
        if daemons and not found:
            raise PoolOpsError(f"No daemon could be used. {pool._failures()}")
    return answers
