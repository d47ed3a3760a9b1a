"""Reading the negotiators: whether they run, what they have accounted, and the settings that hold jobs back."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ..._base.errors import InputError
from ..._base.failures import Cause, Failure
from ..._base.inputs import words
from ..._base.rows import Row, as_number
from ..._io.pool.accounts import Priorities, concurrency_limits, priorities
from ..._io.pool.ads import read_ads
from ..._io.pool.bindings import remote_setting
from ..._io.pool.daemons import LOCATION, Daemon
from ..._io.pool.diagnosis import SEE_ACCESS, NoAccessError, explained
from ..._io.pool.pool import Pool
from ..._model.classad.expressions import parse

# The start of the cycle before the last: a job that was idle then has surely been offered to the negotiator.
_EARLIER_CYCLE = "LastNegotiationCycleTime1"
_STARTS, _MATCHES = ([f"LastNegotiationCycle{name}{age}" for age in range(3)] for name in ("Time", "Matches"))
# Lists of the submitters and schedds that the last cycle did not serve to the end
_LEFT_OUT = {
    "LastNegotiationCycleSubmittersFailed0": "failed",
    "LastNegotiationCycleSubmittersOutOfTime0": "out_of_time",
    "LastNegotiationCycleScheddsOutOfTime0": "out_of_time",
}
CYCLE_LENGTHS = tuple(f"LastNegotiationCycleDuration{cycle}" for cycle in range(3))
NEGOTIATOR_NAMES = (*LOCATION, "Machine", *_STARTS, *_MATCHES, *_LEFT_OUT, *CYCLE_LENGTHS)
_FILTERS = ("NEGOTIATOR_SUBMITTER_CONSTRAINT", "NEGOTIATOR_JOB_CONSTRAINT")


@dataclass(frozen=True)
class Negotiator:
    """Without `priorities`, `problem` says why: it is `silent`, or else it runs and will not let us read."""

    name: str
    earlier_cycle: int
    priorities: Priorities | None = None
    limits: Mapping[str, float | None] = field(default_factory=dict)
    slot_constraint: str | None = None
    pre_job_rank: str | None = None
    # The names of its settings that leave some submitters or jobs out
    filters: Sequence[str] = ()
    problem: str = ""
    silent: bool = False
    machine: str = ""
    # When the last three cycles began, the latest first, and whether it made matches in each of them
    cycles: Sequence[int] = ()
    keeps_matching: bool = False
    # By submitter or schedd: failed or out_of_time
    left_out: Mapping[str, str] = field(default_factory=dict)
    daemon: Daemon | None = None


def read_negotiators(
    pool: Pool, limits: Collection[str], ads: Sequence[Row], known: Mapping[str, Priorities] | None
) -> list[Negotiator]:
    """`known` are the accounts that were read already, if any. A negotiator that it lacks gave no answer then."""
    found, tasks = [], {}
    for ad in ads:
        daemon = Daemon.from_row(ad)
        negotiator = Negotiator(
            daemon.name,
            int(as_number(ad.get(_EARLIER_CYCLE)) or 0),
            machine=str(ad.get("Machine") or ""),
            cycles=[int(start) for name in _STARTS if (start := as_number(ad.get(name)))],
            keeps_matching=all(as_number(ad.get(name)) for name in _MATCHES),
            left_out={one: how for name, how in _LEFT_OUT.items() for one in words(str(ad.get(name) or "") or [])},
            daemon=daemon,
        )
        if known is not None and daemon.name not in known:
            found.append(replace(negotiator, silent=True, problem="it gave no answer"))
        else:
            tasks[negotiator.name] = (negotiator, partial(_read, daemon, negotiator, limits, known, pool.collectors()))
    for (negotiator, _), answer in zip(tasks.values(), pool.run([task for _, task in tasks.values()])):
        found.append(replace(negotiator, silent=True, problem=answer.error) if isinstance(answer, Failure) else answer)
    return found


def read_negotiator_ads(pool: Pool) -> list[Row]:
    with pool.aside():
        return read_ads(pool, "negotiator", "true", NEGOTIATOR_NAMES)


def _read(
    daemon: Daemon,
    negotiator: Negotiator,
    limits: Collection[str],
    known: Mapping[str, Priorities] | None,
    collectors: Sequence[Daemon],
) -> Negotiator:
    """In a child."""

    def expression(knob: str) -> str | None:
        with explained(daemon.address, "READ"):
            text = remote_setting(daemon.location("Negotiator"), knob)
        with suppress(InputError):  # it is not set
            return None if text == "Not defined" else parse(text or "").canonical
        return None

    try:
        return replace(
            negotiator,
            priorities=priorities(daemon, collectors) if known is None else known[daemon.name],
            limits=concurrency_limits(daemon, limits) if limits else {},
            slot_constraint=expression("NEGOTIATOR_SLOT_CONSTRAINT"),
            pre_job_rank=expression("NEGOTIATOR_PRE_JOB_RANK"),
            filters=[knob for knob in _FILTERS if expression(knob) not in (None, "true")],
        )
    except NoAccessError as error:
        if error.cause is not Cause.DENIED:
            raise
        return replace(negotiator, problem=str(error).removesuffix(SEE_ACCESS).strip())
