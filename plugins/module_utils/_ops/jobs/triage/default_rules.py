"""The rules by which a triage goes unless it is given others, and the options that tune them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...._base.inputs import positive
from ...._declare.kinds import Count, Flag, Number, Size
from ...._declare.options import option
from ...._model.job.triage_rules import DEFAULT_RULES, MAX_ATTEMPTS, MEMORY_FACTOR, MEMORY_MAX
from ..resubmit.raising import raising_factor


def _checked_factor(factor: float) -> float:
    raising_factor(factor)
    return factor


@dataclass(frozen=True)
class DefaultRuleOptions:
    memory_factor: float = option(
        Number.then(_checked_factor),
        MEMORY_FACTOR,
        added="0.2.0",
        doc="By how much the default rules multiply C(RequestMemory).",
    )
    memory_max: int = option(
        Size("RequestMemory").then(positive),
        MEMORY_MAX,
        added="0.2.0",
        question="Most memory, such as 8GB",
        doc="The most memory that the default rules give a job, in MB or with a unit.",
    )
    max_attempts: int = option(
        Count,
        MAX_ATTEMPTS,
        added="0.2.0",
        doc="How often a job is resubmitted at most, unless its rule says otherwise.",
    )
    cap_to_slots: bool = option(
        Flag,
        True,
        added="0.2.0",
        doc="Raise no request past the largest slot, unless a rule says otherwise. Turn it off for a pool of glideins.",
    )

    def for_resubmissions(self) -> dict[str, Any]:
        """The options of each rule that resubmits, unless it has its own."""
        return {"cap_to_slots": self.cap_to_slots, "max_attempts": self.max_attempts}


def default_rules(options: DefaultRuleOptions) -> list[dict[str, Any]]:
    """As a user would write them."""
    memory = {"factor": options.memory_factor, "max": options.memory_max}
    more_memory = {"raise_requests": {"RequestMemory": memory}, **options.for_resubmissions()}
    return [
        {
            "name": rule.name,
            "hold_codes": list(rule.hold_codes),
            "constraint": rule.constraint,
            "action": "resubmit",
            "options": more_memory if rule.raises_memory else {"max_attempts": options.max_attempts},
        }
        for rule in DEFAULT_RULES
    ]
