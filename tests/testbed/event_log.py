"""A schedd's global event log: the truth that tests hold journals and claims against."""

import json
from datetime import datetime

_TRANSITIONS = {
    "SubmitEvent": "submitted",
    "ExecuteEvent": "started",
    "JobTerminatedEvent": "completed",
    "JobEvictedEvent": "evicted",
    "ShadowExceptionEvent": "evicted",
    "JobHeldEvent": "held",
    "JobReleaseEvent": "released",
    "JobAbortedEvent": "removed",
}


def events(pool, schedd):
    """Each event of a job, with its `time` in epoch seconds."""
    text = (pool.folder / f"log/EventLog.{schedd.split('@')[0].upper()}").read_text(errors="replace")
    found = json.loads("[" + text[: text.rfind("\n}") + 2].replace("\n}\n{", "},{") + "]")
    for event in found:
        event["time"] = datetime.fromisoformat(event["EventTime"].replace("Z", "+00:00")).timestamp()
    return [event for event in found if "Proc" in event]


def transitions(pool, schedd):
    """Pairs of a job's id and the watcher's name for what happened to it, by job and then by time."""
    found = [event for event in events(pool, schedd) if event["MyType"] in _TRANSITIONS]
    return by_job((f"{event['Cluster']}.{event['Proc']}", _TRANSITIONS[event["MyType"]]) for event in found)


def by_job(pairs):
    return sorted(pairs, key=lambda pair: pair[0])
