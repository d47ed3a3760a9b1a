"""From the verdicts to the result: with their words, and with cures that select the jobs which they are for."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from ...._base.failures import Failure
from ...._io.pool.pool import Pool
from ...._model.cure import MOST_JOBS, Cure
from ...._model.finding import Finding
from ...._model.job.id_sets import Span, merged
from ...._model.owner import labels
from ...._services.snapshot.queues import Kind, Queue, ids_of
from .verdicts import VERDICTS, Group
from .wording.table import with_command, words_for

Judged = tuple[str, Kind, Finding]


def groups_of(pool: Pool, queues: Mapping[str, Queue], judged: Sequence[Judged]) -> list[Group]:
    """In the order of VERDICTS, and within each the largest first."""
    judged = sorted(judged, key=lambda one: (VERDICTS.index(one[2].check), -one[1].count, one[0], one[1].example))
    called, spans = labels(kind.owner for _, kind, _ in judged), _spans(pool, queues, judged)
    groups = [_group(schedd, kind, called[kind.owner], finding) for schedd, kind, finding in judged]
    way = pool.way_there()

    def give(cure: Cure, members: Sequence[tuple[Group, Cure]]) -> None:
        """They get one command, and each its own cure."""
        advice = with_command(members[0][0]["advice"], cure)
        for group, own in members:
            group["cure"], group["cure_hosts"] = {"module": own.module, "options": dict(own.options)}, list(own.hosts)
            group["advice"] = advice

    # Where one edit cures several kinds of an owner's jobs for one reason, one command is for them all.
    alike: dict[tuple[str, ...], list[tuple[Group, Cure, list[Span]]]] = defaultdict(list)
    for (schedd, kind, finding), group in zip(judged, groups):
        if not finding.cure:
            continue
        cure = finding.cure if finding.cure.hosts else finding.cure._replace(options={**finding.cure.options, **way})
        if cure.module != "job":
            give(cure, [(group, cure)])
        elif own := kind.spans or spans.get(schedd, {}).get(kind.example):
            alike[schedd, group["owner"], group["reason"], json.dumps(cure.options)].append((group, cure, own))
    for (schedd, *_), members in alike.items():
        for_all = _for(members[0][1], schedd, [span for _, _, own in members for span in own])
        give(for_all, [(group, _for(cure, schedd, own)) for group, cure, own in members])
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


def _for(edit: Cure, schedd: str, spans: list[Span]) -> Cure:
    spans = merged(spans)
    ids = [f"{schedd}#{cluster}.{first}" + (f"-{last}" if last > first else "") for cluster, first, last in spans]
    jobs = sum(last - first + 1 for _, first, last in spans)
    return Cure("job", {"ids": ids, **edit.options, **({"max_jobs": jobs} if jobs > MOST_JOBS else {})})


def _group(schedd: str, kind: Kind, owner: str, finding: Finding) -> Group:
    evidence = dict(finding.evidence)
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
        "cure": None,
        "cure_hosts": [],
        "idle_since": kind.idle_since,
        "free_cpus": evidence.get("free_cpus", 0),
        "machines": evidence["machines"] if "free_cpus" in evidence else [],
    }
