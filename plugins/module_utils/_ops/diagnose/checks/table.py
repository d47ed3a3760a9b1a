"""All checks, in the order in which they are made and their findings are shown."""

from __future__ import annotations

from dataclasses import make_dataclass

from . import (
    access,
    clock_skew,
    daemon_down,
    daemon_frozen,
    daemon_gone,
    daemon_stale,
    group_quota,
    hold_storm,
    job_cap,
    negotiation,
    never_matches,
    node_broken,
    node_closed,
    node_full,
    overload,
    shadows,
    token,
    transfers,
    unused_cores,
    versions,
)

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
        shadows,
        job_cap,
        hold_storm,
        never_matches,
        unused_cores,
        group_quota,
        node_broken,
        node_full,
        node_closed,
        clock_skew,
        versions,
        token,
    )
}
Thresholds = make_dataclass(
    "Thresholds", [], bases=tuple(check.limits for check in CHECKS.values() if check.limits), frozen=True
)
