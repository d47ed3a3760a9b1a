"""The verdict on one kind of job, from what was read. It needs HTCondor's ClassAd functions, and so a child."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, reduce

from ...._base.human import count, plural
from ...._model.classad.evaluation import Attributes, clauses, number, plain_string
from ...._model.classad.expressions import parse
from ...._model.classad.quoting import quote
from ...._model.classad.references import read_by
from ...._model.classad.syntax import CURRENT_TIME, MY, Reference, pieces
from ...._model.finding import Finding
from ...._model.job.status import LOCAL_UNIVERSE, SCHEDULER_UNIVERSE
from ...._model.matching.room import Fit, Room
from ...._model.matching.slot_sets import SlotSet
from ...._model.slot import Slot
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Kind, Queue, is_parallel
from . import elsewhere, limits, occupancy, timing
from .mismatch import mismatch, refusing_clauses
from .offers import Offers
from .verdicts import DEFERRED, LIMITED, NEVER_MATCHES, READY, REFUSED, UNKNOWN, WAITING
from .words import clipped, continued, joined, quoted

# What the negotiator says of nearly every job that it does not match
_NO_MATCH = "no match found"


def as_a_clause(constraint: str) -> str:
    """A constraint on slots, as a clause of a job's Requirements."""
    return "".join(
        piece
        if isinstance(piece, str)
        else f"TARGET.{piece.name}"
        if isinstance(piece, Reference) and piece.scope == MY and piece.name != CURRENT_TIME
        else piece.text
        for piece in pieces(constraint)
    )


class Judge:
    def __init__(
        self, slots: Sequence[Slot], negotiators: Sequence[Negotiator], spellings: Callable[[], Collection[str]]
    ) -> None:
        self._room = Room(slots)
        self._offers = Offers(self._room, spellings)
        self._negotiators = negotiators
        self._running = [negotiator for negotiator in negotiators if not negotiator.silent]

    def finding(self, kind: Kind, schedd: str, queue: Queue) -> Finding:
        if found := elsewhere.not_on_offer(kind.ad):
            return found
        obstacle, job = timing.own_obstacle(kind.ad)
        if obstacle and (obstacle.check != DEFERRED or job is kind.ad):
            return obstacle
        if number("jobuniverse", job) in (LOCAL_UNIVERSE, SCHEDULER_UNIVERSE):
            return obstacle or elsewhere.on_the_access_point(job, queue)
        room = self._room
        if not room.ads:
            return obstacle or _without_slots(job, queue)
        fit = room.fit(job) if is_parallel(job) else room.first_fit(job)
        if not room.usable(fit):
            found = self._later(job) or self._unless_elsewhere(mismatch(job, room, self._offers), job, queue)
            # That a job will not run when its time comes is the more urgent news.
            return found if not obstacle or found.check == NEVER_MATCHES else obstacle
        found = obstacle or self._of_a_job_that_fits(kind, schedd, queue, fit)
        # One slot settles that a job is ready, or that it waits where none has room. Any other verdict needs them all.
        if obstacle or fit.is_whole or found.check == (READY if fit.now else WAITING):
            return found
        return self._of_a_job_that_fits(kind, schedd, queue, room.fit(job))

    def _later(self, job: Attributes) -> Finding | None:
        """Some jobs widen their requirements after a while: Site == "north" || time() - QDate > 3600."""
        room = self._room
        timed = [clause for clause in clauses("requirements", job) if read_by([clause], job).reads_the_clock]
        timed = [clause for clause in timed if room.empty.meeting(clause, job) != room.empty.all]
        if not timed:
            return None
        moment = timing.first_time(job, timed, lambda later: bool(room.empty.matching(later) & room.open))
        return timing.deferred_by(timed[0], moment) if moment else None

    def _unless_elsewhere(self, found: Finding, job: Attributes, queue: Queue) -> Finding:
        """What no slot of today takes may yet run on slots that we cannot see."""
        if found.check not in (NEVER_MATCHES, REFUSED) or is_parallel(job):
            return found
        if pools := _flocks_to(job, queue):
            reason = f"It may flock to {pools}, whose slots were not read; in this pool, {continued(found.reason)}"
            return Finding(UNKNOWN, "flocking", reason, f"To run it in this pool: {continued(found.advice)}")
        if self._room.glideins or _wants_glideins(job):
            reason = f"A glidein that fits it may yet come; among today's slots, {continued(found.reason)}"
            advice = f"Check that the frontend asks for such glideins. To run it on today's: {continued(found.advice)}"
            return Finding(UNKNOWN, "glideins", reason, advice)
        return found

    def _of_a_job_that_fits(self, kind: Kind, schedd: str, queue: Queue, fit: Fit) -> Finding:
        job, room = kind.ad, self._room
        gates = self._gates(job, schedd, queue)
        for clause, closed in gates:
            fit = fit.within(room.meeting(clause, job))
            if not room.usable(fit):
                return self._unless_elsewhere(closed, job, queue)
        if not is_parallel(job) and (
            limit := limits.schedd_limit(job, queue) or limits.negotiators_limit(job, self._negotiators)
        ):
            return limit
        if room.doubted:
            sure = room.strict.fit(job) if fit.is_whole else room.strict.first_fit(job)
            sure = reduce(Fit.within, (room.strict.meeting(clause, job) for clause, _ in gates), sure)
            if not (sure.now if fit.now else room.usable(sure)):
                return self._doubt(job, queue, fit.now or room.usable(fit))
            fit = sure._replace(is_whole=fit.is_whole)
        awake = fit.within(Fit(~room.offline, ~room.offline))
        if not room.usable(awake):
            reason = "It fits only machines that are switched off to save power (Offline)."
            return Finding(UNKNOWN, "offline", reason, "Check that condor_rooster wakes them, or switch one on.")
        if is_parallel(job):
            return self._of_a_parallel_job(job, awake)
        if not awake.now:
            return self._with_negotiators_trouble(occupancy.waiting(job, room, awake))
        return self._hidden_obstacle(kind) or occupancy.ready(job, kind.count, room, awake, self._negotiators)

    def _gates(self, job: Attributes, schedd: str, queue: Queue) -> list[tuple[str, Finding]]:
        """What daemons add to the job's Requirements, as clauses, each with the finding if it leaves no slot."""
        gates = []
        if is_parallel(job):
            name = f"DedicatedScheduler@{schedd}"
            reason = f'It is a parallel job, and no slot that fits it has DedicatedScheduler = "{name}".'
            advice = "Set DedicatedScheduler to that on some machines, and add it to their STARTD_ATTRS."
            clause = parse(f"TARGET.DedicatedScheduler == {quote(name)}").canonical
            gates.append((clause, Finding(NEVER_MATCHES, "dedicated", reason, advice)))
        elif queue.start_vanilla:
            written, clause = queue.start_vanilla
            reason = f"Its schedd's START_VANILLA_UNIVERSE, {quoted(written)}, allows it none of the slots that fit it."
            advice = "Change the job so that it meets that, or change START_VANILLA_UNIVERSE on the schedd."
            gates.append((clause, Finding(LIMITED, "schedd", reason, advice)))
        return gates + self._slot_constraint

    @cached_property
    def _slot_constraint(self) -> list[tuple[str, Finding]]:
        constraints = [one.slot_constraint for one in self._running if one.slot_constraint]
        if not constraints or len(constraints) < len(self._running):
            return []
        clause = " || ".join(f"({as_a_clause(constraint)})" for constraint in constraints)
        reason = (
            f"NEGOTIATOR_SLOT_CONSTRAINT, {quoted(constraints[0])}, hides all slots that fit it from the negotiator."
        )
        return [(clause, Finding(REFUSED, "hidden", reason, "Change NEGOTIATOR_SLOT_CONSTRAINT on the negotiator."))]

    def _doubt(self, job: Attributes, queue: Queue, hoped_for: SlotSet) -> Finding:
        strict = self._room.strict.empty
        own = [clause for clause in clauses("requirements", job) if hoped_for & ~strict.meeting(clause, job)]
        if own:
            subject = f"its clause {quoted(own[0])}"
        elif theirs := refusing_clauses(strict, job, hoped_for):
            subject = f"the slots' clause {quoted(next(iter(theirs)))}"
        elif queue.start_vanilla:
            subject = f"the schedd's START_VANILLA_UNIVERSE, {quoted(queue.start_vanilla[0])}"
        else:
            subject = "a clause"
        reason = f"Whether slots take it depends on {subject}, which only HTCondor's daemons can evaluate."
        return Finding(UNKNOWN, "unevaluable", reason, "All else is met, so if it stays idle, look at that expression.")

    def _of_a_parallel_job(self, job: Attributes, fit: Fit) -> Finding:
        room = self._room
        found = occupancy.parallel(job, room, fit)
        if isinstance(found, Finding):
            return found
        nodes = plural(number("minhosts", job) or 1, "node")
        if fit.empty & room.closed:
            reason = (
                f"It needs {nodes} at once; the open dedicated machines hold {count(found)}, and others are closed."
            )
            return Finding(REFUSED, "closed", reason, "Open the closed or draining machines, or lower machine_count.")
        reason = f"It needs {nodes} at once, and the dedicated machines that fit it hold {count(found)} when empty."
        return Finding(NEVER_MATCHES, "dedicated", reason, f"Submit it with a machine_count of {found} or less.")

    def _with_negotiators_trouble(self, found: Finding) -> Finding:
        if self._running or found.check != WAITING:
            return found
        state, advice = occupancy.negotiator_trouble(self._negotiators)
        return found._replace(advice=f"Waiting alone will not do, since {state}. {advice}")

    def _hidden_obstacle(self, kind: Kind) -> Finding | None:
        """Signs that a job will not start although there is room for it."""
        job, running = kind.ad, self._running
        if not running:
            return None
        opening = "There is room for it now, but"
        if not any(negotiator.priorities for negotiator in running):
            reason = f"{opening} the negotiator's limits could not be read: {running[0].problem.rstrip('.')}."
            return Finding(UNKNOWN, "not_checked", reason, "Ask again with READ permission at the negotiator.")
        if "concurrencylimits" in job and read_by([job["concurrencylimits"]], job).other:
            reason = f"{opening} its ConcurrencyLimits depend on the slot, and were not checked."
            return Finding(UNKNOWN, "not_checked", reason, "If it stays idle, look at the use of those limits.")
        if re.search(r"\s", plain_string("accountinggroup", job)):
            reason = "Its AccountingGroup has a space in it, and the negotiator ignores such a submitter."
            return Finding(NEVER_MATCHES, "submitter", reason, "Submit it with another accounting group.")
        earlier_cycle = min(negotiator.earlier_cycle for negotiator in running)
        passed_over = kind.idle_since is not None and kind.idle_since < earlier_cycle
        if passed_over and (tight := self._tight_ceiling(job)):
            return tight
        if passed_over and all(negotiator.filters for negotiator in running):
            knobs = joined(running[0].filters)
            reason = f"{opening} it has been idle through two cycles, and {knobs} may hide it from the negotiator."
            return Finding(UNKNOWN, "passed_over", reason, f"Check {knobs} on the negotiator.")
        if kind.rejected_at >= earlier_cycle > 0 and kind.rejected_because not in ("", _NO_MATCH):
            reason = f'{opening} the negotiator has just rejected it with "{clipped(kind.rejected_because)}".'
            return Finding(UNKNOWN, "passed_over", reason, "Ask again after a cycle, or read the NegotiatorLog.")
        return None

    def _tight_ceiling(self, job: Attributes) -> Finding | None:
        """The negotiator passes over a user who has less left under the ceiling than the smallest slot weighs."""
        priorities = self._running[0].priorities
        if len(self._running) > 1 or not priorities:
            return None
        name = limits.submitter(job, priorities)
        account = priorities.accounts.get(name)
        if not account or account.ceiling is None or account.ceiling - int(account.in_use) >= self._smallest_slot:
            return None
        reason = (
            f"The ceiling of {name} is {count(account.ceiling)}, with {count(account.in_use)} in use, and the "
            f"negotiator passes over a user who has less left than the smallest slot's "
            f"{plural(self._smallest_slot, 'core')}."
        )
        return Finding(LIMITED, "ceiling", reason, limits.ceiling_advice(name))

    @cached_property
    def _smallest_slot(self) -> int:
        """In cores. ChildCpus lists those of a partitionable slot's dynamic ones."""
        texts = {ad.get(name, "") for ad in self._room.ads for name in ("cpus", "childcpus")}
        return min((int(cores) for text in texts for cores in re.findall(r"\d+", text)), default=0)


def _flocks_to(job: Attributes, queue: Queue) -> str:
    return clipped(plain_string("flockto", job) or queue.flock_to)


def _wants_glideins(job: Attributes) -> bool:
    asked = read_by([job.get("requirements", "")], job).other
    return "desired_sites" in job or any("glidein" in name for name in asked)


def _without_slots(job: Attributes, queue: Queue) -> Finding:
    if pools := _flocks_to(job, queue):
        reason = f"This pool has no slots, and those of {pools}, to which it may flock, were not read."
        return Finding(UNKNOWN, "flocking", reason, "Ask that pool's administrator.")
    reason = "The pool has no slots now: its glideins have yet to come, or its startds are down."
    return Finding(UNKNOWN, "no_slots", reason, "Check the startds, or whatever provides this pool's machines.")
