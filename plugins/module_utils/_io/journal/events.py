"""What a change of a job's status is called, and the fields of its event, which are all that leaves a journal."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from operator import itemgetter

from ..._base.rows import Row, as_number
from ..._base.times import LAST_TIME, iso_time
from ..._model.job.status import (
    COMPLETED,
    HELD,
    ON_A_MACHINE,
    REMOVED,
    RUNNING,
    SUSPENDED,
    TRANSFERRING_OUTPUT,
    WAITING,
)
from ..._model.run import EVICTED, FAILED, STOPPED, Run, Use, amount, outcome_of_exit
from .ads import KeptAttributes, clipped, group_of, number, reason, string, text
from .records import Attributes

EVENTS = (
    *("submitted", "started", "completed", "evicted", "held", "released", "removed", "suspended", "resumed"),
    *("unexpected", "black_hole", "gap"),
)
_REQUESTS = {f"request_{kind}": f"request{kind}".encode() for kind in ("cpus", "memory", "disk", "gpus")}
NAMES = {
    *_REQUESTS.values(),
    *b"owner user accountinggroup acctgroup acctgroupuser".split(),
    *b"qdate jobstatus enteredcurrentstatus jobuniverse managed".split(),
    *b"shadowbday jobcurrentstartdate".split(),
    *b"remotehost lastremotehost jobruncount numjobreconnects lastsuspensiontime cumulativesuspensiontime".split(),
    *b"holdreason holdreasoncode holdreasonsubcode exitcode exitbysignal exitsignal jobsuccessexitcode".split(),
    *b"remoteusercpu remotesyscpu committedtime committedsuspensiontime".split(),
    *b"memoryusage residentsetsize imagesize diskusage".split(),
}
BLANK: Row = {
    **dict.fromkeys(
        ("id", "event", "time", "schedd", "job", "owner", "user", "group", "accounting_group", "host", "slot")
    ),
    **dict.fromkeys(("run_seconds", "queue_seconds", *_REQUESTS, "starts", "flags")),
}

_ACTIVE = (*WAITING, *ON_A_MACHINE)
# None for a change that is no event
_KINDS: dict[tuple[int | None, int | None], str | None] = {
    **{(old, new): None for old in WAITING for new in WAITING},
    **{(old, RUNNING): "started" for old in WAITING},
    **{(old, COMPLETED): "completed" for old in ON_A_MACHINE},
    **{(old, new): "evicted" for old in ON_A_MACHINE for new in WAITING},
    **{(old, HELD): "held" for old in _ACTIVE},
    **{(HELD, new): "released" for new in WAITING},
    **{(old, REMOVED): "removed" for old in (*_ACTIVE, HELD, COMPLETED)},
    (RUNNING, SUSPENDED): "suspended",
    (SUSPENDED, RUNNING): "resumed",
    (RUNNING, TRANSFERRING_OUTPUT): None,
}
_OUTCOMES = {"evicted": EVICTED, "held": STOPPED, "removed": STOPPED}
_requests_in = itemgetter(*_REQUESTS)
_USUAL_MEMORY = b"((ResidentSetSize + 1023) / 1024)"
_REMEMBERED = 1000


def kind_of(old: int | None, new: int | None) -> str | None:
    return _KINDS.get((old, new), "unexpected")


timestamp = lru_cache(maxsize=64)(iso_time)


@lru_cache(maxsize=64)
def epoch_of(time: str) -> int:
    """The reverse of `timestamp`."""
    return int(datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp())


@dataclass(frozen=True)
class Thresholds:
    """Seconds, and requests in their own units."""

    short: int = 60
    big_cpus: float = 16
    big_memory: float = 32 * 1024
    big_disk: float = 100 * 1024**2


class Describer:
    def __init__(self, names: KeptAttributes, thresholds: Thresholds) -> None:
        self._names = names
        self._thresholds = thresholds
        self.clock = 0
        # By the id of a cluster's ad: the names that a job must not have itself, and the fields that jobs share
        self._shared: dict[int, tuple[set[bytes], Row]] = {}

    def forget(self, cluster: Attributes) -> None:
        """A cluster's ad has changed or is gone."""
        self._shared.pop(id(cluster), None)

    def describe(
        self, kind: str, name: str, job: Attributes, cluster: Attributes, old: int | None, when: int | None
    ) -> Row:
        """The event, but for its `id`. Without `when`, it has the latest time seen."""
        if when is None or not 0 < when < LAST_TIME:
            when = self.clock
        elif when > self.clock:
            self.clock = when
        event = self._common(job, cluster).copy()
        event["event"], event["job"], event["time"] = kind, name, timestamp(when)
        event["schedd"] = _schedd(job.get(b"globaljobid"))
        flags = event["flags"] = event["flags"].copy()
        if kind == "submitted":
            return event
        began, run = when, None
        if kind == "started":
            event["slot"], event["host"] = _slot_and_host(job.get(b"remotehost") or cluster.get(b"remotehost"))
            event["run_seconds"] = 0
        elif old in ON_A_MACHINE:
            run = self._run(event, job, cluster, when)
            began = run.start
            event["slot"], event["host"] = (run.slot, run.slot.rpartition("@")[2]) if run.slot else (None, None)
            event["run_seconds"] = max(0, run.seconds)
            event["used_cpus"], event["used_memory"], event["used_disk"] = run.used  # type: ignore[misc]
        event["queue_seconds"] = max(0, began - (number(b"qdate", job, cluster) or began))
        if b"jobruncount" in job:
            # JobRunCount also counts each reconnect.
            starts = (number(b"jobruncount", job, cluster) or 0) - (number(b"numjobreconnects", job, cluster) or 0)
            event["starts"] = max(0, starts)
            if starts > 1:
                flags.append("restarted")
        if run and kind == "completed":
            event["exit_code"], event["exit_signal"] = run.exit_code, run.exit_signal
            if run.outcome == FAILED:
                flags.append("failed")
            if event["run_seconds"] < self._thresholds.short:
                flags.append("short")
        elif kind == "held":
            event["hold_reason"] = reason(b"holdreason", job, cluster)
            event["hold_code"] = number(b"holdreasoncode", job, cluster)
            event["hold_subcode"] = number(b"holdreasonsubcode", job, cluster) or 0
        return event

    def _common(self, job: Attributes, cluster: Attributes) -> Row:
        shared = self._shared.get(id(cluster))
        if shared and job.keys().isdisjoint(shared[0]):
            return shared[1]
        consulted = {b"owner", b"user", b"acctgroup", b"acctgroupuser"}
        owner, group = text(b"owner", job, cluster), None
        accounting_name = self._names.evaluate(b"accountinggroup", job, cluster, consulted)
        if isinstance(accounting_name, str):
            stated = text(b"acctgroup", job, cluster), text(b"acctgroupuser", job, cluster)
            group = group_of(clipped(accounting_name), *stated, owner)
        fields = {
            **BLANK,
            "owner": owner,
            "user": text(b"user", job, cluster),
            "group": group and group.partition(".")[0],
            "accounting_group": group,
            "queue_seconds": 0,
            "starts": 0,
            **{key: as_number(self._names.evaluate(name, job, cluster, consulted)) for key, name in _REQUESTS.items()},
        }
        if not (job.get(b"requestgpus") or cluster.get(b"requestgpus")):
            fields["request_gpus"] = 0
        limits = self._thresholds
        sizes = (
            ("request_cpus", limits.big_cpus),
            ("request_memory", limits.big_memory),
            ("request_disk", limits.big_disk),
        )
        fields["flags"] = ["big"] if any((fields[key] or 0) > limit for key, limit in sizes) else []
        if consulted.isdisjoint(job):
            if len(self._shared) > _REMEMBERED:
                self._shared.clear()
            self._shared[id(cluster)] = (consulted, fields)
        return fields

    def _run(self, event: Row, job: Attributes, cluster: Attributes, when: int) -> Run:
        """The run that the event ends, or interrupts."""
        outcome, code, signal = _OUTCOMES.get(event["event"]), None, None
        if event["event"] == "completed":
            if by_signal := (job.get(b"exitbysignal") or b"").lower() in (b"true", b"1"):
                signal = number(b"exitsignal", job, cluster)
            else:
                code = number(b"exitcode", job, cluster)
            outcome = outcome_of_exit(by_signal, code, number(b"jobsuccessexitcode", job, cluster))
        slot = _slot_and_host(job.get(b"remotehost") or cluster.get(b"remotehost"))[0]
        slot = slot or _slot_and_host(job.get(b"lastremotehost") or cluster.get(b"lastremotehost"))[0] or ""
        start = number(b"jobcurrentstartdate", job, cluster) or when
        whose = event["owner"], event["accounting_group"], event["schedd"]
        used = self._use(job, cluster)
        return Run(event["job"], start, when, slot, outcome, _requests_in(event), *whose, code, signal, used)

    def _use(self, job: Attributes, cluster: Attributes) -> Use:
        if job.get(b"memoryusage") == _USUAL_MEMORY:  # which needs no library
            memory: float | None = ((number(b"residentsetsize", job, cluster) or 0) + 1023) // 1024
        else:
            memory = as_number(self._names.evaluate(b"memoryusage", job, cluster, set()))
        busy = (number(b"committedtime", job, cluster) or 0) - (number(b"committedsuspensiontime", job, cluster) or 0)
        cpu = _real(job.get(b"remoteusercpu")) + _real(job.get(b"remotesyscpu"))
        return Use(round(cpu / busy, 2) if busy > 0 else None, memory, number(b"diskusage", job, cluster))


@lru_cache(maxsize=16)
def _schedd(start_of_id: bytes | None) -> str | None:
    return clipped(start_of_id.strip(b'"').decode(errors="replace")) if start_of_id else None


@lru_cache(maxsize=_REMEMBERED)
def _slot_and_host(value: bytes | None) -> tuple[str | None, str | None]:
    slot = string(value)
    return (slot, slot.rpartition("@")[2]) if slot else (None, None)


def _real(found: bytes | None) -> float:
    try:
        return amount(float(found or 0)) or 0
    except ValueError:
        return 0
