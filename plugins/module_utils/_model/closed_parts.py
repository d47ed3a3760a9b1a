"""Less than a node that is closed: some of its GPUs, or a schedd to new submissions. Each says so in its ads."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .classad.evaluation import Attributes, string
from .slot import CLOSED_AT, CLOSED_BY, GPUS, GPUS_AT, GPUS_REASON, REASON, Closing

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


def schedd_closing(ad: Attributes) -> Closing | None:
    """It needs the bindings, as reading a slot does."""
    reason, by = (string(name.lower(), ad) for name in (REASON, CLOSED_BY))
    return Closing(reason, by or None) if reason else None
