"""Less than a node that is closed: some of its GPUs, or a schedd to new submissions. Each says so in its ads."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .classad.evaluation import Attributes, string
from .slot import CLOSED_AT, CLOSED_BY, GPUS, GPUS_AT, GPUS_REASON, NO_REASON, REASON, Closing

# A closed schedd has the attributes of a closed node.
SCHEDD_NAMES = (REASON, CLOSED_BY, CLOSED_AT)


def device_ids(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)


def gpu_attributes(closed: Mapping[str, Closing]) -> dict[str, str | int]:
    return {
        GPUS: ",".join(closed),
        GPUS_REASON: "; ".join(f"{gpu}: {closing.why}" for gpu, closing in closed.items()),
        GPUS_AT: min(closing.at or 0 for closing in closed.values()),
    }


def closed_gpus(ad: Attributes) -> tuple[list[str], Closing] | None:
    """Those of a slot's startd."""
    ids = device_ids(string(GPUS.lower(), ad)) if GPUS.lower() in ad else []
    at = ad.get(GPUS_AT.lower(), "")
    if not ids:
        return None
    return ids, Closing(string(GPUS_REASON.lower(), ad) or NO_REASON, at=int(at) if at.isdecimal() else None)


def unplanned(losses: Mapping[str, float], ad: Attributes) -> dict[str, float]:
    """What a startd with this slot has lost, besides the GPUs that were closed."""
    ids, _ = closed_gpus(ad) or ((), None)
    lost = {name: size - (len(ids) if name == "gpus" else 0) for name, size in losses.items()}
    return {name: size for name, size in lost.items() if size > 0}


def schedd_closing(ad: Attributes) -> Closing | None:
    reason, by = (string(name.lower(), ad) for name in (REASON, CLOSED_BY))
    return Closing(reason, by or None) if reason else None
