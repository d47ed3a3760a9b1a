"""The check negotiation."""

from __future__ import annotations

from ...._declare.views import CRITICAL
from ...._model.finding import Finding
from .check import Check, Examination, Need, Outcomes, Skipped
from .outages import State

_NONE = Finding(
    "negotiation",
    "no_negotiator",
    "Jobs are idle and no negotiator is at work",
    "No new match is made. Read the NegotiatorLog on the central manager; condor_on -negotiator starts it.",
    severity=CRITICAL,
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    yield from exam.outages.told_as(State.NOT_NEGOTIATING, _NONE)
    if exam.awaiting_match and "negotiator" in exam.outages.starting:
        yield Skipped("The negotiator or the collector has just started, so there is no ad to judge by.")


CHECK = Check("negotiation", "Jobs are idle and no negotiator is at work.", _rule, (Need.QUEUES,))
