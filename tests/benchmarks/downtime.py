"""The core time that is used before a downtime, beside closing the node early, on real daemons in scaled time.

The longest job stands for a day, and the downtime is announced that long before its signal. A second node with the same
queue is closed at that moment, which is the last at which closing cuts no job. The jobs themselves note their times.
"""

import os
import random
import time

from ..testbed.ansible import environment
from ..testbed.command import as_json
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import Pool, wait_for
from .measure import judge, show

LEAD_UP = int(os.environ.get("POOLOPS_BENCH_LEAD_UP", "320"))
CORES, NOTICE, JOBS = 8, 10, 400
# The stated runtimes as shares of the lead-up, each with its share of the jobs
MIX = {1: 5, 1 / 2: 10, 1 / 4: 20, 1 / 8: 25, 1 / 16: 40}
_SCRIPT = """#!/bin/sh
echo "start $3 $(date +%s.%N)" >> "$1"
sleep "$2" && echo "end $3 $(date +%s.%N)" >> "$1"
"""


def _submit(pool, node):
    """Jobs take 60 to 100% of what they state. One in ten states nothing, and one in fifty takes thrice as long."""
    chance, items = random.Random(26), []
    for _ in range(JOBS):
        stated, odd = round(LEAD_UP * chance.choices(list(MIX), list(MIX.values()))[0]), chance.random()
        takes = stated * (3 if odd < 0.02 else chance.uniform(0.6, 1))
        items.append(("undefined" if odd > 0.9 else stated, round(takes, 1), takes <= stated))
    description = (
        f"executable = {pool.work}/job\ntransfer_executable = false\n"
        f"arguments = {pool.work}/{node.name} $(takes) $(ProcId)\n+MaxRuntime = $(stated)\n"
        f'requirements = Machine == "{node.machine}"\nqueue stated, takes from (\n'
        + "".join(f"{stated}, {takes}\n" for stated, takes, _ in items)
        + ")\n"
    )
    pool.tool("condor_submit", "-name", pool.schedds[0], "-", user="alice", input=description)
    return [is_honest for _, _, is_honest in items]


def _runs(path):
    """For each job that started, its times. One that was cut has no end."""
    runs = {}
    for what, job, at in map(str.split, path.read_text().splitlines()):
        runs.setdefault(int(job), {})[what] = float(at)
    return runs


def _used(runs, since, until):
    """Work that was cut does not count."""
    seconds = sum(max(0, min(run["end"], until) - max(run["start"], since)) for run in runs.values() if "end" in run)
    return 100 * seconds / (CORES * (until - since))


def main():
    config = "START = false\nCLAIM_WORKLIFE = 1200\nNEGOTIATOR_INTERVAL = 2"
    own = f"START = true\nNUM_CPUS = {CORES}\n"
    with (
        Pool(("ap1",), config=config) as pool,
        ExecutionPoint(pool, "wn1", own) as planned,
        ExecutionPoint(pool, "wn2", own) as closed,
    ):
        (pool.work / "job").write_text(_SCRIPT)
        (pool.work / "job").chmod(0o755)
        honest, _ = _submit(pool, planned), _submit(pool, closed)
        wait_for(lambda: all((pool.work / node.name).exists() for node in (planned, closed)), "the first jobs")
        time.sleep(LEAD_UP / 4)
        announced = int(time.time())
        signal, quietly = announced + LEAD_UP, ("--yes", "--change-log", "none")
        as_json("node", "closed", *quietly, env=environment(pool, **closed.settings()))
        options = ("--start", signal + NOTICE, "--notice", NOTICE, "--default-runtime", f"{LEAD_UP}s")
        as_json("downtime", *options, *quietly, env=environment(pool, **planned.settings()))
        in_effect = time.time()
        time.sleep(signal + NOTICE + 5 - time.time())
        ours, theirs = (_runs(pool.work / node.name) for node in (planned, closed))
        left = pool.jobs(f'JobStatus == 2 && regexp("{planned.name}", RemoteHost)')
    later = {job: run for job, run in ours.items() if run["start"] > in_effect}
    cut = [job for job, run in later.items() if "end" not in run]
    show(f"Jobs that started in a lead-up of {LEAD_UP} s, on {CORES} cores", len(later), "jobs")
    judge("  cut, though they kept to their runtime", sum(honest[job] for job in cut), "jobs", at_most=0)
    show("  cut for outrunning it", sum(not honest[job] for job in cut), "jobs")
    judge("Jobs that still ran after the start", len(left), "jobs", at_most=0)
    judge("Core time of the lead-up used by jobs that finished", _used(ours, announced, signal), "%", at_least=80)
    show("  with the node closed at the announcement", _used(theirs, announced, signal), "%")
