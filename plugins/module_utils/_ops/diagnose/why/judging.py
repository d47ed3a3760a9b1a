"""The verdict on one kind of job, from what was read. It needs HTCondor's ClassAd functions, and so a child."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, reduce

from ...._io.pool.roster import is_same_collector
from ...._model.classad.evaluation import Attributes, clauses, number, string
from ...._model.classad.expressions import parse
from ...._model.classad.quoting import quote
from ...._model.classad.references import read_by
from ...._model.classad.syntax import CURRENT_TIME, MY, Reference, pieces
from ...._model.finding import Finding
from ...._model.job.status import LOCAL_UNIVERSE, SCHEDULER_UNIVERSE
from ...._model.matching.foresight import needs_a_slot
from ...._model.matching.room import Fit, Room
from ...._model.matching.slot_sets import SlotSet
from ...._model.slot import Slot
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Kind, Queue, is_parallel
from . import elsewhere, limits, occupancy, timing, track_record
from .diversions import diverted, is_explained, left_over
from .downtimes import Downtimes
from .evidence import clipped, machines_of, shown
from .mismatch import mismatch
from .offers import Offers, Sample
from .outages import Outages
from .refusals import refusing_clauses
from .verdicts import DEFERRED, LIMITED, NEVER_MATCHES, READY, REFUSED, UNKNOWN, WAITING, as_evidence, found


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
    """For the schedds that these slots and negotiators serve.

    `missing` has a slot for each node that is down. `collectors` are those of the slots, and `other_pools` is how many
    pools they are of besides the schedds' own.
    """

    def __init__(
        self,
        slots: Sequence[Slot],
        negotiators: Sequence[Negotiator],
        sample: Callable[[], Sample],
        missing: Sequence[Slot] = (),
        collectors: Collection[str] = (),
        other_pools: int = 0,
    ) -> None:
        self._room = Room(slots)
        self._offers = Offers(self._room, sample)
        self._sample = sample
        self._downtimes = Downtimes(self._room.slots, [slot for slot in missing if slot.away])
        off = {slot.name for slot in self._downtimes.off}
        self._missing = [slot.without_downtime() for slot in missing if slot.name not in off]
        self._outages = Outages(self._room.slots, self._missing)
        self._negotiators = negotiators
        self._running = [negotiator for negotiator in negotiators if not negotiator.silent]
        self._collectors, self._other_pools = collectors, other_pools

    def finding(self, kind: Kind, schedd: str, queue: Queue) -> Finding:
        if finding := elsewhere.not_on_offer(kind):
            return finding
        here = self._here(kind, schedd, queue)
        if (_has_no_slot(here) or here.check == WAITING) and (leaving := self._room.left_over(kind.ad)):
            return left_over(kind.ad, self._room, leaving, here)
        if _has_no_slot(here) and (routed := elsewhere.for_a_router(kind, queue, here)):
            return routed
        if self._downtimes and (_has_no_slot(here) or here.check == WAITING):
            return self._beside_downtimes(here, kind, schedd, queue)
        return self._unless_elsewhere(here, kind.ad, queue) if _has_no_slot(here) else here

    def _beside_downtimes(self, here: Finding, kind: Kind, schedd: str, queue: Queue) -> Finding:
        """What would keep the job idle after them too is the first thing to tell."""
        finding = self._afterwards.finding(kind, schedd, queue) if _has_no_slot(here) else here
        if not needs_a_slot(kind.ad) or not (held := self._downtimes.holding(kind.ad)):
            return finding
        downtime, cure = held
        if finding is here or _has_no_slot(finding):
            return finding._replace(evidence={**finding.evidence, "downtime": downtime})
        return found(WAITING, "downtime", cure, downtime=downtime)

    @cached_property
    def _afterwards(self) -> Judge:
        slots = [slot.without_downtime() for slot in (*self._room.slots, *self._downtimes.off)]
        return Judge(slots, self._negotiators, self._sample, self._missing, self._collectors, self._other_pools)

    def _here(self, kind: Kind, schedd: str, queue: Queue) -> Finding:
        """By the slots that there are now."""
        obstacle, job = timing.own_obstacle(kind.ad)
        if obstacle and (obstacle.check != DEFERRED or job is kind.ad):
            return obstacle
        if number("jobuniverse", job) in (LOCAL_UNIVERSE, SCHEDULER_UNIVERSE):
            return obstacle or elsewhere.on_the_access_point(job, queue)
        room = self._room
        if not room.ads:
            return obstacle or found(UNKNOWN, "no_slots")
        fit = room.fit(job) if is_parallel(job) else room.first_fit(job)
        if not room.usable(fit):
            finding = self._later(job) or mismatch(job, room, self._offers)
            # That a job will not run when its time comes is the more urgent news.
            is_urgent = finding.check == NEVER_MATCHES and self._unless_elsewhere(finding, job, queue) is finding
            is_urgent = is_urgent and not (obstacle and self._downtimes and self._downtimes.holding(job))
            return finding if not obstacle or is_urgent else obstacle
        finding = obstacle or self._of_a_job_that_fits(kind, schedd, queue, fit)
        # One slot settles that a job is ready, or that it waits where none has room. Any other verdict needs them all.
        if obstacle or fit.is_whole or finding.check == (READY if fit.now else WAITING):
            return finding
        return self._of_a_job_that_fits(kind, schedd, queue, room.fit(job))

    def _later(self, job: Attributes) -> Finding | None:
        """Some jobs widen their requirements after a while: Site == "north" || time() - QDate > 3600."""
        room = self._room
        timed = [clause for clause in clauses("requirements", job) if read_by([clause], job).reads_the_clock]
        timed = [clause for clause in timed if room.empty.meeting(clause, job) != room.empty.all]
        if not timed:
            return None
        moment = timing.first_time(job, timed, lambda later: room.takes_any(later, room.open))
        return timing.deferred_by(timed[0], moment) if moment else None

    def _unless_elsewhere(self, here: Finding, job: Attributes, queue: Queue) -> Finding:
        """What no slot of today takes may yet run on slots that we cannot see."""
        is_its_own = any(lack["lack"] in ("own", "requirements") for lack in here.evidence.get("lacks", ()))
        if is_its_own or is_parallel(job) or here.cause in ("parked", "missed_time", "access_point", "submitter"):
            return here
        if not (here.cure and here.cure.hosts) and (outage := self._outages.awaited_by(job, here)):
            return outage
        if pools := self._unread_pools(job, queue):
            return found(UNKNOWN, "flocking", here.cure, pools=pools, here=as_evidence(here))
        if here.cause != "no_slots" and (self._room.glideins or _wants_glideins(job)):
            return found(UNKNOWN, "glideins", here.cure, here=as_evidence(here))
        return here

    def _unread_pools(self, job: Attributes, queue: Queue) -> list[str]:
        """Those to which it may flock. A collector may have been read under another name."""
        named = f"{string('flockto', job)} {queue.flock_to}".replace(",", " ").split()
        pools = [one for one in dict.fromkeys(named) if one.lower() != "default"]
        unread = [one for one in pools if not any(is_same_collector(one, read) for read in self._collectors)]
        return [] if len(pools) <= self._other_pools else [clipped(one) for one in unread[:5]]

    def _of_a_job_that_fits(self, kind: Kind, schedd: str, queue: Queue, fit: Fit) -> Finding:
        job, room = kind.ad, self._room
        gates = self._gates(job, schedd, queue)
        for clause, closed in gates:
            fit = fit.within(room.meeting(clause, job))
            if not room.usable(fit):
                return closed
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
            return found(UNKNOWN, "offline", **machines_of(room, room.usable(fit)))
        if is_parallel(job):
            return occupancy.parallel(job, room, awake)
        if self._running and (restarting := track_record.restarting(kind)) and not is_explained(kind, room):
            return restarting
        finding = occupancy.ready(kind, room, awake) if awake.now else occupancy.waiting(job, room, awake)
        if not self._running:
            silent = [negotiator.name for negotiator in self._negotiators]
            cause = "no_negotiator" if awake.now else finding.cause
            return found(finding.check, cause, **finding.evidence, silent_negotiators=silent)
        if not awake.now:
            return finding
        return (
            self._hidden_obstacle(kind)
            or diverted(job, room, awake.now, self._running)
            or track_record.in_spite_of_room(kind, schedd, finding, room, awake.now, self._running)
        )

    def _gates(self, job: Attributes, schedd: str, queue: Queue) -> list[tuple[str, Finding]]:
        """What daemons add to the job's Requirements, as clauses, each with the finding if it leaves no slot."""
        gates = []
        if is_parallel(job):
            name = f"DedicatedScheduler@{schedd}"
            clause = parse(f"TARGET.DedicatedScheduler == {quote(name)}").canonical
            gates.append((clause, found(NEVER_MATCHES, "dedicated", scheduler=name)))
        elif queue.start_vanilla:
            written, clause = queue.start_vanilla
            gates.append((clause, found(LIMITED, "schedd", knob="START_VANILLA_UNIVERSE", expression=shown(written))))
        return gates + self._slot_constraint

    @cached_property
    def _slot_constraint(self) -> list[tuple[str, Finding]]:
        constraints = [one.slot_constraint for one in self._running if one.slot_constraint]
        if not constraints or len(constraints) < len(self._running):
            return []
        clause = " || ".join(f"({as_a_clause(constraint)})" for constraint in constraints)
        return [(clause, found(REFUSED, "hidden", expression=shown(constraints[0])))]

    def _doubt(self, job: Attributes, queue: Queue, hoped_for: SlotSet) -> Finding:
        strict = self._room.strict.empty
        doubted = {
            "job": [clause for clause in clauses("requirements", job) if hoped_for & ~strict.meeting(clause, job)],
            "slots": list(refusing_clauses(strict, job, hoped_for)),
            "schedd": list((queue.start_vanilla or ())[:1]),
        }
        side = next((side for side, some in doubted.items() if some), None)
        return found(UNKNOWN, "unevaluable", side=side, clause=shown(doubted[side][0]) if side else None)

    def _hidden_obstacle(self, kind: Kind) -> Finding | None:
        """What may keep a job from the room that there is for it."""
        job, first = kind.ad, self._running[0]
        if not any(negotiator.priorities for negotiator in self._running):
            return found(UNKNOWN, "not_checked", unread="negotiator", error=first.problem.rstrip("."))
        if "concurrencylimits" in job and read_by([job["concurrencylimits"]], job).other:
            return found(UNKNOWN, "not_checked", unread="concurrency_limits")
        if re.search(r"\s", string("accountinggroup", job)):
            return found(NEVER_MATCHES, "submitter")
        if len(self._running) > 1 or not first.priorities:
            return None
        return limits.tight_ceiling(limits.submitter(job, first.priorities), first.priorities, self._smallest_slot)

    @cached_property
    def _smallest_slot(self) -> int:
        """In cores. ChildCpus lists those of a partitionable slot's dynamic ones."""
        texts = {ad.get(name, "") for ad in self._room.ads for name in ("cpus", "childcpus")}
        return min((int(cores) for text in texts for cores in re.findall(r"\d+", text)), default=0)


def _has_no_slot(finding: Finding) -> bool:
    return finding.check in (NEVER_MATCHES, REFUSED) or finding.cause == "no_slots"


def _wants_glideins(job: Attributes) -> bool:
    asked = read_by([job.get("requirements", "")], job).other
    return "desired_sites" in job or any("glidein" in name for name in asked)
