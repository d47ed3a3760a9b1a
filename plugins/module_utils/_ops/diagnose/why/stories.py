"""The stories of the selected jobs: what their schedds tell of them, joined with the verdicts on the idle ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ...._base.failures import Failure
from ...._declare.results import in_full
from ...._io.pool.daemons import Daemon
from ...._io.pool.pool import Pool
from ...._model.classad.values import row
from ...._model.job.id_sets import exactly
from ...._model.job.status import WAITING
from ...._model.owner import labels
from ...._services.snapshot.queues import Queue
from ...._services.snapshot.recent import Bounds, Recent, read_recent
from ...._services.snapshot.snapshot import Snapshot
from ..story.case import Case, JobId, Verdict, has_failed, safe_text, story_key
from ..story.competition import read_competition
from ..story.dags import CANNOT_START
from ..story.reading import Asked, Reading, read_cases, read_idle_cases
from ..story.result import Node, Story
from ..story.telling import tell
from ..story.timeline import our_changes
from ..story.waiting import Competition, competes
from .explaining import analysis_of
from .not_idle import NotIdle, read_not_idle
from .verdicts import Group
from .view import is_stuck, phrases

# Like jobs are looked for among these.
_LATELY = Bounds(window=7 * 86400, records=1000)


class Stories:
    """The schedds are asked as it is made. The slots are needed only if a job or a DAG's node `is_idle`."""

    def __init__(self, pool: Pool, schedds: Sequence[Daemon], asked: Asked) -> None:
        def read(daemon: Daemon) -> tuple[Reading, list[NotIdle]]:
            schedd = pool.connect(daemon)
            reading = read_cases(schedd, asked)
            is_wanted = asked.ids and any(case.in_queue for case in reading.cases)
            return reading, read_not_idle(schedd, asked.constraint) if is_wanted else []

        answers = pool.serve(schedds, read)
        self._pool, self._asked = pool, asked
        self._readings = {name: reading for name, (reading, _) in answers.items()}
        self._cases = [case for reading in self._readings.values() for case in reading.cases]
        self._competition = Competition()
        self.schedds = [schedd for schedd in schedds if schedd.name in answers]
        self.not_idle = [one for _, some in answers.values() for one in some]
        self._note_gaps()

    def _note_gaps(self) -> None:
        """Every schedd numbers its own jobs. That the others once had a job of this number too is no news."""
        has_them = {name for name, reading in self._readings.items() if reading.cases or reading.idle}
        for name, reading in self._readings.items():
            if reading.gap and self._asked.ids and not self._asked.ids.schedds and has_them and name not in has_them:
                self._pool.remarks += [text.removeprefix("Incomplete: ") for text in in_full([reading.gap])]
            elif reading.gap:
                self._pool.incomplete.extend([reading.gap])

    @property
    def is_idle(self) -> bool:
        return any(reading.idle for reading in self._readings.values())

    @property
    def _dags_with_idle_nodes(self) -> list[Case]:
        return [case for case in self._cases if case.dag and any(case.dag.jobs[status] for status in WAITING)]

    @property
    def needs_slots(self) -> bool:
        return self.is_idle or bool(self._dags_with_idle_nodes)

    def add_verdicts(self, snapshot: Snapshot, groups: Sequence[Group], queues: Mapping[str, Queue]) -> None:
        """`snapshot` has not asked the schedds yet. `groups` are the verdicts on the `queues` of its selection."""
        if self._dags_with_idle_nodes:
            self._judge_nodes(snapshot)
        if not (self._asked.ids and self.is_idle):
            return
        if any(group["count"] > 1 for group in groups):
            # To the matchmaker, jobs are alike whose stories are not.
            finer = _telling_apart(snapshot, "clusterid", "numshadowstarts", *(["procid"] if self._asked.named else []))
            if _counts(finer.replies.queues) != _counts(queues):
                queues = finer.replies.queues
                groups = analysis_of(finer, queues).groups
        verdicts = {(group["schedd"], _job_id(group["example"])): _verdict(group) for group in groups}
        counts = _counts(queues)
        for name, reading in self._readings.items():
            # These may have started meanwhile.
            own, named = counts.get(name, {}), self._asked.named
            counts[name] = {**{job: 1 for job in reading.idle if job in named or not own}, **own}
        asked = [schedd for schedd in self._pool.answering(self.schedds) if counts[schedd.name]]
        answers = self._pool.serve(
            asked, lambda one: read_idle_cases(self._pool.connect(one), counts[one.name], self._asked)
        )
        idle: dict[object, Case] = {}
        for case in (case for cases in answers.values() for case in cases):
            case.verdict = verdicts.get((case.schedd, case.id))
            said = case.verdict and (case.verdict.name, case.verdict.reason)
            key = (case.schedd, case.id if case.is_named else (case.id[0], said, story_key(case.ad, case.now)))
            if idle.setdefault(key, case) is not case:
                idle[key].count += case.count
        self._cases += idle.values()
        if competing := [case for case in idle.values() if competes(case)]:
            self._competition = read_competition(snapshot, queues, competing)

    def _judge_nodes(self, snapshot: Snapshot) -> None:
        for name in {case.schedd for case in self._dags_with_idle_nodes}:
            dags = {
                dagman: (case.dag, prefix)
                for case in self._dags_with_idle_nodes
                if case.dag and case.schedd == name
                for dagman, prefix in case.dag.prefixes.items()
            }
            [daemon] = (schedd for schedd in self.schedds if schedd.name == name)
            selection = f"member(DAGManJobId, {{{', '.join(map(str, dags))}}})"
            nodes = _telling_apart(snapshot, "dagmanjobid").edited(schedds=[daemon], selection=selection)
            groups = analysis_of(nodes, nodes.replies.queues).groups
            [names] = self._pool.run([partial(self._node_names, daemon, [_job_id(one["example"]) for one in groups])])
            if isinstance(names, Failure):
                self._pool.incomplete.add(name, "did not name the idle nodes", names.error)
                continue
            for group in groups:
                dagman, node = names.get(_job_id(group["example"]), (0, ""))
                if dagman in dags and all(one["id"] != group["example"] for one in dags[dagman][0].nodes):
                    dags[dagman][0].nodes.append(_idle_node(dags[dagman][1] + node, group))

    def _node_names(self, daemon: Daemon, jobs: Sequence[JobId]) -> dict[JobId, tuple[int, str]]:
        """In a child: the DAGMan job and the node's name of each."""
        names = ("ClusterId", "ProcId", "DAGManJobId", "DAGNodeName")
        ads = self._pool.connect(daemon).query(exactly(jobs), names, len(jobs)) if jobs else []
        rows = (row(ad, names).values() for ad in ads)
        return {(cluster, proc): (dagman, safe_text(node)) for cluster, proc, dagman, node in rows}

    def told(self, change_log: Path | None) -> list[Story]:
        """Those with trouble come first, and among them the largest groups."""
        cases = self._cases
        is_alone = len(self.schedds) == 1 and not self._pool.not_contacted
        for case in cases:
            case.label = "{}{}.{}".format("" if is_alone else f"{case.schedd}#", *case.id)
        called, changes, recent = labels(case.owner for case in cases), our_changes(change_log, cases), self._recent()
        stories = [
            (tell(case, called[case.owner], changes[id(case)], recent, self._competition), case) for case in cases
        ]
        if not self._asked.named:
            stories.sort(key=lambda pair: (not pair[0]["trouble"], -pair[1].count, pair[1].schedd, pair[1].id))
        else:
            stories.sort(key=lambda pair: (pair[1].schedd, pair[1].id))
        return [story for story, _ in stories]

    def _recent(self) -> dict[str, Recent]:
        """Idle jobs compete with those of every schedd. A failed job is compared with those of its own."""
        wanted = {case.schedd for case in self._cases if has_failed(case.ad) and not case.dag}
        schedds = [
            one for one in self._pool.answering(self.schedds) if one.name in wanted or any(map(competes, self._cases))
        ]
        outcomes = self._pool.run(
            [partial(lambda one: read_recent(self._pool.connect(one), _LATELY), one) for one in schedds]
        )
        return {one.name: found for one, found in zip(schedds, outcomes) if not isinstance(found, Failure)}


def _telling_apart(snapshot: Snapshot, *names: str) -> Snapshot:
    """One in which jobs that differ in these attributes are of different kinds."""
    return snapshot.edited(slots=snapshot.slots._replace(asked_of_jobs={*snapshot.slots.asked_of_jobs, *names}))


def _idle_node(name: str, group: Group) -> Node:
    lead = CANNOT_START if is_stuck(group) else f"It {phrases(group['verdict'], [group])[0]}"
    cause = f"{lead}. {group['reason']}"
    return {
        "name": name,
        "state": "idle",
        "id": group["example"],
        "count": group["count"],
        "cause": cause,
        "waiting": None,
    }


def _counts(queues: Mapping[str, Queue]) -> dict[str, dict[JobId, int]]:
    return {name: {kind.example: kind.count for kind in queue.kinds} for name, queue in queues.items()}


def _job_id(text: str) -> JobId:
    cluster, proc = text.split(".")
    return int(cluster), int(proc)


def _verdict(group: Group) -> Verdict:
    # Other jobs do not decide when one starts that waits for a downtime.
    name = "downtime" if group["cause"] == "downtime" else group["verdict"]
    return Verdict(name, phrases(group["verdict"], [group]), group["reason"], group["advice"], is_stuck(group))
