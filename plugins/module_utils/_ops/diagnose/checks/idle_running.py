"""Running jobs have long held cores or GPUs, and use nearly none.

How it decides: from the processor time that HTCondor measures for every vanilla, container and Java job, so it needs no
heartbeat. It takes the average over the present run, and so sees a job that hangs after hours of work only late. The
figures reach the schedd only every 15 minutes (SHADOW_QUEUE_UPDATE_INTERVAL), and a job is not judged before. A job
with GPUs is judged by their use where its node measures that, and else by whether it uses a part of one core. The
selection option idle_running_for takes jobs by the same rule. It is a notice until such jobs keep a real share of the
pool's cores or GPUs.

What to do: ask the owners, as `poolops digest` does, or hold the jobs. Exempt those that are meant to wait, such as
pilots.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._io.pool.schedd import Schedd
from ...._model.classad.kinds import Constraint
from ...._model.cure import Cure
from ...._model.finding import NOTICE
from ...._model.symptoms import idleness
from .check import Check, Examination, Need, Outcomes, Share, problem
from .jobs import MOST_SUSPECTS, Suspects, beyond_the_bound, by_owner, figures, read_suspects

_IDLE = problem(
    "Running jobs use nearly nothing of what they hold",
    "Ask their owners, or hold the jobs. The threshold idle_running_exempt leaves out pilots and their like.",
    severity=NOTICE,
)


@dataclass(frozen=True)
class Limits:
    idle_running: int = option(
        Duration, "1h", added="0.3.0", doc="How long a job may run while it uses nearly nothing."
    )
    idle_running_use: float = option(
        Share, "5%", added="0.3.0", doc="The share of its cores or GPUs below which a job uses nearly nothing."
    )
    idle_running_exempt: str | None = option(
        Constraint, added="0.3.0", doc="A ClassAd expression for the jobs that may do so, such as C(IsPilot)."
    )


def idle_jobs(schedd: Schedd, limits: Limits, most: int | None = MOST_SUSPECTS) -> Suspects:
    rule = limits.idle_running, limits.idle_running_use
    constraint = idleness.idleness_constraint(*rule)
    if limits.idle_running_exempt:
        constraint += f" && (({limits.idle_running_exempt}) ? true : false) =!= true"
    return read_suspects(schedd, constraint, idleness.NAMES, lambda job, now: idleness.idleness(job, now, *rule), most)


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    answers = exam.snapshot.replies.answers["idle_running"]
    yield from beyond_the_bound(answers)
    # The selection leaves out a job that has gone to work meanwhile. It knows only the usual share.
    is_usual = limits.idle_running_use <= idleness.NEARLY_NONE
    still = {"idle_running_for": f"{limits.idle_running}s"} if is_usual else {"status": "running"}
    options = {"state": "held", **still, "reason": "It uses nearly nothing of what it holds"}
    for owner, _, some in by_owner(answers):
        some.sort(key=lambda one: -one.facts.seconds)
        cores, gpus = sum(one.facts.cores for one in some), sum(one.facts.gpus for one in some)
        share = max(exam.share_of("Cpus", cores), exam.share_of("GPUs", gpus))
        held = "{cores:#core}" + (" and {gpus:#GPU}" if gpus else "")
        yield _IDLE._replace(cure=Cure("job", options, [one.job for one in some]), share=share).of(
            owner,
            None,
            "{jobs:#job} with " + held + "; {example} has used {use:percent} for {seconds:duration}",
            **figures(some),
            cores=cores,
            gpus=gpus,
            use=some[0].facts.use,
            seconds=some[0].facts.seconds,
        )


CHECK = Check("idle_running", __doc__, _rule, (Need.QUEUES,), Limits, question=idle_jobs)
