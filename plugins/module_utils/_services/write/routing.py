"""What a write means for a job that a job router has routed. The router runs a copy, whose status the job mirrors."""

from __future__ import annotations

import re

from ..._model.matching.foresight import Consequence
from .actions import HOLD, RELEASE, REMOVE, Action
from .job import Job

ROUTED = "routed"


def copy_of(job: Job) -> str | None:
    """A job keeps the id of its last copy when the router gives it back."""
    return _job_id(job, "RoutedToJobId") if job.text("Managed") == "External" else None


def original_of(job: Job) -> str | None:
    return _job_id(job, "RoutedFromJobId")


def _job_id(job: Job, name: str) -> str | None:
    return job.text(name) if re.fullmatch(r"\d{1,10}\.\d{1,10}", job.text(name), re.ASCII) else None


def only_a_mirror(job: Job) -> str | None:
    """Why a job cannot be released, restarted, vacated or suspended itself."""
    return (copy := copy_of(job)) and f"it is routed, and only mirrors the status of its copy {copy}; select that job"


def of_routing(job: Job, is_edited: bool, action: Action | None) -> list[Consequence]:
    if copy := copy_of(job):
        if action in (HOLD, REMOVE):
            return [Consequence(ROUTED, f"is routed, so the router removes its copy {copy}, whose run is lost")]
        if is_edited:
            return [Consequence(ROUTED, f"is routed, and the edit does not reach its copy {copy}, which is what runs")]
    elif original := original_of(job):
        start = f"is the routed copy of {original}"
        if action is REMOVE:
            return [Consequence(ROUTED, f"{start}, which stays in the queue and is routed anew")]
        if is_edited:
            return [Consequence(ROUTED, f"{start}, and a later copy will not have the edit", alarming=False)]
        if action in (HOLD, RELEASE):
            return [Consequence(ROUTED, f"{start}, which will show as {action.done} too", alarming=False)]
    return []
