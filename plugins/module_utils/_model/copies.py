"""Jobs that run as a copy of themselves: those that a job router has routed, and those of the grid universe.

Such an original only mirrors the status and the times of its copy. Where both are read, only the copy may be counted.
"""

from __future__ import annotations

from .job.status import ENDED, GRID_UNIVERSE
from .run import Ad

NAMES = (
    *("ClusterId", "ProcId", "GlobalJobId", "JobUniverse", "JobStatus", "Managed", "RemoteHost", "LastRemoteHost"),
    *("RoutedToJobId", "RoutedFromJobId", "SubmitterGlobalJobId"),
)
MAY_BE_AN_ORIGINAL = f"RoutedToJobId isnt undefined || JobUniverse =?= {GRID_UNIVERSE}"
IS_A_COPY = "RoutedFromJobId isnt undefined || SubmitterGlobalJobId isnt undefined"


def link_to_copy(ad: Ad) -> str | None:
    """For an original, a text that is among the `links_to_originals` of its copy. None for any other job.

    A job that the router has given back keeps its last copy's id, and may then run by itself.
    """
    if ad["RoutedToJobId"] is not None:
        has_had_a_slot = ad["RemoteHost"] is not None or ad["LastRemoteHost"] is not None
        is_given_back = ad["Managed"] == "Schedd" and ad["JobStatus"] not in ENDED
        if ad["Managed"] == "External" or not (has_had_a_slot or is_given_back):
            return f"{ad['ClusterId']}.{ad['ProcId']}>{ad['RoutedToJobId']}"
    return str(ad["GlobalJobId"]) if ad["JobUniverse"] == GRID_UNIVERSE else None


def links_to_originals(ad: Ad) -> list[str]:
    """A router names only the two ids, and not their schedds. Condor-C names the original in full."""
    links = [] if ad["SubmitterGlobalJobId"] is None else [str(ad["SubmitterGlobalJobId"])]
    if ad["RoutedFromJobId"] is not None:
        links.append(f"{ad['RoutedFromJobId']}>{ad['ClusterId']}.{ad['ProcId']}")
    return links
