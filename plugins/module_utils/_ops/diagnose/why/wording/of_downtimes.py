"""The words for a job that waits for a downtime."""

from __future__ import annotations

from ....._base.human import duration, plural
from ..verdicts import Evidence
from .parts import Words, date, machines


def downtime(e: Evidence) -> Words:
    reason, advice = _told(e["downtime"])
    return f"It is held back by {reason}", advice


def besides(words: Words, e: Evidence) -> Words:
    """For a job that has another cause to wait."""
    reason, _ = _told(e)
    shorter = f" {_shorter(e)}" if e["runtime_that_fits"] else ""
    return f"{words[0]} It is also held back by {reason}", words[1] + shorter


def _told(e: Evidence) -> Words:
    period = f"from {date(e['start'])} {'until ' + date(e['end']) if e['end'] else 'with no end'}"
    others = f", and {plural(e['others'], 'other downtime')}" if e["others"] else ""
    reason = f"the downtime of {machines(e)} ({e['reason']}), {period}{others}."
    if e["runtime"] and (e["runtime_that_fits"] or not e["in_force"]):
        runtime = duration(e["runtime"])
        own = f"It states a runtime of {runtime}" if e["is_stated"] else f"It states no runtime, so counts as {runtime}"
        left = f"only {duration(e['runtime_that_fits'])} would fit" if e["runtime_that_fits"] else "no time is left"
        reason += f" {own}, and {left} before that."
    wait = "Wait: the nodes open by themselves at the end." if e["end"] else "Wait until the downtime is removed."
    return reason, f"{wait} {_shorter(e)}" if e["runtime_that_fits"] else wait


def _shorter(e: Evidence) -> str:
    where = f" in {e['attribute']}" if e["attribute"] else ""
    held = "; it is held if it runs longer" if e["attribute"] == "AllowedJobDuration" else ""
    return f"If it needs less than {duration(e['runtime_that_fits'])}, state its runtime{where}{held}."
