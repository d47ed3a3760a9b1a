"""A DAG, from the ad of its DAGMan job and from the texts of DAGMan's files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import NamedTuple, Union

from .job.status import SCHEDULER_UNIVERSE
from .run import Ad, time_in

_COUNTS = ("Total", "Done", "Failed", "Futile", "Queued", "Ready", "Unready", "Prerun", "Postrun")
# What is read of a DAGMan's ad. Of its arguments, only the names of its DAG files are ever shown.
NAMES = (
    *("JobUniverse", "Cmd", "UserLog", "Iwd", "Arguments", "DAG_Status", "DAG_AdUpdateTime", "DAG_InRecovery"),
    *(f"DAG_Nodes{count}" for count in _COUNTS),
    *("DAG_JobsIdle", "DAG_JobsHeld", "DAGMan_MaxJobs", "DAGMan_MaxIdle", "DAGMan_MaxPreScripts"),
)
# Values of DAG_Status
ABORTED, CYCLE, HALTED = 3, 5, 6
_LOG_SUFFIX = ".dagman.log"
# In HTCondor's arguments, single quotes keep spaces, and two of them stand for one.
_DAG_ARGUMENT = re.compile(r"(?:^|\s)-dag\s+((?:'(?:[^']|'')*'|[^\s'])+)", re.IGNORECASE)
_NODE = r"(?P<node>\S{1,200})"
_HOW = r"(?P<how>failed with (?:status|signal) -?\d{1,10}|died on signal \d{1,3})"
_EVENTS = [
    re.compile(rf"(?P<part>PRE|POST) Script of (?:Job|[Nn]ode) {_NODE} (?:{_HOW}|completed successfully)"),
    re.compile(rf"Node {_NODE} (?P<part>job) proc \([\d.]+\) {_HOW}"),
    re.compile(rf"(?P<part>Retrying|Submitting) (?:HTCondor )?[Nn]ode {_NODE} (?P<how>)"),
]
_PARTS = {"PRE": "PRE script", "POST": "POST script", "job": "job"}
_RESCUE = re.compile(r"Writing Rescue DAG to .*(\.rescue\d{3})\.\.\.")
_DEFINES_A_NODE = ("JOB", "NODE", "FINAL", "SUBDAG")

Children = dict[Union[str, int], list[Union[str, int]]]


class Progress(NamedTuple):
    """Numbers of nodes. The `futile` ones can never run, and the `unready` ones wait for their parents."""

    total: int
    done: int
    failed: int
    futile: int
    queued: int
    ready: int
    unready: int
    prerun: int
    postrun: int

    @classmethod
    def of(cls, ad: Ad) -> Progress:
        return cls(*(time_in(ad, f"DAG_Nodes{count}") for count in _COUNTS))


class Throttle(NamedTuple):
    attribute: str
    limit: int
    counted: str


class DagmanLog(NamedTuple):
    """What failed last in each node that has not been tried again since, and the suffix of the rescue file."""

    failures: dict[str, str]
    rescue: str | None


def is_dagman(ad: Ad) -> bool:
    is_named = isinstance(ad["Cmd"], str) and "condor_dagman" in os.path.basename(ad["Cmd"])
    return ad["JobUniverse"] == SCHEDULER_UNIVERSE and (is_named or ad["DAG_NodesTotal"] is not None)


def dag_files(ad: Ad) -> list[str]:
    """As they were given to condor_submit_dag."""
    words = _DAG_ARGUMENT.findall(ad["Arguments"]) if isinstance(ad["Arguments"], str) else []
    return [re.sub(r"'((?:[^']|'')*)'", lambda quoted: quoted[1].replace("''", "'"), word) for word in words]


def stem_of_files(ad: Ad) -> str | None:
    """The path from which DAGMan names its own files, such as STEM.dagman.out."""
    log = ad["UserLog"]
    is_usual = isinstance(log, str) and os.path.isabs(log) and log.endswith(_LOG_SUFFIX)
    return str(log).removesuffix(_LOG_SUFFIX) if is_usual else None


def binding_throttles(ad: Ad) -> list[Throttle]:
    """Those that hold back nodes which are ready. To DAGMan, a held job is an idle one."""
    progress, waiting = Progress.of(ad), time_in(ad, "DAG_JobsIdle") + time_in(ad, "DAG_JobsHeld")
    used = [
        ("DAGMan_MaxJobs", progress.queued if progress.ready else 0, "nodes in the queue"),
        ("DAGMan_MaxIdle", waiting if progress.ready else 0, "idle or held jobs"),
        ("DAGMan_MaxPreScripts", progress.prerun, "PRE scripts"),
    ]
    return [Throttle(name, time_in(ad, name), what) for name, count, what in used if 0 < time_in(ad, name) <= count]


def parse_log(lines: Iterable[str]) -> DagmanLog:
    """From one run's part of a dagman.out. Nothing but nodes' names and numbers is taken from the text."""
    failures: dict[str, str] = {}
    rescue = submitting = None
    for line in lines:
        if "Job submit failed after" in line and submitting:
            failures[submitting] = "Its job could not be submitted"
        elif "Rescue DAG to" in line:
            rescue = found[1] if (found := _RESCUE.search(line)) else rescue
        elif "ode " in line or "Script of" in line:
            if not (event := next(filter(None, (pattern.search(line) for pattern in _EVENTS)), None)):
                continue
            submitting = event["node"] if event["part"] == "Submitting" else submitting
            if event["how"]:
                failures[event["node"]] = f"Its {_PARTS[event['part']]} {event['how']}"
            else:
                failures.pop(event["node"], None)
    return DagmanLog(failures, rescue)


def parse_children(lines: Iterable[str], total: int) -> Children | None:
    """Each node's children, from a DAG file. None unless it has all nodes itself, as it has not with a SPLICE.

    A number stands for a PARENT line, so that a line with 1,000 parents and as many children stays small.
    """
    children: Children = {}
    nodes = 0
    for number, words in enumerate(map(str.split, lines)):
        keyword = words[0].upper() if words else ""
        if keyword in ("SPLICE", "INCLUDE") or (words and words[-1].endswith("\\")):
            return None
        nodes += keyword in _DEFINES_A_NODE
        if keyword == "PARENT" and "CHILD" in (upper := [word.upper() for word in words]):
            children[number] = list(words[upper.index("CHILD") + 1 :])
            for parent in words[1 : upper.index("CHILD")]:
                children.setdefault(parent, []).append(number)
    return children if nodes == total else None


def descendants(node: str, children: Children) -> int:
    seen: set[str | int] = set()
    waiting: list[str | int] = [node]
    while waiting:
        new = [child for child in children.get(waiting.pop(), ()) if child not in seen]
        seen.update(new)
        waiting += new
    return sum(isinstance(one, str) for one in seen)
