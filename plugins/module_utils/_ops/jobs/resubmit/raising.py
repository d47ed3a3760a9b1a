"""The option `raise_requests`: how much a held job is to ask for next."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ...._base.errors import InputError, about_option, excerpt, spelled
from ...._base.inputs import positive
from ...._base.sizes import size_in_unit_of
from ...._model.classad.evaluation import Attributes, number
from ...._model.matching.foresight import Foresight, largest, needs_a_slot
from ...._services.write.edits import editable
from ...._services.write.predicted_effects import BY_THE_MACHINE
from .rewriting import Obstacle

_PREFIX = "request"
_LARGEST = 2**62


class Raised(NamedTuple):
    """If the job's own expression gives `value`, nothing is written. If `blind`, no slot that it matches capped it."""

    value: int
    by_itself: bool = False
    blind: bool = False


@dataclass(frozen=True)
class Raise:
    name: str
    factor: Fraction
    ceiling: int

    @property
    def resource(self) -> str:
        return self.name[len(_PREFIX) :].lower()

    def names(self) -> list[str]:
        """What it reads of a job, such as RequestMemory, MemoryProvisioned and MemoryUsage."""
        return [self.name.lower(), f"{self.resource}provisioned", f"{self.resource}usage"]

    def raised(
        self, held: Attributes, idle: Attributes, slots: Foresight | None, objection: Callable[[int], str | None]
    ) -> Raised:
        """`idle` is the job after a plain release. `objection` says what a policy would do to a given request."""
        request, had, used = (math.ceil(number(name, held) or 0) for name in self.names())
        own = math.ceil(number(self.name.lower(), idle) or 0)
        if max(request, own, had, used) <= 0:
            raise Obstacle(f"{self.name} is no number above 0, so it cannot be raised")
        # A job that a policy held for using more than it asked for may have had far more, in a static slot.
        floors = [max(request, had, used, 1)]
        if number("holdreasoncode", held) not in BY_THE_MACHINE and request < used < had:
            floors.append(used)
        obstacles = []
        for floor in floors:
            wanted = max(own, min(math.ceil(floor * self.factor), self.ceiling))
            # A request that has raised itself since the run is a raise already, so it may stay as it is.
            enough = own - 1 if own == floor and 0 < max(had, used) < own else floor
            try:
                value, blind = self._fitted(idle, enough, wanted, slots, objection)
                if value < own:
                    raise Obstacle(f"its own expression gives {own}, and it can get only {value}")
            except Obstacle as limit:
                obstacles.append(f"{self._state(request, had, used)}, and {limit}")
            else:
                return Raised(value, value == own, blind)
        raise Obstacle(obstacles[0])

    def _fitted(
        self, idle: Attributes, above: int, wanted: int, slots: Foresight | None, objection: Callable[[int], str | None]
    ) -> tuple[int, bool]:
        if wanted <= above:
            raise Obstacle(f"max is {self.ceiling}")
        value, blind = wanted, False
        if slots is not None and slots.room is not None:
            matchable, most = (
                slots.largest_request(idle, self.name, above, wanted),
                slots.room.largest(self.resource),
            )
            if not most:
                raise Obstacle(
                    f"no slot in the pool can serve it; for glideins, set {spelled('cap_to_slots')} to false"
                )
            value = min(wanted, most) if matchable is None else matchable
            blind = matchable is None and needs_a_slot(idle)
            if value <= above:
                raise Obstacle(f"the largest slot {'' if value == most else 'that it can match '}has {value}")
        if objection(value):
            if harm := objection(above + 1):
                raise Obstacle(f"with any more it {harm}")
            value = largest(above + 1, value, lambda size: not objection(size))
        return value, blind

    def _state(self, request: int, had: int, used: int) -> str:
        more = f", it used {used}" if used > max(request, had) else f", it had {had}" if had > request else ""
        return f"{self.name} is {request}{more}"


def parse_raises(given: Mapping[str, object]) -> list[Raise]:
    raises = []
    for name, typed in given.items():
        if not editable(name).lower().startswith(_PREFIX) or name.lower() == _PREFIX:
            raise InputError(f"{name} is no request; name one such as RequestMemory or RequestDisk")
        rule = {"factor": typed} if isinstance(typed, (int, float, str)) else typed
        with about_option(name):
            if not isinstance(rule, Mapping) or "factor" not in rule or rule.keys() - {"factor", "max"}:
                raise InputError(f"expected a factor or the form {{factor: 2, max: 16GB}}, not {excerpt(rule)}")
            with about_option("max"):
                ceiling = _LARGEST if rule.get("max") is None else positive(size_in_unit_of(name, rule["max"]))
            raises.append(Raise(name, raising_factor(rule["factor"]), ceiling))
    return raises


def raising_factor(value: object) -> Fraction:
    """Exact, since 100 * 1.1 in floating point would be rounded up to 111."""
    try:
        if 1 < float(str(value)) <= 1000:
            return Fraction(str(value))
    except ValueError:
        pass
    raise InputError(f"factor must be a number above 1 and at most 1000, not {excerpt(value)}")
