"""What an export has done so far. It is filled as the work goes on, so it also holds if that is cut short."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._base.rows import Row
from ..._io.search.documents import Address
from ..._model.run import OUTCOMES, Run
from .assigning import Change
from .life import share
from .slots import LOCATION_FIELDS, UNKNOWN_LOCATION


class _Occupancy(NamedTuple):
    """In CPU seconds, with a claim for each outcome."""

    site: str
    offered: float
    claims: list[float]


@dataclass
class Summary:
    """The sets of text hold ids of lives. `postponed` runs must be read again by the next export.

    `locations` has the site, country and institution of each slot that was seen, by its name and start.
    """

    has_written: bool = False
    created: set[str] = field(default_factory=set)
    updated: set[str] = field(default_factory=set)
    migrated: set[str] = field(default_factory=set)
    new_runs: list[Run] = field(default_factory=list)
    postponed: set[Run] = field(default_factory=set)
    unverifiable: set[Run] = field(default_factory=set)
    rejected: dict[Address, str] = field(default_factory=dict)
    locations: dict[tuple[str, int], Row] = field(default_factory=dict)
    _seen: dict[str, _Occupancy] = field(default_factory=dict)

    def note_write(self, life: str, change: Change, old: Row, new: Row, runs: list[Run]) -> None:
        self.new_runs += runs
        self.note_seen(life, change, new)
        self.has_written = True
        if old.get("poolops.v") == 1:
            self.migrated.add(life)
        if not old:
            self.created.add(life)
        elif life not in self.created and (runs or _differs_for_users(old, new)):
            self.updated.add(life)

    def note_seen(self, life: str, change: Change, source: Row) -> None:
        if beat := change.heartbeat:
            self.locations[beat.name, beat.started] = {key: source[key] for key in LOCATION_FIELDS if key in source}
        if beat or change.runs:
            claims = [source[f"claims.{outcome}.Cpus"] for outcome in OUTCOMES]
            offered = source["duration"] * share(source, "Cpus")
            self._seen[life] = _Occupancy(str(source.get("site") or UNKNOWN_LOCATION), offered, claims)

    def by_site(self) -> list[Row]:
        by_site = defaultdict(list)
        for life in self._seen.values():
            by_site[life.site].append(life)
        rows = []
        for site, lives in sorted(by_site.items()):
            offered = sum(life.offered for life in lives)
            claims = dict(zip(OUTCOMES, map(sum, zip(*(life.claims for life in lives)))))
            shares = {
                key: round(claim / offered, 4) if offered else None
                for key, claim in {**claims, "total": sum(claims.values())}.items()
            }
            rows.append({"site": site, "slots": len(lives), "cpu_hours": round(offered / 3600, 2), **shares})
        return rows


def _differs_for_users(old: Row, new: Row) -> bool:
    return any(old.get(key) != new[key] for key in new if not key.startswith(("poolops.", "jobs.")))
