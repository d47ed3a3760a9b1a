"""Editing, releasing and resubmitting 10,000 jobs, beside the bindings' own calls."""

import statistics
import sys

from ..testbed.ansible import environment, task
from ..testbed.pool import Pool
from ..testbed.programs import run
from .measure import ROUNDS, checked, judge, playbook_cost, show, start_up

JOBS = 10_000
TURNS = 11
EDITS = {"RequestMemory": 2048, "RequestDisk": 4096, "JobPrio": 5, "Attempt": 1}

# It prints the seconds of the writes alone: importing, connecting and finding the jobs are not counted.
BARE = """
import time, htcondor2
schedd = htcondor2.Schedd(htcondor2.Collector().locate(htcondor2.DaemonType.Schedd, "ap1@pool.test"))
ads = schedd.query("true", ["ClusterId", "ProcId", "DESIRED_Sites"])
sites = {{f"{{ad['ClusterId']}}.{{ad['ProcId']}}": ad["DESIRED_Sites"] for ad in ads}}
ids = list(sites)
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
BATCHED = f"""
for name, value in {EDITS}.items():
    schedd.edit(ids, name, str(value))
schedd.act(htcondor2.JobAction.Release, ids)
"""
PER_JOB = """
for job in ids:
    for name in ("NumShadowStarts", "NumJobStarts", "JobRunCount"):
        schedd.edit([job], name, "0")
    schedd.edit([job], "DESIRED_Sites", f'"{sites[job]},T1_NEW"')
    schedd.edit([job], "PoolopsResubmitAttempts", "1")
    schedd.act(htcondor2.JobAction.Release, [job])
"""


def on_fresh_jobs(write, result, rounds=ROUNDS):
    """The median seconds of a write, each time on a new pool. condor_q must find the result in every job."""
    seconds = []
    for _ in range(rounds):
        with Pool(("ap1",), startd=False) as pool:
            for number in range(10):
                pool.submit(f'hold = true\n+DESIRED_Sites = "T2_A,T2_{number}"\n+NumJobStarts = 1', count=JOBS // 10)
            seconds.append(write(pool))
            assert len(pool.jobs(f"JobStatus == 1 && {result}")) == JOBS
    return statistics.median(seconds)


def bare(calls):
    return lambda pool: float(run(sys.executable, "-c", BARE.format(calls), env=environment(**pool.client_settings())))


def ours(module, **options):
    write = checked(task(module, status="held", max_jobs=JOBS, **options), f"r.counts.changed == {JOBS}")
    return lambda pool: playbook_cost([write], environment(pool)).seconds


def main():
    edited = " && ".join(f"{name} == {value}" for name, value in EDITS.items())
    writes = bare(BATCHED), ours("job", attributes=EDITS, state="released")
    # In turns and often, since this ratio is nearer to its target than a shared machine's speed is steady.
    turns = [[*(on_fresh_jobs(write, edited, 1) for write in writes), start_up(environment())] for _ in range(TURNS)]
    baseline, whole, idle = map(statistics.median, zip(*turns, strict=True))
    module = whole - idle
    ratios = [(seconds - aside) / calls for calls, seconds, aside in turns]
    show("Four edits and a release of 10,000 jobs: bare batched calls", baseline, "s")
    show("  job, with read-back, start-up aside", module, "s")
    judge("  which is", module / baseline, "x", at_most=2.5)
    show("  in the best turn", min(ratios), "x")
    show("  in the worst turn", max(ratios), "x")

    moved = 'NumJobStarts == 0 && PoolopsResubmitAttempts == 1 && regexp("^T2_A,T2_.,T1_NEW$", DESIRED_Sites)'
    baseline = on_fresh_jobs(bare(PER_JOB), moved, rounds=1)
    module = on_fresh_jobs(ours("job_resubmit", add_sites="T1_NEW"), moved)
    show("Resubmitting 10,000 jobs with ten lists of sites: calls for each job", baseline, "s")
    show("  job_resubmit, the whole playbook", module, "s")
    judge("  faster by", baseline / module, "x", at_least=5)
