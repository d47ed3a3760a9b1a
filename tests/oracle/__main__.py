"""`make oracle`: HTCondor itself judges the verdicts of `why`, their cures, and the foresight of writes."""

import argparse
import os
import sys
import time

from ..testbed.programs import condor_version, hear_signals
from .planted import FAULTS, SEEDS, planted
from .trial import Score, Trial

KINDS_OF_FAULT = ("wrong verdicts", "failed cures", "wrong foresights")
MOST_UNKNOWN = 0.03
_SHOWN = 8


def summary(score):
    counts = ", ".join(f"{name} {count:,}" for name, count in score.counts.items())
    return f"{counts}; " + ", ".join(f"{kind} {len(score.faults[kind])}" for kind in KINDS_OF_FAULT)


def run(seeds, jobs):
    total = Score()
    for seed in seeds:
        start, trial = time.monotonic(), Trial(seed, jobs)
        score = trial.run()
        total.add(score)
        print(f"Seed {seed} ({time.monotonic() - start:.0f} s): {summary(score)}", flush=True)
        if any(score.faults.values()):
            print(*(line for lines in score.faults.values() for line in lines[:_SHOWN]), sep="\n")
            for node in trial.site.nodes:
                print(f"{node.name} is {node.state}: {'; '.join(filter(None, node.config.splitlines()))}")
            print("; ".join(trial.site.limits.splitlines()), flush=True)
    for (verdict, cause), count in sorted(total.causes.items()):
        print(f"{count:7,}  {verdict}/{cause}")
    print(f"HTCondor {'.'.join(map(str, condor_version()))}: {summary(total)}; {total.share_unknown:.1%} unknown")
    return not any(total.faults.values()) and total.share_unknown <= MOST_UNKNOWN


def plant(jobs):
    missed = []
    for name, (_, _, kind) in FAULTS.items():
        with planted(name):
            found = Trial(SEEDS.get(name, 1), jobs, rounds=2 if kind == "failed cures" else 1).run().faults[kind]
        print(f"{name}: {len(found)} {kind}", flush=True)
        missed += [] if found else [name]
    return not missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.oracle", description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(1, 6))
    parser.add_argument("--jobs", type=int, default=420, help="for each seed")
    parser.add_argument("--plant", action="store_true", help="plant faults, and see each caught")
    arguments = parser.parse_args()
    hear_signals()
    os.environ["CONDOR_CONFIG"] = os.devnull
    passed = plant(arguments.jobs) if arguments.plant else run(arguments.seeds, arguments.jobs)
    sys.exit(0 if passed else 1)
