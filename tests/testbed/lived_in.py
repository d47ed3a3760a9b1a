"""A pool as untidy as a real site's. lived_in.conf has its nodes and policy, and residents.py its jobs.

alice and bob have no jobs in it at first: they are for the tests' own.
"""

import contextlib
import json
import signal
import sys
import threading
import time
from pathlib import Path

from . import residents
from .pool import DOMAIN, SLEEPER, Pool, wait_for
from .programs import TestbedError, run

_GPUS = """DetectedGPUs = "GPU-a1, GPU-b2"
GPU_a1 = [ Id = "GPU-a1"; Capability = 7.0; GlobalMemoryMb = 16000 ]
GPU_b2 = [ Id = "GPU-b2"; Capability = 8.0; GlobalMemoryMb = 40000 ]
"""
REAL_MACHINES = [f"{name}.{DOMAIN}" for name in ("ep1", "gpu1", "himem1")]
RESIDENT = 'Owner != "alice" && Owner != "bob" && Owner != "admin"'


class LivedInPool(Pool):
    def __init__(self, *, config="", busy_nodes=200):
        super().__init__(config=f"{Path(__file__).with_name('lived_in.conf').read_text()}\n{config}")
        self._busy_nodes = busy_nodes

    def _set_up(self):
        (self.folder / "gpus").write_text(_GPUS)
        for node in ("gpu1", "himem1"):
            (self.folder / f"execute-{node}").mkdir(mode=0o755)
        super()._set_up()
        for machine in REAL_MACHINES:
            self.wait_for_ad("-any", f'MyType == "Machine" && Machine == "{machine}"')
        self.advertise(residents.busy_nodes(self._busy_nodes))
        for user in residents.USERS:
            self.add_user(user)
        residents.move_in(self)

    def clear(self, constraint=f"!({RESIDENT})"):
        """Remove the tests' jobs, and leave the residents'."""
        super().clear(constraint)

    def calm_down(self):
        """For benchmarks: the test bed's timers walk the queue every few seconds, which would drown their figures."""
        timers = ["SCHEDD_INTERVAL", "SCHEDD_MIN_INTERVAL", "PERIODIC_EXPR_INTERVAL"]
        timers += ["NEGOTIATOR_INTERVAL", "NEGOTIATOR_CYCLE_DELAY", "NEGOTIATOR_MIN_INTERVAL"]
        settings = {**dict.fromkeys(timers, 300), "UPDATE_INTERVAL": 60, "POLLING_INTERVAL": 30}
        (self.folder / "config.d/calm").write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
        self._master.send_signal(signal.SIGHUP)

    def residents(self, holds=True):
        """What a write that strayed would change about the residents' jobs."""
        names = ("JobStatus", *(["NumHolds"] if holds else []), "NumJobStarts", "RequestMemory", "Args", "Arguments")
        return {schedd: self.jobs(RESIDENT, *names, schedd=schedd) for schedd in self.schedds}

    def submit_many(self, batches):
        """For triples of an owner, a schedd and [(description, count), ...]: the clusters' ids, in order."""
        request = []
        for owner, schedd, clusters in batches:
            texts = [(f"{SLEEPER}initialdir = {self.work}\n{text}", count) for text, count in clusters]
            request.append([self.own_token_folder(owner), schedd, texts])
        script = Path(__file__).with_name("bulk_submit.py")
        printed = run(sys.executable, script, input=json.dumps(request), env=self.client_settings())
        return [int(cluster) for cluster in printed.split()]

    def submit_dag(self, nodes, owner="alice"):
        """A DAG of independent nodes, given as submit descriptions. Returns DAGMan's cluster once they all run."""
        name = f"dag{time.time_ns()}"
        for number, description in enumerate(nodes):
            (self.work / f"{name}_{number}.sub").write_text(f"{SLEEPER}{description}\nqueue\n")
        (self.work / f"{name}.dag").write_text("".join(f"JOB n{n} {name}_{n}.sub\n" for n in range(len(nodes))))
        cluster = int(self.tool("condor_submit_dag", f"{name}.dag", user=owner).split("to cluster ")[1].split(".")[0])
        running = f"DAGManJobId == {cluster} && JobStatus == 2 && NumJobStarts > 0"
        wait_for(lambda: len(self.jobs(running)) == len(nodes), "the DAG's nodes to run")
        return cluster

    @contextlib.contextmanager
    def churn(self, leaving, pause=0.05):
        """Meanwhile, the given jobs are removed one by one, and as many new ones arrive. Gives the ids removed."""
        gone, stop = [], threading.Event()

        def come_and_go():
            for job in leaving:
                with contextlib.suppress(TestbedError):
                    self.tool("condor_rm", "-name", self.schedds[0], job)
                    gone.append(job)
                self.submit("hold = true", owner="bob")
                if stop.wait(pause):
                    break

        thread = threading.Thread(target=come_and_go)
        thread.start()
        try:
            yield gone
        finally:
            stop.set()
            thread.join()
