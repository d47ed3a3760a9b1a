"""Jobs are idle and no negotiator is at work.

How it decides: some jobs need a match, and each negotiator is down, frozen or gone, or has long finished no cycle.

What to do: read the NegotiatorLog on the central manager. condor_on -negotiator starts it.
"""

from __future__ import annotations

from ...._declare.views import CRITICAL
from .check import Check, Examination, Need, Outcomes, Skipped, problem
from .outages import State

_NONE = problem(
    "Jobs are idle and no negotiator is at work",
    "No new match is made. Read the NegotiatorLog on the central manager; condor_on -negotiator starts it.",
    severity=CRITICAL,
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    yield from exam.outages.told_as(State.NOT_NEGOTIATING, _NONE)
    if exam.awaiting_match and "negotiator" in exam.outages.starting:
        yield Skipped("The negotiator or the collector has just started, so there is no ad to judge by.")


CHECK = Check("negotiation", __doc__, _rule, (Need.QUEUES,))
