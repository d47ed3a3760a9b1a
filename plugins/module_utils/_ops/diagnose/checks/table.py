"""All checks, in the order in which they are made and their findings are shown."""

from __future__ import annotations

from dataclasses import make_dataclass

from . import (
    access,
    black_hole,
    clock_skew,
    daemon_down,
    daemon_frozen,
    daemon_gone,
    daemon_stale,
    downtime,
    group_quota,
    hold_storm,
    idle_running,
    job_cap,
    negotiation,
    never_matches,
    node_broken,
    node_closed,
    node_full,
    overload,
    restart_loop,
    schedd_closed,
    shadows,
    starving,
    stranded,
    stuck_removed,
    token,
    transfers,
    unused_cores,
    versions,
)
from .check import SharedLimits

CHECKS = {
    module.CHECK.name: module.CHECK
    for module in (
        daemon_down,
        daemon_frozen,
        daemon_gone,
        daemon_stale,
        access,
        negotiation,
        overload,
        transfers,
        black_hole,
        shadows,
        job_cap,
        restart_loop,
        hold_storm,
        never_matches,
        unused_cores,
        starving,
        stranded,
        idle_running,
        stuck_removed,
        group_quota,
        node_broken,
        node_full,
        node_closed,
        schedd_closed,
        downtime,
        clock_skew,
        versions,
        token,
    )
}
Thresholds = make_dataclass(
    "Thresholds", [], bases=(SharedLimits, *(check.limits for check in CHECKS.values() if check.limits)), frozen=True
)
