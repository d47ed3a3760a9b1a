"""Hosts that end many jobs quickly and badly."""

from __future__ import annotations

import copy

from ..._base.rows import Row
from ..._model.run import EVICTED, FAILED, STOPPED
from ..._model.symptoms.black_holes import BlackHoleLimits, is_bad_end
from .events import BLANK, epoch_of

_MAX_OWNERS = 100
_OUTCOMES = {"evicted": EVICTED, "held": STOPPED}


class BlackHoles:
    """`hosts` is plain JSON, for the checkpoint. A host is named again only after a whole window without a bad end."""

    def __init__(self, limits: BlackHoleLimits, hosts: Row) -> None:
        self.hosts = copy.deepcopy(hosts)
        self._limits = limits
        self._swept = 0

    def watch(self, event: Row) -> Row | None:
        """The black_hole event that this one sets off."""
        limits = self._limits
        outcome = FAILED if "failed" in event["flags"] else _OUTCOMES.get(event["event"])
        if (
            not is_bad_end(outcome, event.get("hold_code"), got_nowhere=True)
            or not event["host"]
            or event["run_seconds"] >= limits.quick
        ):
            return None
        now = epoch_of(event["time"])
        if now - self._swept > limits.window:
            self._swept = now
            self.hosts = {
                name: host for name, host in self.hosts.items() if now - host["ends"][-1] <= 2 * limits.window
            }
        host = self.hosts.get(event["host"])
        if host is None or now - host["ends"][-1] > limits.window:
            host = self.hosts[event["host"]] = {"ends": [], "owners": {}, "named": False}
        host["ends"] = [end for end in (*host["ends"], now) if now - end <= limits.window][-limits.jobs :]
        owners = {**host["owners"], str(event["owner"]): now}
        recent = sorted((name for name in owners if now - owners[name] <= limits.window), key=owners.__getitem__)
        host["owners"] = {name: owners[name] for name in recent[-max(_MAX_OWNERS, limits.owners) :]}
        if host["named"] or not limits.are_reached(len(host["ends"]), recent):
            return None
        host["named"] = True
        reason = f"{limits.jobs} jobs of {len(recent)} owners ended quickly and badly within {limits.window} s"
        same = {key: event[key] for key in ("time", "schedd", "host")}
        own = {"id": f"{event['id']}#black_hole", "event": "black_hole", "flags": [], "owners": sorted(recent)}
        return {**BLANK, **same, **own, "reason": reason}
