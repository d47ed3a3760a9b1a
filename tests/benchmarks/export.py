"""Exporting 10,000 runs on 2,000 slots, beside a search and a scripted update for each job; then export_past."""

import itertools
import statistics
import sys
import time
from pathlib import Path

from ..glideins import finish, glidein
from ..testbed.ansible import environment, task
from ..testbed.pool import Pool
from ..testbed.search import OpenSearch
from . import export_past
from .measure import checked, cost, median, playbook_cost, show

SLOTS, RUNS = 2000, 10_000
# The first turns are for the server's compiler.
WARM_UP, TURNS = 2, 5


def main():
    first_export()
    export_past.main()


def first_export():
    born = int(time.time()) - 3000
    names = [f"slot1@{number}@wn{number}.example.org" for number in range(SLOTS)]
    with OpenSearch(java_options="") as search, Pool(("ap1",), startd=False) as pool:
        pool.advertise([glidein(name, born) for name in names])
        finish(
            pool, [(names[n % SLOTS].replace("slot1", "slot1_2"), born + n // SLOTS * 200, 100) for n in range(RUNS)]
        )
        env, indices = environment(pool), (f"bench_{number}" for number in itertools.count())

        def measured(export):
            """Seconds, the client's CPU seconds and the server's."""
            index, before = next(indices), search.cpu_seconds()
            found = export(index)
            server = search.cpu_seconds() - before
            assert sum(source["claims.finished.Cpus"] for source in search.documents(index).values()) == RUNS * 200
            search("DELETE", f"{index}*")
            return found.seconds, found.cpu, server

        def ours(index):
            export = task("status_export", url=search.url, backend="opensearch", index=index, after="1d")
            return playbook_cost([checked(export, f"r.counts.new_runs == {RUNS}")], env)

        def per_job(index):
            script = Path(__file__).with_name("export_per_job.py")
            return cost(sys.executable, script, search.url, index, env=environment(**pool.client_settings()))

        turns = [(measured(ours), measured(per_job)) for _ in range(WARM_UP + TURNS)][WARM_UP:]
        module, baseline = (
            [statistics.median(one) for one in zip(*side, strict=True)] for side in zip(*turns, strict=True)
        )
        idle = median(lambda: playbook_cost([{"ansible.builtin.ping": {}}], env))
    seconds, cpu = module[0] - idle.seconds, module[1] - idle.cpu
    show("10,000 runs on 2,000 slots: a multi-search and a scripted update for each job", baseline[0], "s")
    show("  status_export, start-up aside", seconds, "s")
    show("  faster by", baseline[0] / seconds, "x")
    for who, theirs, own in (("client", baseline[1], cpu), ("server", baseline[2], module[2])):
        show(f"  The {who}'s CPU: the baseline", theirs, "s")
        show("    status_export", own, "s")
