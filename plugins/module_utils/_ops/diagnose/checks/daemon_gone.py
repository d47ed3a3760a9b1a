"""A daemon has no ad, though its submitters, its master or the list of expected daemons name it.

How it decides: a collector drops an ad after 15 minutes of silence, so name the daemons that must be there in the
option `expected`. The check is not made just after the collector's own start.

What to do: see whether the host is up and HTCondor runs there. If so, the daemon's log says why its updates fail.
"""

from __future__ import annotations

from ...._declare.views import CRITICAL
from .check import Check, Examination, Need, Outcomes, Skipped, problem
from .outages import State

_GONE = problem(
    "The {daemon} is gone from the collector",
    "See whether its host is up and HTCondor runs there. If so, the {log} says why its updates fail.",
)
_NO_SCHEDD = problem(
    "The pool has no schedd",
    "See whether this is the right collector, and whether HTCondor runs on the access points.",
    severity=CRITICAL,
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    pool, outages = exam.snapshot.directory, exam.outages
    # An expected daemon whose type was not given may be a schedd.
    yield from (one.critical_if(one.daemon_type == "other") for one in outages.told_as(State.GONE, _GONE))
    if pool.has_just_restarted:
        yield Skipped("The collector has just restarted, and may not have heard from every daemon yet.")
    elif not (pool.schedds or pool.out_of_scope or any(one.daemon_type == "schedd" for one in outages.found)):
        yield Skipped("No schedd has reported yet.") if "schedd" in outages.starting else _NO_SCHEDD.of("schedd", "")


CHECK = Check("daemon_gone", __doc__, _rule, (Need.MACHINES,))
