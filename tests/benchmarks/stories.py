"""The story of a job among a million records, of a DAG of 10,000 nodes, and the machines of 20,000 slots."""

import re
import sys

from ..testbed.ansible import environment
from ..testbed.command import COMMAND, as_json
from ..testbed.pool import SLEEPER, Pool, wait_for
from ..testbed.residents import busy_nodes
from .measure import cost, judge, median, schedd_cpu, show

RECORDS, NODES, SLOTS = 1_000_000, 10_000, 20_000
_CALM = "".join(f"{name} = 300\n" for name in ("SCHEDD_INTERVAL", "NEGOTIATOR_INTERVAL", "UPDATE_INTERVAL"))


def compare(what, pool, ours, theirs, at_most):
    """In turns, so that both meet the same load."""
    own_env, tools_env = environment(pool), environment(**pool.client_settings())
    tool = [pool.program(theirs[0]), *theirs[1:]]
    pairs = [(cost(COMMAND, *ours, env=own_env), cost(*tool, env=tools_env)) for _ in range(3)]
    own, other = (median(iter(costs).__next__) for costs in zip(*pairs, strict=True))
    show(f"{what}: {' '.join(theirs)} ({other.cpu:.2f} s of CPU)", other.seconds, "s")
    show(f"  poolops {' '.join(ours)} ({own.cpu:.2f} s of CPU, {own.megabytes:.0f} MB)", own.seconds, "s")
    judge("  times as long", own.seconds / other.seconds, "x", at_most=at_most)


def history():
    with Pool(("ap1",), config="MAX_HISTORY_LOG = 1000000000\nHISTORY_HELPER_MAX_HISTORY = 2000000000") as pool:
        pool.wait_until_gone(f"ClusterId == {pool.submit('arguments = 1')}")
        wait_for(lambda: len(pool.jobs("ExitCode == 0", tool="condor_history")) == 1, "the history")
        path = pool.folder / "spool/AP1/history"
        record = re.findall(r"(?ms).*?^\*\*\* .*?\n", path.read_text())[-1].replace("%", "%%")
        record = re.sub(r"\bClusterId = \d+", "ClusterId = %(n)d", record)
        record = re.sub(r"#\d+\.0#", "#%(n)d.0#", record)
        times = sorted({int(at) for at in re.findall(r"= (\d{10})\b", record)})
        record = re.sub(r"= (\d{10})\b", r"= %(\1)d", record)
        # HTCondor reads nothing of a file that is over 2 GB.
        files = [*(path.with_name(f"history.2026010{day}T000000") for day in range(1, 10)), path]
        for number, name in enumerate(files):
            with name.open("w") as file:
                for n in range(number * RECORDS // 10 + 1, (number + 1) * RECORDS // 10 + 1):
                    file.write(record % {"n": n, **{str(at): at - RECORDS + n for at in times}})
        for back in (10, 1000, 10_000):
            job = f"{RECORDS - back}.0"
            assert [one["id"] for one in as_json("why", job, env=environment(pool))["stories"]] == [job]
            asking = ["condor_history", "-name", pool.schedds[0], job, "-limit", "1"]
            compare(f"{back:,} records back", pool, ["why", job], asking, 2)
        show("poolops --version, which asks nobody", median(lambda: cost(COMMAND, "--version")).seconds, "s")
        for what, job in (("an id that is too old", "5.0"), ("an id that was never given out", "5000000.0")):
            before = schedd_cpu(pool.pid(pool.schedds[0]))[1]
            own = cost(COMMAND, "why", job, "--accept-incomplete", env=environment(pool))
            show(
                f"{what} ({schedd_cpu(pool.pid(pool.schedds[0]))[1] - before:.1f} s of the schedd's CPU)",
                own.seconds,
                "s",
            )


def dag():
    """One node has failed and one is held. DAGMan would take long to submit the others, so one cluster stands in."""
    fast = "DAGMAN_USE_STRICT = 0\nDAGMAN_USER_LOG_SCAN_INTERVAL = 1\nDAGMAN_QUEUE_UPDATE_INTERVAL = 1"
    with Pool(("ap1",), config=f"{fast}\nSCHEDD_INTERVAL = 60\nNEGOTIATOR_CYCLE_DELAY = 10") as pool:
        for name, text in {"bad": "executable = /bin/false", "held": "hold = true"}.items():
            (pool.work / f"{name}.sub").write_text(f"{SLEEPER}{text}\nqueue\n")
        others = [f"n{number}" for number in range(NODES - 2)]
        lines = ["JOB bad bad.sub", *(f"JOB {name} held.sub" for name in ("held", *others))]
        (pool.work / "big.dag").write_text("\n".join([*lines, f"PARENT held CHILD {' '.join(others)}", ""]))
        cluster = pool.tool("condor_submit_dag", "big.dag", user="alice").split("to cluster ")[1].split(".")[0]
        pool.wait_until(cluster, "DAG_NodesFailed == 1")
        node = f'request_memory = 900000\n+DAGManJobId = {cluster}\n+DAGNodeName = "n$(ProcId)"'
        pool.submit(node, count=len(others))
        [story] = as_json("why", cluster, env=environment(pool))["stories"]
        assert [(node["state"], node["count"]) for node in story["dag"]["nodes"]] == [
            *(("failed", 1), ("held", 1), ("idle", NODES - 2))
        ]
        compare(f"{NODES:,} nodes", pool, ["why", cluster], ["condor_q", "-dag", "-nobatch", cluster], 1)
        compare(f"{NODES:,} nodes", pool, ["why", cluster], ["condor_q", "-dag"], 1)


def _with_dynamic_slots(node, number):
    slot = {"SlotType": '"Dynamic"', "DynamicSlot": "true", "PartitionableSlot": "false", "State": '"Claimed"'}
    names = (node["Name"].replace("slot1@", f"slot1_{one}@") for one in range(1, number + 1))
    return [node, *({**node, **slot, "Name": name, "Cpus": 1} for name in names)]


def machines():
    """First as a site has them, with nine dynamic slots on each machine. Then each is a machine, in 1,500 shapes."""
    for each in (10, 1):
        with Pool(("ap1",), startd=False, config=_CALM) as pool:
            nodes = [{**node, "Memory": number % 500 * 8} for number, node in enumerate(busy_nodes(SLOTS // each))]
            pool.advertise([slot for node in nodes for slot in _with_dynamic_slots(node, each - 1)])
            words = ["machines", "--collectors", pool.collectors[0], "--accept-incomplete"]
            assert as_json(*words, env=environment(pool))["count"] == SLOTS // each
            compare(f"{SLOTS:,} slots on {SLOTS // each:,} machines", pool, words, ["condor_status", "-compact"], 1)


def main():
    for part in (history, dag, machines):
        part()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
