"""A schedd, with the bindings' surprises taken out. It lives in a child process."""

from __future__ import annotations

import io
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from ..._base.children import tell
from ..._base.rows import as_number
from ..._declare.results import Gap, gap
from ..._model.classad.expressions import Expression, TextReader, references
from ..._model.classad.library import Ad, classad
from ..._model.classad.values import evaluate, row
from .bindings import edit_by_ids, htcondor, remote_setting
from .daemons import Daemon
from .diagnosis import DaemonError, NoAccessError, explained
from .unreadable import UNREADABLE, Fetch, salvage


class Missing(NamedTuple):
    gap: Gap


def note_gap(source: str, cause: str, detail: str = "") -> None:
    """In a child of a Pool: as `pool.incomplete.add`."""
    tell(Missing(gap(source, cause, detail)))


# A group's own attributes, which hide a job's of the same name
_GROUP_ATTRIBUTES = {"id", "jobcount", "jobids", "servertime"}
_PAGE, _MAX_PAGES = 15_000, 10


class MissingJobError(DaemonError):
    """An edit named a job that has left the queue, so none of it was made."""


@dataclass(frozen=True)
class Totals:
    """All that the schedd says about an action: it does not name the jobs."""

    done: int
    denied: int


class Schedd:
    def __init__(self, daemon: Daemon, timeout: float) -> None:
        self.name = daemon.name
        self.daemon = daemon
        # Waiting ends while there is still time to finish the jobs that are ready, and to report.
        self._patience = time.monotonic() + timeout * 0.7
        self._deadline = time.monotonic() + timeout * 0.9
        # Called after each write that the schedd has answered
        self.after_write: Callable[[], object] = lambda: None
        self._schedd = htcondor().Schedd(daemon.location())

    def may_wait(self) -> bool:
        return time.monotonic() < self._patience

    def seconds_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @cached_property
    def start_time(self) -> int:
        """Asked of the schedd itself, since a collector may still have the ad of its last life."""
        bindings = htcondor()
        with explained(self.daemon.address, "READ"):
            ads = bindings.Collector(self.daemon.address).query(bindings.AdType.Schedd, "true", ["DaemonStartTime"])
        return max((int(as_number(row(ad, ["DaemonStartTime"])["DaemonStartTime"]) or 0) for ad in ads), default=0)

    def query(self, constraint: str, projection: Sequence[str], limit: int = -1) -> list[Ad]:
        """An empty projection asks for every attribute. Attributes that the named ones refer to come along."""
        return self._salvaging(partial(self._query, limit=limit), constraint, projection)

    def query_in_pages(self, constraint: str, projection: Sequence[str]) -> Iterator[list[Ad]]:
        """As `query`, in little memory: the bindings keep a whole answer, at 2 kB for a job with a dozen attributes.

        A job's page follows from its id, so each is seen once, however the queue changes meanwhile.
        """
        first = self.query(constraint, projection, _PAGE // 5)
        if len(first) < _PAGE // 5:
            yield first
            return
        first.clear()
        # Each query scans the whole queue, so a huge one gets larger pages and not more of them.
        pages = min(self.total(constraint) // _PAGE + 1, _MAX_PAGES)
        for page in range(pages):
            yield self.query(f"(ClusterId + ProcId) % {pages} == {page} && ({constraint})", projection)

    def _query(self, constraint: str, projection: Sequence[str], limit: int = -1) -> list[Ad]:
        with explained(self.daemon.address, "READ"):
            return list(self._schedd.query(constraint, list(projection), limit=limit))

    def _salvaging(self, fetch: Fetch, constraint: str, projection: Sequence[str]) -> list[Ad]:
        try:
            return fetch(constraint, projection)
        except NoAccessError:
            raise
        except DaemonError:
            ads, warning = salvage(fetch, constraint, projection)
        if warning:
            note_gap(self.name, "had unreadable jobs", warning)
        return ads

    def ids(self, constraint: str) -> list[tuple[int, int]]:
        return [(ad["ClusterId"], ad["ProcId"]) for ad in self._query(constraint, ["ClusterId", "ProcId"])]

    def factories(self, constraint: str, projection: Sequence[str]) -> list[Ad]:
        """The ads of clusters that use late materialization."""
        own = f"ProcId is undefined && JobMaterializeDigestFile isnt undefined && ({constraint})"
        with explained(self.daemon.address, "READ"):
            return list(self._schedd.query(own, list(projection), opts=htcondor().QueryOpt.IncludeClusterAd))

    def total(self, constraint: str) -> int:
        """How many jobs match. No ad is sent, so this takes a tenth of the time of a query."""
        with explained(self.daemon.address, "READ"):
            [summary] = self._schedd.query(constraint, opts=htcondor().QueryOpt.SummaryOnly)
        return int(summary["Jobs"])

    def count(self, constraint: str, names: Sequence[str]) -> list[tuple[Ad, int]]:
        """Ads that have the named attributes, each with the number of jobs that it stands for."""
        # The schedd tests the constraint on the groups, which have only the attributes they were made from.
        needed = references(constraint)
        if needed is None or _GROUP_ATTRIBUTES & (needed | {name.lower() for name in names}):
            return [(ad, 1) for ad in self.query(constraint, [*names, "ProcId"])]
        projection = sorted({"jobstatus", *needed, *(name.lower() for name in names)})
        try:
            with explained(self.daemon.address, "READ"):
                groups = self._schedd.query(constraint, projection, opts=htcondor().QueryOpt.GroupBy)
        except NoAccessError:
            raise
        except DaemonError:  # some job's ad may be unreadable
            return [(ad, 1) for ad in self.query(constraint, [*names, "ProcId"])]
        return [(ad, row(ad, ["JobCount"])["JobCount"]) for ad in groups]

    def history(
        self, constraint: str, projection: Sequence[str], limit: int = -1, stop: str | None = None, epochs: bool = False
    ) -> list[Ad]:
        """Finished jobs (or runs), last written first, up to but not including the first for which `stop` holds."""
        # The bindings of 24.0 take `since` as text only for a job id.
        read = self._schedd.jobEpochHistory if epochs else self._schedd.history

        def fetch(constraint: str, projection: Sequence[str]) -> list[Ad]:
            with explained(self.daemon.address, "READ"):
                return list(read(constraint, list(projection), match=limit, since=stop and classad().ExprTree(stop)))

        return self._salvaging(fetch, constraint, projection)

    def setting(self, name: str) -> str | None:
        """From the schedd's own configuration."""
        with explained(self.daemon.address, "READ"):
            value = remote_setting(self.daemon.location(), name)
        return None if value in (None, "", "Not defined") else str(value)

    def history_cap(self) -> int:
        """How many records the schedd scans for one history query before it stops without a word."""
        setting = self.setting("HISTORY_HELPER_MAX_HISTORY")
        cap = as_number(evaluate(str(setting)))
        if cap is None:
            raise DaemonError(f"cannot tell how much history it shows: HISTORY_HELPER_MAX_HISTORY is {setting!r}")
        return int(cap)

    def edit(self, ids: list[str], name: str, value: Expression) -> None:
        """Set an attribute of jobs such as 12.3, or of clusters such as 12.-1. Returning proves nothing."""
        with explained(self.daemon.address, "WRITE"):
            try:
                if ids[0].endswith(".-1"):
                    edit_by_ids(self.daemon.address, ids, name, value.text)
                else:
                    self._schedd.edit(ids, name, value.text)
            except htcondor().HTCondorException as error:
                if "nonexistent job" in str(error):
                    raise MissingJobError(str(error)) from None
                raise
        self.after_write()

    def edit_where(self, constraint: str, name: str, value: Expression) -> None:
        """As `edit`. The schedd tests the constraint on its whole queue, and it is an error if no job meets it."""
        with explained(self.daemon.address, "WRITE"):
            self._schedd.edit(constraint, name, value.text)
        self.after_write()

    def act(self, action: str, jobs: list[str] | str, reason: str, subcode: int = 0) -> Totals:
        """On a list of ids, or by a constraint, which the schedd tests on its whole queue."""
        if action == "Hold":
            # The schedd pastes a hold reason, and no other, between quotes as it is.
            reason = reason.replace('"', '\\"')
        with explained(self.daemon.address, "WRITE"):
            # A reason is only kept as part of a tuple.
            reply = self._schedd.act(getattr(htcondor().JobAction, action), jobs, (reason, subcode))
        self.after_write()
        return Totals(reply["TotalSuccess"], reply["TotalPermissionDenied"])


def submit(schedd: Daemon, description: Mapping[str, str], variable: str, items: Sequence[str]) -> int:
    """Queue one job for each item, as the submit variable, in one transaction. Returns their cluster."""
    bindings = htcondor()
    # The bindings of 24.0.24 fail on a description that has no queue statement, and print what they submit.
    with explained(schedd.address, "WRITE"), redirect_stdout(io.StringIO()):
        jobs = bindings.Submit(dict(description))
        jobs.setQArgs(f"{variable} in (replaced by the items)")
        result = bindings.Schedd(schedd.location()).submit(jobs, itemdata=({variable: item} for item in items))
    return int(result.cluster())


# The schedd puts these into each group's ad, over any that its jobs have.
GROUP_ATTRIBUTES = ("id", "jobcount", "jobids")
# The schedd tests the constraint on the jobs, and then again on the groups, which lack most attributes.
_IS_A_GROUP = "isString(JobIds) && isInteger(JobCount) && !(isString(GlobalJobId) && isString(Iwd))"


def alike_jobs(
    schedd: Schedd, constraint: str, names: Sequence[str]
) -> Iterator[tuple[dict[str, str], int, tuple[int, int]]]:
    """The texts of the named attributes and of those that they refer to, the number of jobs, and the lowest id.

    Two groups may have the same texts.
    """
    return ((texts, count, first) for texts, count, first, _ in alike_jobs_between(schedd, constraint, names))


def alike_jobs_between(
    schedd: Schedd, constraint: str, names: Sequence[str]
) -> Iterator[tuple[dict[str, str], int, tuple[int, int], tuple[int, int]]]:
    """As `alike_jobs`, with the highest id too."""
    try:
        with explained(schedd.daemon.address, "READ"):
            groups = schedd._schedd.query(
                f"({_IS_A_GROUP}) || ({constraint})", list(names), opts=htcondor().QueryOpt.GroupBy
            )
    except NoAccessError:
        raise
    except DaemonError:  # some job's ad may be unreadable
        yield from ((texts, 1, job, job) for texts, job in single_jobs(schedd, constraint, names))
        return
    reader = TextReader()
    while groups:  # each ad is freed once it is read
        texts = reader.texts(groups.pop())
        _, count, ids = (texts.pop(name, "") for name in GROUP_ATTRIBUTES)
        texts.pop("servertime", None)
        named = ids.strip('"').split()
        yield texts, int(count), _job_id(named[0]), _job_id(named[-1])


def _job_id(text: str) -> tuple[int, int]:
    cluster, proc = text.split(".")
    return int(cluster), int(proc)


def single_jobs(
    schedd: Schedd, constraint: str, names: Sequence[str]
) -> Iterator[tuple[dict[str, str], tuple[int, int]]]:
    """Each job's texts as its group has them, and its id. One that is partly unreadable has UNREADABLE too."""
    reader = TextReader()
    for ad in schedd.query(constraint, [*names, "ClusterId", "ProcId"]):
        texts = reader.texts(ad)
        texts.pop("servertime", None)
        job_id = (int(texts["clusterid"]), int(texts["procid"]))
        others = " ".join([UNREADABLE, *names, *texts.values()]).lower()
        yield {name: text for name, text in texts.items() if name in others}, job_id
