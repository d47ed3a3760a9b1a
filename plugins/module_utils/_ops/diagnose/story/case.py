"""All that was read about one job, or about the example of a group of like ones."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...._base.human import count
from ...._base.redaction import without_secrets
from ...._base.rows import Row
from ...._base.texts import clip
from ...._model import dag, recent_run
from ...._model.job.holds import hold_cause
from ...._model.job.status import COMPLETED, ENDED, HELD, ON_A_MACHINE, REMOVED
from ...._model.job.triage_rules import DefaultRule
from ...._model.owner import Owner, domain_of
from ...._model.run import FAILED, Ad, Run, amount, outcome_of_exit, time_in
from ...._model.symptoms import idleness, restarts
from ...._services.changelog.words import id_ranges
from ...._services.write.marks import ATTEMPTS
from .result import Node

# What tells one story from another, and is therefore read of every job
KEY_NAMES = tuple(
    dict.fromkeys(
        [
            *("ClusterId", "ProcId", "Owner", "User", "Cmd", "QDate", "TotalSubmitProcs", "DAG_NodesTotal"),
            *("HoldReason", "HoldReasonSubCode", "ExitCode", "ExitBySignal", "ExitSignal", "JobSuccessExitCode"),
            *("RemoveReason", "MemoryUsage", "MemoryProvisioned", "RequestMemory", "DiskUsage", "RemoteHost"),
            *(
                "LastRemoteHost",
                "DAGManJobId",
                "DiskProvisioned",
                "RequestDisk",
                "AllowedExecuteDuration",
                *idleness.NAMES,
                *restarts.NAMES,
            ),
        ]
    )
)
NAMES = tuple(
    dict.fromkeys(
        [
            *(*KEY_NAMES, *recent_run.NAMES, *dag.NAMES, ATTEMPTS, "AccountingGroup", "DAGNodeName", "JobBatchName"),
            *("Out", "Err", "LastHoldReason", "ReleaseReason", "LeaveJobInQueue", "LastJobStatus", "JobMaxRetries"),
            *("DiskProvisioned", "GPUsMemoryUsage", "AllowedJobDuration", "AllowedExecuteDuration", "ServerTime"),
            *("TransferringInput", "TransferQueued", "GridResource", "RoutedToJobId", "ShouldTransferFiles"),
        ]
    )
)
# A job is near a limit once it uses this share of it.
NEARLY_ALL = 0.9
HELD_RUN, RUNNING_RUN, NOT_STARTED = "held", "running", "not_started"
_LONGEST_REASON = 1000
_MOST_RANGES = 8
_FIRST_VACATE_CODE = 1000

JobId = tuple[int, int]


class Try(NamedTuple):
    """A run, or an attempt at one. `outcome` is a Run's, or one of ours above.

    `code` is a hold's or an eviction's. A run that its job ended has one if a policy then held the job.
    """

    run: Run
    outcome: str
    code: int | None = None
    reason: str = ""

    @property
    def machine(self) -> str:
        return self.run.slot.rpartition("@")[2]

    @property
    def was_held(self) -> bool:
        """Also before its program started, as for a missing input file."""
        return self.outcome == HELD_RUN or (self.outcome == NOT_STARTED and 0 < (self.code or 0) < _FIRST_VACATE_CODE)


class Deadline(NamedTuple):
    """When a policy will have the job held or removed, if it goes on as it does."""

    at: int
    effect: str
    source: str


class Verdict(NamedTuple):
    """On an idle job. `phrases` are what is said of one such job and of several, as in "can never match"."""

    name: str
    phrases: tuple[str, str]
    reason: str
    advice: str
    is_stuck: bool


@dataclass
class DagCase:
    """`jobs` counts its nodes' jobs in the queue, by their status."""

    jobs: Counter[int] = field(default_factory=Counter)
    nodes: list[Node] = field(default_factory=list)
    # The DAGMan jobs of this DAG and of its sub-DAGs, each with what stands before its nodes' names
    prefixes: dict[int, str] = field(default_factory=dict)
    has_files: bool = False
    rescue: str | None = None


@dataclass
class Case:
    """`ids` may have fewer than `count` jobs, where the schedd has counted them."""

    schedd: str
    ad: Row
    in_queue: bool
    now: int
    count: int = 1
    ids: list[JobId] = field(default_factory=list)
    # Whether it was asked for by its own id
    is_named: bool = False
    # Of the whole group
    machines: Counter[str] = field(default_factory=Counter)
    most_memory: float = 0
    most_disk: float = 0
    tries: list[Try] = field(default_factory=list)
    # If it has failed, some runs of its cluster that are under way
    under_way: list[recent_run.RecentRun] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    # The texts of those of its policies that can run it again, by their attributes' names
    policies: dict[str, str] = field(default_factory=dict)
    rule: DefaultRule | None = None
    deadline: Deadline | None = None
    verdict: Verdict | None = None
    dag: DagCase | None = None
    parent_name: str = ""
    # With its schedd's name before it, where the pool has several
    label: str = ""

    @property
    def id(self) -> JobId:
        return id_of(self.ad)

    @property
    def status(self) -> int:
        return time_in(self.ad, "JobStatus")

    @property
    def owner(self) -> Owner:
        return Owner.of(self.ad["Owner"], self.ad["User"])

    @property
    def submitter(self) -> str:
        """The name under which the negotiator accounts for it."""
        group = self.ad["AccountingGroup"]
        return f"{group}@{domain_of(self.owner.user)}" if isinstance(group, str) else self.owner.user

    @property
    def subject(self) -> str:
        return f"Job {self.label}" if self.count == 1 else f"{count(self.count)} jobs"

    def say(self, of_one: str, of_several: str) -> str:
        return of_one if self.count == 1 else of_several

    def number(self, name: str) -> float:
        return amount(self.ad[name]) or 0

    def text(self, name: str) -> str:
        return safe_text(self.ad[name])

    def add(self, ad: Ad) -> None:
        """Count a job of the group, of which KEY_NAMES were read."""
        self.ids.append(id_of(ad))
        self.count = len(self.ids)
        if isinstance(slot := ad["RemoteHost"] or ad["LastRemoteHost"], str):
            self.machines[slot.rpartition("@")[2]] += 1
        self.most_memory = max(self.most_memory, amount(ad["MemoryUsage"]) or 0)
        self.most_disk = max(self.most_disk, amount(ad["DiskUsage"]) or 0)

    def command(self, name: str, *more: str) -> str:
        """A command for these jobs, in backticks. It never takes other jobs than held ones with the same codes."""
        words, remark = id_ranges(self.ids), ""
        if len(self.ids) < self.count or len(words) > _MOST_RANGES:
            words, remark = id_ranges([self.id]), " (and likewise for the others)"
            if self.status == HELD:
                clusters = sorted({cluster for cluster, _ in self.ids})
                words = list(map(str, clusters)) if len(clusters) <= _MOST_RANGES else ["--owners", self.owner.user]
                words += ["--hold-codes", str(time_in(self.ad, "HoldReasonCode"))]
                words += [f"--hold-subcodes={subcode}"] if type(subcode := self.ad["HoldReasonSubCode"]) is int else []
                remark = ""
        return f"`{shlex.join(['poolops', name, *words, *more, '--schedds', self.schedd])}`{remark}"

    def files(self) -> dict[str, str]:
        paths = {"output": self.ad["Out"], "error": self.ad["Err"], "log": self.ad["UserLog"]}
        folder = self.ad["Iwd"] if isinstance(self.ad["Iwd"], str) else ""
        return {
            role: safe_text(path if "://" in path else os.path.join(folder, path))
            for role, path in paths.items()
            if isinstance(path, str) and path not in ("", os.devnull)
        }


class Telling(NamedTuple):
    """One side of a story. The sentences of `summary` come first, and `details` after the timeline."""

    summary: str = ""
    details: tuple[str, ...] = ()
    advice: str = ""
    trouble: str | None = None


def sentences(*parts: str) -> str:
    """Each ends in a full stop, also after a command."""
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts if part)


def id_of(ad: Ad) -> JobId:
    return time_in(ad, "ClusterId"), time_in(ad, "ProcId")


def safe_text(value: object) -> str:
    """Without secrets, on one line, and without a full stop."""
    return (
        clip(" ".join(without_secrets(value).split()), _LONGEST_REASON).rstrip(". ") if isinstance(value, str) else ""
    )


def exit_of(ad: Ad) -> tuple[int | None, int | None]:
    """The code and the signal, of which one is None."""
    told = ad["ExitSignal" if ad["ExitBySignal"] else "ExitCode"]
    number = told if type(told) is int else None
    return (None, number) if ad["ExitBySignal"] else (number, None)


def has_failed(ad: Ad) -> bool:
    outcome = outcome_of_exit(ad["ExitBySignal"], ad["ExitCode"], amount(ad["JobSuccessExitCode"]))
    return ad["JobStatus"] == COMPLETED and outcome == FAILED


def starts_of(ad: Ad) -> int:
    """A schedd that restarts gives each running job a new shadow."""
    return max(0, time_in(ad, "NumShadowStarts") - time_in(ad, "NumJobReconnects"))


def is_near_its_limit(ad: Ad, resource: str) -> bool:
    """Of Memory or of Disk."""
    limit = amount(ad[f"{resource}Provisioned"]) or amount(ad[f"Request{resource}"])
    return bool(limit and (amount(ad[f"{resource}Usage"]) or 0) >= NEARLY_ALL * limit)


def story_key(ad: Ad, now: float) -> Hashable:
    """The same for jobs of which the same is to be told."""
    status = time_in(ad, "JobStatus")
    if dag.is_dagman(ad):
        return id_of(ad)
    loop = restarts.loop_of(ad, now)
    own: Hashable = None
    if status == HELD:
        own = time_in(ad, "HoldReasonCode"), repr(ad["HoldReasonSubCode"]), hold_cause(ad["HoldReason"])
    elif status == REMOVED:
        own = hold_cause(ad["RemoveReason"]), bool(starts_of(ad))
    elif status in ENDED:
        own = exit_of(ad), has_failed(ad), starts_of(ad) > 1
    elif status in ON_A_MACHINE:
        own = bool(idleness.idleness(ad, now)), is_near_its_limit(ad, "Memory"), is_near_its_limit(ad, "Disk")
    return Owner.of(ad["Owner"], ad["User"]), status, loop and loop.way, own
