"""A job's story, as job_analysis_info returns it."""

from __future__ import annotations

from typing import Annotated, TypedDict

from ...._declare.results import Doc


class ToldRun(TypedDict):
    machine: Annotated[str, Doc("The host on which it ran.", sample="wn1.example.org")]
    slot: Annotated[str, Doc("The slot's name.")]
    start: Annotated[int, Doc("When it began, in epoch seconds.")]
    end: Annotated[int | None, Doc("When it ended, or null.")]
    outcome: Annotated[str, Doc("V(finished), V(failed), V(evicted), V(held), V(removed) or V(running).")]
    exit_code: Annotated[int | None, Doc("The code with which the job exited, or null.")]
    exit_signal: Annotated[int | None, Doc("The signal of which the job died by itself, or null.")]


class Event(TypedDict):
    time: Annotated[int, Doc("In epoch seconds.")]
    event: Annotated[str, Doc("What happened.", sample="Ran on wn1.example.org for 5 min, and was evicted")]


class Node(TypedDict):
    name: Annotated[str, Doc("The node's name. That of a sub-DAG's node has the sub-DAG's and a slash before it.")]
    state: Annotated[str, Doc("V(failed), V(held), V(restarting), V(idle), or V(sub-DAG).")]
    id: Annotated[str | None, Doc("The id of its job, or null if it has none.")]
    count: Annotated[int, Doc("For V(idle), the number of like jobs that it stands for; else 1.")]
    cause: Annotated[str, Doc("What is the matter with it.")]
    waiting: Annotated[int | None, Doc("How many nodes depend on it. Null unless the DAG's file was read.")]


class Dag(TypedDict):
    name: Annotated[str, Doc("The DAG's file.")]
    total: Annotated[int, Doc("The number of its nodes. Like the other numbers, it is as DAGMan last reported it.")]
    done: Annotated[int, Doc("Those that have succeeded.")]
    failed: Annotated[int, Doc("Those that have failed.")]
    queued: Annotated[int, Doc("Those that have jobs in the queue.")]
    ready: Annotated[int, Doc("Those that could be submitted.")]
    waiting: Annotated[int, Doc("Those that wait for their parents.")]
    futile: Annotated[int, Doc("Those that cannot run, since a node before them has failed.")]
    throttles: Annotated[list[str], Doc("The throttles that hold nodes back, such as V(DAGMan_MaxJobs).")]
    nodes: Annotated[
        list[Node], Doc("The nodes that are in trouble or wait for a slot, and the sub-DAGs; 1,000 at most.")
    ]


class Story(TypedDict):
    id: Annotated[str, Doc("The job's id. For a group of like jobs, that of its example.", sample="12.0")]
    schedd: Annotated[str, Doc("The schedd's name.")]
    owner: Annotated[str, Doc("The job's C(Owner), or its C(User) where two people have that name.")]
    count: Annotated[int, Doc("The number of jobs with a like story.")]
    state: Annotated[
        str, Doc("The name of its status, such as V(idle), V(running), V(held), V(completed) or V(removed).")
    ]
    in_queue: Annotated[bool, Doc("False for a job of the history.")]
    trouble: Annotated[
        str | None,
        Doc(
            "Null, or what is wrong. V(held), V(failed), V(restarting), V(doing_nothing), V(near_limit), V(lingering), "
            "V(starving), V(cannot_start), or V(stuck) for a DAG."
        ),
    ]
    summary: Annotated[
        str, Doc("The answer.", sample="Job 12.0 failed with exit code 3 after 5 min on wn1.example.org.")
    ]
    details: Annotated[list[str], Doc("The evidence, such as the use beside the request.")]
    advice: Annotated[str, Doc("What to do, with commands in backticks. Empty if there is nothing to do.")]
    runs: Annotated[
        list[ToldRun], Doc("The runs, oldest first; the last 1,000 at most. A try whose program never started is none.")
    ]
    timeline: Annotated[list[Event], Doc("Its submission, runs and holds, and the changes of the change log.")]
    files: Annotated[dict[str, str], Doc("The paths of its C(output), C(error) and C(log), which are never opened.")]
    missing: Annotated[list[str], Doc("What cannot be told, and why.")]
    node_of: Annotated[str | None, Doc("For a node of a DAG, the id of its DAGMan job; else null.")]
    dag: Annotated[Dag | None, Doc("For a DAGMan job, the state of its DAG; else null.")]
