"""One slot: what it runs, whether it takes more, and what it would offer if it were empty."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .._base.times import epoch_in
from .classad.evaluation import UNKNOWN, Attributes, string
from .downtime import ADMITS, DOWNTIME_NAMES, SLOTS, Downtime

# Attributes of a closed node's slots
CLOSED, REASON = "PoolopsClosed", "PoolopsClosedReason"
CLOSED_BY, CLOSED_AT, CANARY_USER = "PoolopsClosedBy", "PoolopsClosedAt", "PoolopsCanaryUser"
# Of a node with closed GPUs: their ids, each with its reason in one text, and the earliest time
GPUS, GPUS_REASON, GPUS_AT = GPU_NAMES = ("PoolopsClosedGPUs", "PoolopsClosedGPUsReason", "PoolopsClosedGPUsAt")
# The attribute that marks a job as a canary. Anybody can set it, but only the schedd sets User.
CANARY = "PoolopsCanary"
CANARY_START = f"TARGET.{CANARY} =?= true && TARGET.User =?= MY.{CANARY_USER}"

RESOURCES = ("cpus", "memory", "disk", "gpus")
SLOT_NAMES = (
    *("Name", "Machine", "SlotType", "PartitionableSlot", "DynamicSlot", "State", "Draining", "DrainReason", "Offline"),
    *("Requirements", "Start", "WithinResourceLimits", "MachineResources", "SlotBrokenReason"),
    *("EnteredCurrentState", "NumDynamicSlotsTime", "AssignedGPUs", "OfflineGPUs", *GPU_NAMES),
    *("GLIDEIN_Site", "IS_GLIDEIN", CLOSED, REASON, CLOSED_BY, CLOSED_AT, *DOWNTIME_NAMES),
    *(prefix + resource for resource in RESOURCES for prefix in ("", "TotalSlot", "BrokenSlot")),
)
# With the name of a resource after them, what a slot tells of it
OF_A_RESOURCE = ("totalslot", "brokenslot", "assigned", "offline")
# The kind of a slot that has no ad, and is made up from the configuration of its node
UNSEEN = "Unseen"
NO_REASON, UNFIT = "no reason given", "START is an error, or a health check fails"
_ADMITS = ADMITS.lower()
_UNCLAIMED = {"state": '"Unclaimed"', "activity": '"Idle"', "numdynamicslots": "0"}
# A job that lacks an attribute such as MemoryUsage would find that of the job which runs there now.
_OF_THE_CLAIM = ("remoteowner", "remoteuser", "accountinggroup", "jobid", "memoryusage", "imagesize", "diskusage")
_REAL = re.compile(r"-?\d+(\.\d*)?(E[+-]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Closing:
    """Why a node is closed, by whom, since which epoch time, and whose canaries it admits."""

    reason: str
    by: str | None = None
    at: int | None = None
    canary_user: str | None = None

    @property
    def why(self) -> str:
        return f"{self.reason} (by {self.by})" if self.by else self.reason


class ClosedGpus(NamedTuple):
    """Those of a startd. `why` names each with its reason, and `at` is the earliest time."""

    ids: tuple[str, ...]
    why: str
    at: int | None


# Some versions print =?= as "is".
_CANARY_START = CANARY_START.replace("=?=", "(=[?]=|is)")

# On a host without the bindings, condor_status evaluates these for each slot.
# The reason comes last, because it may hold a tab.
COLUMNS = {
    "name": "Name",
    "machine": "Machine",
    "state": "State",
    "activity": "Activity",
    "job": "JobId",
    "global_job": "GlobalJobId",
    "owner": 'replaceall("[[:cntrl:]]", RemoteUser ?: "", " ")',
    "job_start": "JobStart",
    "start_is_ours": f'regexp("^(false|{_CANARY_START})$", unparse(Start))',
    # Evaluated with no job. It holds for every job only if START reads nothing from jobs.
    "start_fails": "isError(Start) || !Start",
    "start_reads_job": 'unresolved(Start) != ""',
    # A drain or a shutdown puts this in the place of the slot's whole policy.
    "stopped": 'unparse(Requirements) == "false"',
    # On 25.x a broken slot has text as its Requirements, and a failed health check is a clause of them.
    "unfit": r'isString(Requirements) || (regexp("\bHealthy\b", unparse(Requirements)) && !Healthy)',
    "draining": "Draining",
    "drain_id": "DrainingRequestId",
    "drain_reason": 'replaceall("[[:cntrl:]]", DrainReason ?: "", " ")',
    "closed": CLOSED,
    "closed_by": f'{CLOSED_BY} ?: ""',
    "closed_at": CLOSED_AT,
    "canary_user": f'{CANARY_USER} ?: ""',
    "reason": REASON,
}


@dataclass(frozen=True)
class Drain:
    """A request of condor_drain or of the defrag daemon. While it lasts, its own START replaces the node's."""

    id: str
    reason: str


def stop_reason(drain: Drain | None) -> str:
    return f"draining: {drain.reason}" if drain else "the startd is shutting down"


@dataclass(frozen=True)
class RunningJob:
    id: str
    owner: str | None
    started: int | None


class Rounding(NamedTuple):
    """A startd's MODIFY_REQUEST_EXPR_ for each resource. Unless it `is_forced`, it gives way where it does not fit."""

    expressions: tuple[tuple[str, str], ...]
    is_forced: bool = False

    @property
    def asked_of_slots(self) -> list[str]:
        names = (name.lower() for _, text in self.expressions for name in re.findall(r"[A-Za-z_]\w*(?![\w(.])", text))
        return [name for name in names if not name.startswith("request")]


USUAL_ROUNDING = Rounding(
    (
        ("cpus", "quantize(RequestCpus,{ 1 })"),
        ("memory", "quantize(RequestMemory,{ 128 })"),
        ("disk", "quantize(RequestDisk,{ 1024 })"),
    )
)


class Slot(NamedTuple):
    """`job` is None on a slot that runs none, and `closing` on one that we have not closed.

    `start_is_ours` says that START is one that a closing file sets. `accepts` leaves canaries aside, and is None where
    it depends on the job in a way that cannot be told from here. `broken` is the reason. `ad` is empty unless the slot
    comes from a collector. One dynamic slot stands for as many as are `alike`. One that is `away` is known only from
    the notice of its node's `downtime`.
    """

    machine: str
    name: str = ""
    kind: str = "Static"
    state: str = ""
    job: RunningJob | None = None
    closing: Closing | None = None
    drain: Drain | None = None
    start_is_ours: bool = False
    stopped: bool = False
    broken: str | None = None
    accepts: bool | None = None
    offline: bool = False
    glidein: bool = False
    ad: Attributes = {}  # noqa: RUF012 - A mapping of this type is never changed.
    alike: int = 1
    rounding: Rounding = USUAL_ROUNDING
    closed_gpus: ClosedGpus | None = None
    downtime: Downtime | None = None
    away: bool = False

    @classmethod
    def from_ad(cls, ad: Attributes) -> Slot:
        """From the texts of SLOT_NAMES. Only HTCondor can tell whether START is false or an error for every job."""
        state, closing, drain = string("state", ad), None, None
        if ad.get("poolopsclosed") == "true":
            reason, by, user = (string(name.lower(), ad) for name in (REASON, CLOSED_BY, CANARY_USER))
            closing = Closing(reason or NO_REASON, by or None, epoch_in(ad.get(CLOSED_AT.lower(), "")), user or None)
        if ad.get("draining") == "true" or state == "Drained":
            drain = Drain("", string("drainreason", ad) or NO_REASON)
        flagged = (kind for kind in ("Partitionable", "Dynamic") if ad.get(f"{kind.lower()}slot") == "true")
        downtime = Downtime.from_ad(ad)
        return cls(
            string("machine", ad),
            string("name", ad),
            string("slottype", ad) or next(flagged, "Static"),
            state,
            closing=closing,
            drain=drain,
            stopped=ad.get("requirements") == "false",
            broken=string("slotbrokenreason", ad) or None,
            offline=ad.get("offline") == "true",
            glidein="glidein_site" in ad or ad.get("is_glidein") == "true",
            ad=ad,
            closed_gpus=_closed_gpus(ad),
            downtime=downtime,
            accepts=False if downtime and downtime.is_in_force(time.time()) else None,
        )

    @classmethod
    def from_notice(cls, ad: Attributes) -> Slot:
        """What its node ran when the notice was sent, and whether it was closed, tells nothing of today."""
        slot = cls.from_ad(ad)
        empty = slot._emptied()
        return slot._replace(
            ad={**empty, "requirements": _usual_requirements(empty), "lastheardfrom": "0"},
            state="Unclaimed",
            closing=None,
            drain=None,
            stopped=False,
            accepts=False,
            alike=int(slot.figure(SLOTS.lower()) or 1),
            away=True,
        )

    @classmethod
    def from_columns(cls, found: Mapping[str, str]) -> Slot:
        """From the values of COLUMNS, as condor_status -af prints them."""
        holds = {name for name, text in found.items() if text == "true"}
        accepts: bool | None = not holds & {"stopped", "unfit", "start_is_ours"}
        if accepts and "start_fails" in holds:
            accepts = None if "start_reads_job" in holds else False
        drain = Drain(found["drain_id"], found["drain_reason"] or NO_REASON) if "draining" in holds else None
        closing = Closing(
            found["reason"], found["closed_by"] or None, epoch_in(found["closed_at"]), found["canary_user"] or None
        )
        return cls(
            machine=found["machine"],
            name=found["name"],
            state=found["state"],
            job=_job(found),
            closing=closing if "closed" in holds else None,
            start_is_ours="start_is_ours" in holds,
            stopped="stopped" in holds,
            broken=UNFIT if "unfit" in holds else None,
            accepts=accepts,
            drain=drain,
        )

    @property
    def closed_because(self) -> str | None:
        """None for a slot whose START, the site's or a drain's, decides which jobs it takes."""
        if self.accepts is not False:
            return None
        if self.closing and (self.start_is_ours or self.stopped):
            return self.closing.reason
        return stop_reason(self.drain) if self.drain or self.stopped else None

    @property
    def startd(self) -> str:
        return self.name.split("@", 1)[-1]

    @property
    def is_busy(self) -> bool:
        return self.state in ("Claimed", "Matched", "Preempting")

    @property
    def is_in_use(self) -> bool:
        """Wholly, or a partitionable slot in part."""
        return self.is_busy or any(
            (self.figure(name) or 0) < (self.figure(f"totalslot{name}") or 0) for name in ("cpus", "memory")
        )

    @property
    def is_closed(self) -> bool:
        return bool(self.closing or self.drain)

    def figure(self, name: str) -> float | None:
        """An attribute of its ad, by its name in lower case, if that is a plain number."""
        text = self.ad.get(name, "")
        return int(text) if text.isdigit() else float(text) if _REAL.fullmatch(text) else None

    @property
    def changed_at(self) -> float:
        """When it last got or lost a job."""
        return max(self.figure(name) or 0 for name in ("enteredcurrentstate", "numdynamicslotstime"))

    @property
    def losses(self) -> dict[str, float]:
        """By resource, what it cannot offer: devices that are offline, and what a broken dynamic slot has kept."""
        if not any(name.startswith(("offline", "brokenslot")) for name in self.ad):
            return {}
        lost = {name: self.figure(f"brokenslot{name}") or 0 for name in (*RESOURCES, *resources_of(self.ad))}
        # All slots of a startd name its offline devices. They are a static slot's loss only if they were its own.
        for name in lost:
            offline = _devices(self.ad, f"offline{name}")
            own = offline if self.kind == "Partitionable" else offline & _devices(self.ad, f"assigned{name}")
            lost[name] += len(own)
        return {name: size for name, size in lost.items() if size}

    def without_downtime(self) -> Slot:
        """As it is once that is over. A startd that shuts down for it will be back by then."""
        if self.downtime is None:
            return self
        ad = {**self.ad, _ADMITS: "true"}
        if self.stopped and not self.drain and self.downtime.is_in_force(time.time()):
            ad["requirements"] = _usual_requirements(ad)
        return self._replace(ad=ad, downtime=None, accepts=None)

    def when_mended(self) -> Attributes:
        """As `when_empty`, once it has back what it has lost."""
        ad = {**self._emptied(), "start": "true" if self.ad.get("start") == "error" else self.ad.get("start", "true")}
        for resource, lost in self.losses.items():
            has = self._replace(ad=ad).figure(resource) or 0
            ad[resource] = ad[f"totalslot{resource}"] = str(int(has + lost))
            if f"available{resource}" in ad:
                ad[f"available{resource}"] = UNKNOWN
        return {**ad, "requirements": _usual_requirements(ad)}

    def when_empty(self) -> Attributes:
        """Its ad once its jobs have ended, and it is open again."""
        return self._emptied() if self.is_closed or self.is_in_use else self.ad

    def _emptied(self) -> Attributes:
        empty = {**{name: text for name, text in self.ad.items() if name not in _OF_THE_CLAIM}, **_UNCLAIMED}
        # A partitionable slot's Memory is only what is left of it.
        for resource in {*RESOURCES, *resources_of(self.ad)}:
            if (total := self.figure(f"totalslot{resource}")) is not None:
                # A device that was set offline while the startd ran is still in the total.
                offline = _devices(self.ad, f"offline{resource}") & _devices(self.ad, f"assigned{resource}")
                empty[resource] = str(int(total) - len(offline))
            if f"available{resource}" in empty:
                devices = [name for name in device_names(self.ad, resource) if name in empty]
                empty[f"available{resource}"] = f"{{ {','.join(devices)} }}"
        # A closed node does not advertise the START that it will have again. A drain leaves START as it is.
        if self.closing or (self.drain and empty.get("start") == "false"):
            empty["start"] = f"MY.{_ADMITS}" if _ADMITS in empty else "true"
        # A slot shows false in place of its Requirements while it is drained, claimed or vacated.
        if self.is_closed or (self.stopped and self.is_busy) or "requirements" not in empty:
            empty["requirements"] = _usual_requirements(empty)
        return empty


def _usual_requirements(ad: Attributes) -> str:
    return " && ".join(f"MY.{name}" for name in ("start", "withinresourcelimits") if name in ad) or "true"


def _closed_gpus(ad: Attributes) -> ClosedGpus | None:
    if not (ids := _devices(ad, GPUS.lower())):
        return None
    why = string(GPUS_REASON.lower(), ad) or NO_REASON
    return ClosedGpus(tuple(sorted(ids)), why, epoch_in(ad.get(GPUS_AT.lower(), "")))


def _devices(ad: Attributes, name: str) -> set[str]:
    return set(re.findall(r"[^\s,]+", string(name, ad))) if name in ad else set()


class Startds:
    """When each startd started, by the ads of its static and partitionable slots.

    One that crashes cannot withdraw its dynamic slots, so a collector has them beside the new slots until they expire.
    """

    def __init__(self, whole_slots: Iterable[Attributes]) -> None:
        # Two hosts may use one name. The earlier start counts, so that no slot of either is taken for left behind.
        self._started = dict(sorted(filter(None, map(_started, whole_slots)), reverse=True))

    def is_left_behind(self, ad: Attributes) -> bool:
        name, started = _started(ad) or ("", 0)
        return started < self._started.get(name, 0)


def _started(ad: Attributes) -> tuple[str, int] | None:
    text = ad.get("daemonstarttime", "")
    return (ad.get("name", "").strip('"').split("@", 1)[-1], int(text)) if text.isdigit() else None


def resources_of(ad: Attributes) -> list[str]:
    return string("machineresources", ad).lower().split()


def device_names(ad: Attributes, resource: str) -> list[str]:
    """The attributes that describe each device that is not offline: GPUs_GPU_a1 for the GPU-a1 in AssignedGPUs."""
    offline = _devices(ad, f"offline{resource}")
    assigned = [one for one in re.findall(r"[^\s,]+", string(f"assigned{resource}", ad)) if one not in offline]
    return [f"{resource}_{re.sub(r'[^0-9a-z]', '_', device.lower())}" for device in assigned]


def _job(found: Mapping[str, str]) -> RunningJob | None:
    busy = found["state"] in ("Claimed", "Preempting") and found["activity"] != "Idle"
    if not busy and found["job"] == "undefined":
        return None
    ids = [found[name] for name in ("global_job", "job") if found[name] != "undefined"]
    return RunningJob(
        ids[0] if ids else f"the job on {found['name']}", found["owner"] or None, epoch_in(found["job_start"])
    )
