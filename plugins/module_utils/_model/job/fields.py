"""The keys of a listed job: attributes of its ad, and a few that are worked out from them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.rows import Row, as_number
from ..classad.kinds import EVERYTHING
from ..classad.library import Ad
from ..classad.values import row, unevaluated_row, visible_names
from .holds import hold_cause, hold_name
from .status import status_name

# As `_ended` below, for the schedd
ENDED = "(CompletionDate > 0) =?= true ? CompletionDate : EnteredCurrentStatus"


@dataclass(frozen=True)
class Derived:
    sources: tuple[str, ...]
    compute: Callable[..., Any]


def _ended(completed: object, entered_status: object) -> int | None:
    """A removed job has a CompletionDate of 0, or none."""
    times = [time for time in (completed, entered_status) if isinstance(time, (int, float)) and time > 0]
    return int(times[0]) if times else None


# These spellings are ours; any other case of them names an attribute of the ad.
DERIVED = {
    "id": Derived(("ClusterId", "ProcId"), "{}.{}".format),
    "status": Derived(("JobStatus",), status_name),
    "hold_name": Derived(("HoldReasonCode",), hold_name),
    "hold_cause": Derived(("HoldReason",), hold_cause),
}
DERIVED_IN_HISTORY = {**DERIVED, "ended": Derived(("CompletionDate", "EnteredCurrentStatus"), _ended)}


class Fields:
    def __init__(self, names: Sequence[str], derived: Mapping[str, Derived], evaluate: bool = True) -> None:
        self._evaluate = evaluate
        self._everything = EVERYTHING in names
        self.derived = {name: derived[name] for name in names if name in derived}
        self.plain = [name for name in names if name not in derived and name not in (EVERYTHING, "schedd")]
        self._keys = [name for name in dict.fromkeys(names) if name != EVERYTHING]
        sources = [source for field in self.derived.values() for source in field.sources]
        self.attributes = list(dict.fromkeys([*self.plain, *sources]))

    def projection(self) -> list[str]:
        """What to ask a schedd for; to it, an empty list means everything."""
        return [] if self._everything else self.attributes or ["ProcId"]

    def row(self, ad: Ad, schedd: str) -> Row:
        found = row(ad, self.attributes)
        computed = {name: field.compute(*map(found.get, field.sources)) for name, field in self.derived.items()}
        found.update(computed, schedd=schedd)
        asked = {key: found[key] for key in self._keys}
        if not self._evaluate:
            asked.update(unevaluated_row(ad, self.plain))
        if self._everything:
            values = row if self._evaluate else unevaluated_row
            asked.update(values(ad, [name for name in visible_names(ad) if name not in asked]))
        return asked


def output_name(out: object) -> str | None:
    """A job's Out without .stdout, or None if it keeps no output."""
    return out.removesuffix(".stdout") if isinstance(out, str) and out not in ("", os.devnull) else None


def _name(out: object) -> str | None:
    """The last part is the cluster's number."""
    name = output_name(out)
    if name is None:
        return None
    folder, slash, file = name.rpartition("/")
    return folder + slash + (file.rpartition("_")[0] or file)


def _machine(*hosts: object) -> str | None:
    return next((host.rpartition("@")[2] for host in hosts if isinstance(host, str) and host), None)


def _ratio(amount: object, divisor: object) -> float | None:
    top, bottom = as_number(amount), as_number(divisor)
    return round(top / bottom, 4) if top is not None and bottom else None


DETAILS = {
    "name": Derived(("Out",), _name),
    "hold_reason": Derived(("HoldReason",), lambda reason: reason),
    "hold_name": DERIVED["hold_name"],
    "matched_site": Derived(("MATCH_EXP_JOB_GLIDEIN_CMSSite",), lambda site: site),
    "machine": Derived(("RemoteHost", "LastRemoteHost"), _machine),
    "events": Derived(("ChirpCMSSWEvents",), as_number),
    "hours": Derived(("ChirpCMSSWElapsed",), lambda seconds: _ratio(seconds, 3600)),
    "events_per_second": Derived(("ChirpCMSSWEvents", "ChirpCMSSWElapsed"), _ratio),
}
