"""Warnings about a selection that finds nothing for another reason than the user thinks, such as a mistyped owner."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..._base.errors import InputError, spelled
from ..._base.human import listed
from ..._base.texts import nearest
from ..._io.pool.accounts import job_counts
from ..._io.pool.daemons import Daemon
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.classad.expressions import all_of
from ..._model.classad.library import Ad
from ..._model.classad.quoting import quote
from ..._model.classad.values import row
from ..._model.job.status import RUNNING
from ..._model.job.vocabulary import resembled_attribute
from ..._model.owner import ACCOUNTING_ATTRIBUTES, ANY_DOMAIN, OWNER_ATTRIBUTES, Owner, labels, owners_constraint
from .selection import Selection

_MAX_NAMED = 10


class _Answer(NamedTuple):
    """What one schedd has. Users are there under both names, alice and alice@example.org."""

    users: set[str]
    with_jobs: set[str]
    satisfied: set[str]
    # Those who have jobs under one of the bare names that were given
    people: set[Owner]


def warn_of_typos(
    pool: Pool, schedds: Sequence[Daemon], selections: Sequence[Selection], writes: bool = False
) -> list[Daemon]:
    """Returns the schedds that answered, so that a silent one is waited for only once.

    Each question ends at the first job that answers it, so only a typo costs a pass through the queue.
    """
    owners = list(dict.fromkeys(owner for selection in selections for owner in selection.owners))
    doubts = dict(doubt for selection in selections for doubt in _doubts(selection))
    if not schedds or not (owners or doubts):
        return list(schedds)

    def ask(daemon: Daemon) -> _Answer:
        schedd = pool.connect(daemon)
        counts = job_counts(daemon) if owners else {}
        with_jobs = both_names(user for user, count in counts.items() if count)
        with_jobs |= _with_jobs(schedd, set(owners) - with_jobs)
        users = both_names(counts)
        if not counts and not with_jobs.issuperset(owners):
            users = {str(row(ad, ["Owner"])["Owner"]) for ad, _ in schedd.count("true", ["Owner"])}
        satisfied = {doubt for doubt in doubts if schedd.query(doubt, ["ProcId"], 1)}
        return _Answer(
            users,
            with_jobs,
            satisfied,
            _people(schedd, [one for one in owners if "@" not in one and one in with_jobs], counts),
        )

    answers = pool.serve(schedds, ask)
    users, with_jobs, satisfied, people = (set().union(*sets) for sets in zip(*answers.values()))
    for namesakes in _namesakes(people):
        if writes:
            raise InputError(namesakes)
        pool.warnings.append(namesakes)
    where = f"on {next(iter(answers))}" if len(answers) == 1 else f"on the {len(answers)} schedds that answered"
    pool.warnings += owner_warnings([owner for owner in owners if owner not in with_jobs], users, where)
    pool.warnings += [warning for doubt, warning in doubts.items() if doubt not in satisfied]
    return [schedd for schedd in schedds if schedd.name in answers]


def both_names(users: Iterable[str]) -> set[str]:
    """Schedds differ in the Owner that they make of a user with two domains, so such a user has no second name here."""
    return {name for user in users for name in (user, user.partition("@")[0] if user.count("@") == 1 else user)}


def _people(schedd: Schedd, names: Sequence[str], job_counts: Mapping[str, int]) -> set[Owner]:
    """User records spare us a pass through the queue, though their counts of jobs lag."""
    if names and not job_counts:
        return {
            Owner.of(*row(ad, OWNER_ATTRIBUTES).values())
            for ad, _ in schedd.count(owners_constraint(names), OWNER_ATTRIBUTES)
        }
    return {
        Owner(name, user)
        for user, count in job_counts.items()
        if (name := user.partition("@")[0]) in names
        and (
            (count and user.count("@") == 1)
            or schedd.query(f"Owner =?= {quote(name)} && User =?= {quote(user)}", ["ProcId"], 1)
        )
    }


def _namesakes(people: Collection[Owner]) -> list[str]:
    users: dict[str, list[str]] = {}
    for one, label in sorted(labels(people).items()):
        if label != one.name:
            users.setdefault(one.name, []).append(label)
    return [
        f"{spelled('owners')}: {name} is the name of {listed(some)}. Give the one whom you mean in full, "
        f"or {name}{ANY_DOMAIN} for all of them."
        for name, some in users.items()
    ]


def owner_warnings(without_jobs: Sequence[str], users: Collection[str], where: str) -> list[str]:
    warnings = []
    for owner in without_jobs[:_MAX_NAMED]:
        close = [] if owner in users else nearest(owner, users)
        if not close and "@" in owner and owner not in users:
            close = nearest(owner.partition("@")[0], users)
        advice = f" Did you mean {close[0]}?" if close else ""
        warnings.append(f"{spelled('owners')}: {owner} has no jobs {where}.{advice}")
    if len(without_jobs) > _MAX_NAMED:
        warnings.append(f"{spelled('owners')}: {len(without_jobs) - _MAX_NAMED} more have no jobs {where}.")
    return warnings


def spellings_of(ad: Ad) -> set[str]:
    """The entries of `owners` that select this job."""
    return Owner.of(*row(ad, OWNER_ATTRIBUTES).values()).spellings(*row(ad, ACCOUNTING_ATTRIBUTES).values())


def _with_jobs(schedd: Schedd, owners: set[str]) -> set[str]:
    """The queue has the last word on those whose record counts no job, or who have none."""
    found: set[str] = set()
    while owners - found:
        ads = schedd.query(owners_constraint(sorted(owners - found)), (*OWNER_ATTRIBUTES, *ACCOUNTING_ATTRIBUTES), 1)
        names = {name for ad in ads for name in spellings_of(ad)} & owners
        if names <= found:
            break
        found |= names
    return found


def _doubts(selection: Selection) -> Iterable[tuple[str, str]]:
    """Pairs of a constraint, and the warning that is due if no job satisfies it."""
    if selection.heartbeat:
        others = [part for name, part in selection.parts.items() if name != "stuck_for"]
        yield (
            all_of([f"JobStatus == {RUNNING}", f"{selection.heartbeat} =!= undefined", *others]),
            f"{spelled('stuck_for')}: no running job {'of the selection ' if others else ''}has the attribute "
            f"{selection.heartbeat}, so none can be found stuck. "
            f"Set {spelled('heartbeat_attribute')} to the one in which your jobs report their last progress.",
        )
    for name in selection.attributes:
        if meant := resembled_attribute(name):
            yield f"{name} =!= undefined", f"{spelled('constraint')}: no job has {name}. Did you mean {meant}?"
