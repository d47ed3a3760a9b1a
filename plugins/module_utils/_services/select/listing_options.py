"""The options that all listings of jobs and of ads share."""

from __future__ import annotations

from dataclasses import dataclass

from ..._declare.kinds import Flag
from ..._declare.options import option
from ..._model.classad.kinds import Grouping


@dataclass(frozen=True)
class EvaluationOptions:
    evaluate: bool = option(
        Flag,
        True,
        doc=[
            "Whether an attribute that is an expression, such as C(Requirements), is evaluated. It is then null if it "
            "needs the other side of a match.",
            "With V(false) it is returned as its text. Literal values keep their types.",
        ],
    )


@dataclass(frozen=True)
class ListingOptions(EvaluationOptions):
    group_by: list[str] | None = option(
        Grouping,
        excludes=["projection"],
        doc=[
            "Count instead of listing. Gives a row for each combination of these attributes' values, with its "
            "C(count), largest first.",
            "Excludes O(projection).",
        ],
    )
