"""A schedd's global event log: the truth that tests hold journals and claims against."""

import json
from datetime import datetime


def events(pool, schedd):
    """Each event, with its `time` in epoch seconds."""
    text = (pool.folder / f"log/EventLog.{schedd.split('@')[0].upper()}").read_text(errors="replace")
    found = json.loads("[" + text[: text.rfind("\n}") + 2].replace("\n}\n{", "},{") + "]")
    for event in found:
        event["time"] = datetime.fromisoformat(event["EventTime"].replace("Z", "+00:00")).timestamp()
    return [event for event in found if "Cluster" in event]
