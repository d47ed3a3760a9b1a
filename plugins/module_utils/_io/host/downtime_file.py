"""The file in HTCondor's configuration by which a startd keeps a downtime. A stored format: see docs/formats.md."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..._base.errors import PoolOpsError
from ..._model.downtime import ADMITS, STATED, Downtime
from ..._model.slot import CANARY_START

_VERSION = 1
# It is read after the site's files, whose policy it builds on, and before the closing file, which replaces START.
DOWNTIME_FILE = "zzzy-poolops-downtime.conf"
# An attribute by which the slots show which text they have read
DIGEST = "PoolopsDowntimeDigest"
RUNTIME_KNOB, DUE = "POOLOPS_DOWNTIME_RUNTIME", "POOLOPS_DOWNTIME_DUE"
_HEADING = "# Written by poolops.htcondor.downtime; state: absent removes it."
# Each knob's default, and its value from the signal on
_WHEN_DUE = {
    "PREEMPT": ("false", "true"),
    # While this holds, the startd does not look at PREEMPT.
    "WANT_SUSPEND": ("false", "false"),
    # Unlike 0, this also ends the retirement of a peaceful shutdown.
    "MAXJOBRETIREMENTTIME": ("0", "-1"),
    "WANT_HOLD": ("false", "false"),
    "WANT_VACATE": ("true", "true"),
    "KILL": ("false", "time() >= {start}"),
}
_POLICY = "|".join(_WHEN_DUE)
# The knobs themselves, and those that win over them
POLICY_KNOB = re.compile(rf"(?:STARTD\.)?(?:SLOT(?:_TYPE_)?\d+_)?(STARTD_ATTRS|START|{_POLICY})(?:_VANILLA|_VM)?")
_PLAIN = ("STARTD_ATTRS", "START", *_WHEN_DUE)


def downtime_in(text: str, path: str) -> Downtime:
    try:
        facts = json.loads(re.findall(r"^# (\{.*)$", text, re.MULTILINE)[0])
        if facts["v"] > _VERSION:
            raise PoolOpsError(f"{path} is from a later release of poolops.htcondor; use that one.")
        start, signal, default = (int(facts[key]) for key in ("start", "signal", "default_runtime"))
        end = None if facts["end"] is None else int(facts["end"])
        return Downtime(start, signal, end, str(facts["reason"]), str(facts["runtime"]), default)
    except (ValueError, TypeError, LookupError):
        raise PoolOpsError(f"{path} is damaged. Remove it with state absent, and plan the downtime again.") from None


def downtime_in_force(folder: str) -> Downtime | None:
    path = Path(folder, DOWNTIME_FILE)
    with suppress(OSError, PoolOpsError):
        downtime = downtime_in(path.read_text("utf-8", "replace"), str(path))
        return downtime if downtime.is_in_force(time.time()) else None
    return None


def digest_in(text: str | None) -> str | None:
    """As the slots print it."""
    return next(iter(re.findall(rf"^{DIGEST} = (.*)$", text or "", re.MULTILINE)), None)


def downtime_text(downtime: Downtime, knobs: Iterable[str]) -> str:
    """`knobs` are the names in the site's configuration. Each line builds on whatever value the site's knob has."""
    facts = json.dumps({"v": _VERSION, **vars(downtime)})
    overriding = sorted(name for name in knobs if POLICY_KNOB.fullmatch(name) and name not in _PLAIN)
    attributes = {name: _escaped(text) for name, text in downtime.attributes().items()}
    attributes[STATED] = f"($({RUNTIME_KNOB}))"
    attributes[DIGEST] = f'"{hashlib.sha256(repr((facts, overriding)).encode()).hexdigest()[:16]}"'
    period = f"time() >= {downtime.signal}" + (f" && time() < {downtime.end}" if downtime.end else "")

    def setting(name: str) -> str:
        knob = POLICY_KNOB.findall(name)[0]
        if knob == "STARTD_ATTRS":
            return f"{name} = $({name}) {' '.join(attributes)}"
        if knob == "START":
            return f"{name} = ($({name}:true)) && MY.{ADMITS}"
        default, value = _WHEN_DUE[knob]
        return f"{name} = ifThenElse($({DUE}), {value.format(start=downtime.start)}, $({name}:{default}))"

    lines = [
        _HEADING,
        f"# {facts}",
        f"{RUNTIME_KNOB} = {_escaped(downtime.runtime)}",
        # The canaries of a closed node may try it before the downtime is over.
        f"{DUE} = {period} && !({CANARY_START})",
        *(f"{name} = {text}" for name, text in attributes.items()),
        *map(setting, _PLAIN),
        *(f"if defined {name}\n  {setting(name)}\nendif" for name in overriding),
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    """Any other $( would be expanded as a macro."""
    return text.replace("$", "$(DOLLAR)")
