"""Whom a schedd knows. Its user records have that without a pass through the queue."""

from __future__ import annotations

from ..._base.rows import as_number
from ..._model.classad.values import row
from .bindings import htcondor
from .daemons import Daemon


def job_counts(schedd: Daemon) -> dict[str, int]:
    """In a child: the number of jobs of each user, as alice@example.org. Empty where user records cannot be read."""
    bindings = htcondor()
    client = bindings.Schedd(schedd.location())
    if not hasattr(client, "queryUserAds"):  # as in the bindings of 24.0
        return {}
    names = ["User", "NumJobs"]
    try:
        records = [row(ad, names) for ad in client.queryUserAds("true", names)]
    except bindings.HTCondorException:  # an older schedd, or one whose next query will fail with the cause
        return {}
    return {str(record["User"]): int(as_number(record["NumJobs"]) or 0) for record in records}
