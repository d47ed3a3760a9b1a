"""What a pool's daemons know about users, and whether a change to one name would do what its author expects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._base.errors import InputError, PoolOpsError, about_option, spelled
from ..._base.human import number
from ..._base.rows import as_number
from ..._io.pool import accounts
from ..._io.pool.ads import read_ads
from ..._io.pool.daemons import Daemon
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.account import FACTOR
from ..._model.classad.quoting import literal, quote
from ..._model.classad.values import row
from ..._model.owner import domain_of, without_domain
from ..._services.snapshot.negotiators import read_negotiator_ads
from .names import Names, listed
from .settings import share_value

_JOBS_A_QUERY = 500
_MOST_QUERIES = 20


@dataclass(frozen=True)
class Users:
    """A schedd's user records, and whether it refuses those who have none."""

    records: dict[str, accounts.UserRecord]
    known_only: bool = False
    # The domain under which the negotiator knows all of this schedd's users, whatever their own
    accounting_domain: str | None = None


def find_negotiators(pool: Pool) -> list[Daemon]:
    return [Daemon.from_row(ad) for ad in read_negotiator_ads(pool)]


def users_to_change(pool: Pool, option_name: str, schedd: Daemon) -> Users:
    """In a child. It is an error of that option if the bindings cannot change user records."""
    accounts.require_writable_user_records(option_name)
    setting = pool.connect(schedd).setting("ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY") or "false"
    # An expression counts as true, because a record that was not needed does no harm.
    return Users(accounts.user_records(schedd), setting.strip().lower() not in ("false", "0"))


class Survey:
    """It asks both kinds of daemon, since either may be the one that knows the user.

    `shares` are the options that were given for negotiators, and `records` those for schedds.
    """

    def __init__(self, pool: Pool, shares: Sequence[str], records: Sequence[str]) -> None:
        self._pool = pool
        self.negotiators = find_negotiators(pool)
        with pool.aside():
            submitters = {str(found["Name"]) for found in read_ads(pool, "submitter", "true", ["Name"])}
        if shares and not self.negotiators:
            raise PoolOpsError(f"{spelled(shares[0])}: the collectors know no negotiator.")
        self.schedds = pool.schedds()

        def users(schedd: Daemon) -> Users:
            if records:
                found = users_to_change(pool, records[0], schedd)
            else:
                found = Users(accounts.user_records(schedd) if accounts.can_read_user_records() else {})
            return replace(found, accounting_domain=pool.connect(schedd).setting("ACCOUNTING_DOMAIN"))

        answers = (pool.serve if shares else pool.attempt)(
            self.negotiators, lambda negotiator: (accounts.priorities(negotiator), accounts.leases(negotiator))
        )
        self.priorities = {name: priorities for name, (priorities, _) in answers.items()}
        self.leases = {name: leases for name, (_, leases) in answers.items()}
        self.users = (pool.serve if records else pool.attempt)(self.schedds, users)
        self._names = Names(
            users={name for found in self.users.values() for name in found.records},
            accounts=submitters.union(*(found.accounts for found in self.priorities.values())),
            groups={group.lower() for found in self.priorities.values() for group in found.groups},
        )

    def resolve(self, given: str, create: bool) -> str:
        with about_option("name"):
            name = self._names.resolve(given, create)
        namesakes = self._names.namesakes(without_domain(name))
        if namesakes and name not in namesakes:
            self._pool.warnings.append(f"{name} is a new user, and not the same as {listed(namesakes)}.")
        return name

    def account_of(self, name: str) -> str:
        """The name under which the negotiator accounts for a user. A share under any other would bind no job."""
        users_by_account: dict[str, set[str]] = {}
        for found in self.users.values():
            for user in found.records:
                domain = found.accounting_domain or domain_of(user)
                users_by_account.setdefault(f"{without_domain(user)}@{domain}", set()).add(user)
        own = sorted(account for account, users in users_by_account.items() if name in users)
        account = name if not own or name.lower() in map(str.lower, own) else own[0]
        others = users_by_account.get(account, set()) - {name}
        if account != name and (len(own) > 1 or others):
            shared = f", together with those of {listed(others)}" if others else ""
            raise InputError(
                f"{spelled('name')}: the negotiator accounts for the jobs of {name} as {listed(own, ' and ')}{shared}. "
                f"A share belongs to such a name, so give that.",
                "name",
            )
        if others:
            self._pool.warnings.append(f"The share of {name} is also that of {listed(others)}.")
        return account

    def warn_of_a_low_ceiling(self, name: str, ceiling: float | None) -> None:
        """The negotiator passes over a user who has less left under the ceiling than the smallest slot weighs."""
        if not ceiling:
            return
        with self._pool.aside():
            slots = read_ads(self._pool, "slot", "true", ["SlotWeight"])
        lightest = min((as_number(slot["SlotWeight"]) or 0 for slot in slots), default=0)
        if ceiling < lightest:
            self._pool.warnings.append(
                f"With a ceiling of {ceiling}, {name} starts no job while the slots are as they are: the negotiator "
                f"passes over a user who has less left than the smallest slot weighs, and that is {number(lightest)}. "
                f"An empty partitionable slot counts with all its cores."
            )

    def shares_of(self, name: str, kind: str) -> dict[str, float | None]:
        return {daemon: share_value(kind, found.accounts.get(name)) for daemon, found in self.priorities.items()}

    def other_records(self, name: str, user: str) -> tuple[list[str], list[str]]:
        """The other accounting names that bear on the person, and those of them that are surely the person's own."""
        names, person = self._names, self._names.person(name)
        submitter = user if user in names.users else person
        # A job may run under any name, also one that does not look like its user's, or is another user's.
        domain = domain_of(person)
        in_jobs = {
            one if "@" in one else f"{one}@{domain}"
            for one in self._in_jobs("AccountingGroup", f"User =?= {quote(submitter)}")
        }
        others = sorted((names.other_accounts(name) | in_jobs) - {name})
        return others, [one for one in others if names.is_own(person, one, one in in_jobs)]

    def warn_of_others(self, name: str, others: Sequence[str], own: Sequence[str], shares: Mapping[str, Any]) -> None:
        """About those of the other names that have another value."""
        for kind, value in shares.items():
            if differing := [one for one in others if set(self.shares_of(one, kind).values()) != {value}]:
                noun = "factor" if kind == FACTOR else kind
                shortcut = f", or give {spelled('all_groups')}" if set(differing) & set(own) else ""
                self._pool.warnings.append(
                    f"The {noun} of {name} does not apply to jobs that run as {listed(differing)}. "
                    f"Each accounting name has a {noun} of its own; set it under that name too{shortcut}."
                )

    def require_user(self, name: str, enabled: bool | None, caps: bool, create: bool) -> None:
        """A schedd takes a record for any name, but looks only at that of the user who submits."""
        has_record, restricts = name in self._names.users, enabled is False or caps
        if has_record and not restricts:
            return
        local = quote(without_domain(name))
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
            unproven = not create and (restricts or bool(meant))
            if is_accounting_name or (unproven and not self._is_user_elsewhere(name)):
                new = "" if is_accounting_name else f" For a user who has not submitted yet, add {spelled('create')}."
                option_name, effect = ("max_running", "cap any jobs") if caps else ("enabled", "decide who may submit")
                raise InputError(
                    f"{spelled('name')}: {name} is an accounting name and no schedd's user, so {spelled(option_name)} "
                    f"would not {effect}.{hint}{new}",
                    "name",
                )
        if enabled is False and (others or in_group):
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
        plain = rf'regexp("^[^[:space:][:cntrl:],]{{1,200}}$", {attribute})'
        unseen = f"({constraint}) && {plain} && !identicalMember({attribute}, {literal(sorted(seen))})"
        ads = schedd.query(unseen, [attribute], _JOBS_A_QUERY)
        seen.update(value for ad in ads if isinstance(value := row(ad, [attribute])[attribute], str))
        if len(ads) < _JOBS_A_QUERY:
            break
    return seen
