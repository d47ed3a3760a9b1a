"""In a child: the selected jobs of one schedd, from its queue and its history, as groups of like ones."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...._base.errors import spelled
from ...._base.human import zoned_time
from ...._base.rows import Row
from ...._declare.results import Gap, gap
from ...._io.history.looking_back import DEPTH, look_back
from ...._io.history.schedd import missing_from
from ...._io.pool.diagnosis import DaemonError, NoAccessError
from ...._io.pool.schedd import Schedd, note_gap
from ...._model import recent_run
from ...._model.classad.expressions import TextReader, all_of, parse, readable, stored, texts_of
from ...._model.classad.library import Ad, classad
from ...._model.classad.quoting import literal
from ...._model.classad.values import present, row
from ...._model.dag import is_dagman
from ...._model.job.id_sets import LAST_PROC, Span, among, exactly
from ...._model.job.ids import GivenIds
from ...._model.job.status import COMPLETED, HELD, RUNNING, WAITING
from ...._model.job.triage_rules import DEFAULT_RULES, DefaultRule
from ...._model.matching.policy import JOB_NAMES, Policy
from ...._model.run import time_in
from ...._model.symptoms.restarts import loop_candidates, loop_of
from ...._services.snapshot.queues import IS_IDLE
from ...._services.write.match_context import read_policy
from .case import KEY_NAMES, NAMES, Case, JobId, has_failed, id_of, safe_text, story_key
from .dag_reading import name_parents, read_dag
from .deadlines import deadline_of, near_deadline
from .tries import read_tries

# So few jobs are read whole at once. Of more, only the examples are.
_FEW = 20
_MOST_NAMED = 100
# Only the largest groups get their earlier runs, their deadlines and their DAGs' nodes.
_MOST_IN_DEPTH, _MOST_DAGS = 200, 20
_LATELY = 86400
_POLICIES = ("OnExitHold", "PeriodicRelease", "PeriodicVacate", "OnExitRemove", "LeaveJobInQueue")
_WHOLE = (*NAMES, *JOB_NAMES, *_POLICIES)
_HAS_FAILED = f"JobStatus == {COMPLETED} && (ExitBySignal =?= true || ExitCode != (JobSuccessExitCode ?: 0))"


class Asked(NamedTuple):
    """Without `ids`, it is about some owners' jobs. `since` is how far back the user wants the history read."""

    constraint: str
    ids: GivenIds | None
    since: int | None

    @property
    def named(self) -> set[JobId]:
        """The jobs that were asked for one by one, each of which gets a story of its own."""
        spans = [span for span in (self.ids.spans if self.ids else ()) if span[2] - span[1] < _MOST_NAMED]
        jobs = {(cluster, proc) for cluster, first, last in spans[: _MOST_NAMED + 1] for proc in range(first, last + 1)}
        return jobs if len(jobs) <= _MOST_NAMED else set()


class Reading(NamedTuple):
    """`idle` are some of the idle jobs, whose stories wait for their verdicts. `gap` says why jobs may be missing."""

    cases: list[Case]
    idle: list[JobId]
    gap: Gap | None = None


class _Groups:
    def __init__(self, schedd: Schedd, asked: Asked) -> None:
        self._schedd, self._by_cluster, self._named = schedd, asked.ids is not None, asked.named
        self.now, self._reader = int(time.time()), TextReader()
        self.cases: dict[Hashable, Case] = {}
        self.examples: dict[Hashable, Ad] = {}
        # Of each cluster: the jobs that were seen, the number that were submitted, and when
        self.seen: set[JobId] = set()
        self.sizes: dict[int, tuple[int, int]] = {}

    @cached_property
    def policy(self) -> Policy:
        return read_policy(self._schedd)

    def _key(self, ad: Ad, found: Row, in_queue: bool) -> Hashable:
        is_running = in_queue and found["JobStatus"] == RUNNING and not is_dagman(found)
        deadline = is_running and near_deadline(found, self._reader.texts(ad), self.policy, self.now)
        return self._by_cluster and id_of(found)[0], in_queue, deadline, story_key(found, self.now)

    def add(self, ads: Iterable[Ad], in_queue: bool) -> None:
        for ad in ads:
            found = present(ad, KEY_NAMES)
            job = id_of(found)
            if job in self.seen:  # It has left the queue between the two questions.
                continue
            self.seen.add(job)
            self.sizes[job[0]] = time_in(found, "TotalSubmitProcs"), time_in(found, "QDate")
            if (
                in_queue
                and time_in(found, "JobStatus") in WAITING
                and (self._by_cluster or not loop_of(found, self.now))
            ):
                continue
            is_named = job in self._named
            key = job if is_named else self._key(ad, found, in_queue)
            if key not in self.cases:
                self.cases[key] = Case(self._schedd.name, found, in_queue, self.now, is_named=is_named)
            case = self.cases[key]
            case.add(found)
            if job <= case.id:
                case.ad, self.examples[key] = found, ad


def read_cases(schedd: Schedd, asked: Asked) -> Reading:
    groups = _Groups(schedd, asked)
    whole = schedd.query(asked.constraint, _WHOLE, _FEW + 1)
    # The schedd's policies for running jobs may read any attribute.
    has_running = len(whole) > _FEW or any(row(ad, ["JobStatus"])["JobStatus"] == RUNNING for ad in whole)
    of_policies = sorted(groups.policy.names()) if has_running else []
    if of_policies and len(whole) <= _FEW:
        whole = schedd.query(asked.constraint, [*_WHOLE, *of_policies], _FEW + 1)
    idle = [id_of(job) for ad in whole if time_in(job := present(ad, KEY_NAMES), "JobStatus") in WAITING]
    queued: Counter[int] = Counter()
    if len(whole) <= _FEW:
        groups.add(whole, in_queue=True)
    else:
        # The schedd counts the idle ones, which may be very many.
        others = f"!({IS_IDLE})" if asked.ids and not asked.named else f"!({IS_IDLE}) || ({loop_candidates()})"
        names = [*KEY_NAMES, *JOB_NAMES, "ShadowBday", *of_policies]
        for page in schedd.query_in_pages(all_of([asked.constraint, others]), names):
            groups.add(page, in_queue=True)
        waiting = all_of([asked.constraint, IS_IDLE])
        idle = [id_of(present(ad, KEY_NAMES)) for ad in schedd.query(waiting, KEY_NAMES, _MOST_NAMED)]
        groups.seen.update(idle if asked.named else ())
        for ad, count in (
            schedd.count(waiting, ["ClusterId", "TotalSubmitProcs", "QDate"]) if idle and asked.ids else ()
        ):
            job = present(ad, KEY_NAMES)
            groups.sizes[id_of(job)[0]] = time_in(job, "TotalSubmitProcs"), time_in(job, "QDate")
            queued[id_of(job)[0]] += 0 if asked.named else count
        whole = _whole_ads(schedd, [case.id for case in groups.cases.values()], of_policies)
    if asked.ids and not whole and not idle:
        _note_factories(schedd, asked.ids)
    try:
        missing = _read_history(schedd, asked, groups, queued)
    except NoAccessError:
        raise
    except DaemonError as error:
        missing = gap(schedd.name, "gave no history", str(error))
    by_id = {id_of(present(ad, ("ClusterId", "ProcId"))): ad for ad in whole}
    pairs = [(case, by_id.get(case.id, groups.examples[key])) for key, case in groups.cases.items()]
    return Reading(_in_depth(schedd, pairs, asked.since, lambda: groups.policy), idle, missing)


def read_idle_cases(schedd: Schedd, counts: Mapping[JobId, int], asked: Asked) -> list[Case]:
    """For the examples of some kinds of idle job, each with the number of jobs that it stands for."""
    pairs, named, now = [], asked.named, int(time.time())
    for ad in _whole_ads(schedd, list(counts)):
        case = Case(schedd.name, present(ad, KEY_NAMES), True, now)
        case.add(case.ad)
        case.count, case.is_named = counts[case.id], case.id in named
        pairs.append((case, ad))
    return _in_depth(schedd, pairs, asked.since, lambda: read_policy(schedd))


def _note_factories(schedd: Schedd, ids: GivenIds) -> None:
    """A cluster with late materialization can be in the queue while none of its jobs is."""
    names = ("ClusterId", "JobMaterializePauseReason")
    clusters = f"member(ClusterId, {literal(sorted(ids.whole_clusters)[:_MOST_NAMED])})"
    for ad in schedd.factories(clusters, names) if ids.whole_clusters else ():
        cluster, reason = row(ad, names).values()
        detail = f"it is paused: {safe_text(reason)}" if reason else "see `condor_q -factory`"
        note_gap(schedd.name, f"has yet to make jobs of cluster {cluster}", detail)


def _whole_ads(schedd: Schedd, jobs: Sequence[JobId], more: Sequence[str] = ()) -> list[Ad]:
    return schedd.query(exactly(jobs), [*_WHOLE, *more], len(jobs)) if jobs else []


def _read_history(schedd: Schedd, asked: Asked, groups: _Groups, queued: Counter[int]) -> Gap | None:
    """`queued` counts each cluster's idle jobs that `groups` has not seen."""
    is_bounded = asked.since is None

    def read(constraint: str, since: int, expected: int | None) -> int | None:
        wanted = all_of([asked.constraint, constraint])
        found = look_back(schedd, wanted, _WHOLE, max(since, asked.since or 0), expected, bounded=is_bounded)
        groups.add(found.ads, in_queue=False)
        return found.cut_at

    if asked.ids is None:
        return _cut_short(schedd, read(_HAS_FAILED, asked.since or groups.now - _LATELY, None), is_bounded)
    lacking, expected = _lacking(asked.ids.spans, groups, queued)
    if not lacking:
        return None
    if schedd.setting("HISTORY") is None:
        return gap(schedd.name, "keeps no history", "jobs that have left its queue cannot be told; set HISTORY there")
    cut_at, earliest = None, _earliest(schedd, lacking, groups)
    if expected is None and len(lacking) == 1:
        # Any one job of a cluster tells how many there were, and when they were submitted.
        cut_at = read(among(lacking), earliest, 1)
        lacking, expected = _lacking(asked.ids.spans, groups, queued) if lacking[0][0] in groups.sizes else ([], 0)
        earliest = _earliest(schedd, lacking, groups) if lacking else earliest
    if lacking:
        cut_at = read(among(lacking), earliest, expected)
    lacking = _lacking(asked.ids.spans, groups, queued)[0]
    # A cluster that is newer than the last record cannot have been lost.
    if (
        cut_at
        or not lacking
        or (earliest and all(cluster not in groups.sizes for cluster, _, _ in lacking) and not groups.seen)
    ):
        return _cut_short(schedd, cut_at, is_bounded)
    # Rotation may have taken them. To tell, the whole history must be read, so that is done only with a short one.
    is_short = len(schedd.history("true", ["ProcId"], DEPTH // 10)) < DEPTH // 10
    return missing_from(schedd, None, None, None, asked.ids) if is_short else None


def _lacking(spans: Iterable[Span], groups: _Groups, queued: Counter[int]) -> tuple[list[Span], int | None]:
    """The spans of ids that have jobs which were not seen, and how many records the history should have of them."""
    lacking: list[Span] = []
    expected: int | None = 0
    by_cluster: dict[int, list[int]] = {}
    for cluster, proc in groups.seen:
        by_cluster.setdefault(cluster, []).append(proc)
    ended = Counter(job[0] for case in groups.cases.values() if not case.in_queue for job in case.ids)
    for cluster, first, last in spans:
        size = groups.sizes.get(cluster, (0, 0))[0]
        wanted = min(last + 1, size or LAST_PROC) - first
        seen = sum(first <= proc <= last for proc in by_cluster.get(cluster, ())) + queued[cluster]
        if seen < wanted:
            lacking.append((cluster, first, last))
            is_known = expected is not None and (size or last < LAST_PROC)
            expected = (expected or 0) + wanted - seen + ended[cluster] if is_known else None
    return lacking, expected


def _earliest(schedd: Schedd, spans: Sequence[Span], groups: _Groups) -> int:
    """A time before which none of these jobs was submitted. A schedd numbers its clusters in order."""
    lowest = min(cluster for cluster, _, _ in spans)
    if lowest in groups.sizes:
        return groups.sizes[lowest][1]
    newest = [present(ad, ("ClusterId", "QDate")) for ad in schedd.history("true", ["ClusterId", "QDate"], _FEW)]
    return max((time_in(job, "QDate") for job in newest if time_in(job, "ClusterId") <= lowest), default=0)


def _cut_short(schedd: Schedd, cut_at: int | None, is_bounded: bool) -> Gap | None:
    if cut_at is None:
        return None
    remedy = (
        f"Give {spelled('since')}, as in 30d, to look further back, as far as" if is_bounded else "That is all that"
    )
    return gap(
        schedd.name,
        "had its history read only in part",
        f"jobs that ended before {zoned_time(cut_at)} are missing. {remedy} its HISTORY_HELPER_MAX_HISTORY allows",
    )


def _in_depth(
    schedd: Schedd, pairs: Sequence[tuple[Case, Ad]], since: int | None, policy: Callable[[], Policy]
) -> list[Case]:
    for case, ad in pairs:
        case.ad = present(ad, NAMES)
        case.now = time_in(case.ad, "ServerTime") or case.now
        case.rule = _triage_rule(case, ad) if case.status == HELD and case.in_queue else None
        texts = {name: stored(ad, name) for name in _POLICIES}
        case.policies = {name: safe_text(readable(text)) for name, text in texts.items() if text not in (None, "false")}
    largest = sorted(pairs, key=lambda pair: -pair[0].count)
    cases = [case for case, _ in largest]
    read_tries(schedd, cases, _MOST_IN_DEPTH, bounded=since is None)
    name_parents(schedd, cases)
    _read_under_way(schedd, [case for case in cases[:_MOST_IN_DEPTH] if has_failed(case.ad)])
    for case in [case for case in cases if is_dagman(case.ad)][:_MOST_DAGS]:
        read_dag(schedd, case, bounded=since is None)
    for case, ad in largest[:_MOST_IN_DEPTH]:
        if case.status == RUNNING and not case.dag:
            case.deadline = deadline_of(case, texts_of(ad), policy())
    for case in cases:
        if not is_dagman(case.ad):
            case.ad["Arguments"] = None
    return cases


def _read_under_way(schedd: Schedd, failed: Sequence[Case]) -> None:
    """A broken machine ends its jobs long before a sound one does, so those that still run are the comparison."""
    clusters = sorted({case.id[0] for case in failed if case.number("TotalSubmitProcs") != 1})
    wanted = f"JobStatus == {RUNNING} && member(ClusterId, {literal(clusters)})"
    ads = schedd.query(wanted, recent_run.NAMES, _MOST_IN_DEPTH) if clusters else []
    runs = [one for ad in ads if (one := recent_run.under_way(present(ad, recent_run.NAMES), int(time.time())))]
    for case in failed:
        case.under_way = [one for one in runs if one.job_id[0] == case.id[0]]


def _triage_rule(case: Case, ad: Ad) -> DefaultRule | None:
    rules = (rule for rule in DEFAULT_RULES if case.ad["HoldReasonCode"] in rule.hold_codes)
    return next((rule for rule in rules if classad().ExprTree(parse(rule.constraint).canonical).eval(ad) is True), None)
