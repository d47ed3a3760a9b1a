"""Exporting 1,000 new runs on 100 slots that have had 1,000,000 runs before, beside the same slots with none."""

import statistics
import sys
import tempfile
import time

from ..glideins import finish, glidein
from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.pool import Pool
from ..testbed.search import OpenSearch
from .measure import cost, judge, show

SLOTS, OLD_RUNS, NEW_RUNS = 100, 1_000_000, 1000
ROUNDS = 7
YEAR = 365 * 86400


def store_version_1(search, index, names, born, runs):
    """As release 0.1.0 would have them after a year, in which each run claimed 200 CPU seconds."""
    for number, name in enumerate(names):
        starts = range(born, born + YEAR, YEAR // runs)[:runs]
        jobs = [f"ap1-example-org-{number * runs + n}-0-{start - 60}" for n, start in enumerate(starts)]
        source = {
            "Name": name,
            "DaemonStartTime": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(born)),
            "claims.finished.Cpus": 200 * runs,
            "jobs.finished": jobs,
            "runs.finished": [f"{job}@{start}" for job, start in zip(jobs, starts, strict=True)],
            "poolops.v": 1,
        }
        search("PUT", f"{index}/_doc/{born}-{name}", source)
    search("POST", f"{index}/_refresh")


def main(old_runs=OLD_RUNS):
    now = int(time.time())
    born = now - YEAR - 86400
    names = [f"slot1@wn{number}.example.org" for number in range(SLOTS)]
    with OpenSearch(java_options="") as search, Pool(("ap1",), startd=False) as pool:
        env = environment(pool)

        def export(index):
            """Seconds, CPU seconds and megabytes of the module alone, and the server's CPU seconds."""
            with tempfile.TemporaryFile("w+") as arguments:
                arguments.write(modules.arguments(url=search.url, backend=search.backend, index=index, after="400d"))
                arguments.seek(0)
                before = search.cpu_seconds()
                found = cost(*modules.command("status_export"), stdin=arguments, env=env)
            return found.seconds, found.cpu, found.megabytes, search.cpu_seconds() - before

        def claimed(index):
            return sum(source["claims.finished.Cpus"] for source in search.documents(index).values())

        def in_turns(starts, runs):
            """The medians with no past, and with one. Each turn has a new index, which has the slots and no run."""
            costs = {"none": [], "past": []}
            for number, start in enumerate(starts):
                (pool.folder / "spool/AP1/history").write_text("")
                finish(pool, [("slot1@unknown", start, 100)])
                for index in costs:
                    export(index)
                pool.advertise([glidein(name, born) for name in names])
                finish(pool, [(names[n % SLOTS], start + n // SLOTS, 100) for n in range(runs)])
                for index in sorted(costs, reverse=bool(number % 2)):
                    costs[index].append(export(index))
                assert claimed("none") == 200 * runs
                search("DELETE", "none,none_runs")
            return [[statistics.median(one) for one in zip(*found, strict=True)] for found in costs.values()]

        pool.advertise([glidein(name, born) for name in names])
        export("past")
        store_version_1(search, "past", names, born, old_runs // SLOTS)
        migration = export("past")
        assert search("GET", "past_runs/_count")["count"] == old_runs
        # The server merges what the migration wrote, which is no cost of the next export.
        search("POST", "past*/_forcemerge")
        # The first turns are for the server's compiler.
        in_turns(range(now - 9000, now - 8700, 100), NEW_RUNS)
        cases = {
            "1,000 new runs": in_turns(range(now - 8000, now, 100)[:ROUNDS], NEW_RUNS),
            "1,000 runs that come half a year late": in_turns(range(now - YEAR // 2, now, 100)[:ROUNDS], NEW_RUNS),
            "No new run": in_turns(range(ROUNDS), 0),
        }
        assert claimed("past") == 200 * (old_runs + (3 + 2 * ROUNDS) * NEW_RUNS)
    measures = (("time", "s"), ("CPU", "s"), ("memory", "MB"), ("the server's CPU", "s"))
    for (what, unit), figure in zip(measures, migration, strict=True):
        show(f"Migrating {old_runs:,} runs of version 1: {what}", figure, unit)
    for case, (none, past) in cases.items():
        for (what, unit), without, with_past in zip(measures, none, past, strict=True):
            show(f"{case}, no old runs: {what}", without, unit)
            show(f"  with {old_runs:,} old runs", with_past, unit)
            if what in ("time", "memory"):
                judge("  ratio", with_past / without, "x", at_most=1.5)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
