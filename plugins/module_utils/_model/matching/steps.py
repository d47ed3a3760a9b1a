"""A job's ad after each step that we can plan, as the schedd would leave it.

`currenttime` in an ad is the schedd's clock, and the value of time().
"""

from __future__ import annotations

from ..._base.rows import as_number
from ..classad.evaluation import Attributes, number, value
from ..classad.syntax import CURRENT_TIME
from ..job.status import HELD, HELD_BY_A_PERSON, IDLE, ON_A_MACHINE, RUNNING, SUSPENDED

_HOLD = ("holdreason", "holdreasoncode", "holdreasonsubcode")


def status(job: Attributes) -> int:
    return _whole("jobstatus", job)


def edited(job: Attributes, texts: Attributes) -> Attributes:
    return {**job, **{name.lower(): text for name, text in texts.items()}} if texts else job


def later(job: Attributes, seconds: int) -> Attributes:
    now = str(_whole(CURRENT_TIME, job) + seconds)
    return {**job, CURRENT_TIME: now, "servertime": now}


def held(job: Attributes, reason: str, subcode: int = 0) -> Attributes:
    """Held by a person, and its run has ended. `reason` is ClassAd text."""
    hold = dict(zip(_HOLD, (reason, str(HELD_BY_A_PERSON), str(subcode))))
    by_reason = job.get("numholdsbyreason", "")
    others = by_reason[1:-1].strip() if by_reason.startswith("[") else ""
    count = int(as_number(value("MY.numholdsbyreason.UserRequest", job)) or 0)
    hold["numholdsbyreason"] = f"[ {others}{'; ' if others else ''}UserRequest = {count + 1} ]"
    return _entering({**_stopped(job), **hold, **_counted(job, "numholds")}, HELD)


def released(job: Attributes) -> Attributes:
    """A job that was held while it was being removed goes back to being removed."""
    kept = {name: text for name, text in job.items() if name not in (*_HOLD, "jobstatusonrelease")}
    last = {f"last{name}": job[name] for name in _HOLD if name in job}
    return _entering({**kept, **last}, _whole("jobstatusonrelease", job) or IDLE)


def vacated(job: Attributes) -> Attributes:
    return _entering(_stopped(job), IDLE)


def started(job: Attributes) -> Attributes:
    """In the first moment of its next run."""
    times = dict.fromkeys(("jobcurrentstartdate", "jobcurrentstartexecutingdate", "shadowbday"), job[CURRENT_TIME])
    counters = _counted(job, "numjobstarts", "numshadowstarts", "jobruncount", "numjobmatches")
    return _entering({**job, **times, **counters}, RUNNING)


def suspended(job: Attributes) -> Attributes:
    return _entering({**job, **_counted(job, "totalsuspensions"), "lastsuspensiontime": job[CURRENT_TIME]}, SUSPENDED)


def resumed(job: Attributes) -> Attributes:
    return _entering({**job, "lastsuspensiontime": "0"}, RUNNING)


def _stopped(job: Attributes) -> Attributes:
    if status(job) not in ON_A_MACHINE:
        return job
    now = _whole(CURRENT_TIME, job)
    lasted = now - (_whole("jobcurrentstartdate", job) or now)
    return {
        **{name: text for name, text in job.items() if name not in ("remotehost", "shadowbday")},
        **({"lastremotehost": job["remotehost"]} if "remotehost" in job else {}),
        **_counted(job, "numvacates"),
        "lastvacatetime": str(now),
        "lastremotewallclocktime": str(lasted),
        "remotewallclocktime": str(_whole("remotewallclocktime", job) + lasted),
    }


def _entering(job: Attributes, new: int) -> Attributes:
    return {**job, "lastjobstatus": str(status(job)), "jobstatus": str(new), "enteredcurrentstatus": job[CURRENT_TIME]}


def _counted(job: Attributes, *names: str) -> Attributes:
    return {name: str(_whole(name, job) + 1) for name in names}


def _whole(name: str, job: Attributes) -> int:
    return int(number(name, job) or 0) if name in job else 0
