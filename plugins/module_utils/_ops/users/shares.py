"""Joining what negotiators account for with what schedds hold: pure functions of what was read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple, TypedDict

from ..._declare.results import Doc
from ..._io.pool.accounts import NO_GROUP, Account, Priorities, UserRecord
from ..._model.job.status import HELD, IDLE, RUNNING, status_name
from .names import Names
from .settings import rounded

_LIMIT_NAME = re.compile(r"[a-z_]\w{0,99}(\.[a-z_]\w{0,99})?", re.ASCII)
_JOBS = "The number of jobs in each status, on the schedds that answered. It always has idle, running and held."


class Jobs(NamedTuple):
    """Some alike jobs. `cpus` is what each asks of a slot, and `limits` its ConcurrencyLimits."""

    account: str
    status: int
    cpus: float
    limits: str
    number: int


class Disabled(TypedDict):
    schedd: Annotated[str, Doc("The schedd that refuses the user's new jobs.")]
    reason: Annotated[str | None, Doc("Why, or null.")]


class UserRow(TypedDict):
    name: Annotated[str, Doc("The accounting name.", sample="physics.alice@example.org")]
    user: Annotated[str, Doc("The user whom that name stands for.", sample="alice@example.org")]
    group: Annotated[str | None, Doc("The accounting group that the negotiator puts it in, or null.")]
    negotiator: Annotated[str | None, Doc("The negotiator whose record this is. Null if none has one.")]
    priority: Annotated[float | None, Doc("The effective priority. The lowest is served first. Null with no record.")]
    priority_factor: Annotated[float | None, Doc("The factor in that priority, or null.")]
    ceiling: Annotated[int | None, Doc("In slot weight, which by default is cores. Null if it is not set.")]
    floor: Annotated[int | None, Doc("In slot weight. Null if it is not set.")]
    in_use: Annotated[float | None, Doc("The slot weight that it has, as the negotiator counts it, or null.")]
    used_hours: Annotated[float | None, Doc("Slot weight times hours, since its usage was last reset, or null.")]
    demand: Annotated[float, Doc("The cores that its idle jobs ask for.")]
    jobs: Annotated[dict[str, int], Doc(_JOBS)]
    max_running: Annotated[dict[str, int], Doc("The user's cap on each schedd that has one and enforces it.")]
    disabled: Annotated[list[Disabled], Doc("Where the user is disabled, and why.")]


class GroupRow(TypedDict):
    name: Annotated[str, Doc("The group. V(<none>) has the jobs that name no group, or one that is not listed.")]
    negotiator: Annotated[str, Doc("The negotiator that lists it.")]
    priority_factor: Annotated[float | None, Doc("The factor that its new users get. Null unless it has its own.")]
    configured_quota: Annotated[float, Doc("As it is configured: slot weight, or a fraction of its parent's quota.")]
    quota: Annotated[float, Doc("In slot weight. This and all that follows take in its subgroups.")]
    surplus: Annotated[str, Doc("How it may exceed its quota: V(no), V(byquota) or V(regroup).")]
    in_use: Annotated[float, Doc("The slot weight that it has, as the negotiator counts it.")]
    used_hours: Annotated[float, Doc("Slot weight times hours, since its usage was last reset.")]
    demand: Annotated[float, Doc("The cores that its idle jobs ask for.")]
    jobs: Annotated[dict[str, int], Doc(_JOBS)]


class LimitRow(TypedDict):
    name: Annotated[str, Doc("As jobs name it, in lower case.")]
    negotiator: Annotated[str, Doc("The negotiator that enforces it.")]
    limit: Annotated[float | None, Doc("Null if the configuration sets none for this name.")]
    in_use: Annotated[float, Doc("As the negotiator counts it.")]
    idle_jobs: Annotated[int, Doc("The number of idle jobs that need it.")]


def user_rows(
    priorities: Mapping[str, Priorities],
    records: Mapping[str, Mapping[str, UserRecord]],
    jobs: Sequence[Jobs],
    enforcing: Sequence[str],
) -> list[UserRow]:
    """The heaviest users first. `records` are by schedd, and `enforcing` names the schedds whose caps bind."""
    by_account: dict[str, list[Jobs]] = {}
    for some in jobs:
        by_account.setdefault(some.account, []).append(some)
    found: list[tuple[str, str | None, Account | None]] = [
        (name, negotiator, account) for negotiator, own in priorities.items() for name, account in own.accounts.items()
    ]
    found += [(name, None, None) for name in by_account.keys() - {name for name, _, _ in found}]
    groups = {group.lower(): group for own in priorities.values() for group in own.groups}
    users = {name for own in records.values() for name in own}
    names = Names(users, {name for name, _, _ in found}, groups)
    found += [(name, None, None) for name in users - {names.person(name) for name in names.accounts}]
    rows = []
    for name, negotiator, account in found:
        user, own_jobs = names.person(name), by_account.get(name, [])
        known = {schedd: own[user] for schedd, own in records.items() if user in own}
        group = account.group if account else group_of(name, groups)
        row = UserRow(
            name=name,
            user=user,
            group=None if group == NO_GROUP else group,
            negotiator=negotiator,
            priority=account.priority if account else None,
            priority_factor=rounded(account.factor) if account else None,
            ceiling=account.ceiling if account else None,
            floor=account.floor if account else None,
            in_use=account.in_use if account else None,
            used_hours=account.used_seconds / 3600 if account else None,
            demand=_demand(own_jobs),
            jobs=_by_status(own_jobs),
            max_running={
                schedd: record.max_running
                for schedd, record in known.items()
                if record.max_running is not None and schedd in enforcing
            },
            disabled=[{"schedd": schedd, "reason": one.reason} for schedd, one in known.items() if not one.enabled],
        )
        rows.append(row)
    return sorted(
        rows, key=lambda row: (-(row["in_use"] or 0), -row["demand"], -sum(row["jobs"].values()), row["name"])
    )


def group_of(account: str, groups: Mapping[str, str]) -> str:
    """As the negotiator has it: the deepest listed group with which the name begins. `groups` are by lower case."""
    parts = account.partition("@")[0].lower().split(".")
    prefixes = (".".join(parts[:length]) for length in range(len(parts) - 1, 0, -1))
    return next((groups[prefix] for prefix in prefixes if prefix in groups), NO_GROUP)


def is_within(name: str, group: str) -> bool:
    return f"{name.lower()}.".startswith(f"{group.lower()}.")


def group_rows(negotiator: str, found: Priorities, jobs: Sequence[Jobs]) -> list[GroupRow]:
    """Each group before its subgroups. A pool that lists no group has none."""
    if found.groups.keys() <= {NO_GROUP}:
        return []
    groups = {name.lower(): name for name in found.groups}
    by_group: dict[str, list[Jobs]] = {}
    for some in jobs:
        by_group.setdefault(group_of(some.account, groups), []).append(some)
    rows = []
    for name, group in sorted(found.groups.items(), key=lambda item: (item[0] == NO_GROUP, item[0].lower().split("."))):
        subtree = [other for other in found.groups if is_within(other, name)]
        own_jobs = [some for other in subtree for some in by_group.get(other, [])]
        row = GroupRow(
            name=name,
            negotiator=negotiator,
            priority_factor=rounded(group.factor) or None,
            configured_quota=group.config_quota,
            # <none> is also the root of all groups, and its subtree is the whole pool.
            quota=group.effective_quota if name == NO_GROUP else group.subtree_quota,
            surplus=group.surplus,
            in_use=sum(found.groups[other].in_use for other in subtree),
            used_hours=sum(found.groups[other].used_seconds for other in subtree) / 3600,
            demand=_demand(own_jobs),
            jobs=_by_status(own_jobs),
        )
        rows.append(row)
    return rows


def limits_named(jobs: Iterable[Jobs]) -> Counter[str]:
    """Each concurrency limit that a job names, with the number of idle jobs that do."""
    idle: Counter[str] = Counter()
    for some in jobs:
        names = {word.partition(":")[0] for word in re.split(r"[,\s]+", some.limits.lower())}
        idle.update(dict.fromkeys(filter(_LIMIT_NAME.fullmatch, names), some.number if some.status == IDLE else 0))
    return idle


def limit_rows(
    negotiator: str, sizes: Mapping[str, float | None], in_use: Mapping[str, float], idle: Mapping[str, int]
) -> list[LimitRow]:
    """The negotiator reports its counts with _ for a dot, so such a name is left out if the true one is known."""
    respelled = {name.replace(".", "_") for name in sizes if "." in name} - idle.keys()
    return [
        LimitRow(
            name=name,
            negotiator=negotiator,
            limit=size,
            in_use=in_use.get(name.replace(".", "_"), 0),
            idle_jobs=idle.get(name, 0),
        )
        for name, size in sorted(sizes.items())
        if name not in respelled
    ]


def _demand(jobs: Iterable[Jobs]) -> float:
    return sum(some.cpus * some.number for some in jobs if some.status == IDLE)


def _by_status(jobs: Iterable[Jobs]) -> dict[str, int]:
    counts = Counter(dict.fromkeys(map(status_name, (IDLE, RUNNING, HELD)), 0))
    for some in jobs:
        counts[status_name(some.status)] += some.number
    return dict(counts)
