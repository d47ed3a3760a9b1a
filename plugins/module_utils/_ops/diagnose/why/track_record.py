"""What HTCondor has done with a job that has room. That outweighs what it should have done."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial

from ...._base.failures import Failure
from ...._io.pool.accounts import matched_slots
from ...._io.pool.pool import Pool
from ...._model.finding import Finding
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet
from ...._model.slot import Slot
from ...._model.symptoms.restarts import EVICTION, NO_START
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Kind
from ...._services.snapshot.slots import freshest, read_again
from .evidence import clipped
from .limits import submitter
from .verdicts import FAILING, READY, REFUSED_AFTER_THE_MATCH, UNKNOWN, WAITING, found

# What the negotiator says of nearly every job that it does not match
_NO_MATCH = "no match found"
# A job that has had room for this many cycles, and at least these seconds, is not ready.
_MANY_CYCLES, _LEAST_WAIT = 10, 30
# The seconds within which a claim that works shows in the collector
_TIME_FOR_A_CLAIM = 10
_MOST_ASKED = 20
# By submitter, the slots that the negotiator has given it, each with the time of the match
_Matches = dict[str, dict[str, int]]


def restarting(kind: Kind) -> Finding | None:
    loop = kind.loop
    if not loop or loop.way not in (NO_START, EVICTION):
        return None
    return found(
        FAILING,
        "no_start" if loop.way == NO_START else "evicted",
        times=loop.restarts,
        seconds=loop.seconds,
        machines=[clipped(kind.last_slot.rpartition("@")[2])] if kind.last_slot else [],
        last_cause=clipped(kind.vacated_because),
    )


def in_spite_of_room(
    kind: Kind, schedd: str, ready: Finding, room: Room, free: SlotSet, negotiators: Sequence[Negotiator]
) -> Finding:
    """`ready` is the verdict by the ads alone. It gets what `in_the_light_of_others` needs."""
    first, since = negotiators[0], kind.idle_since
    earlier_cycle = min(negotiator.earlier_cycle for negotiator in negotiators)
    if since is None or since >= earlier_cycle or not first.priorities or not first.cycles:
        return ready
    name = submitter(kind.ad, first.priorities)
    rejection = clipped(kind.rejected_because) if kind.rejected_at >= earlier_cycle else None
    evidence = {**ready.evidence, "submitter": name, "rejection": rejection}
    if all(negotiator.filters for negotiator in negotiators):
        return found(UNKNOWN, "passed_over", **evidence, filters=list(first.filters))
    if how := first.left_out.get(name) or first.left_out.get(schedd):
        return found(UNKNOWN, "passed_over", **evidence, left_out=how)
    if rejection not in (None, "", _NO_MATCH):
        return found(UNKNOWN, "passed_over", **evidence)
    latest, oldest = first.cycles[0], first.cycles[-1]
    if since < min(oldest, latest - _TIME_FOR_A_CLAIM) and first.keeps_matching:
        evidence["idle_through_cycles_since"] = min(oldest, latest - _TIME_FOR_A_CLAIM)
    long_ago = latest - max(_LEAST_WAIT, _MANY_CYCLES * (latest - oldest) // max(1, len(first.cycles) - 1))
    if since < long_ago and free & room.unchanged_since(long_ago):
        return found(UNKNOWN, "passed_over", **evidence, seconds=latest - long_ago)
    return ready._replace(evidence=evidence)


def in_the_light_of_others(
    pool: Pool, findings: Sequence[tuple[str, Finding]], slots: Sequence[Slot], negotiators: Sequence[Negotiator]
) -> list[Finding]:
    """For each job's name and verdict. It finds whose matches come to nothing, and whom they keep out."""
    suspects = {one.evidence["submitter"] for _, one in findings if _is_suspect(one) and not one.evidence["rejection"]}
    asked = [(name, one.daemon) for name in sorted(suspects)[:_MOST_ASKED] for one in negotiators[:1] if one.daemon]
    answers = pool.run([partial(matched_slots, daemon, name) for name, daemon in asked], briefly=True) if asked else []
    matched = {name: answer for (name, _), answer in zip(asked, answers) if not isinstance(answer, Failure)}
    judged = _with_failed_claims(pool, [finding for _, finding in findings], matched, slots)
    taken = {
        machine: job
        for (job, _), finding in zip(findings, judged)
        if finding.cause in (*REFUSED_AFTER_THE_MATCH, "claim", "diverted")
        for machine in finding.evidence["machines"]
    }
    return [_unless_kept_out(finding, taken) for finding in judged]


def _is_suspect(finding: Finding) -> bool:
    return finding.check in (READY, UNKNOWN) and "idle_through_cycles_since" in finding.evidence


def _with_failed_claims(pool: Pool, findings: list[Finding], matched: _Matches, slots: Sequence[Slot]) -> list[Finding]:
    """A match that was made a moment ago, or since the slots were read, looks like one that came to nothing.

    So a node is blamed only if its slot is still unchanged when a claim would have shown.
    """

    def judged_by(some: Sequence[Slot]) -> list[Finding]:
        unclaimed = {slot.name: slot for slot in some if not slot.is_busy}
        return [_unless_unclaimed(finding, matched, unclaimed) for finding in findings]

    names = {name for matches in matched.values() for name in matches}
    given = [slot for slot in slots if slot.name in names and not slot.is_busy]
    at_first = judged_by(given)
    if all(finding.cause != "claim" for finding in at_first):
        return at_first
    latest = max(matches.get(slot.name, 0) for matches in matched.values() for slot in given)
    time.sleep(max(0, _TIME_FOR_A_CLAIM - max(0, time.time() - latest)))
    asking = [partial(read_again, collector, [slot.name for slot in given]) for collector in pool.collectors()]
    if answers := [answer for answer in pool.run(asking, briefly=True) if not isinstance(answer, Failure)]:
        return judged_by(freshest(answers))
    return [found(UNKNOWN, "matched", **one.evidence) if one.cause == "claim" else one for one in at_first]


def _unless_unclaimed(finding: Finding, matched: _Matches, unclaimed: dict[str, Slot]) -> Finding:
    """The negotiator has given the job's submitter a slot, on which nothing has happened through several cycles."""
    evidence = finding.evidence
    if not _is_suspect(finding) or evidence["rejection"]:
        return finding
    slots = [unclaimed[name] for name in sorted(matched.get(evidence["submitter"], ())) if name in unclaimed]
    if evidence["machine_count"] == len(evidence["machines"]):
        slots = [slot for slot in slots if slot.machine in evidence["machines"]]
    since = evidence["idle_through_cycles_since"]
    if machines := {slot.machine for slot in slots if 0 < slot.changed_at < since}:
        return found(FAILING, "claim", machines=sorted(machines)[:5], free_cpus=evidence["free_cpus"])
    # A startd that refuses a claim renews its slot's state, and so does one that has just been opened.
    if machines := {slot.machine for slot in slots if 0 < (slot.figure("numdynamicslotstime") or 0) < since}:
        return found(UNKNOWN, "matched", machines=sorted(machines)[:5], free_cpus=evidence["free_cpus"])
    return finding


def _unless_kept_out(finding: Finding, taken: dict[str, str]) -> Finding:
    """A slot is matched once in a cycle, also if the job is then refused."""
    evidence = finding.evidence
    if not _is_suspect(finding) or evidence["machine_count"] > len(evidence["machines"]):
        return finding
    if not all(machine in taken for machine in evidence["machines"]):
        return finding
    machines = {name: evidence[name] for name in ("machines", "machine_count", "free_cpus")}
    return found(WAITING, "kept_out", **machines, by=taken[evidence["machines"][0]])
