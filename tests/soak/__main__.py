"""`make soak`: a day at a site for each seed, compressed and full of faults. docs/soak.md tells what is checked."""

import argparse
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from ..testbed.programs import CHECKOUT, hear_signals
from ..testbed.search import OpenSearch
from .day import soak
from .plants import PLANTS, planted


def plant(search, seed, seconds):
    """Whether any planted fault goes unnoticed."""
    with tempfile.TemporaryDirectory() as folder:
        noticed = dict(reversed(soak(seed, search, seconds, **planted(Path(folder))).failures))
    for name, (check, *_) in PLANTS.items():
        print(f"{'caught' if check in noticed else 'NOT CAUGHT':<12}{name}: {noticed.get(check, '')[:200]}")
    return any(check not in noticed for check, *_ in PLANTS.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(1, 21))
    parser.add_argument("--seconds", type=float, default=40, help="the length of a day")
    parser.add_argument("--plant", action="store_true", help="see that one day catches the faults of plants.py")
    arguments = parser.parse_args()
    hear_signals()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the watcher is stopped too
    reports = []
    with OpenSearch() as search:
        if arguments.plant:
            return plant(search, arguments.seeds[0], arguments.seconds)
        for seed in arguments.seeds:
            evidence = CHECKOUT / f"build/soak/{seed}-{time.time_ns()}"
            reports.append(soak(seed, search, arguments.seconds, evidence))
            print(reports[-1], *([f"Its logs are in {evidence}."] if reports[-1].failures else []), flush=True)
    faults, figures = (sum((getattr(one, name) for one in reports), Counter()) for name in ("faults", "figures"))
    for name, count in [("faults", faults.total()), *faults.most_common(), *figures.items()]:
        print(f"{count:>8,}  {name}")
    failed = [report.seed for report in reports if report.failures]
    print(f"{len(reports) - len(failed)} of {len(reports)} seeds passed." + (f" Failed: {failed}" if failed else ""))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
