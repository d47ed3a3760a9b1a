"""The shapes on which matching is hard: jobs and glideins that all differ, a long list of machines, many slots."""

import time

from plugins.module_utils._services.snapshot.slots import USUAL_NAMES

from ..testbed.ansible import BIN, environment
from ..testbed.command import COMMAND, as_json
from ..testbed.pool import Pool
from ..testbed.residents import busy_nodes
from .measure import cost, judge, median, schedd_cpu, show

# No negotiation cycle after the first, so that the jobs stay idle beside the made-up glideins
QUIET = "".join(
    f"{name} = 36000\n"
    for name in ("NEGOTIATOR_INTERVAL", "NEGOTIATOR_CYCLE_DELAY", "SCHEDD_INTERVAL", "PERIODIC_EXPR_INTERVAL")
)
FITS = "TARGET.MaxWallTimeMins =?= undefined || TARGET.MaxWallTimeMins * 60 < GLIDEIN_ToDie - time()"
# No side of this comparison belongs to the job or to the slot alone.
ENTANGLED = "GLIDEIN_ToDie - 60 * TARGET.MaxWallTimeMins > time()"
# All that the preview reads of a slot
FETCH = f"""
import sys, htcondor2
assert len(htcondor2.Collector(sys.argv[1]).query(htcondor2.AdType.Startd, "true", {list(USUAL_NAMES)})) > 20_000
"""


def glideins(count, start=FITS):
    """Each has its own end, and every other one is free. A tenth of the jobs run longer than any of them."""
    now = int(time.time())
    return [
        {
            **node,
            **({"Cpus": node["TotalSlotCpus"], "Memory": node["TotalSlotMemory"]} if number % 2 else {}),
            "GLIDEIN_Site": node["Site"],
            "GLIDEIN_ToDie": now + 7200 + 54 * (number * 7919 % count),
            "Start": start,
        }
        for number, node in enumerate(busy_nodes(count))
    ]


def all_different(pool, env, count, start=FITS):
    pool.advertise(glideins(count, start), pool.collectors[:1])
    asking = ["why", "--timeout", "600"]
    before = schedd_cpu(pool.pid(pool.schedds[0]))
    counts = as_json(*asking, env=env)["counts"]
    spent = schedd_cpu(pool.pid(pool.schedds[0]))[1] - before[1]
    assert 0.9 * count <= counts["ready"] + counts["waiting"] < count, counts
    ours = median(lambda: cost(COMMAND, *asking, env=env))
    show(f"{count:,} jobs on {count:,} glideins with START = {start[:40]}...: why", ours.seconds, "s")
    judge("  memory", ours.megabytes, "MB", at_most=500)
    show("  the schedd's CPU, with its query workers", spent, "s")
    return ours


def submit(pool, first, count):
    return pool.submit(
        f"Mins = 120 + {first} + $(ProcId)\n+MaxWallTimeMins = $INT(Mins)\nrequirements = GLIDEIN_Site =!= undefined",
        count=count,
    )


def main():
    with Pool(schedds=["ap1"], config=QUIET) as pool:
        env = {**environment(pool), "POOLOPS_COLLECTORS": pool.collectors[0]}
        # Only the first collector has the glideins.
        theirs = environment(**pool.client_settings(), _CONDOR_COLLECTOR_HOST=pool.collectors[0])
        first = submit(pool, 0, 2000)
        all_different(pool, env, 2000, ENTANGLED)
        small = all_different(pool, env, 2000)
        analysis = cost(pool.program("condor_q"), "-allusers", "-better-analyze", env=theirs)
        show("  condor_q -better-analyze of them", analysis.seconds, "s")
        judge("  faster by", analysis.seconds / small.seconds, "x", at_least=30)

        listed = " || ".join(f"Machine == {node['Machine']}" for node in busy_nodes(2000)[::6][:300])
        cluster = pool.submit(f"requirements = {listed}")
        ours = median(lambda: cost(COMMAND, "why", f"{cluster}.0", env=env))
        analysis = median(lambda: cost(pool.program("condor_q"), "-analyze", f"{cluster}.0", env=theirs))
        show("One job with a list of 300 machines: condor_q -analyze", analysis.seconds, "s")
        judge(f"  why, in {ours.seconds:.2f} s, takes", ours.seconds / analysis.seconds, "x", at_most=3)
        pool.clear(f"ClusterId == {cluster}")

        submit(pool, 2000, 18_000)
        large = all_different(pool, env, 20_000)
        judge("  beside 2,000 of each, it takes", large.seconds / small.seconds, "x", at_most=15)

        fetch = median(lambda: cost(BIN / "python", "-c", FETCH, pool.collectors[0], env=theirs))
        show("Fetching the needed attributes of 20,000 slots with the bindings", fetch.seconds, "s")
        for memory, what in ((2000, "still fits"), (99_000, "fits no slot")):
            edit = ["edit", f"{first}.0", f"RequestMemory={memory}", "--check"]
            assert ("foreseen" in as_json(*edit, env=env)["jobs"][0]) == (what == "fits no slot")
            ours = median(lambda edit=edit: cost(COMMAND, *edit, env=env))
            judge(
                f"  the preview of an edit that {what}, in {ours.seconds:.2f} s",
                ours.seconds / fetch.seconds,
                "x",
                at_most=2,
            )
