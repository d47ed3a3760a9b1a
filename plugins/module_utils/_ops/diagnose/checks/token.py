"""The token that we use is about to expire.

How it decides: from the end that the token itself states. Only a token that was given as an option is looked at.

What to do: renew it in its place, as `poolops token` does on the host that has the signing key.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Duration
from ...._declare.options import option
from .check import Check, Examination, Outcomes, Skipped, problem

_EXPIRING = problem(
    "Our token is about to expire",
    "Make a new one with condor_token_create and put it in the old one's place.",
    daemon_type="client",
)


@dataclass(frozen=True)
class Limits:
    token_expiry: int = option(Duration, "14d", doc="How long before its end our token is reported.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    pool = exam.snapshot.directory
    if pool.token_expires is None and not pool.answered:
        yield Skipped("No collector answered.")
    elif pool.token_expires is not None and (left := pool.token_expires - pool.now) < limits.token_expiry:
        yield _EXPIRING.of("token", "", "in {left:duration}, at {end:time}", left=max(left, 0), end=pool.token_expires)


CHECK = Check("token", __doc__, _rule, (), Limits)
