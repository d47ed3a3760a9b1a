"""What a pool's daemons know about users, and whether a change to one name would do what its author expects."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._classad.quoting import literal, quote
from .._classad.values import row
from .._errors import InputError, PoolOpsError
from .._pool import accounts
from .._pool.ads import read_ads
from .._pool.daemons import LOCATION, Daemon
from .._pool.pool import Pool
from .._pool.schedd import Schedd
from .names import Names, listed

_JOBS_A_QUERY = 500
_MOST_QUERIES = 20


@dataclass(frozen=True)
class Users:
    """A schedd's user records, and whether it refuses those who have none."""

    records: dict[str, accounts.UserRecord]
    known_only: bool = False


def rounded(factor: float | None) -> float | None:
    """The negotiator keeps 2500 as 2499.999999, and older ones have only a float's seven digits."""
    return None if factor is None else float(f"{factor:.6g}")


class Survey:
    """It asks both kinds of daemon, since either may be the one that knows the user."""

    def __init__(self, pool: Pool, set_factor: bool, set_access: bool) -> None:
        self._pool = pool
        with pool.aside():
            self.negotiators = [Daemon.from_row(found) for found in read_ads(pool, "negotiator", "true", LOCATION)]
            submitters = {str(found["Name"]) for found in read_ads(pool, "submitter", "true", ["Name"])}
        if set_factor and not self.negotiators:
            raise PoolOpsError("priority_factor: the collectors know no negotiator.")
        self.schedds = pool.schedds()

        def users(schedd: Daemon) -> Users:
            if not set_access:
                return Users(accounts.user_records(schedd) if accounts.can_read_user_records() else {})
            accounts.require_writable_user_records("enabled")
            setting = pool.connect(schedd).setting("ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY") or "false"
            # An expression counts as true, because a record that was not needed does no harm.
            return Users(accounts.user_records(schedd), setting.strip().lower() not in ("false", "0"))

        self._priorities = (pool.serve if set_factor else pool.attempt)(self.negotiators, accounts.priorities)
        self.users = (pool.serve if set_access else pool.attempt)(self.schedds, users)
        self._names = Names(
            users={name for found in self.users.values() for name in found.records},
            accounts=submitters.union(*(found.accounts for found in self._priorities.values())),
            groups={group.lower() for found in self._priorities.values() for group in found.groups},
        )

    def resolve(self, given: str, create: bool) -> str:
        name = self._names.resolve(given, create)
        namesakes = self._names.namesakes(name.partition("@")[0])
        if namesakes and name not in namesakes:
            self._pool.warnings.append(f"{name} is a new user, and not the same as {listed(namesakes)}.")
        return name

    def factors_of(self, name: str) -> dict[str, float | None]:
        records = {negotiator: found.accounts.get(name) for negotiator, found in self._priorities.items()}
        return {negotiator: rounded(record.factor) if record else None for negotiator, record in records.items()}

    def other_records(self, name: str, factor: float) -> list[str]:
        """The person's other accounting names, with a warning about those that have another factor."""
        person = self._names.person(name)
        # A job may run under any name, also one that does not look like its user's.
        in_jobs = self._in_jobs("AccountingGroup", f"User =?= {quote(person)}")
        domain = person.partition("@")[2]
        others = self._names.other_accounts(name) | {one if "@" in one else f"{one}@{domain}" for one in in_jobs}
        others.discard(name)
        if differing := [one for one in others if set(self.factors_of(one).values()) != {factor}]:
            self._pool.warnings.append(
                f"The factor of {name} does not apply to jobs that run as {listed(differing)}. "
                "Each accounting name has a factor of its own; set it under that name too."
            )
        return sorted(others)

    def require_user(self, name: str, enabled: bool, create: bool) -> None:
        """A schedd takes a record for any name, but looks only at that of the user who submits."""
        has_record = name in self._names.users
        if has_record and enabled:
            return
        local = quote(name.partition("@")[0])
        submitters = self._in_jobs("User", f"AccountingGroup =?= {local} || AcctGroupUser =?= {local}")
        others = submitters - {name}
        in_group = self._names.without_group(name) is not None and name not in submitters
        person = self._names.person(name)
        meant = others or {person} - {name}
        hint = (
            f" Its jobs are submitted by {listed(others)}." if others else f" Did you mean {person}?" if meant else ""
        )
        if not has_record:
            is_accounting_name = in_group or (bool(others) and "." in local)
            unproven = not create and (not enabled or bool(meant))
            if is_accounting_name or (unproven and not self._is_user_elsewhere(name)):
                new = "" if is_accounting_name else " For a user who has not submitted yet, add create: true."
                raise InputError(
                    f"name: {name} is an accounting name and no schedd's user, so enabled would not decide who "
                    f"may submit.{hint}{new}"
                )
        if not enabled and (others or in_group):
            self._pool.warnings.append(f"Other users can still submit jobs under the accounting name {name}.{hint}")

    def _is_user_elsewhere(self, name: str) -> bool:
        """Whether a schedd that the task leaves out knows the user. One that does not answer is no failure."""
        options = self._pool.options
        if options.schedds is None and not options.exclude_schedds and options.collectors is not None:
            return False
        everywhere = replace(options, collectors=self._pool.collector_names, schedds=None, exclude_schedds=[])
        with Pool(everywhere) as pool:
            rest = [schedd for schedd in pool.schedds() if schedd.name not in self.users]
            return any(pool.attempt(rest, lambda schedd: name in accounts.user_records(schedd)).values())

    def _in_jobs(self, attribute: str, constraint: str) -> set[str]:
        pool = self._pool
        found = pool.attempt(
            pool.answering(self.schedds), lambda schedd: _distinct(pool.connect(schedd), attribute, constraint)
        )
        return set().union(*found.values())


def _distinct(schedd: Schedd, attribute: str, constraint: str) -> set[str]:
    """In a child: the attribute's values among the jobs, without fetching every job of a large queue."""
    seen: set[str] = set()
    for _ in range(_MOST_QUERIES):
        # Only plain names: whoever submits chooses this text.
        plain = rf'regexp("^[\w.+@-]{{1,200}}$", {attribute})'
        unseen = f"({constraint}) && {plain} && !identicalMember({attribute}, {literal(sorted(seen))})"
        ads = schedd.query(unseen, [attribute], _JOBS_A_QUERY)
        seen.update(value for ad in ads if isinstance(value := row(ad, [attribute])[attribute], str))
        if len(ads) < _JOBS_A_QUERY:
            break
    return seen
