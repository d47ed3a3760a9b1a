"""In a child: a schedd's idle jobs by kind, and what the schedd itself may hold against them."""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..._base.errors import InputError
from ..._base.rows import as_number
from ..._io.pool import accounts
from ..._io.pool.daemons import Daemon, query_collector
from ..._io.pool.routes import IS_ROUTED, Router, read_router
from ..._io.pool.schedd import GROUP_ATTRIBUTES, Schedd, alike_jobs_between, single_jobs
from ..._model.classad.evaluation import UNKNOWN, Attributes, number, string
from ..._model.classad.expressions import all_of, parse, readable, texts_of
from ..._model.classad.quoting import literal
from ..._model.classad.references import asked_by, read_by
from ..._model.classad.syntax import CURRENT_TIME
from ..._model.classad.values import present, row
from ..._model.closed_parts import SCHEDD_NAMES, schedd_closing
from ..._model.job.id_sets import Span, exactly, merged
from ..._model.job.status import IDLE, PARALLEL_UNIVERSE, REQUESTS, RUNNING, SCHEDULER_UNIVERSE, WAITING
from ..._model.matching.foresight import needs_a_slot
from ..._model.owner import Owner
from ..._model.slot import Closing
from ..._model.symptoms import restarts

IS_IDLE = " || ".join(f"JobStatus == {status}" for status in sorted(WAITING))
CRON_NAMES = ("cronminute", "cronhour", "crondayofmonth", "cronmonth", "crondayofweek")
COOL_DOWN = "jobcooldownexpiration"
_JOB_NAMES = (
    *("JobStatus", "Owner", "User", "JobUniverse", "Requirements", *REQUESTS, "AccountingGroup", "ConcurrencyLimits"),
    *("MinHosts", "WantParallelScheduling", "Managed", "GridResource", "GridJobStatus", "FlockTo", "DESIRED_Sites"),
    *(COOL_DOWN, *CRON_NAMES, "ShouldTransferFiles", "OCUWanted", "RoutedBy"),
)
_SCHEDD_NAMES = (
    *("MaxJobsRunning", "ShadowsRunning", "CurbMatchmaking", "StartLocalUniverse", "StartSchedulerUniverse"),
    *("MaxRunningSchedulerJobsPerOwner", "ScheddSwapExhausted", "Machine", "DetectedMemory", *SCHEDD_NAMES),
)
_EXAMPLE_NAMES = (
    *("ClusterId", "ProcId", "EnteredCurrentStatus", "LastRejMatchTime", "LastRejMatchReason", "RoutedToJobId"),
    *(*restarts.NAMES, "LastRemoteHost", "VacateReason", "VacateReasonCode"),
)
# The most jobs that are fetched one by one, to find the ids of kinds whose jobs are not neighbours
_MAX_LISTED = 20_000
_MAX_EXAMPLES = 5000
# If a job has attributes of these names, the ad of its group hides them.
_NOT_READ = dict.fromkeys(GROUP_ATTRIBUTES, UNKNOWN)
_NO_ATTRIBUTES = {*GROUP_ATTRIBUTES, CURRENT_TIME, "servertime"}
_LIMIT = re.compile(r"([a-z_]\w*(?:\.[a-z_]\w*)?)(?::(.*))?", re.ASCII)
_SCOPED = re.compile(r'"(?:[^"\\]|\\.)*"|\b(job|slot|owner|schedd)\.(\w+)', re.IGNORECASE)


@dataclass
class Kind:
    """Idle jobs of one owner that the matchmaker cannot tell apart. The times are those of the example."""

    ad: Attributes
    owner: Owner
    count: int
    example: tuple[int, int]
    idle_since: int | None = None
    rejected_at: int = 0
    rejected_because: str = ""
    last: tuple[int, int] = (0, 0)
    # If it starts again and again: how, on which slot it was last, and what ended that run
    loop: restarts.Loop | None = None
    last_slot: str = ""
    vacated_because: str = ""
    routed_to: str = ""

    @property
    def spans(self) -> list[Span] | None:
        """Its jobs' ids, if they are neighbours."""
        (cluster, first), (other, last) = self.example, self.last
        return [(cluster, first, last)] if (cluster, last - first + 1) == (other, self.count) else None


@dataclass
class Queue:
    """`kinds` has the largest first. The rest, besides `closing`, is read only if there are any."""

    kinds: list[Kind]
    # Those of the jobs that need a negotiator, as local, scheduler and grid universe jobs do not
    awaiting_match: int = 0
    asked_of_slots: set[str] = field(default_factory=set)
    concurrency_limits: set[str] = field(default_factory=set)
    schedd_ad: Attributes = field(default_factory=dict)
    # Why it takes no new submissions
    closing: Closing | None = None
    flock_to: str = ""
    # START_VANILLA_UNIVERSE as it is written, and as a clause of each job's Requirements
    start_vanilla: tuple[str, str] | None = None
    # By User: the cap on running jobs and their number, and the number of running jobs of the scheduler universe
    caps: dict[str, tuple[int, int]] = field(default_factory=dict)
    scheduler_jobs: dict[str, int] = field(default_factory=dict)
    # Its job router, and the numbers of all and of idle jobs on each route
    router: Router | None = None
    routed: dict[str, tuple[int, int]] = field(default_factory=dict)
    # How the kinds were found, for `ids_of`
    daemon: Daemon | None = None
    constraint: str = "true"
    names: Sequence[str] = ()


def is_parallel(job: Attributes) -> bool:
    return number("jobuniverse", job) == PARALLEL_UNIVERSE or job.get("wantparallelscheduling") == "true"


def as_counted(limit: str) -> str:
    """The name under which the negotiator tells a concurrency limit's use, such as large_sw for large.sw."""
    return limit.replace(".", "_")


def concurrency_of(job: Attributes) -> dict[str, float]:
    """How much of each limit the job takes. As for the negotiator, a malformed name counts for nothing."""
    taken = {}
    for word in (
        string("concurrencylimits", job).lower().replace(",", " ").split() if "concurrencylimits" in job else ()
    ):
        if match := _LIMIT.fullmatch(word):
            taken[match[1]] = 1.0
            with suppress(ValueError):
                taken[match[1]] = max(0.0, float(match[2] or 1)) or 1.0
    return taken


def read_queue(schedd: Schedd, asked_by_slots: Collection[str], constraint: str = "true") -> Queue:
    start_vanilla = _start_vanilla(schedd)
    extra = [start_vanilla[1]] if start_vanilla else []
    own_ad = _own_ad(schedd)
    asked = {*asked_by_slots, *asked_by([own_ad], ["startlocaluniverse", "startscheduleruniverse"])}
    asked |= set(read_by(extra, {}).own) - {CURRENT_TIME}
    router = read_router(schedd)
    conditions = [router.constraint, *(route.requirements or "true" for route in router.routes)] if router else []
    of_routes = read_by(conditions, {})
    names = sorted({*map(str.lower, _JOB_NAMES), *asked, *of_routes.own, *of_routes.other} - _NO_ATTRIBUTES)
    constraint = all_of([IS_IDLE, constraint])
    kinds = _kinds(schedd, constraint, names)
    if not kinds:
        return Queue([], closing=schedd_closing(own_ad))
    _read_examples(schedd, kinds[:_MAX_EXAMPLES])
    # What slots read of a job may in turn ask the slot, as RequestCpus = TARGET.Cpus does.
    asked_of_slots = asked_by((kind.ad for kind in kinds), ["requirements", *asked]) | set(read_by(extra, {}).other)
    if any(is_parallel(kind.ad) for kind in kinds):
        asked_of_slots.add("dedicatedscheduler")
    return Queue(
        kinds,
        sum(kind.count for kind in kinds if number("jobstatus", kind.ad) == IDLE and needs_a_slot(kind.ad)),
        asked_of_slots,
        {name for kind in kinds for name in concurrency_of(kind.ad)},
        own_ad,
        schedd_closing(own_ad),
        schedd.setting("FLOCK_TO") or schedd.setting("FLOCK_COLLECTOR_HOSTS") or "",
        start_vanilla,
        _caps(schedd),
        _scheduler_jobs(schedd, kinds),
        router,
        _routed(schedd, router) if router else {},
        schedd.daemon,
        constraint,
        names,
    )


def ids_of(schedd: Schedd, queue: Queue, kinds: Sequence[Kind]) -> dict[tuple[int, int], list[Span]]:
    """The jobs of these kinds, by each one's example. In a large queue, only the first kinds get theirs."""
    wanted, jobs = {}, 0
    for kind in kinds:
        if (jobs := jobs + kind.count) <= _MAX_LISTED:
            wanted[_identity(kind.ad)] = kind
    owners = literal(sorted({string("owner", kind.ad) for kind in wanted.values()}))
    clusters = [job[0] for kind in wanted.values() for job in (kind.example, kind.last)]
    between = f"ClusterId >= {min(clusters, default=1)} && ClusterId <= {max(clusters, default=0)}"
    found: dict[tuple[int, int], list[Span]] = {}
    for texts, (cluster, proc) in single_jobs(
        schedd, all_of([between, f"member(Owner, {owners})", queue.constraint]), queue.names
    ):
        if one := wanted.get(_identity(texts)):
            found.setdefault(one.example, []).append((cluster, proc, proc))
    return {example: merged(spans) for example, spans in found.items()}


def _identity(ad: Attributes) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in ad.items() if pair[0] not in _NO_ATTRIBUTES and pair[0] != COOL_DOWN)


def _kinds(schedd: Schedd, constraint: str, names: Sequence[str]) -> list[Kind]:
    """Jobs that start again and again are kinds of their own."""
    looping = restarts.loop_candidates()
    is_mixed = schedd.total(all_of([looping, constraint])) > 0
    parts = [all_of([f"({looping}) {sign} true", constraint]) for sign in ("=?=", "=!=")] if is_mixed else [constraint]
    kinds = [kind for part in parts for kind in _alike(schedd, part, names)]
    return sorted(kinds, key=lambda kind: (-kind.count, kind.example))


def _alike(schedd: Schedd, constraint: str, names: Sequence[str]) -> Iterable[Kind]:
    now = int(time.time())
    kinds: dict[frozenset[tuple[str, str]], Kind] = {}
    for texts, count, example, last in alike_jobs_between(schedd, constraint, names):
        if (number(COOL_DOWN, texts) or 0) < now:
            texts.pop(COOL_DOWN, None)
        key = frozenset(texts.items())
        if key in kinds:
            kinds[key].count += count
            kinds[key].example, kinds[key].last = min(kinds[key].example, example), max(kinds[key].last, last)
        else:
            ad = {**texts, **_NOT_READ, CURRENT_TIME: str(now), "servertime": str(now)}
            kinds[key] = Kind(ad, Owner.of(string("owner", ad), string("user", ad)), count, example, last=last)
    return kinds.values()


def _read_examples(schedd: Schedd, kinds: list[Kind]) -> None:
    by_id = {kind.example: kind for kind in kinds}
    for ad in schedd.query(exactly(by_id), _EXAMPLE_NAMES, len(by_id)):
        found = present(ad, _EXAMPLE_NAMES)
        if kind := by_id.get((found["ClusterId"], found["ProcId"])):
            kind.idle_since = int(as_number(found["EnteredCurrentStatus"]) or 0) or None
            kind.rejected_at = int(as_number(found["LastRejMatchTime"]) or 0)
            kind.rejected_because, kind.last_slot, kind.vacated_because, kind.routed_to = (
                found[name].strip() if isinstance(found[name], str) else ""
                for name in ("LastRejMatchReason", "LastRemoteHost", "VacateReason", "RoutedToJobId")
            )
            kind.loop = restarts.loop_of(found, time.time())


def _routed(schedd: Schedd, router: Router) -> dict[str, tuple[int, int]]:
    """The copies name their route. Where they are in another queue, a job counts for the first route that takes it."""
    counts: dict[str, tuple[int, int]] = {}

    def add(route: str, status: object, jobs: int) -> None:
        every, idle = counts.get(route, (0, 0))
        counts[route] = (every + jobs, idle + jobs * (status != RUNNING))

    for ad, jobs in schedd.count("isString(RoutedFromJobId) && JobStatus != 3", ["RouteName", "JobStatus"]):
        name, status = row(ad, ["RouteName", "JobStatus"]).values()
        add(str(name), status, jobs)
    if not counts:
        others: list[str] = []
        for route in router.routes:
            taken = f"({readable(route.requirements or 'false')})"
            for ad, jobs in schedd.count(all_of([IS_ROUTED, taken, *others]), ["JobStatus"]):
                add(route.name, row(ad, ["JobStatus"])["JobStatus"], jobs)
            others.append(f"{taken} =!= true")
    return counts


def _own_ad(schedd: Schedd) -> Attributes:
    """From the schedd itself, since a collector's copy can be five minutes old."""
    ads = query_collector(schedd.daemon, "schedd", "true", _SCHEDD_NAMES)
    return {**(texts_of(ads[0]) if ads else {}), CURRENT_TIME: str(int(time.time()))}


def _start_vanilla(schedd: Schedd) -> tuple[str, str] | None:
    def rewritten(token: re.Match[str]) -> str:
        scope = (token[1] or "").lower()
        return {"": token[0], "job": f"MY.{token[2]}", "slot": f"TARGET.{token[2]}"}.get(scope, UNKNOWN)

    with suppress(InputError):  # the schedd, too, passes over one that is empty or no expression
        written = parse(schedd.setting("START_VANILLA_UNIVERSE") or "").canonical
        return written, _SCOPED.sub(rewritten, written)
    return None


def _caps(schedd: Schedd) -> dict[str, tuple[int, int]]:
    if not (accounts.enforces_max_running(schedd.daemon) and accounts.can_read_user_records()):
        return {}
    records = accounts.user_records(schedd.daemon)
    return {user: (one.max_running, one.running) for user, one in records.items() if one.max_running is not None}


def _scheduler_jobs(schedd: Schedd, kinds: list[Kind]) -> dict[str, int]:
    running: dict[str, int] = {}
    if any(number("jobuniverse", kind.ad) == SCHEDULER_UNIVERSE for kind in kinds):
        for ad, count in schedd.count(f"JobUniverse == {SCHEDULER_UNIVERSE} && JobStatus == {RUNNING}", ["User"]):
            user = str(row(ad, ["User"])["User"])
            running[user] = running.get(user, 0) + count
    return running
