"""Limits that hold back a job which slots would take: the schedd's own, and the negotiator's."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from ...._base.human import count, number, plural
from ...._io.pool.accounts import NO_GROUP, Priorities
from ...._model.classad import evaluation
from ...._model.classad.evaluation import Attributes, holds, plain_string
from ...._model.classad.references import read_by
from ...._model.finding import Finding
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Queue, concurrency_of
from .verdicts import LIMITED, UNKNOWN
from .words import clipped, joined, quoted, values_in

# Dynamic quotas are fractions of the pool, with their rounding errors.
_NOTHING = 1e-6


def users_cap(job: Attributes, queue: Queue) -> Finding | None:
    user = plain_string("user", job)
    cap, running = queue.caps.get(user, (1, 0))
    if running < cap:
        return None
    reason = f"The schedd lets {user} run {plural(cap, 'job')} at a time (MaxJobsRunning), and {_run(running)}."
    return Finding(LIMITED, "schedd", reason, "Raise or clear MaxJobsRunning in the user's record on this schedd.")


def schedd_limit(job: Attributes, queue: Queue) -> Finding | None:
    ad = queue.schedd_ad
    most, shadows = (evaluation.number(name, ad) for name in ("maxjobsrunning", "shadowsrunning"))
    if most is not None and shadows is not None and shadows >= most:
        reason = f"Its schedd runs at most {plural(most, 'job')} at a time (MAX_JOBS_RUNNING), and {_run(shadows)}."
        return Finding(LIMITED, "schedd", reason, "Raise MAX_JOBS_RUNNING on the schedd, or wait for jobs to end.")
    if "curbmatchmaking" in ad and holds("MY.curbmatchmaking", ad):
        values = values_in(ad, read_by([ad["curbmatchmaking"]], ad).own.items())
        reason = f"Its schedd takes no new matches while CURB_MATCHMAKING, {quoted(ad['curbmatchmaking'])}, is true"
        reason += f": {joined(values)}." if values else "."
        return Finding(LIMITED, "schedd", reason, "Relieve the schedd, or change its CURB_MATCHMAKING.")
    return users_cap(job, queue)


def _run(jobs: float) -> str:
    return f"{count(jobs)} {'is' if jobs == 1 else 'are'} running"


def negotiators_limit(job: Attributes, negotiators: Sequence[Negotiator]) -> Finding | None:
    """Each negotiator keeps its own accounts, and any of them can start the job."""
    found = [_limit(job, negotiator, negotiator.priorities) for negotiator in negotiators if negotiator.priorities]
    binding = [finding for finding in found if finding]
    if binding and len(binding) < len(found):
        reason = f"The pool has several negotiators, and not for all of them does this hold: {binding[0].reason}"
        return Finding(UNKNOWN, "negotiators", reason, binding[0].advice)
    return binding[0] if binding else None


def _limit(job: Attributes, negotiator: Negotiator, priorities: Priorities) -> Finding | None:
    name = submitter(job, priorities)
    return _concurrency(job, negotiator, priorities) or _quota(name, priorities) or _ceiling(name, priorities)


def submitter(job: Attributes, priorities: Priorities) -> str:
    """The name under which the negotiator accounts for the job, such as physics.alice@example.org."""
    owner, _, domain = plain_string("user", job).rpartition("@")
    local = plain_string("accountinggroup", job) or owner
    if f"{local}@{domain}" not in priorities.accounts:
        # ACCOUNTING_DOMAIN can replace the user's own.
        named = [name for name in priorities.accounts if name.startswith(f"{local}@")]
        if len(named) == 1:
            return named[0]
    return f"{local}@{domain}"


def _concurrency(job: Attributes, negotiator: Negotiator, priorities: Priorities) -> Finding | None:
    for name, taken in concurrency_of(job).items():
        size, used = negotiator.limits.get(name), priorities.limits_in_use.get(name.replace(".", "_"), 0)
        if size is None or used + taken <= size:
            continue
        limit, knob = f"concurrency limit {clipped(name)}", f"{clipped(name).upper()}_LIMIT"
        if taken > size:
            reason = f"It takes {number(taken)} of the {limit}, which allows only {number(size)} in all."
            return Finding(LIMITED, "concurrency", reason, f"Raise {knob} on the negotiator: waiting does not help.")
        more = "" if taken == 1 else f", and it takes {number(taken)}"
        reason = f"The {limit} is reached: {number(used)} of {number(size)} in use{more}."
        return Finding(LIMITED, "concurrency", reason, f"Wait for its jobs to end, or raise {knob} on the negotiator.")
    return None


def _quota(name: str, priorities: Priorities) -> Finding | None:
    """The job's group binds it, and so does each group above that, unless it accepts surplus."""
    groups = list(_groups_of(name, priorities))
    if not groups or priorities.groups[groups[0]].surplus == "regroup":
        return None
    for group in groups:
        record = priorities.groups[group]
        if record.surplus != "no":
            continue
        subject = f"Its group {group}" if group == groups[0] else f"Its group's parent {group}"
        surplus = f"or let it take what others leave, with GROUP_ACCEPT_SURPLUS_{group} = True"
        if record.config_quota <= 0:
            reason = f"{subject} has no quota and accepts no surplus."
            return Finding(LIMITED, "no_quota", reason, f"Set GROUP_QUOTA_{group} on the negotiator, {surplus}.")
        below = f"{group.lower()}."
        used = sum(one.in_use for other, one in priorities.groups.items() if f"{other.lower()}.".startswith(below))
        # A quota is worked out in each cycle, and reads as 0 before the first.
        if 0 < record.subtree_quota <= used + _NOTHING:
            reason = (
                f"{subject} uses {number(used)} of its quota of {number(record.subtree_quota)}, and accepts no surplus."
            )
            return Finding(LIMITED, "quota", reason, f"Wait for the group's jobs to end, raise its quota, {surplus}.")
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
    reason = f"The ceiling of {name} is reached: {number(account.in_use)} of {count(account.ceiling)} in use."
    return Finding(LIMITED, "ceiling", reason, ceiling_advice(name))


def ceiling_advice(name: str) -> str:
    return f"Raise the ceiling, or clear it with `poolops user {shlex.quote(name)} --ceiling none`."
