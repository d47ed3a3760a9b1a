"""The map of the pool: a tile for each machine in the colour of its state. A large pool's are grouped."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ...._base import human
from ...._declare.page.charts import Tile, Tiles
from ...._model.finding import Finding
from ...._model.machine import IN_USE, STATES, Machine

# Up to the first number of machines, each tile has a name. Beyond the second, a tile stands for several.
_MOST_NAMED, _MOST_APART = 48, 1000
_MOST_GROUPS = 64
# The colour of each of the states of `Machine`. One that is not here is shown all the same, in grey.
COLOURS = {
    "down": "black",
    "silent": "plum",
    "broken": "red",
    "offline": "navy",
    "downtime": "rose",
    "closed": "amber",
    "draining": "sand",
    "drained": "teal",
    "unavailable": "grey",
    "full": "green",
    "busy": "mint",
    "idle": "blue",
}
# The state of a machine in which a check has found what its own ads do not show
_FOUND = {"daemon_down": "down", "daemon_stale": "silent", "black_hole": "broken", "node_full": "broken"}
_TROUBLED = ("down", "silent", "broken")


class _Node(NamedTuple):
    name: str
    state: str
    reason: str | None = None
    in_use: int = 0
    cores: int = 0


def machine_map(machines: Sequence[Machine], findings: Iterable[Finding], now: float) -> Tiles:
    faults: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.daemon_type == "startd" and finding.check in _FOUND and finding.machine:
            faults.setdefault(finding.machine, []).append(finding)
    nodes = [_node(one, faults.get(one.name, ()), now) for one in machines]
    # A startd that is down may have no ads left.
    nodes += [_Node(name, *_worst(faults[name])) for name in faults.keys() - {one.name for one in machines}]
    nodes.sort(key=lambda node: _in_order(node.name))
    key = [(_colour(state), f"{state.capitalize()}: {human.count(count)}") for state, count in _counts(nodes).items()]
    title = f"Machines: {human.count(len(nodes))}"
    if len(nodes) > _MOST_APART:
        return Tiles(title, [_tile_of_many(some) for some in _runs_of(nodes)], key, True, _troubled(nodes))
    is_named = len(nodes) <= _MOST_NAMED
    return Tiles(title, [_tile(node) for node in nodes], key, is_named, "" if is_named else _troubled(nodes))


def _node(machine: Machine, faults: Collection[Finding], now: float) -> _Node:
    cores = {use: amount for (resource, use), amount in machine.capacity().items() if resource == "Cpus"}
    conditions = [machine.condition(now), *([_worst(faults)] if faults else [])]
    state, reason = min(conditions, key=lambda condition: STATES.index(condition[0]))
    return _Node(machine.startd or machine.name, state, reason, cores.get(IN_USE, 0), sum(cores.values()))


def _worst(faults: Collection[Finding]) -> tuple[str, str | None]:
    fault = min(faults, key=lambda one: STATES.index(_FOUND[one.check]))
    return _FOUND[fault.check], fault.reason


def _counts(nodes: Sequence[_Node]) -> dict[str, int]:
    counts = Counter(node.state for node in nodes)
    return {state: counts[state] for state in STATES if counts[state]}


def _colour(state: str) -> str:
    return COLOURS.get(state, "grey")


def _tile(node: _Node) -> Tile:
    why = f" ({node.reason})" if node.reason else ""
    return Tile(_short(node.name), f"{node.name}: {node.state}{why}, {_cores([node])}", {_colour(node.state): 1})


def _in_order(name: str) -> tuple[str, list[str]]:
    """Machines of one family are together, and wn9 comes before wn10."""
    return _family(name), [number.zfill(20) for number in re.findall(r"\d+", name)]


def _family(name: str) -> str:
    return re.sub(r"\d+", "#", name.lower())


def _short(name: str) -> str:
    return name if name.replace(".", "").isdigit() else name.partition(".")[0]


def _runs_of(nodes: Sequence[_Node]) -> list[Sequence[_Node]]:
    """Neighbours by name. Families are kept apart unless there are too many, as with glideins."""
    families = [list(some) for _, some in groupby(nodes, lambda node: _family(node.name))]
    if len(families) > _MOST_GROUPS // 2:
        families = [list(nodes)]
    size = -(-len(nodes) // (_MOST_GROUPS - len(families)) // 50) * 50
    return [family[at : at + size] for family in families for at in range(0, len(family), size)]


def _tile_of_many(nodes: Sequence[_Node]) -> Tile:
    label = " to ".join(dict.fromkeys(_short(node.name) for node in (nodes[0], nodes[-1])))
    states = ", ".join(f"{human.count(count)} {state}" for state, count in _counts(nodes).items())
    parts = Counter(_colour(node.state) for node in sorted(nodes, key=lambda node: STATES.index(node.state)))
    return Tile(f"{label} ({human.count(len(nodes))})", f"{label}: {states}; {_cores(nodes)}", parts)


def _cores(nodes: Sequence[_Node]) -> str:
    in_use, cores = sum(node.in_use for node in nodes), sum(node.cores for node in nodes)
    return f"{human.count(in_use)} of {human.plural(cores, 'core')} in use"


def _troubled(nodes: Sequence[_Node]) -> str:
    """A phone and a sheet of paper have no pointer that would show a tile's name."""
    names = {state: [_short(node.name) for node in nodes if node.state == state] for state in _TROUBLED}
    return " ".join(f"{state.capitalize()}: {human.listed(some, 12)}." for state, some in names.items() if some)
