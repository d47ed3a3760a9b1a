"""Exporting 10,000 runs on 2,000 slots, beside a search and a scripted update for each job; then export_past."""

import itertools
import sys
import time
from pathlib import Path

from ..glideins import finish, glidein
from ..testbed.ansible import environment, task
from ..testbed.pool import Pool
from ..testbed.search import OpenSearch
from . import export_past
from .measure import checked, cost, median, playbook_cost, show, start_up

SLOTS, RUNS = 2000, 10_000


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
            index = next(indices)
            found = export(index)
            assert sum(source["claims.finished.Cpus"] for source in search.documents(index).values()) == RUNS * 200
            return found

        def ours(index):
            export = task("status_export", url=search.url, backend="opensearch", index=index, after="1d")
            return playbook_cost([checked(export, f"r.counts.new_runs == {RUNS}")], env)

        def per_job(index):
            script = Path(__file__).with_name("export_per_job.py")
            return cost(sys.executable, script, search.url, index, env=environment(**pool.client_settings()))

        for export in (ours, per_job):  # for the server's compiler
            measured(export)
        module, baseline = (median(lambda export=export: measured(export)).seconds for export in (ours, per_job))
        module -= start_up(env)
    show("10,000 runs on 2,000 slots: a multi-search and a scripted update for each job", baseline, "s")
    show("  status_export, start-up aside", module, "s")
    show("  faster by", baseline / module, "x")
