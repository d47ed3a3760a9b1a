"""Why 20,000 jobs of 100 kinds are idle, against 3,000 and 30,000 slots, beside condor_q -better-analyze."""

from ..testbed.ansible import environment
from ..testbed.command import COMMAND, as_json
from ..testbed.lived_in import LivedInPool
from ..testbed.residents import busy_nodes
from .measure import cost, judge, median, schedd_cpu, show

KINDS, EACH = 100, 200


def main():
    with LivedInPool(busy_nodes=3000) as pool:
        pool.calm_down()
        # The made-up nodes have at most 16,000 MB, so the last 20 kinds can never match.
        kinds = [
            (f"requirements = TARGET.Rack >= {kind % 5}\nrequest_memory = {200 * (kind + 1)}", EACH)
            for kind in range(KINDS)
        ]
        clusters = pool.submit_many([("alice", pool.schedds[0], kinds)])
        env, asking = environment(pool), ["why", "--owners", "alice", "--timeout", "300"]
        analyze = [pool.program("condor_q"), "-better-analyze", *(f"{cluster}.0" for cluster in clusters)]
        for slots in (3000, 30_000):
            pool.advertise(busy_nodes(slots))
            before = schedd_cpu(pool.pid(pool.schedds[0]))
            counts = as_json(*asking, env=env)["counts"]
            after = schedd_cpu(pool.pid(pool.schedds[0]))
            assert (counts["waiting"], counts["never_matches"]) == (80 * EACH, 20 * EACH), counts
            ours = median(lambda: cost(COMMAND, *asking, env=env))
            theirs = cost(*analyze, env=environment(**pool.client_settings()))
            show(f"{slots:,} slots: condor_q -better-analyze, one job of each kind", theirs.seconds, "s")
            judge(f"  poolops why, all jobs, in {ours.seconds:.2f} s", ours.megabytes, "MB", at_most=500)
            judge("  faster by", theirs.seconds / ours.seconds, "x", at_least=5)
            show("  the schedd's CPU, with its query workers", after[1] - before[1], "s")
