"""The option `details`: what production teams look at to see what is wrong with a job."""

from __future__ import annotations

import os

from ..._base.rows import as_number
from .fields import DERIVED, Derived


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
