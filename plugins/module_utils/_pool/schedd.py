"""A schedd, with the bindings' surprises taken out. It lives in a child process."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._classad.expressions import Expression, references
from .._classad.library import Ad, classad
from .._classad.values import evaluate, row
from .._rows import as_number
from .bindings import htcondor
from .daemons import Daemon
from .diagnosis import DaemonError, explained

# A group's own attributes, which hide a job's of the same name
_GROUP_ATTRIBUTES = {"id", "jobcount", "jobids", "servertime"}


@dataclass(frozen=True)
class Totals:
    """All that the schedd says about an action: it does not name the jobs."""

    done: int
    denied: int


class Schedd:
    def __init__(self, daemon: Daemon, timeout: float) -> None:
        self.name = daemon.name
        self._daemon = daemon
        # Waiting ends while there is still time to finish the jobs that are ready, and to report.
        self._patience = time.monotonic() + timeout * 0.7
        self._schedd = htcondor().Schedd(daemon.location())
        self._settings: Any = None

    def may_wait(self) -> bool:
        return time.monotonic() < self._patience

    def query(self, constraint: str, projection: Sequence[str], limit: int = -1) -> list[Ad]:
        """An empty projection asks for every attribute. Attributes that the named ones refer to come along."""
        with explained(self._daemon.address, "READ"):
            return list(self._schedd.query(constraint, list(projection), limit=limit))

    def total(self, constraint: str) -> int:
        """How many jobs match. No ad is sent, so this takes a tenth of the time of a query."""
        with explained(self._daemon.address, "READ"):
            [summary] = self._schedd.query(constraint, opts=htcondor().QueryOpt.SummaryOnly)
        return int(summary["Jobs"])

    def count(self, constraint: str, names: Sequence[str]) -> list[tuple[Ad, int]]:
        """Ads that have the named attributes, each with the number of jobs that it stands for."""
        # The schedd tests the constraint on the groups, which have only the attributes they were made from.
        needed = references(constraint)
        if needed is None or _GROUP_ATTRIBUTES & (needed | {name.lower() for name in names}):
            return [(ad, 1) for ad in self.query(constraint, [*names, "ProcId"])]
        projection = sorted({"jobstatus", *needed, *(name.lower() for name in names)})
        with explained(self._daemon.address, "READ"):
            groups = self._schedd.query(constraint, projection, opts=htcondor().QueryOpt.GroupBy)
        return [(ad, row(ad, ["JobCount"])["JobCount"]) for ad in groups]

    def history(
        self, constraint: str, projection: Sequence[str], limit: int = -1, stop: str | None = None, epochs: bool = False
    ) -> list[Ad]:
        """Finished jobs (or runs), last written first, up to but not including the first for which `stop` holds."""
        # The bindings of 24.0 take `since` as text only for a job id.
        read = self._schedd.jobEpochHistory if epochs else self._schedd.history
        with explained(self._daemon.address, "READ"):
            return list(read(constraint, list(projection), match=limit, since=stop and classad().ExprTree(stop)))

    def setting(self, name: str) -> str | None:
        """From the schedd's own configuration."""
        with explained(self._daemon.address, "READ"):
            if self._settings is None:
                self._settings = htcondor().RemoteParam(self._daemon.location())
            value = self._settings.get(name)
        return None if value in (None, "", "Not defined") else str(value)

    def history_cap(self) -> int:
        """How many records the schedd scans for one history query before it stops without a word."""
        setting = self.setting("HISTORY_HELPER_MAX_HISTORY")
        cap = as_number(evaluate(str(setting)))
        if cap is None:
            raise DaemonError(f"cannot tell how much history it shows: HISTORY_HELPER_MAX_HISTORY is {setting!r}")
        return int(cap)

    def edit(self, jobs: list[str] | str, name: str, value: Expression) -> None:
        """Set an attribute on a list of ids, or by constraint. Returning proves nothing: read the jobs back."""
        with explained(self._daemon.address, "WRITE"):
            self._schedd.edit(jobs, name, value.text)

    def act(self, action: str, ids: list[str], reason: str, subcode: int = 0) -> Totals:
        if action == "Hold":
            # The schedd pastes a hold reason, and no other, between quotes as it is.
            reason = reason.replace('"', '\\"')
        with explained(self._daemon.address, "WRITE"):
            # A reason is only kept as part of a tuple.
            reply = self._schedd.act(getattr(htcondor().JobAction, action), ids, (reason, subcode))
        return Totals(reply["TotalSuccess"], reply["TotalPermissionDenied"])
