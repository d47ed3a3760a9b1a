"""The answers to the question why a job is idle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, TypedDict

from ...._declare.results import Doc
from ...._model.cure import Cure
from ...._model.finding import Finding

NEVER_MATCHES, REFUSED, FAILING, LIMITED, WAITING, DEFERRED, READY, UNKNOWN = VERDICTS = (
    "never_matches",
    "refused",
    "failing",
    "limited",
    "waiting",
    "deferred",
    "ready",
    "unknown",
)
# The causes for which the negotiator matches a job in every cycle, and the startd refuses it
REFUSED_AFTER_THE_MATCH = ("dynamic_slot", "rounding", "unpublished")
Evidence = dict[str, Any]


def found(verdict: str, cause: str, cure: Cure | None = None, **evidence: Any) -> Finding:
    """It has no words yet: `wording` makes them from the evidence."""
    return Finding(verdict, cause, "", "", evidence, cure)


def as_evidence(finding: Finding) -> Evidence:
    """For a verdict that holds in this pool and for now, as the `here` of one that looks further."""
    return {"verdict": finding.check, "cause": finding.cause, "evidence": dict(finding.evidence)}


class Group(TypedDict):
    schedd: Annotated[str, Doc("The schedd's name.")]
    owner: Annotated[str, Doc("The jobs' C(Owner), or their C(User) where two people have that name.")]
    count: Annotated[int, Doc("The number of jobs.")]
    example: Annotated[str, Doc("The lowest of their ids.", sample="12.0")]
    verdict: Annotated[
        str,
        Doc("V(never_matches), V(refused), V(failing), V(limited), V(waiting), V(deferred), V(ready) or V(unknown)."),
    ]
    cause: Annotated[
        str, Doc("The case within the verdict, such as V(concurrency) or V(quota) for V(limited).", sample="clause")
    ]
    reason: Annotated[
        str,
        Doc("Why the jobs are idle.", sample="It asks for 64,000 MB of memory, and the largest slot has 24,000 MB."),
    ]
    advice: Annotated[str, Doc("What would make them start.", sample="Lower RequestMemory to 24000 or less.")]
    evidence: Annotated[
        dict[str, Any], Doc("The names and figures from which the reason is made. Their keys depend on the cause.")
    ]
    cure: Annotated[
        dict[str, Any] | None,
        Doc("The C(module) that ends that cause and its C(options), or null. An edit selects just this group's jobs."),
    ]
    cure_hosts: Annotated[
        list[str], Doc("The hosts to run the cure on, of which one will do. Empty for one that runs anywhere.")
    ]
    idle_since: Annotated[
        int | None,
        Doc("When the example last became idle, in epoch seconds. Null beyond a schedd's 5,000 largest groups."),
    ]
    free_cpus: Annotated[int, Doc("Where slots have room for the jobs now, their free cores; else 0.")]
    machines: Annotated[list[str], Doc("Where slots have room for the jobs now, up to five of their machines.")]


def fits_no_slot(group: Group) -> bool:
    """Whether no slot that is present will ever take the jobs, although nobody means it so.

    Whoever writes `requirements = false` means the job to wait, and a START that reads nothing of a job may pass.
    """
    here = group["evidence"]["here"] if group["cause"] in ("glideins", "left_over") else group
    if here["verdict"] == NEVER_MATCHES:
        return bool(here["cause"] != "parked")
    return here["cause"] in REFUSED_AFTER_THE_MATCH or (here["cause"] == "start" and bool(here["evidence"]["values"]))


def by_owner(groups: Iterable[Group]) -> list[tuple[str, int, Group]]:
    """Each owner with the number of jobs and the largest group, those with the most jobs first."""
    counts: Counter[str] = Counter()
    largest: dict[str, Group] = {}
    for group in sorted(groups, key=lambda group: -group["count"]):
        counts[group["owner"]] += group["count"]
        largest.setdefault(group["owner"], group)
    return [(owner, count, largest[owner]) for owner, count in counts.most_common()]
