"""Jobs that the negotiator does not place: those that run on the access point, and those that are handed on."""

from __future__ import annotations

from ...._base.human import count, plural
from ...._model.classad.evaluation import Attributes, holds, number, plain_string, string
from ...._model.classad.references import read_by
from ...._model.finding import Finding
from ...._model.job.status import BLOCKED, GRID_UNIVERSE, PREPARING, SCHEDULER_UNIVERSE
from ...._services.snapshot.queues import COOL_DOWN, Queue
from .limits import users_cap
from .verdicts import DEFERRED, LIMITED, UNKNOWN
from .words import clipped, date, joined, quoted, value_of, values_in

_WAITS_FOR = {
    BLOCKED: "It waits for input files that it shares with other jobs to reach its machine.",
    PREPARING: "The schedd is still preparing it after its submission.",
}


def not_on_offer(job: Attributes) -> Finding | None:
    """For a job that the schedd does not offer to the negotiator, or not yet."""
    if reason := _WAITS_FOR.get(int(number("jobstatus", job) or 0)):
        return Finding(DEFERRED, "schedd", reason, "Wait.")
    if number("jobuniverse", job) == GRID_UNIVERSE:
        resource = clipped(" ".join(string("gridresource", job).split()[:3])) or "another batch system"
        state = f", where its status is {value_of('gridjobstatus', job)}" if "gridjobstatus" in job else ""
        reason = f"It is a grid job for {resource}{state}, and that system decides when it starts."
        return Finding(UNKNOWN, "grid", reason, "Ask that system, or read the owner's GridmanagerLog.")
    if job.get("managed") == '"External"':
        reason = "A job router or a similar service has taken it over, and runs a copy of it."
        return Finding(UNKNOWN, "routed", reason, "Ask about the job that its RoutedToJobId names.")
    if until := number(COOL_DOWN, job):
        reason = f"It is in a cool-down after its last attempt, until {date(until)}."
        return Finding(DEFERRED, "cool_down", reason, "Wait, or set its JobCoolDownExpiration to 0.")
    return None


def on_the_access_point(job: Attributes, queue: Queue) -> Finding:
    """For the local and the scheduler universe."""
    ad, user = queue.schedd_ad, plain_string("user", job)
    universe = "scheduler" if number("jobuniverse", job) == SCHEDULER_UNIVERSE else "local"
    name, knob = f"start{universe}universe", f"START_{universe.upper()}_UNIVERSE"
    if name in ad:
        read = read_by([ad[name]], ad)
        # The schedd evaluates it in an ad that has more than the one it publishes.
        if read.bare <= set(job) and holds(ad[name], ad, job) is False:
            values = [*values_in(ad, read.own.items()), *values_in(job, read.other.items())]
            reason = f"The schedd's {knob}, {quoted(ad[name])}, is not true for it"
            reason += f": {joined(values)}." if values else "."
            return Finding(LIMITED, "schedd", reason, f"Change {knob} on the schedd, or wait until it is true.")
    most, running = number("maxrunningschedulerjobsperowner", ad), queue.scheduler_jobs.get(user, 0)
    if universe == "scheduler" and most is not None and running >= most:
        knob = "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER"
        reason = (
            f"An owner may run {plural(most, 'job')} of the scheduler universe, such as DAGs, at a time, "
            f"and {user} runs {count(running)}."
        )
        return Finding(LIMITED, "schedd", reason, f"Wait for one to end, or raise {knob} on the schedd.")
    if universe == "local" and (capped := users_cap(job, queue)):
        return capped
    reason = (
        f"It is a job of the {universe} universe, which needs no slot, and no limit of the schedd was found to hold it."
    )
    advice = "If it stays idle, check that the access point itself meets its Requirements, and read the SchedLog."
    return Finding(UNKNOWN, "local", reason, advice)
