"""The map of the pool: a tile for each machine in the colour of its state. A large pool's are grouped."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ...._base import human
from ...._declare.page.charts import Tile, Tiles
from ...._model.finding import Finding
from ...._model.machine import FAULTY, FREE, IN_USE, Machine

# Up to the first number of machines, each tile has a name. Beyond the second, a tile stands for several.
_MOST_NAMED, _MOST_APART = 48, 1000
_MOST_GROUPS = 64
_FAULTS = {"node_full", "node_broken", "black_hole"}


class State(NamedTuple):
    """`applies` gets a machine, its cores by their use, and the checks that have found fault with it."""

    words: str
    colour: str
    applies: Callable[[Machine, Counter[str], Collection[str]], object]


# A machine has the first state that applies to it.
STATES = (
    State("Down", "black", lambda _, __, checks: "daemon_down" in checks or "daemon_stale" in checks),
    State("Faulty", "red", lambda machine, cores, checks: machine.broken or cores[FAULTY] or _FAULTS & set(checks)),
    State("Closed or draining", "amber", lambda machine, *_: machine.closure or machine.drain),
    State("Takes no jobs", "grey", lambda _, cores, __: not cores[FREE] and not cores[IN_USE]),
    State("Full", "green", lambda _, cores, __: not cores[FREE]),
    State("Partly in use", "mint", lambda _, cores, __: cores[IN_USE]),
    State("Empty", "blue", lambda *_: True),
)


class _Node(NamedTuple):
    name: str
    state: State
    in_use: int
    cores: int


def machine_map(machines: Sequence[Machine], findings: Iterable[Finding]) -> Tiles:
    checks: dict[str | None, set[str]] = {}
    for finding in (one for one in findings if one.daemon_type == "startd"):
        checks.setdefault(finding.machine, set()).add(finding.check)
    nodes = sorted((_node(one, checks.get(one.name, ())) for one in machines), key=lambda node: _in_order(node.name))
    counts = Counter(node.state for node in nodes)
    key = [(state.colour, f"{state.words}: {human.count(counts[state])}") for state in STATES if counts[state]]
    title = f"Machines: {human.count(len(nodes))}"
    if len(nodes) > _MOST_APART:
        tiles = [_tile_of_many(some) for some in _runs_of(nodes)]
        return Tiles(title, tiles, key, True, _troubled(nodes))
    tiles = [
        Tile(_short(one.name), f"{one.name}: {one.state.words.lower()}, {_cores([one])}", {one.state.colour: 1})
        for one in nodes
    ]
    is_named = len(nodes) <= _MOST_NAMED
    return Tiles(title, tiles, key, is_named, "" if is_named else _troubled(nodes))


def _node(machine: Machine, checks: Collection[str]) -> _Node:
    cores = Counter({use: amount for (resource, use), amount in machine.capacity().items() if resource == "Cpus"})
    state = next(state for state in STATES if state.applies(machine, cores, checks))
    return _Node(machine.startd or machine.name, state, cores[IN_USE], sum(cores.values()))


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
    counts = Counter(node.state for node in nodes)
    label = " to ".join(dict.fromkeys(_short(node.name) for node in (nodes[0], nodes[-1])))
    states = ", ".join(f"{human.count(counts[state])} {state.words.lower()}" for state in STATES if counts[state])
    parts = {state.colour: counts[state] for state in STATES if counts[state]}
    return Tile(f"{label} ({human.count(len(nodes))})", f"{label}: {states}; {_cores(nodes)}", parts)


def _cores(nodes: Sequence[_Node]) -> str:
    in_use, cores = sum(node.in_use for node in nodes), sum(node.cores for node in nodes)
    return f"{human.count(in_use)} of {human.plural(cores, 'core')} in use"


def _troubled(nodes: Sequence[_Node]) -> str:
    """A phone and a sheet of paper have no pointer that would show a tile's name."""
    names = {state: [_short(node.name) for node in nodes if node.state is state] for state in STATES[:2]}
    return " ".join(f"{state.words}: {human.listed(some, 12)}." for state, some in names.items() if some)
