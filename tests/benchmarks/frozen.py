"""Schedds that take connections and never answer."""

import json
import os

from ..integration.helpers import processes_mentioning
from ..testbed.ansible import BIN, environment, task
from ..testbed.pool import Pool
from .measure import checked, cost, judge, median, playbook_cost, show, start_up

TIMEOUT = 5


def main():
    with Pool([f"ap{number}" for number in range(20)], startd=False) as pool:
        tag = f"frozen-{os.getpid()}"
        env = environment(pool, TESTBED_TAG=tag)
        ways = {
            "job_info": task("job_info", timeout=TIMEOUT),
            "job_history_info": task("job_history_info", timeout=TIMEOUT),
            "job": task("job", owners="alice", state="held", timeout=TIMEOUT, on_unreachable="warn"),
        }

        def seconds(way, answering):
            return median(lambda: playbook_cost([checked(way, f"r.contacted | length == {answering}")], env)).seconds

        def report():
            answers = {"poolops_entry": "E", "poolops_factory_collectors": pool.collectors, "poolops_timeout": TIMEOUT}
            return cost(
                BIN / "ansible-playbook", "poolops.htcondor.glidein_entry_report", "-e", json.dumps(answers), env=env
            )

        healthy = {name: seconds(way, 20) for name, way in ways.items()}
        with pool.frozen(*pool.schedds[:5]):
            for name, way in ways.items():
                show(f"{name} on 20 schedds", healthy[name], "s")
                judge(
                    f"  longer with 5 frozen, timeout {TIMEOUT}",
                    seconds(way, 15) - healthy[name],
                    "s",
                    at_most=TIMEOUT + 2,
                )
            judge(
                "glidein_entry_report, start-up aside", median(report).seconds - start_up(env), "s", at_most=TIMEOUT + 3
            )
            judge("Processes left behind", len(processes_mentioning(tag)), "", at_most=0)
