"""From the verdicts to the result: with their words, and with cures that select the jobs which they are for."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from ...._base.failures import Failure
from ...._io.pool.pool import Pool
from ...._model.finding import Finding
from ...._model.job.id_sets import Span, merged
from ...._model.owner import labels
from ...._services.snapshot.queues import Kind, Queue, ids_of
from .verdicts import VERDICTS, Group, GroupCure
from .wording.table import with_command, words_for

# The max_jobs of a write, unless it is given
_USUAL_MAX_JOBS = 1000
Judged = tuple[str, Kind, Finding]


def groups_of(pool: Pool, queues: Mapping[str, Queue], judged: Sequence[Judged]) -> list[Group]:
    """In the order of VERDICTS, and within each the largest first."""
    judged = sorted(judged, key=lambda one: (VERDICTS.index(one[2].check), -one[1].count, one[0], one[1].example))
    called, spans = labels(kind.owner for _, kind, _ in judged), _spans(pool, queues, judged)
    groups = []
    # Where one edit cures several kinds of an owner's jobs for one reason, they get one command.
    alike: dict[tuple[str, ...], list[tuple[Group, list[Span]]]] = defaultdict(list)
    for schedd, kind, finding in judged:
        group = _group(schedd, kind, called[kind.owner], finding)
        groups.append(group)
        if (cure := group["cure"]) and cure["module"] != "job":
            group["advice"] = with_command(group["advice"], cure)
        elif cure and (own := kind.spans or spans.get(schedd, {}).get(kind.example)):
            alike[schedd, group["owner"], group["reason"], json.dumps(cure)].append((group, own))
        else:
            group["cure"] = None
    for (schedd, *_), members in alike.items():
        cure = members[0][0]["cure"]
        advice = with_command(members[0][0]["advice"], _for(cure, schedd, [one for _, own in members for one in own]))
        for group, own in members:
            group["advice"], group["cure"] = advice, _for(cure, schedd, own)
    return groups


def _spans(
    pool: Pool, queues: Mapping[str, Queue], judged: Sequence[Judged]
) -> dict[str, dict[tuple[int, int], list[Span]]]:
    """By schedd and example, the ids of the jobs that an edit would cure, where those are not yet known."""
    scattered = defaultdict(list)
    for schedd, kind, finding in judged:
        if finding.cure and finding.cure.module == "job" and not kind.spans:
            scattered[schedd].append(kind)

    def read(queue: Queue, kinds: list[Kind]) -> dict[tuple[int, int], list[Span]]:
        return ids_of(pool.connect(queue.daemon), queue, kinds) if queue.daemon else {}

    answers = pool.run([partial(read, queues[schedd], kinds) for schedd, kinds in scattered.items()])
    return {schedd: answer for schedd, answer in zip(scattered, answers) if not isinstance(answer, Failure)}


def _for(edit: GroupCure | None, schedd: str, spans: list[Span]) -> GroupCure:
    spans = merged(spans)
    ids = [f"{cluster}.{first}" + (f"-{last}" if last > first else "") for cluster, first, last in spans]
    jobs = sum(last - first + 1 for _, first, last in spans)
    selection = {"ids": ids, "schedds": [schedd], **({"max_jobs": jobs} if jobs > _USUAL_MAX_JOBS else {})}
    return {"module": "job", "options": {**selection, **(edit["options"] if edit else {})}, "hosts": []}


def _group(schedd: str, kind: Kind, owner: str, finding: Finding) -> Group:
    evidence, cure = dict(finding.evidence), finding.cure
    hosts = evidence.pop("hosts", [])
    reason, advice = words_for(finding.check, finding.cause, evidence)
    return {
        "schedd": schedd,
        "owner": owner,
        "count": kind.count,
        "example": "{}.{}".format(*kind.example),
        "verdict": finding.check,
        "cause": finding.cause,
        "reason": reason,
        "advice": advice,
        "evidence": evidence,
        "cure": {"module": cure.module, "options": dict(cure.options), "hosts": hosts} if cure else None,
        "idle_since": kind.idle_since,
        "free_cpus": evidence.get("free_cpus", 0),
        "machines": evidence["machines"] if "free_cpus" in evidence else [],
    }
