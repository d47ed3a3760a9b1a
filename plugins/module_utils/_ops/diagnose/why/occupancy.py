"""Jobs that slots would take: whether there is room now, and if not, what is short."""

from __future__ import annotations

from collections.abc import Sequence

from ...._base.human import count, listed, plural
from ...._model.classad.evaluation import Attributes, number
from ...._model.finding import Finding
from ...._model.matching.room import Fit, Room, jobs_that_fit
from ...._model.matching.slot_sets import picked
from ...._services.snapshot.negotiators import Negotiator
from .verdicts import READY, UNKNOWN, WAITING
from .words import amount, joined, lowering, noun_for

_MACHINES_NAMED = 5


def waiting(job: Attributes, room: Room, fit: Fit) -> Finding:
    usable = room.usable(fit)
    machines = len(room.machines(usable))
    opening = (
        "1 machine fits it once its jobs end"
        if machines == 1
        else f"{count(machines)} machines fit it once their jobs end"
    )
    advice = "Wait: which of the waiting jobs goes first depends on their users' priorities."
    if not fit.is_whole:
        return Finding(WAITING, "busy", f"At least {opening}; no slot has room for it now.", advice)
    if closed := fit.empty & room.closed & ~usable:
        advice += f" It would also fit {plural(len(room.machines(closed)), 'closed or draining machine')}."
    requests = room.requests(job)
    free = {resource: room.free(resource, usable) for resource in requests}
    for resource, asked in requests.items():
        total = free[resource][0]
        if total < asked:
            has = "it has" if machines == 1 else "they have"
            left = f"only {amount(resource, total)}" if total else f"no {noun_for(resource)}"
            need = f", and the job asks for {amount(resource, asked, False, True)}" if total else ""
            return Finding(WAITING, "busy", f"{opening}; {has} {left} free now{need}.", advice)
    whole = usable
    for resource, asked in requests.items():
        whole &= room.having(resource, asked)
    if whole or not requests:
        reason = f"{opening}; what is free there now is large enough, but does not suit it."
        return Finding(WAITING, "busy", reason, advice)
    return _fragmented(job, room, opening, {resource: (asked, *free[resource]) for resource, asked in requests.items()})


def _fragmented(job: Attributes, room: Room, opening: str, sizes: dict[str, tuple[float, int, int]]) -> Finding:
    """`sizes` has the request, what is free in all, and the most that is free on one slot."""
    advice = "Drain a machine to gather room, as condor_defrag does; smaller jobs may otherwise keep taking it."
    for resource, (asked, total, most) in sizes.items():
        if most < asked:
            reason = (
                f"{opening}; the free room is only fragmented: {amount(resource, total)} in all, "
                f"but at most {amount(resource, most, False)} in one slot, "
                f"and the job asks for {amount(resource, asked, False, True)}."
            )
            if room.fit({**job, f"request{resource}": str(most)}).now & ~room.offline:
                advice = f"{lowering(resource, most)}, or {advice[0].lower()}{advice[1:]}"
            return Finding(WAITING, "fragmented", reason, advice)
    asked_for = [amount(resource, asked, round_up=True) for resource, (asked, _, _) in sizes.items()]
    reason = f"{opening}; the free room is only fragmented: no one slot has {joined(asked_for)} free together."
    return Finding(WAITING, "fragmented", reason, advice)


def ready(job: Attributes, jobs: int, room: Room, fit: Fit, negotiators: Sequence[Negotiator]) -> Finding:
    machines, cpus = room.machines(fit.now), room.free("cpus", fit.now)[0]
    where = listed(machines) if len(machines) <= 2 and fit.is_whole else plural(len(machines), "machine")
    at_least = "" if fit.is_whole else "at least "
    opening = f"There is room for it now on {at_least}{where}, with {plural(cpus, 'free core')}"
    if any(not negotiator.silent for negotiator in negotiators):
        cause, reason = "room", f"{opening}, and the negotiator is running."
        advice = "It should start within a negotiation cycle, unless jobs of a better priority take the room first."
        if jobs * (number("requestcpus", job) or 1) > cpus and fit.is_whole:
            advice = "The first of these jobs should start within a negotiation cycle; the room is not enough for all."
    else:
        cause, (state, advice) = "no_negotiator", negotiator_trouble(negotiators)
        reason = f"{opening}, but {state}."
    return Finding(READY, cause, reason, advice, {"free_cpus": cpus, "machines": machines[:_MACHINES_NAMED]})


def negotiator_trouble(negotiators: Sequence[Negotiator]) -> tuple[str, str]:
    """What is wrong and what to do, where none has answered."""
    if negotiators:
        state = f"the negotiator {negotiators[0].name} does not answer"
        return state, "Check that condor_negotiator runs on the central manager, and read its NegotiatorLog."
    return "no negotiator is running", "Start condor_negotiator on the central manager."


def parallel(job: Attributes, room: Room, fit: Fit) -> Finding | int:
    """For a job of the parallel universe. A number is that of the nodes that would fit, if they are too few."""
    nodes, requests = int(number("minhosts", job) or 1), room.requests(job)
    usable = room.usable(fit)
    if (most := jobs_that_fit(room.empty.members(usable), requests)) < nodes:
        return most
    now = jobs_that_fit(picked(room.ads, fit.now), requests)
    if now < nodes:
        machines = plural(len(room.machines(usable)), "dedicated machine")
        reason = f"It needs {plural(nodes, 'node')} at once, and {machines} can hold that when other jobs end, "
        reason += f"but only {count(now)} now." if now else "but none now."
        return Finding(WAITING, "busy", reason, "Wait: the dedicated scheduler gathers slots as they become free.")
    reason = (
        f"There is room for its {plural(nodes, 'node')} now, but the dedicated scheduler starts parallel jobs "
        "in their order, and all procs of a cluster together."
    )
    return Finding(
        UNKNOWN, "parallel", reason, "If it stays idle, look at the parallel jobs before it, and the SchedLog."
    )
