"""Limits that hold back a job which slots would take: the schedd's own, and the negotiator's."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from ...._io.pool.accounts import NO_GROUP, Priorities
from ...._model.classad.evaluation import Attributes, holds, number, string
from ...._model.classad.references import read_by
from ...._model.cure import Cure
from ...._model.finding import Finding
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Queue, as_counted, concurrency_of
from .cures import setting
from .evidence import clipped, shown, values_in
from .verdicts import LIMITED, UNKNOWN, as_evidence, found

# Dynamic quotas are fractions of the pool, with their rounding errors.
_NOTHING = 1e-6


def users_cap(job: Attributes, queue: Queue) -> Finding | None:
    user = string("user", job)
    cap, running = queue.caps.get(user, (1, 0))
    if running < cap:
        return None
    cure = Cure("user", {"name": user, "max_running": "none", "schedds": [queue.daemon.name]}) if queue.daemon else None
    return found(LIMITED, "schedd", cure, knob="MaxJobsRunning", user=user, limit=cap, running=running)


def schedd_limit(job: Attributes, queue: Queue) -> Finding | None:
    ad = queue.schedd_ad
    most, shadows = (number(name, ad) for name in ("maxjobsrunning", "shadowsrunning"))
    if most is not None and shadows is not None and shadows >= most:
        return found(LIMITED, "schedd", knob="MAX_JOBS_RUNNING", limit=most, running=shadows)
    if "curbmatchmaking" in ad and holds("MY.curbmatchmaking", ad):
        values = values_in(ad, read_by([ad["curbmatchmaking"]], ad).own.items())
        return found(LIMITED, "schedd", knob="CURB_MATCHMAKING", expression=shown(ad["curbmatchmaking"]), values=values)
    if ad.get("scheddswapexhausted") == "true":
        return found(LIMITED, "schedd", knob="RESERVED_SWAP")
    return users_cap(job, queue)


def negotiators_limit(job: Attributes, negotiators: Sequence[Negotiator]) -> Finding | None:
    """Each negotiator keeps its own accounts, and any of them can start the job."""
    limits = [_limit(job, negotiator, negotiator.priorities) for negotiator in negotiators if negotiator.priorities]
    binding = [finding for finding in limits if finding]
    if binding and len(binding) < len(limits):
        return found(UNKNOWN, "negotiators", here=as_evidence(binding[0]))
    return binding[0] if binding else None


def _limit(job: Attributes, negotiator: Negotiator, priorities: Priorities) -> Finding | None:
    name, hosts = submitter(job, priorities), [negotiator.machine or negotiator.name]
    return (
        _concurrency(job, negotiator, priorities, hosts)
        or _quota(name, priorities, hosts)
        or _ceiling(name, priorities)
    )


def submitter(job: Attributes, priorities: Priorities) -> str:
    """The name under which the negotiator accounts for the job, such as physics.alice@example.org."""
    owner, _, domain = string("user", job).rpartition("@")
    local = string("accountinggroup", job) or owner
    if f"{local}@{domain}" not in priorities.accounts:
        # ACCOUNTING_DOMAIN can replace the user's own.
        named = [name for name in priorities.accounts if name.startswith(f"{local}@")]
        if len(named) == 1:
            return named[0]
    return f"{local}@{domain}"


def _concurrency(job: Attributes, negotiator: Negotiator, priorities: Priorities, hosts: list[str]) -> Finding | None:
    for name, taken in concurrency_of(job).items():
        size, used = negotiator.limits.get(name), priorities.limits_in_use.get(as_counted(name), 0)
        if size is not None and used + taken > size:
            knob = f"{clipped(name).upper()}_LIMIT"
            cure = setting(knob, math.ceil(used + taken), hosts)
            figures = {"limit": size, "in_use": used, "takes": taken}
            return found(LIMITED, "concurrency", cure, name=clipped(name), knob=knob, **figures)
    return None


def _quota(name: str, priorities: Priorities, hosts: list[str]) -> Finding | None:
    """The job's group binds it, and so does each group above that, unless it accepts surplus."""
    groups = list(_groups_of(name, priorities))
    if not groups or priorities.groups[groups[0]].surplus == "regroup":
        return None
    for group in groups:
        record = priorities.groups[group]
        if record.surplus != "no":
            continue
        cure = setting(f"GROUP_ACCEPT_SURPLUS_{group}", True, hosts)
        named = {"group": group, "is_parent": group != groups[0]}
        if record.config_quota <= 0:
            return found(LIMITED, "no_quota", cure, **named)
        below = f"{group.lower()}."
        used = sum(one.in_use for other, one in priorities.groups.items() if f"{other.lower()}.".startswith(below))
        if priorities.lacks_quotas:
            return found(UNKNOWN, "not_checked", unread="quota", group=group) if used else None
        # Only a quota's whole cores are handed out.
        if math.floor(record.subtree_quota + _NOTHING) <= used + _NOTHING:
            return found(LIMITED, "quota", cure, **named, quota=record.subtree_quota, in_use=used)
    return None


def _groups_of(name: str, priorities: Priorities) -> Iterable[str]:
    """The listed groups that physics.cms.alice@example.org is in, innermost first."""
    listed = {group.lower(): group for group in priorities.groups if group != NO_GROUP}
    path = name.lower().rpartition("@")[0].split(".")[:-1]
    for length in range(len(path), 0, -1):
        if group := listed.get(".".join(path[:length])):
            yield group


def _ceiling(name: str, priorities: Priorities) -> Finding | None:
    account = priorities.accounts.get(name)
    if account is None or account.ceiling is None or int(account.in_use) < account.ceiling:
        return None
    return found(LIMITED, "ceiling", _no_ceiling(name), name=name, ceiling=account.ceiling, in_use=account.in_use)


def tight_ceiling(name: str, priorities: Priorities, smallest_slot: int) -> Finding | None:
    """The negotiator passes over a user who has less left under the ceiling than the smallest slot weighs."""
    account = priorities.accounts.get(name)
    if not account or account.ceiling is None or account.ceiling - int(account.in_use) >= smallest_slot:
        return None
    figures = {"ceiling": account.ceiling, "in_use": account.in_use, "smallest_slot": smallest_slot}
    return found(LIMITED, "ceiling", _no_ceiling(name), name=name, **figures)


def _no_ceiling(name: str) -> Cure:
    return Cure("user", {"name": name, "ceiling": "none"})
