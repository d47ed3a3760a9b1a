"""Telling which runs have not been counted yet. The answer holds while the life's document is not changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..._model.run import EVICTED, FAILED, FINISHED, STOPPED, Run
from .ledger import END_TOLERANCE, MAX_RECENT, Period
from .life import Life
from .run_index import RunIndex, Stretch, inherited_key

# condor_status_to_es.py could list the same run under either of these.
_SIBLINGS = {FINISHED: FAILED, FAILED: FINISHED, STOPPED: EVICTED, EVICTED: STOPPED}


@dataclass
class Candidates:
    """Runs for the life with the id `home`. `lives` has it, and any other that may have counted one of them.

    `deduplicate` fills `new`, in the order of their ends, and `unverifiable`: the runs that may have been counted,
    in a time for which the run index has lost documents.
    """

    home: str
    lives: Mapping[str, Life]
    runs: Sequence[Run]
    new: list[Run] = field(default_factory=list)
    unverifiable: list[Run] = field(default_factory=list)


def deduplicate(index: RunIndex, batch: Sequence[Candidates]) -> None:
    """The run index is asked only about runs that are older than those which the ledger names."""
    unnamed = []
    for candidates in batch:
        named = {key for life in candidates.lives.values() for key in life.ledger.named()}
        runs = {run.key: run for run in candidates.runs if run.key not in named}
        unnamed += [(candidates, run) for run in sorted(runs.values(), key=lambda run: (run.end, run.start))]
    stored = index.existing(key for candidates, run in unnamed for key in _keys_to_look_up(candidates, run))
    unstored = [
        (candidates, run, list(_stretches_that_must_be_whole(candidates, run)))
        for candidates, run in unnamed
        if not (run.key in stored and _may_be_forgotten(candidates, run)) and not _is_inherited(candidates, run, stored)
    ]
    # The counts are asked for after the ids. A document that expires in between then makes its run unverifiable,
    # where the other order would count it again.
    incomplete = index.incomplete(stretch for _, _, stretches in unstored for stretch in stretches)
    for candidates, run, stretches in unstored:
        (candidates.new if incomplete.isdisjoint(stretches) else candidates.unverifiable).append(run)


def _may_be_forgotten(candidates: Candidates, run: Run) -> bool:
    return any(life.ledger.period_that_may_hide(run) for life in candidates.lives.values())


def _keys_to_look_up(candidates: Candidates, run: Run) -> Iterator[str]:
    if _may_be_forgotten(candidates, run):
        yield run.key
    for outcome in _inherited_outcomes(candidates, run):
        yield inherited_key(run.job, outcome, candidates.home)


def _inherited_outcomes(candidates: Candidates, run: Run) -> Sequence[str]:
    """Those under which condor_status_to_es.py may have counted the run, before we took its document over."""
    life = candidates.lives[candidates.home]
    if not life.ledger.inherited:
        return ()
    adopted = life.fields.get("poolops.adopted", 0)
    is_earlier = run.start <= adopted and run.end <= adopted + END_TOLERANCE
    return (run.outcome, _SIBLINGS[run.outcome]) if is_earlier and run.outcome else ()


def _is_inherited(candidates: Candidates, run: Run, stored: set[str]) -> bool:
    """A listed job stands for one run. The ledger notes which, as long as it has room."""
    matched = candidates.lives[candidates.home].ledger.matched
    for outcome in _inherited_outcomes(candidates, run):
        listing = f"{run.job}@{outcome}"
        if matched.get(listing) == run.start:
            return True
        if listing not in matched and inherited_key(run.job, outcome, candidates.home) in stored:
            if len(matched) < MAX_RECENT:
                matched[listing] = run.start
            return True
    return False


def _stretches_that_must_be_whole(candidates: Candidates, run: Run) -> Iterator[Stretch]:
    for name, life in candidates.lives.items():
        period = life.ledger.period_that_may_hide(run)
        if period and not life.ledger.ended_since_it_forgot(run):
            yield _stretch(name, life, period)
    if _inherited_outcomes(candidates, run):
        yield Stretch(candidates.home, None, (), candidates.lives[candidates.home].ledger.inherited)


def _stretch(name: str, life: Life, period: Period) -> Stretch:
    pending = tuple(run.key for run in life.ledger.pending if period.holds(run.start))
    return Stretch(name, period, pending, period.runs - len(pending))
