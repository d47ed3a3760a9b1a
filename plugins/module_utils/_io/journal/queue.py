"""The queue as one journal file describes it, and the events that its changes mean.

Events and their marks depend only on the file's bytes, not on how they were read, so reading again gives the same.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Optional

from ..._base.rows import Row
from ..._model.job.status import HELD, PREPARING, SPOOLING_INPUT, SUSPENDED
from .ads import number
from .events import Describer, kind_of
from .records import CREATED, DESTROYED, Attributes, Changes, Transaction

# The number of the transaction (or lone change of status) in the file, and of the event within it
Mark = tuple[int, int]

_STATUS, _ENTERED, _SHADOW = b"jobstatus", b"enteredcurrentstatus", b"shadowbday"
# The keys of jobs have no minus sign and do not begin with 0.
_ZERO, _MINUS = b"0-"
_SUBMITTED_HELD = 15
_GRID_UNIVERSE = 9
# An event waits for an attribute, such as its host, for at most so many transactions.
_MAX_STEPS_TO_WAIT = 200
# A transaction that changes more jobs than this is searched for alike changes.
_FEW = 4
_NO_CLUSTER: Attributes = {}


class _Pending:
    """An event that waits for an attribute, or behind one that does."""

    awaited: bytes | None = None
    when: int | None = None
    event: Row | None = None

    def __init__(self, mark: Mark, key: bytes, kind: str, old: int | None) -> None:
        self.mark, self.key, self.kind, self.old = mark, key, kind, old


class _SharedAd(dict[bytes, Optional[bytes]]):
    """The one ad of many alike jobs. A job gets its own copy before that is changed."""


class _Model:
    """One job's change, its ad before and after it, and its event. Jobs with the same ad and change copy these."""

    def __init__(self, change: Attributes, job: Attributes | None, changed_job: Attributes, event: Row) -> None:
        self.change, self.job, self.changed_job, self.event = change, job, _SharedAd(changed_job), event
        start, _, end = event["id"].rpartition(f"#{event['job']}#")
        self.start_of_id, self.end_of_id = f"{start}#", f"#{end}"


class Replica:
    def __init__(self, describer: Describer, origin: str) -> None:
        self.steps = 0
        self._describer = describer
        self._origin = origin
        self._jobs: dict[bytes, Attributes] = {}
        self._clusters: dict[bytes, Attributes] = {}
        self._loading: bytes | None = None
        self._pending: deque[_Pending] = deque()
        self._waiting: dict[bytes, _Pending] = {}

    def apply(self, transactions: Iterable[Transaction]) -> Iterator[tuple[Mark, Row]]:
        jobs, waiting, pending = self._jobs, self._waiting, self._pending
        for changes, committed in transactions:
            if committed:
                self.steps += 1
                self._loading = None
            gone: Iterable[bytes] = ()
            for key in changes:
                if key not in jobs:
                    gone = self._change_others(changes, committed)
                    break
            if len(changes) > _FEW:
                yield from self._change_many(changes, committed)
            else:
                count = 0
                for key, change in changes.items():
                    job = jobs.get(key)
                    if type(job) is dict and _STATUS not in change and DESTROYED not in change and key not in waiting:
                        job.update(change)
                    elif found := self._change_job(key, job, change, committed, count):
                        count += 1
                        if pending or found.event is None:
                            pending.append(found)
                        else:
                            yield found.mark, found.event
            for cluster in gone:
                self._describer.forget(self._clusters.pop(cluster, _NO_CLUSTER))
            if pending:
                yield from self.release(self.steps - _MAX_STEPS_TO_WAIT)

    def _change_others(self, changes: Changes, committed: bool) -> list[bytes]:
        """Applies and takes out what is not about jobs, and returns the clusters that are destroyed.

        A cluster's attributes may follow its jobs', and it is destroyed after them.
        """
        gone = []
        for key in [key for key in changes if key[0] == _ZERO or _MINUS in key]:
            change = changes.pop(key)
            self._change_cluster(key, change, committed)
            if DESTROYED in change and key.endswith(b".-1"):
                gone.append(key.lstrip(b"0").partition(b".")[0])
        return gone

    def _change_many(self, changes: Changes, committed: bool) -> Iterator[tuple[Mark, Row]]:
        """One command often does the same to thousands of alike jobs. One of each cluster is a model for the rest."""
        jobs, waiting, count, steps = self._jobs, self._waiting, 0, self.steps
        models: dict[bytes, _Model] = {}
        for key, change in changes.items():
            job, cluster = jobs.get(key), key.partition(b".")[0]
            model = models.get(cluster)
            if model and change == model.change and (job is model.job or job == model.job) and key not in waiting:
                jobs[key] = model.changed_job
                event = model.event.copy()
                name = event["job"] = key.decode()
                event["id"] = f"{model.start_of_id}{name}{model.end_of_id}"
                yield (steps, count), event
                count += 1
                continue
            before = change.copy(), job.copy() if type(job) is dict else job
            clock = self._describer.clock
            found = self._change_job(key, job, change, committed, count)
            # An event that has no time of its own gets the latest one seen.
            if self._describer.clock != clock:
                models.clear()
            if not found:
                continue
            count += 1
            if self._pending or found.event is None:
                self._pending.append(found)
                models.clear()
                continue
            if DESTROYED not in change:
                models[cluster] = _Model(*before, jobs[key], found.event)
            yield found.mark, found.event

    def release(self, up_to: int) -> Iterator[tuple[Mark, Row]]:
        """The events that are ready, in order. Those of steps `up_to` this one wait no longer."""
        while self._pending and (self._pending[0].event is not None or self._pending[0].mark[0] <= up_to):
            found = self._pending.popleft()
            yield found.mark, found.event or self._complete(found)

    def _change_cluster(self, key: bytes, change: Attributes, committed: bool) -> None:
        if key.endswith(b".-1"):
            cluster = key.lstrip(b"0").partition(b".")[0]
            if CREATED in change or cluster in self._clusters:
                self._clusters.setdefault(cluster, {}).update(change)
                self._describer.forget(self._clusters[cluster])
        if not committed and CREATED in change:
            self._loading = None

    def _change_job(
        self, key: bytes, job: Attributes | None, change: Attributes, committed: bool, count: int
    ) -> _Pending | None:
        found = None
        if type(job) is _SharedAd:
            job = self._jobs[key] = dict(job)
        if job is None:
            if change.pop(CREATED, None) is None:  # the job has left the queue
                return None
            self._jobs[key] = change
            if committed:
                found = _Pending((self.steps, count), key, "submitted", None)
            else:  # the snapshot with which a file begins
                self._loading = key
        elif _STATUS in change and not (key == self._loading and _STATUS not in job):
            self.steps += not committed
            if key in self._waiting:
                self._complete(self._waiting[key])
            found = self._change_status(key, job, change, (self.steps, count), committed)
        else:
            job.update(change)
            if key in self._waiting and (change.get(self._waiting[key].awaited or b"") or DESTROYED in change):
                self._complete(self._waiting[key])
        if found and found.awaited and DESTROYED not in change:
            self._waiting[key] = found
        elif found:
            self._complete(found)
        if DESTROYED in change:
            del self._jobs[key]
        return found

    def _change_status(
        self, key: bytes, job: Attributes, change: Attributes, mark: Mark, committed: bool
    ) -> _Pending | None:
        cluster = self._clusters.get(key.partition(b".")[0], _NO_CLUSTER)
        old, new = number(_STATUS, job, cluster), number(_STATUS, change, cluster)
        kind = None if old == new else kind_of(old, new)
        if old == HELD and kind == "released" and number(b"holdreasoncode", job, cluster) == SPOOLING_INPUT:
            kind = None
        if kind == "held" and _first_hold(job, change, cluster):
            kind = None
        found = _Pending(mark, key, kind, old) if kind else None
        if found and old == SUSPENDED and kind == "resumed":
            # The journal has no time for this, but the total of the job's suspensions has grown by this one.
            before, after = (number(b"cumulativesuspensiontime", ad, cluster) or 0 for ad in (job, change))
            found.when = (number(b"lastsuspensiontime", job, cluster) or 0) + max(0, after - before)
        job.update(change)
        if found and kind == "started" and not job.get(_SHADOW) and _gets_a_shadow(job, cluster):
            found.awaited = _SHADOW  # which comes with the host
        elif found and not committed and kind not in ("suspended", "resumed"):
            found.awaited = _ENTERED
        return found

    def _complete(self, found: _Pending) -> Row:
        key, kind = found.key, found.kind
        if found.awaited:
            self._waiting.pop(key, None)
        job, cluster = self._jobs[key], self._clusters.get(key.partition(b".")[0], _NO_CLUSTER)
        clock = b"qdate" if kind == "submitted" else b"lastsuspensiontime" if kind == "suspended" else _ENTERED
        name, when = key.decode(), found.when or number(clock, job, cluster)
        event = self._describer.describe(kind, name, job, cluster, found.old, when)
        event["id"] = f"{event['schedd']}#{name}#{self._origin}.{found.mark[0]}"
        if kind == "unexpected":
            event.update(from_status=found.old, to_status=number(_STATUS, job, cluster))
        found.event = event
        return event


def _first_hold(job: Attributes, change: Attributes, cluster: Attributes) -> bool:
    """A job that was submitted held gets that status only when it, or its cluster, has been prepared."""
    unprepared = number(_STATUS, job, _NO_CLUSTER) in (None, PREPARING)
    return unprepared and number(b"holdreasoncode", {**job, **change}, cluster) in (_SUBMITTED_HELD, SPOOLING_INPUT)


def _gets_a_shadow(job: Attributes, cluster: Attributes) -> bool:
    routed = (job.get(b"managed") or b"").lower() == b'"external"'
    return not routed and number(b"jobuniverse", job, cluster) != _GRID_UNIVERSE
