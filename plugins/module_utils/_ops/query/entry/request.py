"""What a report on a glidein entry is asked for, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from ...._base.errors import InputError, spelled
from ...._base.jwt import Token
from ...._base.rows import Row
from ...._declare.kinds import Names, Phrases, Text
from ...._declare.options import option
from ...._declare.results import Doc
from ...._io.pool.options import Collectors, CondorParams, PoolOptions, Tokens
from ...._io.pool.running import Reached

REPORTS = ("pilots", "slots", "jobs")
_WITH_THAT_REPORT = "with that report"


def _entry(name: str) -> str:
    if not name.strip():
        raise InputError("is empty; name an entry, or leave the option out")
    return name.strip()


def _reports(names: list[str]) -> list[str]:
    if unknown := [name for name in names or [""] if name not in REPORTS]:
        raise InputError(f"give any of {', '.join(REPORTS)}, not {unknown[0]!r}")
    return names


@dataclass(frozen=True)
class EntryOptions:
    entry: str | None = option(Text.then(_entry, "ENTRY"), question="Factory entry", doc="The entry's name.")
    resources: list[str] | None = option(
        Phrases,
        question="Resources (empty for those of the entry's slots)",
        doc="The resources whose jobs are counted. By default, those of the entry's slots.",
    )
    reports: list[str] | None = option(
        Names.then(_reports),
        doc=[
            "Any of V(pilots), which needs O(entry) and O(factory_collectors), V(slots), which needs O(entry), and "
            "V(jobs), which needs O(entry) or O(resources).",
            "By default all that the options allow. With O(factory_collectors) but no O(collectors), that is "
            "V(pilots).",
        ],
    )
    factory_collectors: list[str] | None = option(
        Collectors,
        question="Collectors of the factories",
        doc="The factories' collectors. All their schedds are asked.",
    )
    factory_token: Sequence[Token] | None = option(
        Tokens, question="Token for the factories", doc="In place of O(condor_token), for the factories."
    )
    factory_params: Mapping[str, str] | None = option(
        CondorParams, doc="In place of O(condor_params), for the factories."
    )


@dataclass(frozen=True)
class EntryRequest(EntryOptions, PoolOptions):
    def __post_init__(self) -> None:
        if self.entry is None and self.resources is None:
            raise InputError(
                f"Nothing to follow: give {spelled('entry')}, which is the name of a factory's entry, "
                f"or {spelled('resources')}."
            )
        for name in self.wanted_reports():
            if lacking := self._lacking(name):
                raise InputError(f"The report {name} needs {' and '.join(map(spelled, lacking))}.")

    def wanted_reports(self) -> list[str]:
        if self.reports is not None:
            return self.reports
        # Whoever names only a factory does not mean this host's own pool.
        only_factory = self.collectors is None and self.factory_collectors is not None
        return [name for name in REPORTS[: 1 if only_factory else None] if not self._lacking(name)] or ["slots"]

    def _lacking(self, report: str) -> Sequence[str]:
        """All that the report needs, if any of it is not given."""
        needed = {"pilots": ("entry", "factory_collectors"), "slots": ("entry",)}.get(report, ())
        return needed if any(getattr(self, name) is None for name in needed) else ()


class EntryResult(Reached, total=False):
    breaks: Annotated[list[str], Doc("Where the chain breaks, in words, as far as the daemons that answered tell.")]
    pilots: Annotated[list[Row], Doc("The counts for each C(schedd) and C(frontend).", _WITH_THAT_REPORT)]
    pilot_holds: Annotated[
        list[Row],
        Doc("The held pilots by C(HoldReasonCode) and C(hold_cause), each with its C(count).", "with RV(pilots)"),
    ]
    slots: Annotated[
        list[Row],
        Doc(
            "For each C(slot_type), the C(total) and how many are C(unclaimed), C(claimed), C(preempting) and "
            "C(other).",
            _WITH_THAT_REPORT,
        ),
    ]
    resources: Annotated[
        list[str], Doc("The sorted C(GLIDEIN_ResourceName)s of the entry's slots.", "when the slots were read")
    ]
    jobs: Annotated[
        list[Row],
        Doc(
            "The counts for each C(resource) and C(entry), which is null for jobs that do not name one.",
            _WITH_THAT_REPORT,
        ),
    ]
    answered: Annotated[dict[str, list[str]], Doc("The schedds that answered, under C(pilots) and C(jobs).")]
