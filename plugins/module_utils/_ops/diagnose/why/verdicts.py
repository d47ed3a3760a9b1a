"""The answers to the question why a job is idle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, TypedDict

from ...._declare.results import Doc

NEVER_MATCHES, REFUSED, LIMITED, WAITING, DEFERRED, READY, UNKNOWN = VERDICTS = (
    "never_matches",
    "refused",
    "limited",
    "waiting",
    "deferred",
    "ready",
    "unknown",
)


class Group(TypedDict):
    schedd: Annotated[str, Doc("The schedd's name.")]
    owner: Annotated[str, Doc("The jobs' C(Owner), or their C(User) where two people have that name.")]
    count: Annotated[int, Doc("The number of jobs.")]
    example: Annotated[str, Doc("The lowest of their ids.", sample="12.0")]
    verdict: Annotated[
        str, Doc("V(never_matches), V(refused), V(limited), V(waiting), V(deferred), V(ready) or V(unknown).")
    ]
    cause: Annotated[
        str, Doc("The case within the verdict, such as V(concurrency) or V(quota) for V(limited).", sample="clause")
    ]
    reason: Annotated[
        str,
        Doc("Why the jobs are idle.", sample="It asks for 64,000 MB of memory, and the largest slot has 24,000 MB."),
    ]
    advice: Annotated[str, Doc("What would make them start.", sample="Lower RequestMemory to 24000 or less.")]
    idle_since: Annotated[
        int | None,
        Doc("When the example last became idle, in epoch seconds. Null beyond a schedd's 5,000 largest groups."),
    ]
    free_cpus: Annotated[int, Doc("For V(ready), the free cores of the slots that have room for the jobs; else 0.")]
    machines: Annotated[list[str], Doc("For V(ready), up to five of the machines that have room for the jobs.")]


def by_owner(groups: Iterable[Group]) -> list[tuple[str, int, Group]]:
    """Each owner with the number of jobs and the largest group, those with the most jobs first."""
    counts: Counter[str] = Counter()
    largest: dict[str, Group] = {}
    for group in sorted(groups, key=lambda group: -group["count"]):
        counts[group["owner"]] += group["count"]
        largest.setdefault(group["owner"], group)
    return [(owner, count, largest[owner]) for owner, count in counts.most_common()]
