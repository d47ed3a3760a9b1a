"""An owner's matters as one plain letter. Whatever comes from a job's ad stays text, on one line."""

from __future__ import annotations

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from ...._base.human import count, listed, plural
from ...._base.table import printable
from ...._base.texts import clip
from ...._model.job.id_sets import Span, merged
from .matters import HELD_JOBS, JOBS, KINDS, LOOPING, UNMATCHABLE, WASTEFUL, Matter

MOST_MATTERS = 10
_MOST_SPANS, _FEW_JOBS = 20, 10
_WIDTH, _LONGEST_CAUSE = 76, 700
_IN_A_SUBJECT = {HELD_JOBS: "held", UNMATCHABLE: "unable to start", LOOPING: "looping", WASTEFUL: "wasteful"}
# The steps are written for several jobs.
_OF_ONE = {"them": "it", "they hang": "it hangs", "they exit": "it exits", "the jobs need": "the job needs"}
_OF_SEVERAL = re.compile(rf"\b(?:{'|'.join(_OF_ONE)})\b")


def subject_of(matters: Sequence[Matter]) -> str:
    jobs: Counter[str] = Counter()
    for matter in matters:
        jobs[matter.kind] += matter.total
    return "Your HTCondor jobs: " + ", ".join(
        f"{count(jobs[kind])} {_IN_A_SUBJECT[kind]}" for kind in KINDS if jobs[kind]
    )


def text_of(name: str, matters: Sequence[Matter], untold: int, greeting: str, signature: str) -> str:
    """`untold` is the number of further matters, which wait for the next letter."""
    blocks = [greeting.replace("{owner}", printable(name)), "Some of your HTCondor jobs need your attention."]
    blocks += ["\n".join(_section(matter)) for matter in matters]
    blocks += [f"The next letter will have {plural(untold, 'more matter')}."] if untold else []
    return "\n\n".join(block.strip("\n") for block in (*blocks, signature) if block.strip()) + "\n"


def spans_by_schedd(matter: Matter) -> dict[str, list[Span]]:
    """Of very many scattered jobs, only the first."""
    spans: dict[str, list[Span]] = {}
    for schedd, cluster, proc in matter.jobs:
        spans.setdefault(schedd, []).append((cluster, proc, proc))
    return {schedd: merged(some)[:_MOST_SPANS] for schedd, some in spans.items()}


def _section(matter: Matter) -> Iterator[str]:
    spans = spans_by_schedd(matter)
    verb = (
        ("was" if matter.total == 1 else "were") if matter.cause == "memory" else "is" if matter.total == 1 else "are"
    )
    yield from _wrapped(f"{plural(matter.total, 'job')} {verb} {clip(matter.what, _LONGEST_CAUSE)}", "* ")
    for schedd, some in spans.items():
        ids = [
            f"{cluster}.{first}" + (f" to {cluster}.{last}" if last > first else "") for cluster, first, last in some
        ]
        yield from _wrapped(f"On {schedd}: {listed(ids, _MOST_SPANS)}")
    named = sum(last - first + 1 for some in spans.values() for _, first, last in some)
    if named < matter.total:
        yield from _wrapped(f"These are the first {count(named)}; the others need the same.")
    for step in matter.steps:
        if JOBS in step:
            yield from (f"      {step.replace(JOBS, _selection(schedd, some), 1)}" for schedd, some in spans.items())
        else:
            yield from _wrapped(step if matter.total > 1 else _OF_SEVERAL.sub(lambda found: _OF_ONE[found[0]], step))
    if matter.submit_line:
        yield from ("  In the submit file, for the next time:", f"      {matter.submit_line}")


def _selection(schedd: str, spans: Sequence[Span]) -> str:
    """HTCondor's tools take no ranges of ids."""
    if sum(last - first + 1 for _, first, last in spans) <= _FEW_JOBS:
        words = [f"{cluster}.{proc}" for cluster, first, last in spans for proc in range(first, last + 1)]
    else:
        tests = (
            f"ClusterId == {cluster} && "
            + (f"ProcId >= {first} && ProcId <= {last}" if last > first else f"ProcId == {first}")
            for cluster, first, last in spans
        )
        words = ["-constraint", " || ".join(tests)]
    return shlex.join(["-name", printable(schedd), *words])


def _wrapped(text: str, opening: str = "  ") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=opening,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
