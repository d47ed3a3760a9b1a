"""A schedd is closed to new submissions.

How it decides: from the closing in the schedd's own ad. It is a notice at first, and a warning once it has lasted long.

What to do: finish the work for which it was closed, and open it again.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._model.closed_parts import SCHEDD_NAMES
from ...._model.cure import Cure
from ...._model.finding import NOTICE
from ...._model.slot import CLOSED_AT, CLOSED_BY, REASON, Closing
from ...._services.snapshot.directory import machine_of, number
from .check import Check, Examination, Need, Outcomes, problem

_CLOSED = problem(
    "Schedds are closed to new submissions",
    "Their queued jobs, DAGs and factories run on. Open them again when the work is done.",
    cure=Cure("schedd", {"state": "open"}),
)


@dataclass(frozen=True)
class Limits:
    closed_schedd: int = option(Duration, "7d", added="0.3.0", doc="How long a schedd may be closed.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    for name, ad in exam.snapshot.replies.schedd_ads.items():
        if ad[REASON]:
            age = max(0, exam.now - (number(ad, CLOSED_AT) or exam.now))
            finding = _CLOSED if age > limits.closed_schedd else _CLOSED._replace(severity=NOTICE)
            yield finding.of(
                name,
                machine_of(ad),
                "for {age:duration}, with {jobs:#job} left: {why}",
                age=age,
                jobs=int(number(ad, "TotalJobAds")),
                why=Closing(str(ad[REASON]), ad[CLOSED_BY] and str(ad[CLOSED_BY])).why,
            )


CHECK = Check("schedd_closed", __doc__, _rule, (Need.SCHEDD_ADS,), Limits, {"schedd": (*SCHEDD_NAMES, "TotalJobAds")})
