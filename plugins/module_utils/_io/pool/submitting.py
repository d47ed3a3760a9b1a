"""Submitting jobs, from a child process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .bindings import htcondor
from .daemons import Daemon
from .diagnosis import explained


def submit(schedd: Daemon, description: Mapping[str, str], variable: str, items: Sequence[str]) -> int:
    """Queue one job for each item, as the submit variable, in one transaction. Returns their cluster."""
    bindings = htcondor()
    with explained(schedd.address, "WRITE"):
        result = bindings.Schedd(schedd.location()).submit(
            bindings.Submit(dict(description)), itemdata=({variable: item} for item in items)
        )
    return int(result.cluster())
