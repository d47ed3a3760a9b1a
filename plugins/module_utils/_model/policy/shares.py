"""How a negotiator divides the pool among groups, and how large it takes a concurrency limit to be.

Knobs have their names in upper case, and their values evaluated.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..._base.human import listed, number

NO_GROUP = "<none>"
# The value of CONCURRENCY_LIMIT_DEFAULT where a site has not set it
_UNLIMITED = 2308032
_ROUNDING = 1e-4


@dataclass
class Division:
    """`cores` has each group's quota with those of its subgroups, by its name in GROUP_NAMES."""

    cores: dict[str, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def divide(knobs: Mapping[str, str], pool: float) -> Division:
    """Static quotas are served first, and dynamic ones share the rest. Either kind is scaled down to fit."""
    division = Division()
    children: dict[str, dict[str, str]] = {"": {}}
    for group in sorted(knobs.get("GROUP_NAMES", "").replace(",", " ").split(), key=str.lower):
        parent = group.lower().rpartition(".")[0]
        if parent in children:
            children[parent].setdefault(group.lower(), group)
            children.setdefault(group.lower(), {})
        else:
            division.remarks.append(f"The negotiator would pass over {group}, since its parent is no group.")
    may_exceed = is_true(knobs, "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION")

    def share_out(parent: str, cores: float) -> float:
        groups = children[parent.lower()].values()
        static = {one: size for one in groups if (size := _number(knobs, f"GROUP_QUOTA_{one}")) is not None}
        dynamic = {one: _number(knobs, f"GROUP_QUOTA_DYNAMIC_{one}") or 0 for one in groups if one not in static}
        asked, shares = sum(static.values()), sum(dynamic.values())
        given = asked if may_exceed and cores > 0 else min(asked, cores)
        if given < asked:
            division.remarks.append(
                f"The quotas of {listed(list(static))} add up to {number(asked)} cores, and {parent or 'the pool'} has "
                f"{number(cores)}, so they are scaled down."
            )
        if shares > 1 + _ROUNDING:
            division.remarks.append(
                f"The dynamic quotas of {listed(list(dynamic))} add up to {number(shares)}, so they are scaled down."
            )
        rest = max(0, cores - given)
        for group in groups:
            own = static[group] * given / (asked or 1) if group in static else dynamic[group] * rest / max(shares, 1)
            division.cores[group] = own
            share_out(group, own)
        return max(0, cores - sum(division.cores[group] for group in groups))

    division.cores[NO_GROUP] = round(share_out("", pool), 9)  # Shares that add up to 1 leave a rounding error.
    return division


def accepts_surplus(knobs: Mapping[str, str], group: str) -> bool:
    return group == NO_GROUP or any(
        is_true(knobs, f"{knob}_{group.upper()}", is_true(knobs, knob))
        for knob in ("GROUP_ACCEPT_SURPLUS", "GROUP_AUTOREGROUP")
    )


def size_of_limit(name: str, sizes: Mapping[str, float]) -> float | None:
    """`sizes` has the knobs in lower case. None is unlimited."""
    scope = name.rpartition(".")[0]
    candidates = (f"{name}_limit", f"concurrency_limit_default_{scope}", "concurrency_limit_default")
    size = next((sizes[knob] for knob in candidates if knob in sizes), _UNLIMITED)
    return None if size == _UNLIMITED else size


def is_true(knobs: Mapping[str, str], name: str, default: bool = False) -> bool:
    return bool(float(knobs[name])) if name in knobs else default


def _number(knobs: Mapping[str, str], name: str) -> float | None:
    return float(knobs[name.upper()]) if name.upper() in knobs else None
