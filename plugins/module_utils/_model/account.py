"""The settings of a user or an accounting name, and their values in words."""

from __future__ import annotations

from typing import Any

FACTOR, CEILING, FLOOR = ON_NEGOTIATORS = ("priority_factor", "ceiling", "floor")
ACCESS, MAX_RUNNING = ON_SCHEDDS = ("access", "max_running")


def shown(kind: str, value: Any) -> str:
    if kind != ACCESS:
        return "none" if value is None else f"{value:,.15g}"
    if value is None:
        return "no record"
    return "enabled" if value["enabled"] else f"disabled ({value['reason']})" if value["reason"] else "disabled"


def described(kind: str, before: Any, after: Any) -> str:
    """ceiling none -> 40"""
    return f"{kind} {shown(kind, before)} -> {shown(kind, after)}"
