"""One day: the morning's preparations, the work among faults, the evening's last runs, and the verdict."""

import tempfile
import threading
import time
import traceback
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..testbed.lived_in import LivedInPool
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import wait_for
from ..testbed.programs import TestbedError
from . import actors, checks
from .faults import Saboteur, SearchSaboteur
from .site import Site, pool_settings

# The negotiator prefers the node that is closed and reconfigured, so that it has jobs.
_NODE = "SLOT_TYPE_1 = 100%\nNUM_SLOTS_TYPE_2 = 0\nSTART = true\nDedicatedScheduler = undefined\n"
_PREFERENCE = 'NEGOTIATOR_PRE_JOB_RANK = (Machine == "wn1.pool.test") && (TARGET.Owner == "alice")\n'
# A schedd of 25.x can take a minute to start a job that was released, and a job may be held several times.
_DRAINING = 300


@dataclass
class Report:
    """`failures` has pairs of a check's name and a sentence."""

    seed: int
    failures: list
    steps: list
    faults: Counter
    figures: Counter

    def __str__(self):
        head = f"Seed {self.seed}: {self.faults.total()} faults, {len(self.failures)} failures."
        if not self.failures:
            return head
        by_check = {check: [text for name, text in self.failures if name == check] for check, _ in self.failures}
        found = [f"FAILED {check} ({len(all_)}): {text}" for check, all_ in by_check.items() for text in all_[:5]]
        return "\n".join([*self.steps, head, *found, f"To repeat its choices: make soak SEEDS={self.seed}"])


class Day:
    def __init__(self, site):
        self.site, pool = site, site.pool
        self.clerks = [actors.Clerk(site, f"clerk{number}", schedd) for number, schedd in enumerate(pool.schedds, 1)]
        self.restarter, self.closer = actors.Restarter(site, "restarter"), actors.Closer(site, "closer")
        self.watcher, self.triage = actors.Watcher(site, "watcher"), actors.Triage(site, "triage1")
        self.adviser, self.treasurer = actors.Adviser(site, "adviser"), actors.Treasurer(site, "treasurer")
        # In the order of the morning's and the evening's runs
        self.actors = [
            *(self.watcher, self.restarter, self.closer, *self.clerks, actors.Users(site, "users")),
            *(self.triage, actors.Triage(site, "triage2"), actors.Configurer(site, "configurer")),
            *(actors.Exporter(site, "exporter"), actors.Accountant(site, "accountant")),
            *(self.adviser, self.treasurer, actors.Planner(site, "planner"), Saboteur(site, "saboteur")),
        ]
        self.figures = Counter()

    def live(self, seconds):
        site = self.site
        morning = {schedd: checks.queue(site.pool, schedd) for schedd in site.pool.schedds}
        try:
            for actor in self.actors:
                actor.prepare()
            self._work(seconds)
            self._drain()
            for actor in self.actors:
                self._guarded(actor.finish)
            truths = {schedd: checks.Truth(site, schedd, ads) for schedd, ads in morning.items()}
            self._wait_for_the_watcher(truths[site.schedd])
        finally:
            self.watcher.stop()
        return [*site.complaints, *self._judge(truths)]

    def _guarded(self, step):
        try:
            step()
        except Exception:  # noqa: BLE001 - it goes into the report
            self.site.complaints.append(("completion", traceback.format_exc(-2)))

    def _work(self, seconds):
        threads = [threading.Thread(target=self._guarded, args=[one.work], name=one.name) for one in self.actors]
        timer = threading.Timer(seconds, self.site.evening.set)
        for thread in threads:
            thread.start()
        try:
            # In this thread, because a server of the test bed ends with the thread that has started it.
            timer.start()
            SearchSaboteur(self.site, "saboteur2").work()
            self.site.evening.wait()
        finally:
            timer.cancel()
            self.site.evening.set()
            for thread in threads:
                thread.join()

    def _drain(self):
        """Triage goes on until alice's short jobs have left. The checks name those that do not."""
        site, pool = self.site, self.site.pool
        site.patiently(lambda: all(pool.jobs("true", schedd=schedd) for schedd in pool.schedds), "the schedds")
        pool.tool("condor_rm", "-name", site.schedd, self.restarter.cluster)
        deadline = time.monotonic() + _DRAINING
        while (left := pool.jobs('Owner == "alice"', "JobStatus")) and time.monotonic() < deadline:
            if any(ad["JobStatus"] == 5 for ad in left):
                self.triage.finish()
            time.sleep(0.5)

    def _wait_for_the_watcher(self, truth):
        """It may be waiting to try the search server again."""
        try:
            wait_for(lambda: not any(checks.delivered(truth, self.site)), "the watcher", 45)
        except TestbedError as error:
            self.site.note(str(error))

    def _judge(self, truths):
        site, first = self.site, truths[self.site.schedd]
        batches = [batch for clerk in self.clerks for batch in clerk.batches]
        verdicts = [
            ("raises", checks.hogs(first)),
            ("restarts", checks.restarted(first, self.restarter)),
            ("results", checks.closed_node(first, site, self.closer)),
            ("events", checks.delivered(first, site)),
            ("runs", checks.runs(first, site)),
            ("accounting", checks.accounted(first, site)),
            ("verdicts", checks.verdicts(first, self.adviser)),
            ("usage", checks.usage(first, site, self.treasurer.rows)),
            ("leftovers", checks.leftovers(site)),
        ]
        for schedd, truth in truths.items():
            own = [batch for batch in batches if batch.schedd == schedd]
            named = {batch.cluster for batch in own} | ({self.restarter.cluster} if truth is first else set())
            verdicts.append(("bystanders", checks.bystanders(truth, named)))
            verdicts += [("writes", checks.batch_as_asked(truth, batch)) for batch in own]
            verdicts += [("results", checks.batch_results(batch)) for batch in own]
        spool = site.pool.journal(site.schedd).parent
        self.figures.update(
            {
                "commands": sum(" poolops " in step and "FAULT" not in step for step in site.steps),
                "jobs of the day on ap1": len(first.of_today),
                "of them with an event near a crash": sum(map(first.in_doubt, first.of_today)),
                "runs": sum(first.count(job, "started") for job in first.of_today),
                "verdicts": len(self.adviser.verdicts),
                "journal rotations": len(list(spool.glob("job_queue.log.*"))),
                "history rotations": len([*spool.glob("history.*"), *spool.parent.glob("epoch_history.*")]),
            }
        )
        return [(check, text) for check, found in verdicts for text in found]


def soak(seed, search, seconds, evidence=None, **variables):
    """`variables` go into the command's environment. After a failure, the logs are copied to the folder `evidence`."""
    with (
        LivedInPool(config=pool_settings(seed) + _PREFERENCE) as pool,
        ExecutionPoint(pool, "wn1", _NODE) as node,
        tempfile.TemporaryDirectory(prefix="poolops-soak-") as folder,
    ):
        pool.wait_for_ad("-any", f'MyType == "Machine" && Machine == "{node.machine}"')
        day = Day(site := Site(seed, pool, node, search, Path(folder), variables))
        try:
            failures = day.live(seconds)
        except Exception:  # noqa: BLE001 - the steps that led to it are worth printing
            failures = [*site.complaints, ("completion", traceback.format_exc(-3))]
        if failures and evidence:
            site.keep_evidence(evidence)
        for index in search("GET", f"{site.prefix}*/_alias"):
            search("DELETE", index)
        return Report(seed, failures, site.steps, site.faults, day.figures)
