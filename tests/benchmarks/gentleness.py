"""What an edit of 3,000 jobs costs the schedd, by the shape of their ids, in queues of 10,000 and 100,000."""

import contextlib
import json
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from itertools import count
from pathlib import Path

from ..testbed.ansible import environment
from ..testbed.lived_in import LivedInPool
from ..testbed.modules import arguments, call, command
from ..testbed.programs import CHECKOUT, run
from ..testbed.residents import ON_THE_FARM
from .measure import judge, schedd_cpu, show

JOBS = 3000
TURNS = 3
RELEASE = "d9ba003"
BARE = """
import json, sys, htcondor2
schedd = htcondor2.Schedd(htcondor2.Collector().locate(htcondor2.DaemonType.Schedd, "ap1@pool.test"))
for ids, name, text in json.load(sys.stdin):
    schedd.edit(ids, name, text)
"""


class Bench:
    def __init__(self, pool, release):
        self.pool, self.env, self.pid = pool, environment(pool), pool.pid(pool.schedds[0])
        self.released_env = {**self.env, "PYTHONPATH": release}
        self.values = count(1)

    def cost(self, work):
        """Seconds: of the clock, of the schedd's main process, and of that together with its query workers."""
        before = schedd_cpu(self.pid)
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        return (seconds, *(after - earlier for after, earlier in zip(schedd_cpu(self.pid), before, strict=True)))

    def in_turns(self, *works):
        turns = [[self.cost(work) for work in works] for _ in range(TURNS)]
        return [[statistics.median(part) for part in zip(*costs, strict=True)] for costs in zip(*turns, strict=True)]

    def bare(self, calls):
        run(sys.executable, "-c", BARE, input=json.dumps(calls), env=self.pool.client_settings())

    def edit(self, selection, env=None, leaving=0):
        value = next(self.values)
        options = {"schedds": "ap1*", "attributes": {"A": value}, "max_jobs": JOBS, "timeout": 600, **selection}
        changed = (
            call("job", env or self.env, **options)["counts"]["changed"] if env is None else _released(env, options)
        )
        assert JOBS - leaving <= changed <= JOBS
        return value

    def redirect(self, cluster):
        url = f"root://host{next(self.values)}"
        result = call("job_resubmit", self.env, schedds="ap1", ids=[cluster], redirector=url, max_jobs=JOBS)
        assert result["counts"]["changed"] == JOBS

    def longest_wait(self, work):
        """Of a condor_q for one job, run again and again beside the work."""
        waits, stop = [], threading.Event()

        def ask():
            while not stop.is_set():
                start = time.perf_counter()
                self.pool.tool("condor_q", "-name", self.pool.schedds[0], "2.0", "-af", "Owner")
                waits.append(time.perf_counter() - start)

        thread = threading.Thread(target=ask)
        thread.start()
        try:
            work()
        finally:
            stop.set()
            thread.join()
        return max(waits)


def _released(env, options):
    """The release's result lacks keys that today's RETURN has, so it cannot go through `call`."""
    printed = run(*command("job"), input=arguments(**options), env=env, cwd="/")
    return json.loads(printed)["counts"]["changed"]


@contextlib.contextmanager
def released_collection():
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "ansible_collections/poolops/htcondor")
        target.mkdir(parents=True)
        archive = subprocess.run(["git", "archive", RELEASE, "plugins"], cwd=CHECKOUT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", target], input=archive.stdout, check=True)
        yield folder


def report(name, bare, ours, wait):
    print(f"  {name}")
    show("    bare edits by id: the schedd's CPU", bare[2], "s")
    show("    ours: time", ours[0], "s")
    judge("    ours: CPU of the schedd's main process", ours[1] / bare[1], "x", at_most=3)
    show("    ours: the same with its query workers", ours[2] / bare[2], "x")
    judge("    the longest wait of a condor_q beside it", wait, "s", at_most=2)


def measure(bench, big, singles, own_arguments):
    pool = bench.pool
    queue = [f"{ad['ClusterId']}.{ad['ProcId']}" for ad in pool.jobs('Owner == "alice"')]
    shapes = {
        "neighbouring ids": [f"{big}.{proc}" for proc in range(JOBS)],
        "ids scattered over the queue": queue[:: len(queue) // JOBS][:JOBS],
        "one-job clusters": [f"{cluster}.0" for cluster in singles],
    }
    seconds = {}
    for name, ids in shapes.items():

        def edit(ids=ids):
            return bench.edit({"ids": ids})

        bare, ours = bench.in_turns(lambda ids=ids: bench.bare([[ids, "A", str(next(bench.values))]]), edit)
        assert {f"{ad['ClusterId']}.{ad['ProcId']}" for ad in pool.jobs(f"A == {edit()}")} == set(ids)
        report(name, bare, ours, bench.longest_wait(edit))
        seconds[name] = ours[0]
    judge(
        "  scattered ids beside neighbouring ones: time",
        seconds["ids scattered over the queue"] / seconds["neighbouring ids"],
        "x",
        at_most=1.5,
    )
    neighbours = {"ids": shapes["neighbouring ids"]}
    then, now = bench.in_turns(lambda: bench.edit(neighbours, bench.released_env), lambda: bench.edit(neighbours))
    judge("  neighbouring ids beside the release: time", now[0] / then[0], "x", at_most=1)

    def one_by_one():
        value = next(bench.values)
        bench.bare([[[f"{own_arguments}.{proc}"], "Args", f'"{proc} -x root://{value}/"'] for proc in range(JOBS)])

    bare, ours = bench.in_turns(one_by_one, lambda: bench.redirect(own_arguments))
    report("a different value for each job", bare, ours, bench.longest_wait(lambda: bench.redirect(own_arguments)))
    churning(bench)


def churning(bench):
    """The removals and submissions cost the schedd too, so what as many cost on their own is taken off."""
    pool = bench.pool
    # A schedd refuses a whole call if one of its clusters has left.
    clusters = pool.submit_many([("alice", pool.schedds[0], [("hold = true", 1)] * JOBS)])
    ids = [f"{cluster}.0" for cluster in clusters]
    [bare] = bench.in_turns(lambda: bench.bare([[ids, "A", str(next(bench.values))]]))
    leaving, counts = iter(random.Random(1).sample(ids, JOBS // 3)), []

    def with_churn(work):
        with pool.churn(leaving) as gone:
            work()
        counts.append(len(gone))

    def edit():
        bench.edit({"ids": ids}, leaving=JOBS // 3)

    costs = []
    for _ in range(TURNS):
        alone, both = bench.cost(lambda: with_churn(lambda: time.sleep(1))), bench.cost(lambda: with_churn(edit))
        costs.append(
            [both[0], *(total - own * counts[-1] / counts[-2] for total, own in zip(both[1:], alone[1:], strict=True))]
        )
    ours = [statistics.median(part) for part in zip(*costs, strict=True)]
    report("one-job clusters, of which some leave meanwhile", bare, ours, bench.longest_wait(lambda: with_churn(edit)))
    pool.clear(f"ClusterId >= {clusters[0]}")


def main():
    with LivedInPool(config="MAX_JOBS_PER_OWNER = 200000") as pool, released_collection() as release:
        pool.calm_down()
        bench, ap1 = Bench(pool, release), pool.schedds[0]
        singles = pool.submit_many([("alice", ap1, [("hold = true", 1)] * JOBS)])
        big = pool.submit("hold = true", count=JOBS)
        own_arguments = pool.submit(f"{ON_THE_FARM}\narguments = $(ProcId)", count=JOBS)
        for size in (10_000, 100_000):
            while (queued := len(pool.jobs("true"))) < size:
                for _ in range((size - queued) // 5000 + 1):
                    pool.submit("hold = true", count=5000)
            print(f"A queue of {queued:,} jobs")
            measure(bench, big, singles, own_arguments)
