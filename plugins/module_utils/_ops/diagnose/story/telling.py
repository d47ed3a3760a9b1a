"""From what was read about a job to its story."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...._model.job.status import ENDED, HELD, ON_A_MACHINE, RUNNING, WAITING, status_name
from ...._services.snapshot.recent import Recent
from .case import NOT_STARTED, RUNNING_RUN, Case, Telling, Try, sentences
from .dags import dag_result, dag_telling
from .ended import ended
from .held import held
from .restarting import restarting
from .result import Event, Story, ToldRun
from .running import running
from .timeline import timeline
from .waiting import Competition, waiting


def tell(
    case: Case, owner: str, changes: Sequence[Event], recent: Mapping[str, Recent], competition: Competition
) -> Story:
    main, again = _main(case, recent, competition), Telling() if case.dag else restarting(case)
    summary, advice, trouble = " ".join(filter(None, [main.summary, again.summary])), main.advice, main.trouble
    if again.trouble and case.status != HELD:
        advice, trouble = sentences(again.advice, advice), again.trouble
        if case.status in WAITING and not (case.verdict and case.verdict.name in ("never_matches", "refused")):
            # That there is room for it is no news: it will start, and end as before.
            lead = f"{case.subject} {case.say('keeps restarting, and is', 'keep restarting, and are')} idle now."
            summary, advice = f"{lead} {again.summary}", again.advice
    details = list(main.details)
    parent = int(case.number("DAGManJobId"))
    if parent:
        name = f"{case.parent_name} (job {parent}.0)" if case.parent_name else f"of job {parent}.0"
        summary += f" {case.say('It', f'Job {case.label}')} is the node {case.text('DAGNodeName')} of the DAG {name}."
    if routed := case.text("RoutedToJobId"):
        details.append(f"The job router runs it as job {routed}.")
    return {
        "id": "{}.{}".format(*case.id),
        "schedd": case.schedd,
        "owner": owner,
        "count": case.count,
        "state": status_name(case.status),
        "in_queue": case.in_queue,
        "trouble": trouble,
        "summary": summary,
        "details": details,
        "advice": sentences(advice),
        "runs": [_told(one) for one in case.tries if one.outcome != NOT_STARTED],
        "timeline": timeline(case, changes),
        "files": case.files(),
        "missing": case.missing,
        "node_of": f"{parent}.0" if parent else None,
        "dag": dag_result(case, case.dag) if case.dag else None,
    }


def _main(case: Case, recent: Mapping[str, Recent], competition: Competition) -> Telling:
    if case.dag and case.status in (RUNNING, *ENDED):
        return dag_telling(case, case.dag)
    if case.status == HELD:
        return held(case)
    if case.status in ON_A_MACHINE:
        return running(case)
    if case.status in ENDED:
        own = recent.get(case.schedd)
        return ended(case, own.runs if own and not own.lack else None)
    if case.status in WAITING:
        return waiting(case, recent, competition)
    return Telling(f"{case.subject} {case.say('has', 'have')} the status {case.status}, which we do not know.")


def _told(one: Try) -> ToldRun:
    run = one.run
    return {
        "machine": one.machine,
        "slot": run.slot,
        "start": run.start,
        "end": None if one.outcome == RUNNING_RUN else run.end,
        "outcome": one.outcome,
        "exit_code": run.exit_code,
        "exit_signal": run.exit_signal,
    }
