"""The option `raise_requests`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from .._errors import InputError, excerpt, option
from .._inputs import integer, positive
from .._jobs.edits import editable
from .._pool.ads import read_ads
from .._pool.pool import Pool
from .._rows import as_number
from .rewriting import Obstacle

_PREFIX = "request"
_LARGEST = 2**62


@dataclass(frozen=True)
class Raise:
    name: str
    factor: Fraction
    ceiling: int

    def raised(self, request: object, largest_slot: int | None) -> int:
        value = as_number(request)
        if value is None or value <= 0:
            raise Obstacle(f"{self.name} is no number above 0, so it cannot be raised")
        if value >= self.ceiling:
            raise Obstacle(f"{self.name} is {value}, and max is {self.ceiling}")
        if largest_slot == 0:
            raise Obstacle(f"no slot in the pool can serve {self.name}; for glideins, set cap_to_slots to false")
        if largest_slot is not None and value >= largest_slot:
            raise Obstacle(f"{self.name} is {value}, and the largest slot has {largest_slot}")
        return min(math.ceil(Fraction(value) * self.factor), self.ceiling, largest_slot or _LARGEST)


def raises_from_option(given: Mapping[str, object]) -> list[Raise]:
    raises = []
    for name, rule in given.items():
        if not editable(name).lower().startswith(_PREFIX) or name.lower() == _PREFIX:
            raise InputError(f"{name} is no request; name one such as RequestMemory or RequestDisk")
        with option(name):
            if not isinstance(rule, Mapping) or "factor" not in rule or rule.keys() - {"factor", "max"}:
                raise InputError(f"expected the form {{factor: 2, max: 16384}}, not {excerpt(rule)}")
            with option("max"):
                ceiling = _LARGEST if rule.get("max") is None else positive(integer(rule["max"]))
            raises.append(Raise(name, _factor(rule["factor"]), ceiling))
    return raises


def _factor(value: object) -> Fraction:
    """Exact, since 100 * 1.1 in floating point would be rounded up to 111."""
    try:
        if 1 < float(str(value)) <= 1000:
            return Fraction(str(value))
    except ValueError:
        pass
    raise InputError(f"factor must be a number above 1 and at most 1000, not {excerpt(value)}")


def largest_slots(pool: Pool, raises: Sequence[Raise]) -> dict[str, int]:
    """For each request, the most that any one slot has when it is empty."""
    # A partitionable slot's Memory is only what is left of it.
    sources = {item.name: [f"TotalSlot{item.name[len(_PREFIX) :]}", item.name[len(_PREFIX) :]] for item in raises}
    with pool.aside():
        slots = read_ads(pool, "slot", "DynamicSlot =!= true", [name for both in sources.values() for name in both])
    return {
        request: max((int(as_number(slot[name]) or 0) for slot in slots for name in names), default=0)
        for request, names in sources.items()
    }
