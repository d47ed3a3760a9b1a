"""One task's dealings with a pool: who is in scope, who answered and who did not."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from glob import has_magic
from typing import TypeVar

from ..._base.children import MAX_AT_ONCE, Listener, run_all
from ..._base.errors import InputError, PoolOpsError, SilenceError, about_option, spelled
from ..._base.failures import Cause, Failure
from ..._base.human import duration, listed
from ..._base.inputs import words
from ..._base.rows import Row
from ..._base.times import iso_time
from ..._declare.results import Gaps
from . import bindings
from .daemons import Daemon, configured_collectors, local_schedd
from .diagnosis import NoAccessError
from .discovery import choose_schedds, schedds_called
from .options import PoolOptions, WritePoolOptions
from .roster import (
    UPDATE_INTERVAL,
    Cover,
    Roll,
    absent_schedds,
    collectors_reported_to,
    cover_of,
    guests_of,
    read_roll,
    schedd_name,
    schedds_of_the_configured_pool,
)
from .schedd import Missing, Schedd
from .tokens import token_directory

T = TypeVar("T")

# The time allowed for a question whose answer only adds to what we tell, in seconds
_SHORT_TIMEOUT = 5
# Each of 200 nodes that are down has a cause of its own, since that has its address.
_MOST_CAUSES = 5


class Pool:
    """Use it in a `with`. Work handed to it runs in child processes and returns plain data."""

    def __init__(self, options: PoolOptions) -> None:
        self.options = options
        self.warnings: list[str] = []
        # What is worth knowing and no fault, so that --quiet passes over it
        self.remarks: list[str] = []
        self.incomplete = Gaps()
        self.contacted: list[str] = []
        self.not_contacted: dict[str, str] = {}
        self.causes: dict[str, Cause] = {}
        # What a program started by a child must inherit in order to use the token
        self.descriptors: tuple[int, ...] = ()
        self._absorbed: set[str] = set()
        self._is_partial = False
        self._settings: dict[str, str] = {}
        self._cleanup = ExitStack()
        self._whole_pool = options.collectors is not None or options.schedds is not None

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
        self,
        tasks: Sequence[Callable[[], T]],
        at_once: int = MAX_AT_ONCE,
        listener: Listener | None = None,
        briefly: bool = False,
    ) -> list[T | Failure]:
        """Run each task in a child that has this pool's settings and deadline. `listener` gets what they tell."""
        configured = [partial(self._configured, task) for task in tasks]
        timeout = min(self.options.timeout, _SHORT_TIMEOUT) if briefly else self.options.timeout
        return run_all(configured, timeout, at_once, [partial(self._hear, listener)] * len(tasks))

    def _hear(self, listener: Listener | None, news: object) -> None:
        if isinstance(news, Missing):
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
        return self.note(daemons, self.run([partial(_reach, work, daemon) for daemon in daemons], listener=listener))

    def note(self, daemons: Sequence[Daemon], outcomes: Iterable[T | Failure]) -> dict[str, T]:
        answers = {}
        for daemon, answer in zip(daemons, outcomes):
            if isinstance(answer, Failure):
                self.not_contacted[daemon.name], self.causes[daemon.name] = answer.error, answer.cause
            else:
                answers[daemon.name] = answer
        self.contacted = [name for name in dict.fromkeys([*self.contacted, *answers]) if name not in self.not_contacted]
        return answers

    def absorb(self, other: Pool) -> None:
        """Report the dealings with a second pool as this one's."""
        self.warnings += other.warnings
        other.note_gaps()
        self.incomplete.extend(other.incomplete)
        self._absorbed.update(other.not_contacted)
        self._is_partial |= other._is_partial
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

    def take_whole_pool(self) -> None:
        """Have all schedds in scope, also on an access point that is told nothing of collectors and schedds."""
        self._whole_pool = True

    def schedds(self, collectors: Sequence[Daemon] | None = None) -> list[Daemon]:
        """The schedds in scope, as the given collectors or else all of them know them.

        One that has been switched off is among them, so that whoever asks it notes that it is missing.
        """
        options = self.options
        if not self._whole_pool:
            return self._local_schedd()
        with self.aside():
            rolls = self.serve(self.collectors() if collectors is None else collectors, read_roll)
        if not rolls:
            raise PoolOpsError("No collector lets us read where the schedds are.")
        absent = self.absent_schedds(rolls.values())
        if not any(roll.schedds for roll in rolls.values()) and not absent:
            if guests := sorted(guests_of(rolls.values())):
                raise PoolOpsError(
                    f"This pool has no schedd of its own; ask that of {listed(guests, 3)}, which flocks here."
                )
            raise PoolOpsError(f"No schedd is known to {', '.join(rolls)}; is that the right pool, and is it up?")
        schedds = self.choose_schedds(rolls, absent)
        if options.schedds is None or any(map(has_magic, options.schedds)):
            self.note_restarts({name: roll.has_just_restarted for name, roll in rolls.items()})
        if not schedds:
            self.warnings.append(f"{spelled('schedds')} and {spelled('exclude_schedds')} leave no schedd to ask.")
        return schedds

    def choose_schedds(self, rolls: Mapping[str, Roll], absent: Sequence[Daemon]) -> list[Daemon]:
        """A schedd that only flocks here is another pool's, and is in scope only if it is named or we have no other."""
        known, options = {name: roll.schedds for name, roll in rolls.items()}, self.options
        schedds, warnings = choose_schedds(known, absent, options.schedds, options.exclude_schedds)
        self.warnings += warnings
        guests = guests_of(rolls.values())
        guests -= {one for name in options.schedds or () if not has_magic(name) for one in schedds_called(name, guests)}
        own = [schedd for schedd in schedds if schedd.name not in guests]
        if not own or len(own) == len(schedds):
            return schedds
        left_out = [schedd.name for schedd in schedds if schedd.name in guests]
        self.remarks.append(
            f"Schedds of other pools, which only flock here, are left out: {listed(left_out, 3)}. "
            f"To include one, name it in {spelled('schedds')}."
        )
        return own

    def schedds_named(self, names: Collection[str]) -> list[Daemon]:
        """Those in scope. On an access point the others are looked for in the pool, and its own needs no collector."""
        if not self._whole_pool and not self.options.exclude_schedds:
            with suppress(InputError):  # No schedd runs on this host.
                if set(names) == {(local := self._from_configuration(local_schedd)).name}:
                    return [local]
        self.take_whole_pool()
        return [schedd for schedd in self.schedds() if schedd.name in names]

    def absent_schedds(self, rolls: Collection[Roll]) -> list[Daemon]:
        stopped = list(dict.fromkeys(daemon for roll in rolls for daemon in roll.stopped))
        names = self.run([partial(schedd_name, daemon) for daemon in stopped], briefly=True)
        return absent_schedds(rolls, {one: name for one, name in zip(stopped, names) if not isinstance(name, Failure)})

    def note_restarts(self, has_just_restarted: Mapping[str, bool]) -> None:
        """Of the collectors that answered. One that has been up for longer covers for the others."""
        for name in has_just_restarted if all(has_just_restarted.values()) else ():
            detail = f"daemons report every {duration(UPDATE_INTERVAL)}, so some may be missing until then"
            self.incomplete.add(name, "had only just restarted", detail)

    def _local_schedd(self) -> list[Daemon]:
        """As for condor_q, this needs no collector. One that answers tells whether the pool has other schedds."""

        local = self._from_configuration(local_schedd)
        if any(schedds_called(name, [local.name]) for name in self.options.exclude_schedds):
            self.warnings.append(
                f"{spelled('exclude_schedds')} leaves out this host's schedd, and so no schedd to ask."
            )
            return []
        [names] = self.run([schedds_of_the_configured_pool], briefly=True)
        if not isinstance(names, Failure) and (others := sorted(names - {local.name})):
            self.remarks.append(
                f"This is about {local.name} alone, the schedd of this host. The pool also has {listed(others, 3)}: "
                f"name those that you mean in {spelled('schedds')}, or all as '*'."
            )
        return [local]

    def _from_configuration(self, task: Callable[[], T]) -> T:
        [answer] = self.run([task])
        if isinstance(answer, Failure):
            bindings.blame_configuration(answer.printed)
            raise PoolOpsError(f"This host's HTCondor configuration cannot be read: {answer.error}")
        return answer

    def way_there(self) -> Row:
        """The options with which a cure reaches this pool, and not this host's own."""
        named = self.options.collectors
        is_the_usual = named == words(os.environ.get("POOLOPS_COLLECTORS", "").strip() or [])
        return {"collectors": named} if named and not is_the_usual else {}

    def report(self) -> Row:
        failures = [{"name": name, "error": error} for name, error in self.not_contacted.items()]
        return {"contacted": self.contacted, "not_contacted": failures}

    def note_gaps(self) -> None:
        """Each daemon that gave no answer leaves a gap, unless it is a collector that another one covers for."""
        for name, error in self.not_contacted.items():
            cover = self.cover_of(name)
            if cover is Cover.CERTAIN:
                self.warnings.append(f"The collector {name} gave no answer, so only the others were used: {error}")
            elif name not in self._absorbed:
                doubt = (
                    " No schedd is known to report to it, so it may be another pool's."
                    if self._stands_beside_others(name)
                    else ""
                )
                what = "turned us away" if self.causes.get(name) is Cause.DENIED else "gave no answer"
                self.incomplete.add(name, what, f"{error.rstrip('.')}.{doubt}" if doubt else error)
                # A write has been made by now, and in all likelihood on every schedd, so a mere doubt does not fail it.
                self._is_partial |= cover is Cover.NONE or not isinstance(self.options, WritePoolOptions)

    def settle(self) -> None:
        """Fail for the daemons that gave no answer, if on_unreachable says so."""
        self.note_gaps()
        if self._is_partial and self.options.on_unreachable == "fail":
            raise self.silence("Not every daemon could be used.")

    def cover_of(self, silent: str) -> Cover:
        if not self._stands_beside_others(silent):
            return Cover.NONE
        if self.options.collectors is None:  # Those of a COLLECTOR_HOST all serve one pool.
            return Cover.CERTAIN
        return cover_of(silent, [collector.name for collector in self.collectors()], self._reported_to)

    def _stands_beside_others(self, silent: str) -> bool:
        """Whether it is a collector, and another one has answered."""
        names = vars(self).get("collector_names", ())
        return silent in names and any(name not in self.not_contacted for name in names)

    @cached_property
    def _reported_to(self) -> set[str]:
        answers = self.run([partial(collectors_reported_to, collector) for collector in self.collectors()])
        return {text for answer in answers if not isinstance(answer, Failure) for text in answer}

    def silence(self, opening: str) -> SilenceError:
        """The error that tells of all daemons that gave no answer, each cause once."""
        names_by_error: dict[str, list[str]] = {}
        for name, error in self.not_contacted.items():
            names_by_error.setdefault(error, []).append(name)
        causes = list(names_by_error.items())
        told = [f"{listed(names)}: {error.rstrip('.')}." for error, names in causes[:_MOST_CAUSES]]
        if others := [name for _, names in causes[_MOST_CAUSES:] for name in names]:
            told.append(f"Nor did {listed(others, 3)} answer.")
        return SilenceError(" ".join([opening, *told]), self.not_contacted)


def _reach(work: Callable[[Daemon], T], daemon: Daemon) -> T:
    if daemon.absence:
        raise NoAccessError(daemon.absence, Cause.GONE)
    return work(daemon)


def serve_together(requests: Sequence[tuple[Pool, Sequence[Daemon], Callable[[Daemon], T]]]) -> list[dict[str, T]]:
    """As Pool.serve, for several pools within one timeout."""
    tasks = [
        partial(pool._configured, partial(_reach, work, daemon))
        for pool, daemons, work in requests
        for daemon in daemons
    ]
    listeners = [partial(pool._hear, None) for pool, daemons, _ in requests for _ in daemons]
    outcomes = run_all(tasks, max((pool.options.timeout for pool, _, _ in requests), default=0), listeners=listeners)
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            bindings.blame_configuration(outcome.printed)
    unnoted = iter(outcomes)
    answers = [pool.note(daemons, unnoted) for pool, daemons, _ in requests]
    for (pool, daemons, _), found in zip(requests, answers):
        if daemons and not found:
            raise pool.silence("No daemon could be used.")
    return answers
