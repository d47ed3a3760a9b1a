"""The words for a job that slots would take: for limits, room, and matches that come to nothing."""

from __future__ import annotations

from ....._base.human import count, duration, number, plural
from ..verdicts import Evidence
from .parts import Words, amount, continued, joined, lowering, machines, noun_for, values

ROOM_BUT = "There is room for it now, but"


def _run(jobs: float) -> str:
    return f"{count(jobs)} {'is' if jobs == 1 else 'are'} running"


def schedd(e: Evidence) -> Words:
    knob, jobs = e["knob"], plural(e.get("limit", 0), "job")
    if knob == "MaxJobsRunning":
        reason = f"The schedd lets {e['user']} run {jobs} at a time (MaxJobsRunning), and {_run(e['running'])}."
        return reason, "Wait for the user's jobs to end, or raise or clear that limit."
    if knob == "MAX_JOBS_RUNNING":
        reason = f"Its schedd runs at most {jobs} at a time (MAX_JOBS_RUNNING), and {_run(e['running'])}."
        return reason, "Raise MAX_JOBS_RUNNING on the schedd, or wait for jobs to end."
    if knob == "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER":
        reason = f"An owner may run {jobs} of the scheduler universe, such as DAGs, at a time"
        advice = f"Wait for one to end, or raise {knob} on the schedd."
        return f"{reason}, and {e['user']} runs {count(e['running'])}.", advice
    if knob == "RESERVED_SWAP":
        return (
            "Its schedd starts no jobs, for lack of swap space.",
            f"Free memory on the access point, or lower {knob}.",
        )
    expression, because = f"`{e['expression']}`", values(e.get("values", {}), ": ")
    if knob == "CURB_MATCHMAKING":
        reason = f"Its schedd takes no new matches while {knob}, {expression}, is true{because}."
        return reason, f"Relieve the schedd, or change its {knob}."
    if knob == "START_VANILLA_UNIVERSE":
        reason = f"Its schedd's {knob}, {expression}, allows it none of the slots that fit it."
        return reason, f"Change the job so that it meets that, or change {knob} on the schedd."
    reason = f"The schedd's {knob}, {expression}, is not true for it{because}."
    return reason, f"Change {knob} on the schedd, or wait until it is true."


def concurrency(e: Evidence) -> Words:
    limit, knob, takes = f"concurrency limit {e['name']}", e["knob"], e["takes"]
    if takes > e["limit"]:
        reason = f"It takes {number(takes)} of the {limit}, which allows only {number(e['limit'])} in all."
        return reason, f"Waiting does not help: have it take less, or raise {knob} on the negotiator."
    more = "" if takes == 1 else f", and it takes {number(takes)}"
    reason = f"The {limit} is reached: {number(e['in_use'])} of {number(e['limit'])} in use{more}."
    return reason, f"Wait for its jobs to end, or raise {knob} on the negotiator."


def quota(e: Evidence) -> Words:
    subject = f"Its group's parent {e['group']}" if e["is_parent"] else f"Its group {e['group']}"
    surplus = "or let it take what others leave."
    if "quota" not in e:
        return f"{subject} has no quota and accepts no surplus.", f"Set GROUP_QUOTA_{e['group']}, {surplus}"
    whole = " A part of a core is not handed out." if e["in_use"] < e["quota"] else ""
    reason = (
        f"{subject} uses {number(e['in_use'])} of its quota of {number(e['quota'])}, and accepts no surplus.{whole}"
    )
    wait = "Wait for the group's jobs to end, raise" if e["quota"] >= 1 else "Raise"
    return reason, f"{wait} its quota, {surplus}"


def ceiling(e: Evidence) -> Words:
    reason = f"The ceiling of {e['name']} is reached: {number(e['in_use'])} of {count(e['ceiling'])} in use."
    if "smallest_slot" in e:
        reason = (
            f"The ceiling of {e['name']} is {count(e['ceiling'])}, with {count(e['in_use'])} in use, and the "
            f"negotiator passes over a user who has less left than the smallest slot's "
            f"{plural(e['smallest_slot'], 'core')}."
        )
    return reason, "Raise the ceiling, or clear it."


def router(e: Evidence) -> Words:
    jobs = plural(e["jobs"], "idle job" if e["knob"] == "MaxIdleJobs" else "job")
    full = f"its route {e['route']} is full" if e["route"] else "that is full"
    where = f" in JOB_ROUTER_ROUTE_{e['route']}" if e["route"] else ""
    reason = f"It waits for the job router, and {full}: it has {jobs}, and {e['knob']} is {count(e['limit'])}."
    return reason, f"Wait for the routed jobs to move on, or raise {e['knob']}{where}."


def _negotiator_trouble(silent: list[str]) -> Words:
    if silent:
        advice = "Check that condor_negotiator runs on the central manager, and read its NegotiatorLog."
        return f"the negotiator {silent[0]} does not answer", advice
    return "no negotiator is running", "Start condor_negotiator on the central manager."


def _fitting(e: Evidence) -> str:
    how_many = e["machine_count"]
    fit = "1 machine fits it once its" if how_many == 1 else f"{count(how_many)} machines fit it once their"
    return f"{'At least ' * e['at_least']}{fit} jobs end"


def _unless_no_negotiator(e: Evidence, advice: str) -> str:
    if "silent_negotiators" not in e:
        return advice
    return "Waiting alone will not do, since {}. {}".format(*_negotiator_trouble(e["silent_negotiators"]))


def busy(e: Evidence) -> Words:
    if "nodes" in e:
        now = f"only {count(e['nodes_that_fit'])}" if e["nodes_that_fit"] else "none"
        hold = f"{plural(e['machine_count'], 'dedicated machine')} can hold that when other jobs end, but {now} now"
        advice = "Wait: the dedicated scheduler gathers slots as they become free."
        return f"It needs {plural(e['nodes'], 'node')} at once, and {hold}.", advice
    now = (
        "no slot has room for it now"
        if e["at_least"]
        else "what is free there now is large enough, but does not suit it"
    )
    if short := e.get("short"):
        resource, has = short["resource"], "it has" if e["machine_count"] == 1 else "they have"
        need = f", and the job asks for {amount(resource, short['asked'], False, True)}"
        now = f"{has} only {amount(resource, short['free'])} free now{need}"
        now = now if short["free"] else f"{has} no {noun_for(resource)} free now"
    advice = "Wait: which of the waiting jobs goes first depends on their users' priorities."
    if e.get("closed_machines"):
        advice += f" It would also fit {plural(e['closed_machines'], 'closed or draining machine')}."
    return f"{_fitting(e)}; {now}.", _unless_no_negotiator(e, advice)


def fragmented(e: Evidence) -> Words:
    advice = "Drain a machine to gather room, as condor_defrag does; smaller jobs may otherwise keep taking it."
    asked_for = [amount(one["resource"], one["asked"], round_up=True) for one in e["requests"]]
    pieces = f"no one slot has {joined(asked_for)} free together"
    if short := e["short"]:
        resource, most = short["resource"], short["most_in_one_slot"]
        pieces = (
            f"{amount(resource, short['free'])} in all, but at most {amount(resource, most, False)} in one slot, "
            f"and the job asks for {amount(resource, short['asked'], False, True)}"
        )
        advice = f"{lowering(resource, most)}, or {continued(advice)}" if short["would_start_with_that"] else advice
    return f"{_fitting(e)}; the free room is only fragmented: {pieces}.", _unless_no_negotiator(e, advice)


def _room(e: Evidence) -> str:
    return f"There is room for it now on {machines(e)}, with {plural(e['free_cpus'], 'free core')}"


def ready(e: Evidence) -> Words:
    if "silent_negotiators" in e:
        state, advice = _negotiator_trouble(e["silent_negotiators"])
        return f"{_room(e)}, but {state}.", advice
    advice = "It should start within a negotiation cycle, unless jobs of a better priority take the room first."
    if not e["room_for_all"]:
        advice = "The first of these jobs should start within a negotiation cycle; the room is not enough for all."
    if "starts_per_cycle" in e:
        cycles = plural(-(-e["jobs"] // e["starts_per_cycle"]), "cycle")
        advice = (
            f"Jobs with a concurrency limit ({joined(e['concurrency_limits'])}) start only one a cycle on each "
            f"partitionable slot, so these {count(e['jobs'])} take at least {cycles}. "
            "With CONSUMPTION_POLICY on the nodes, they can start together."
        )
    return f"{_room(e)}, and the negotiator is running.", advice


def passed_over(e: Evidence) -> Words:
    if "filters" in e:
        knobs = joined(e["filters"])
        reason = f"{ROOM_BUT} it has been idle through two cycles, and {knobs} may hide it from the negotiator."
        return reason, f"Check {knobs} on the negotiator."
    if e.get("left_out") == "failed":
        advice = "Read the NegotiatorLog and the SchedLog; the schedd's ALLOW_NEGOTIATOR must admit the negotiator."
        reason = f"{ROOM_BUT} the negotiator failed to reach its schedd for {e['submitter']} in the last cycle."
        return reason, advice
    if "left_out" in e:
        reason = f"{ROOM_BUT} the negotiator ran out of time for {e['submitter']} or its schedd in the last cycle."
        return reason, "Relieve the schedd, or raise NEGOTIATOR_MAX_TIME_PER_SUBMITTER or _PER_SCHEDD."
    if "seconds" not in e:
        reason = f'{ROOM_BUT} the negotiator has just rejected it with "{e["rejection"]}".'
        return reason, "Ask again after a cycle, or read the NegotiatorLog."
    said = f'rejects it with "{e["rejection"]}"' if e["rejection"] else "has given no reason"
    reason = f"{_room(e)}, but it has not started there in over {duration(e['seconds'])}; the negotiator {said}."
    return reason, (
        "If the job or a limit has only just been changed, ask again after a cycle. "
        f"Otherwise look for {e['submitter']} in the NegotiatorLog, and for failed claims in the SchedLog."
    )


def kept_out(e: Evidence) -> Words:
    reason = f"{_room(e)}, but job {e['by']} takes the match in every cycle, and then does not start."
    return reason, f"Mend what keeps job {e['by']} from starting, or hold it."


def claim(e: Evidence) -> Words:
    where = joined(e["machines"])
    reason = f"It is matched and not started: the negotiator gives it {where}, and the schedd gets no claim there."
    return reason, (
        f"Read the StartLog on {where}, and the SchedLog. The startd may be dead, out of the schedd's reach, or "
        "deny it in ALLOW_DAEMON; or the schedd passes the match over."
    )


def _last_time(e: Evidence) -> str:
    where = f", last on {e['machines'][0]}" if e["machines"] else ""
    cause = f" ({e['last_cause']})" if e["last_cause"] else ""
    return f"{plural(e['times'], 'time')} in {duration(e['seconds'])}{where}{cause}"


def no_start(e: Evidence) -> Words:
    node = e["machines"][0] if e["machines"] else "the node"
    advice = f"Read the StarterLog and the StartLog on {node}, and then the ShadowLog."
    if e["machines"]:
        advice += " Until the node is mended, `poolops node closed` there keeps jobs off it."
    return f"It has been matched and not started {_last_time(e)}.", advice


def evicted(e: Evidence) -> Words:
    node = e["machines"][0] if e["machines"] else "the node"
    advice = f"It is likely to be evicted again. The StartLog on {node} says why; look at its PREEMPT first."
    return f"It has been evicted {_last_time(e)}, and starts from the beginning each time.", advice
