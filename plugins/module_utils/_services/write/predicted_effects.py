"""What will become of a job after an edit or a change of state that the user asked for."""

from __future__ import annotations

import re

from ..._model.classad.evaluation import Attributes, number
from ..._model.classad.expressions import constant
from ..._model.job.status import HELD
from ..._model.matching import steps
from ..._model.matching.foresight import Consequence, Foresight
from ..._model.matching.policy import HOLD as HELD_AGAIN
from ..._model.matching.policy import REMOVE as REMOVED_TOO
from .actions import HOLD, RELEASE, REMOVE, RESUME, SUSPEND, VACATE, Action
from .edits import Edits
from .job import Job

ROUTED = "routed"
# What this module reads of a job that is released, and of one that is removed
USAGE = "MemoryUsage"
RELEASE_NAMES = (USAGE, "MemoryProvisioned")
REMOVAL_NAMES = ("OtherJobRemoveRequirements", "DAGManJobId")
BY_THE_MACHINE = (21, 34)
OUT_OF_MEMORY = 102


def copy_of(job: Job) -> str | None:
    """A job router runs a copy, whose status the job mirrors. A job that is given back keeps its last copy's id."""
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


def predicted_effects(
    foresight: Foresight, job: Job, edits: Edits, action: Action | None, reason: str, codes: Edits | None = None
) -> list[Consequence]:
    """`action` is None for a job that is only edited. `codes` replace those that a hold gives it."""
    found = [] if action is None else with_its_cluster(job, action.done)
    found += of_routing(job, bool(edits), action)
    if action is REMOVE:
        return found + _of_a_removal(job)
    if not job.ad:
        return found
    after = with_edits(job.ad, edits)
    if action is None:
        return found + _of_an_edit(foresight, job.ad, after)
    if action is HOLD:
        held = with_edits(steps.held(after, constant(reason).canonical), codes or {})
        removal = foresight.removal_on_hold(held, job.ad)
        return [*found, removal] if removal else found
    if action is RELEASE:
        idle = steps.released(after)
        return found + (foresight.in_the_queue(idle) or out_of_memory_again(job.ad, idle))
    step = {VACATE: steps.vacated, SUSPEND: steps.suspended, RESUME: steps.resumed}[action]
    return found + foresight.as_it_is(step(after))


def with_its_cluster(job: Job, done: str) -> list[Consequence]:
    text = f"is one part of a parallel job, so the rest of its cluster is {done} with it"
    return [Consequence(done, text, alarming=False)] if job.is_parallel else []


def with_edits(ad: Attributes, edits: Edits) -> Attributes:
    return steps.edited(ad, {name: edit.canonical for name, edit in edits.items()})


def out_of_memory_again(held: Attributes, idle: Attributes) -> list[Consequence]:
    if number("holdreasoncode", held) not in BY_THE_MACHINE or number("holdreasonsubcode", held) != OUT_OF_MEMORY:
        return []
    request = number("requestmemory", idle)
    needed = max(number(name.lower(), held) or 0 for name in RELEASE_NAMES)
    if request is None or request > needed:
        return []
    text = "will probably be held again: it ran out of memory, and asks for no more than it had or used"
    return [Consequence(HELD_AGAIN, text, certain=False)]


def _of_an_edit(foresight: Foresight, before: Attributes, after: Attributes) -> list[Consequence]:
    """What would have come anyway is not the edit's doing."""
    found = foresight.as_it_is(after)
    if found:
        anyway = foresight.as_it_is(before)
        return [consequence for consequence in found if consequence not in anyway]
    if steps.status(after) == HELD and (found := foresight.in_the_queue(steps.released(after))):
        effects = [consequence.effect for consequence in foresight.in_the_queue(steps.released(before))]
        return [
            consequence._replace(text=f"{consequence.text}, if it is released")
            for consequence in found
            if consequence.effect not in effects
        ]
    return []


def _of_a_removal(job: Job) -> list[Consequence]:
    if job.text("OtherJobRemoveRequirements"):
        return [Consequence(REMOVED_TOO, "takes other jobs with it, as DAGMan does the nodes of its DAG")]
    if job.values["DAGManJobId"] is not None:
        return [Consequence(REMOVED_TOO, "is a node of a DAG, which will count it as failed", alarming=False)]
    return []
