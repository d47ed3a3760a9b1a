"""`user_info`: who has which share of the pool, who uses it, and who waits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Annotated, NamedTuple

from ..._base import human
from ..._base.errors import InputError, about_option, excerpt
from ..._base.rows import Row, as_number
from ..._declare.front_ends import Command
from ..._declare.kinds import Flag, Names
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import OK, WARNING, Column, Table, View
from ..._io.pool import accounts
from ..._io.pool.daemons import Daemon
from ..._io.pool.options import BINDINGS, PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool
from ..._model import copies
from ..._model.classad.values import present, row
from ..._model.job.status import GRID_UNIVERSE, LOCAL_UNIVERSE, SCHEDULER_UNIVERSE
from ..._model.owner import domain_of, without_domain
from . import shares
from .shares import GroupRow, Jobs, LimitRow, UserRow
from .survey import find_negotiators

# An accounting name, a status, the cores and the concurrency limits
_Kind = tuple[str, int, float, str]
_OF_A_JOB = ("User", "AccountingGroup", "JobStatus", "JobUniverse", "RequestCpus", "ConcurrencyLimits")
_WITHOUT_A_SLOT = (GRID_UNIVERSE, LOCAL_UNIVERSE, SCHEDULER_UNIVERSE)


@dataclass(frozen=True)
class UserInfoRequest(PoolOptions):
    names: Sequence[str] = option(
        Names,
        aliases=["owners"],
        absent=(),
        refuse_null=True,
        doc=[
            "List only these users, accounting names or groups, such as V(alice), V(physics.alice@example.org) or "
            "V(physics). Globs work too.",
            "An entry that matches nothing is an error.",
        ],
    )
    active: bool = option(
        Flag, False, doc="Leave out the users who have no job, use nothing, and are neither limited nor disabled."
    )


class UserInfoResult(Reached):
    users: Annotated[
        list[UserRow],
        Doc("One for each accounting name, and for each user who has none yet. Those who use most come first."),
    ]
    groups: Annotated[list[GroupRow], Doc("The accounting groups, each before its subgroups.")]
    limits: Annotated[list[LimitRow], Doc("The concurrency limits that are configured, in use, or named by a job.")]


class _Queue(NamedTuple):
    """`records` is None if the bindings cannot read them."""

    jobs: Counter[_Kind]
    records: dict[str, accounts.UserRecord] | None
    # The jobs that may run as a copy, by their links to it, and the links of the copies that are here
    originals: dict[str, _Kind]
    copies: set[str]


def list_users(pool: Pool, request: UserInfoRequest, context: Context) -> UserInfoResult:
    pool.take_whole_pool()
    negotiators, schedds = find_negotiators(pool), pool.schedds()
    queues = (pool.attempt if negotiators else pool.serve)(schedds, partial(_read_queue, pool))
    jobs = _each_job_once(queues.values())
    idle = shares.limits_named(jobs)

    def read(negotiator: Daemon) -> tuple[accounts.Priorities, dict[str, float | None]]:
        found = accounts.priorities(negotiator, pool.collectors())
        in_use = [name for name, count in found.limits_in_use.items() if count]
        return found, accounts.concurrency_limits(negotiator, [*idle, *in_use])

    answers = (pool.attempt if queues else pool.serve)(negotiators, read)
    if not negotiators:
        pool.incomplete.add("the negotiator", "had no ad", "priorities, quotas and limits are missing")
    if any(queue.records is None for queue in queues.values()):
        pool.incomplete.add("user records", "were not read", "who is disabled or capped needs the bindings of 25.0")
    records = {name: queue.records or {} for name, queue in queues.items()}
    enforcing = [schedd.name for schedd in schedds if accounts.enforces_max_running(schedd)]
    for schedd in sorted(records.keys() - set(enforcing)):
        if capped := sorted(name for name, record in records[schedd].items() if record.max_running is not None):
            pool.warnings.append(
                f"{schedd} is older than 25.4, and ignores the MaxJobsRunning of {human.listed(capped)}."
            )
    users = shares.user_rows({name: found for name, (found, _) in answers.items()}, records, jobs, enforcing)
    groups = [group for name, (found, _) in answers.items() for group in shares.group_rows(name, found, jobs)]
    limits = [
        limit
        for name, (found, sizes) in answers.items()
        for limit in shares.limit_rows(name, sizes, found.limits_in_use, idle)
    ]
    if request.names:
        users, groups = _named(request.names, users, groups)
    return {"users": list(filter(_is_active, users)) if request.active else users, "groups": groups, "limits": limits}


def _read_queue(pool: Pool, daemon: Daemon) -> _Queue:
    """In a child. The schedd counts the jobs; the submitter ads in a collector can be five minutes old."""
    schedd = pool.connect(daemon)
    records = accounts.user_records(daemon) if accounts.can_read_user_records() else None
    found = _Queue(Counter(), records, {}, set())
    for ad, number in schedd.count("true", _OF_A_JOB):
        found.jobs[_kind(row(ad, _OF_A_JOB))] += number
    names = (*_OF_A_JOB, *copies.NAMES)
    for page in schedd.query_in_pages(f"{copies.MAY_BE_AN_ORIGINAL} || {copies.IS_A_COPY}", names):
        for job in (present(ad, names) for ad in page):
            found.copies.update(copies.links_to_originals(job))
            if link := copies.link_to_copy(job):
                found.originals[link] = _kind(job)
    return found


def _kind(job: Row) -> _Kind:
    user, account, status, universe, cpus, limits = (job[name] for name in _OF_A_JOB)
    if not isinstance(account, str) or not account:
        account = str(user)
    elif "@" not in account:
        account = f"{account}@{domain_of(str(user))}"
    # A request that depends on the slot has no value here. It takes at least one core.
    cpus = 0 if universe in _WITHOUT_A_SLOT else max(1, as_number(cpus) or 1)
    return account, int(as_number(status) or 0), cpus, limits if isinstance(limits, str) else ""


def _each_job_once(queues: Collection[_Queue]) -> list[Jobs]:
    """A routed job and its copy are one, on whichever schedds they are."""
    links = {link for queue in queues for link in queue.copies}
    mirrors = Counter(kind for queue in queues for link, kind in queue.originals.items() if link in links)
    counts = sum((queue.jobs for queue in queues), Counter()) - mirrors
    return [Jobs(*kind, number) for kind, number in counts.items()]


def _named(
    patterns: Sequence[str], users: list[UserRow], groups: list[GroupRow]
) -> tuple[list[UserRow], list[GroupRow]]:
    """The users that are named or are in a named group, and the groups that bear on them."""
    chosen: set[str] = set()
    shown_groups: set[str] = set()
    for pattern in patterns:
        named = [group["name"] for group in groups if fnmatchcase(group["name"].lower(), pattern.lower())]
        found = [
            user
            for user in users
            if any(_is_called(user[key], pattern) for key in ("name", "user"))
            or any(shares.is_within(user["group"] or accounts.NO_GROUP, group) for group in named)
        ]
        if not found and not named:
            with about_option("names"):
                raise InputError(f"{excerpt(pattern)} is no user, accounting name or group that the daemons know")
        chosen.update(user["name"] for user in found)
        own = {user["group"] or accounts.NO_GROUP for user in found}
        shown_groups.update(
            name
            for name in (group["name"] for group in groups)
            if any(shares.is_within(name, one) for one in named) or any(shares.is_within(one, name) for one in own)
        )
    return [one for one in users if one["name"] in chosen], [one for one in groups if one["name"] in shown_groups]


def _is_called(name: str, pattern: str) -> bool:
    spellings = (name, without_domain(name)) if "@" in pattern else [name.partition("@")[0]]
    return any(one == pattern or fnmatchcase(one.lower(), pattern.lower()) for one in spellings)


def _is_active(user: UserRow) -> bool:
    limited = user["ceiling"] is not None or user["floor"] or user["max_running"] or user["disabled"]
    return bool(limited or user["in_use"] or any(user["jobs"].values()))


_SURPLUS = {"byquota": "yes", "regroup": "yes, ungrouped"}
_JOB_COLUMNS = [Column(status, status.capitalize(), human.count) for status in ("running", "idle", "held")]
_USE_COLUMNS = [
    Column("in_use", "In use", human.number),
    Column("demand", "Demand", human.number, spare=2),
    *_JOB_COLUMNS,
]


def _user_line(user: UserRow) -> Row:
    schedds_by_reason: dict[str | None, list[str]] = {}
    for one in user["disabled"]:
        schedds_by_reason.setdefault(one["reason"], []).append(one["schedd"])
    disabled = "; ".join(
        f"disabled on {human.listed(schedds, 3)}: {reason or 'no reason is given'}"
        for reason, schedds in schedds_by_reason.items()
    )
    caps = sorted(set(user["max_running"].values()))
    return {**user, **user["jobs"], "disabled": disabled or None, "max_running": "/".join(map(str, caps)) or None}


def users_view(result: UserInfoResult, request: UserInfoRequest, check: bool) -> View:
    users, groups, limits = result["users"], result["groups"], result["limits"]
    several = len({user["negotiator"] for user in users} - {None}) > 1
    negotiator = [Column("negotiator", "Negotiator")] if several else []
    user_columns = [
        *(Column("name", "User"), *negotiator, Column("priority", "Priority", human.count)),
        Column("priority_factor", "Factor", human.number, spare=1),
        *(Column(key, key.capitalize(), human.count, optional=True) for key in ("floor", "ceiling")),
        *(Column("max_running", "Max running", optional=True), *_USE_COLUMNS, Column("disabled", below=True)),
    ]
    group_columns = [
        *(Column("name", "Group"), *negotiator, Column("priority_factor", "Factor", human.number, optional=True)),
        *(
            Column("quota", "Quota", human.number),
            Column("surplus", "Takes surplus", lambda policy: _SURPLUS.get(policy, policy)),
            *_USE_COLUMNS,
        ),
    ]
    limit_columns = [
        *(Column("name", "Name"), *negotiator, Column("limit", "Limit", human.number)),
        *(Column("in_use", "In use", human.number), Column("idle_jobs", "Idle jobs", human.count)),
    ]
    tables = [
        Table("Users", [_user_line(user) for user in users], user_columns),
        Table("Groups, each with its subgroups", [{**group, **group["jobs"]} for group in groups], group_columns),
        Table("Concurrency limits", limits, limit_columns),
    ]
    running, waiting = ({user["user"] for user in users if user["jobs"][status]} for status in ("running", "idle"))
    disabled = {user["user"] for user in users if user["disabled"]}
    everybody = human.plural(len({user["user"] for user in users}), "user")
    headline = (
        f"{everybody}: {len(running):,} with running jobs, {len(waiting):,} with idle jobs, {len(disabled):,} disabled."
    )
    starved = [group["name"] for group in groups if group["demand"] and not group["quota"] and group["surplus"] == "no"]
    notes = ["Demand is the cores that idle jobs ask for. Use and limits on it are in slot weight: cores, by default."]
    if starved:
        notes.append(f"The idle jobs of {human.listed(starved)} cannot start: no quota, and no surplus is accepted.")
    return View(headline, tables, notes, WARNING if starved else OK)


USER_INFO = Operation(
    "user_info",
    UserInfoRequest,
    UserInfoResult,
    run=on_pool(list_users, keep_partial=False),
    view=users_view,
    summary="List the shares, use and demand of an HTCondor pool's users and groups",
    description=[
        "Joins each negotiator's priorities, quotas and concurrency limits with the jobs and user records of the "
        "schedds in scope. It needs only C(READ) permission.",
        "Who is disabled or capped is known only with the bindings of 25.0 or later.",
    ],
    requirements=[BINDINGS],
)
USERS_COMMAND = Command(
    "users",
    USER_INFO,
    "List users' and groups' shares, use and demand",
    arguments=("names",),
    examples=[
        ("See who uses the pool, and who waits", "poolops users --active"),
        ("Show one user, under all of her accounting names", "poolops users alice"),
        ("Show a group and its users", "poolops users physics"),
    ],
)
