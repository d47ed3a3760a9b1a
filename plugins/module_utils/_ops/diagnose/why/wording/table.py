"""From a verdict's evidence to its reason and advice. The judging makes no words."""

from __future__ import annotations

import shlex
from collections.abc import Callable

from ....._base.errors import spelled
from ....._base.human import plural
from ....._model.cure import Cure
from ..verdicts import (
    DEFERRED,
    FAILING,
    LIMITED,
    NEVER_MATCHES,
    READY,
    REFUSED,
    UNKNOWN,
    WAITING,
    Evidence,
)
from . import of_downtimes, of_slots, of_waits
from .of_waits import ROOM_BUT
from .parts import Words, amount, continued, date, joined, machines

# Nobody pastes a longer command.
_LONGEST_COMMAND = 1500


def words_for(verdict: str, cause: str, evidence: Evidence) -> Words:
    words = _WORDS[verdict, cause](evidence)
    is_beside = "downtime" in evidence and cause != "downtime"
    return of_downtimes.besides(words, evidence["downtime"]) if is_beside else words


def with_command(advice: str, cure: Cure) -> str:
    """The advice, and the command that follows it. Each shows its plan before it changes anything."""
    command = cure.command()
    if not command or len(command) > _LONGEST_COMMAND or "`" in command or not command.isprintable():
        return advice
    lead = {"job": "For what is queued", "config": f"On {joined(cure.hosts)}"}.get(cure.module, "To do so")
    return f"{advice} {lead}: `{command}`"


def _here(e: Evidence) -> Words:
    return words_for(**e["here"])


def _flocking(e: Evidence) -> Words:
    pools = joined(e["pools"])
    if e["here"]["cause"] == "no_slots":
        reason = f"This pool has no slots, and those of {pools}, to which it may flock, were not read."
        return reason, f"Add that pool's collector to {spelled('collectors')}, or ask its administrator."
    reason, advice = _here(e)
    reason = f"No slot here takes it: {continued(reason)} It may flock to {pools}, whose slots were not read."
    return reason, f"To run it in this pool: {continued(advice)}"


def _glideins(e: Evidence) -> Words:
    reason, advice = _here(e)
    reason = f"No slot here takes it: {continued(reason)} A glidein that fits it might yet come."
    return reason, f"Check that the frontend asks for such glideins. To run it on today's slots: {continued(advice)}"


def _diverted(e: Evidence) -> Words:
    reason = f"There is room for it on {machines(e['room'])}, but the negotiator may prefer {machines(e)}."
    if not e["here"]:
        return (
            f"{reason} The startd there rounds the job's requests up to more than is free, and refuses it.",
            f"It starts once jobs have begun or ended on {machines(e)}. To start it now, keep it away from there.",
        )
    return (
        f"{reason} {_here(e)[0]}",
        f"It starts once other jobs have filled {machines(e)}. Mend the policy there, or keep the job away from it.",
    )


def _left_over(e: Evidence) -> Words:
    reason, advice = _here(e)
    chance = f"It asks for a slot that is not partitionable, so on {machines(e)} it can start only by chance"
    dropped = joined([f"`{clause}`" for clause in e["drop"]])
    return (
        f"{reason} {chance}, on a dynamic slot that another job leaves.",
        f"Take {dropped} out of its Requirements." if dropped else f"Let it match partitionable slots. {advice}",
    )


def _negotiators(e: Evidence) -> Words:
    reason, advice = _here(e)
    return f"The pool has several negotiators, and not for all of them does this hold: {continued(reason)}", advice


def _node(e: Evidence) -> Words:
    node, fit = e["machines"][0], "would take it" if e["is_certain"] else "may take it"
    if e["daemon"] and not e["is_stopped"]:
        trouble, advice = "whose startd has no slots in the collector", "Read its StartLog."
    elif e["daemon"]:
        trouble = f"whose startd{'' if e['daemon'] == 'STARTD' else ' ' + e['daemon']} is not running"
        advice = f"Start it again, with `condor_on -name {shlex.quote(node)} -daemon {shlex.quote(e['daemon'])}`."
    elif e["closed_gpus"] and "gpus" in e["lost"]:
        trouble = f"on which GPUs are closed ({e['closed_gpus']})"
        advice = "Once they are mended, open them there with `poolops node open --gpus` and their ids."
    elif e["lost"]:
        lost = joined([amount(resource, size) for resource, size in e["lost"].items()])
        trouble = f"which has {lost} broken or offline"
        advice = (
            "Mend that. A restart of the startd frees what is broken; OFFLINE_MACHINE_RESOURCE_ lists what is offline."
        )
    elif e["broken"]:
        trouble, advice = f"whose slot is broken ({e['broken']})", "Read its StartLog, mend it, and restart the startd."
    else:
        trouble, advice = "which is absent from the pool", "Bring that node back."
    others = f" So might {plural(e['machine_count'] - 1, 'other node')} in trouble." if e["machine_count"] > 1 else ""
    reason = f"It waits for {node}, {trouble}, and which {fit}.{others}"
    if e["here"]["cause"] == "no_slots":
        return reason, advice
    here, otherwise = _here(e)
    doubt = "" if e["is_certain"] else f" If it does not take the job either: {continued(otherwise)}"
    return f"{reason} No slot takes it now: {continued(here)}", advice + doubt


def _unrouted(e: Evidence) -> Words:
    here = f"No slot here takes it: {continued(_here(e)[0])}"
    if not e["route"]:
        reason = f"{here} The job router might, by a route that only it can evaluate."
        return reason, "Ask condor_job_router_info -match-jobs, or read the JobRouterLog."
    reason = f"The job router's route {e['route']} takes such jobs and is not full, but has not taken it. {here}"
    return reason, "Check that the router runs. The JobRouterLog tells whether it holds that route back for failures."


def _unevaluable(e: Evidence) -> Words:
    if "unreadable" in e:
        reason = f"HTCondor's Python bindings cannot read {e['unreadable']} in its ad, which may be nested too deeply."
        return reason, "Ask condor_q -better-analyze about it."
    whose = {"job": "its clause", "slots": "the slots' clause", "schedd": "the schedd's START_VANILLA_UNIVERSE,"}
    subject = f"{whose[e['side']]} `{e['clause']}`" if e["side"] else "a clause"
    reason = f"Whether slots take it depends on {subject}, which only HTCondor's daemons can evaluate."
    return reason, "All else is met, so if it stays idle, look at that expression."


def _not_checked(e: Evidence) -> Words:
    if e["unread"] == "negotiator":
        reason = f"{ROOM_BUT} the negotiator's limits could not be read: {e['error']}."
        return reason, "Ask again with READ permission at the negotiator."
    if e["unread"] == "quota":
        reason = f"It may be at the quota of the group {e['group']}, which the negotiator has yet to work out."
        return reason, "Ask again after its next cycle."
    if e["unread"] == "concurrency_limits":
        reason = f"{ROOM_BUT} its ConcurrencyLimits depend on the slot, and were not checked."
        return reason, "If it stays idle, look at the use of those limits."
    if "error" in e:
        return f"It was not judged: {e['error']}.", "Read its Requirements and what they refer to, with condor_q -long."
    return "The analysis ended before it came to these jobs.", f"Select fewer jobs, or raise {spelled('timeout')}."


def _grid(e: Evidence) -> Words:
    resource = e["resource"] or "another batch system"
    state = f", where its status is {e['status']}" if e["status"] else ""
    reason = f"It is a grid job for {resource}{state}, and that system decides when it starts."
    return reason, "Ask that system, or read the owner's GridmanagerLog."


def _time(e: Evidence) -> Words:
    if "clause" in e:
        reason = f"It waits until about {date(e['until'])}, when its clause `{e['clause']}` will be met."
        return reason, "Wait, or change that clause."
    return f"It is deferred until {date(e['until'])}.", "Wait, or set its DeferralTime to an earlier time."


def _crontab(e: Evidence) -> Words:
    if "until" in e:
        return f"Its crontab starts it next at {date(e['until'])}.", "Wait: it is matched shortly before that time."
    return "It waits for the schedd to work out the next time of its crontab.", "Wait."


def _missed_time(e: Evidence) -> Words:
    if "clause" in e:
        reason = f"The time in which it could start is over: `{e['clause']}` will not be true again."
        return reason, "Change that clause, or remove the job."
    reason = f"Its DeferralTime, {date(e['deferral_time'])}, has passed, and so has its DeferralWindow."
    return reason, "Set DeferralTime to a time to come, or widen DeferralWindow, or remove the job."


_WORDS: dict[tuple[str, str], Callable[[Evidence], Words]] = {
    (NEVER_MATCHES, "clause"): of_slots.unmet,
    (NEVER_MATCHES, "attribute"): of_slots.unmet,
    (NEVER_MATCHES, "file_system"): of_slots.unmet,
    (NEVER_MATCHES, "combination"): of_slots.combination,
    (NEVER_MATCHES, "consumption"): of_slots.rounding,
    (NEVER_MATCHES, "access_point"): of_slots.access_point,
    (NEVER_MATCHES, "dedicated"): of_slots.dedicated,
    (NEVER_MATCHES, "missed_time"): _missed_time,
    (NEVER_MATCHES, "parked"): lambda _: (
        "Its Requirements are false whatever the slot, which is how people park a job.",
        "Take `false` out of its Requirements when it is to run.",
    ),
    (NEVER_MATCHES, "submitter"): lambda _: (
        "Its AccountingGroup has a space in it, and the negotiator ignores such a submitter.",
        "Submit it with another accounting group.",
    ),
    (REFUSED, "start"): of_slots.start,
    (REFUSED, "closed"): of_slots.closed,
    (REFUSED, "unpublished"): of_slots.unpublished,
    (REFUSED, "dynamic_slot"): of_slots.dynamic_slot,
    (REFUSED, "rounding"): of_slots.rounding,
    (REFUSED, "hidden"): lambda e: (
        f"NEGOTIATOR_SLOT_CONSTRAINT, `{e['expression']}`, hides all slots that fit it from the negotiator.",
        "Change NEGOTIATOR_SLOT_CONSTRAINT on the negotiator.",
    ),
    (FAILING, "claim"): of_waits.claim,
    (FAILING, "no_start"): of_waits.no_start,
    (FAILING, "evicted"): of_waits.evicted,
    (LIMITED, "schedd"): of_waits.schedd,
    (LIMITED, "concurrency"): of_waits.concurrency,
    (LIMITED, "quota"): of_waits.quota,
    (LIMITED, "no_quota"): of_waits.quota,
    (LIMITED, "ceiling"): of_waits.ceiling,
    (LIMITED, "router"): of_waits.router,
    (WAITING, "busy"): of_waits.busy,
    (WAITING, "fragmented"): of_waits.fragmented,
    (WAITING, "kept_out"): of_waits.kept_out,
    (WAITING, "downtime"): of_downtimes.downtime,
    (WAITING, "node_down"): _node,
    (WAITING, "node_broken"): _node,
    (DEFERRED, "time"): _time,
    (DEFERRED, "crontab"): _crontab,
    (DEFERRED, "moving_time"): lambda e: (
        f"Its DeferralTime, `{e['expression']}`, moves with the clock, so that time never comes.",
        "Set DeferralTime to a fixed time, such as QDate + 3600.",
    ),
    (DEFERRED, "cool_down"): lambda e: (
        f"It is in a cool-down after its last attempt, until {date(e['until'])}.",
        "Wait, or end the cool-down.",
    ),
    (DEFERRED, "schedd"): lambda e: (
        "It waits for input files that it shares with other jobs to reach its machine."
        if e["status"] == "blocked"
        else "The schedd is still preparing it after its submission.",
        "Wait.",
    ),
    (DEFERRED, "router"): lambda e: (
        f"It waits for the job router, whose route {e['route']} takes such jobs and is not full.",
        "Wait: the router looks for jobs every JOB_ROUTER_POLLING_PERIOD.",
    ),
    (READY, "room"): of_waits.ready,
    (READY, "no_negotiator"): of_waits.ready,
    (UNKNOWN, "passed_over"): of_waits.passed_over,
    (UNKNOWN, "matched"): lambda e: (
        f"The negotiator has given its owner room on {joined(e['machines'])}, and no job has started there. "
        "Either one is about to, or the startd refuses the claim in every cycle.",
        "Ask again after a cycle. If nothing has changed, the StartLog there says why the claim is refused.",
    ),
    (UNKNOWN, "diverted"): _diverted,
    (UNKNOWN, "flocking"): _flocking,
    (UNKNOWN, "glideins"): _glideins,
    (UNKNOWN, "left_over"): _left_over,
    (UNKNOWN, "negotiators"): _negotiators,
    (UNKNOWN, "router"): _unrouted,
    (UNKNOWN, "unevaluable"): _unevaluable,
    (UNKNOWN, "not_checked"): _not_checked,
    (UNKNOWN, "grid"): _grid,
    (UNKNOWN, "routed"): lambda e: (
        "A job router or a similar service has taken it over, and runs a copy of it.",
        f"Ask about its copy, {e['copy']}." if e["copy"] else "Ask that service about it.",
    ),
    (UNKNOWN, "owned_claims"): lambda _: (
        "It has OCUWanted, and so waits for a claim that its schedd keeps for its owner, and for no other slot.",
        "Look at those claims with `htcondor ocu query`, or take OCUWanted out.",
    ),
    (UNKNOWN, "local"): lambda e: (
        f"It is a job of the {e['universe']} universe, which needs no slot, and nothing was found that holds it back.",
        "If it stays idle, check that the access point itself meets its Requirements, and read the SchedLog.",
    ),
    (UNKNOWN, "no_slots"): lambda _: (
        "The pool has no slots now: its glideins have yet to come, or its startds are down.",
        "Check the startds, or whatever provides this pool's machines.",
    ),
    (UNKNOWN, "offline"): lambda e: (
        f"It fits only {machines(e)}, switched off to save power (Offline).",
        "Check that condor_rooster wakes such machines, or switch one on.",
    ),
    (UNKNOWN, "changing"): lambda e: (
        f"No slot meets its Requirements now, but `{e['clause']}` reads what changes as slots are used.",
        "Wait, or drop that clause.",
    ),
    (UNKNOWN, "time"): lambda e: (
        f"Its clause `{e['clause']}` is false now, and no time was found at which it will be true.",
        "Check that clause, and the job's DeferralTime if it has one.",
    ),
    (UNKNOWN, "parallel"): lambda e: (
        f"There is room for its {plural(e['nodes'], 'node')} now, but the dedicated scheduler starts parallel jobs "
        "in their order, and all procs of a cluster together.",
        "If it stays idle, look at the parallel jobs before it, and the SchedLog.",
    ),
}
