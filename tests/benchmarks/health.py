"""`health` with 100,000 queued jobs and a million in each history, beside release 0.2.0, which read no past."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..testbed.ansible import environment
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import CHECKOUT
from ..testbed.residents import busy_nodes
from .measure import cost, judge, median, schedd_cpu, show

RELEASE = "847d005"
JOBS, PAST, NODES = 100_000, 1_000_000, 200
_MAIN = "import sys; from ansible_collections.poolops.htcondor.cli.main import main; main(); sys.exit(0)"
_CALM = "".join(f"{name} = 300\n" for name in ("SCHEDD_INTERVAL", "PERIODIC_EXPR_INTERVAL", "NEGOTIATOR_INTERVAL"))
_KEEPS_ALL = (
    f"MAX_HISTORY_LOG = {2**31 - 1}\nMAX_EPOCH_HISTORY_LOG = {2**31 - 1}\nHISTORY_HELPER_MAX_HISTORY = {PAST}\n"
)
# The older records have only these lines, since whole ones would take 4 GB for each history.
_KEPT = re.compile(r"(ClusterId|ProcId|Owner|JobStatus|EnteredCurrentStatus|EpochWriteDate|GlobalJobId) =|\*\*\*")
_WHOLE = 20_000


def multiply(path):
    """A real record, a million times, all within the last hour and spread over the nodes."""
    record = re.match(r"(?s).*?\n\*\*\*[^\n]*\n", path.read_text())[0]
    short = "".join(line for line in record.splitlines(keepends=True) if _KEPT.match(line))
    with path.open("w") as file:
        for number in range(PAST):
            text = record if number >= PAST - _WHOLE else short
            text = text.replace("ProcId = 0", f"ProcId = {number}").replace(".0#", f".{number}#")
            file.write(text.replace("@ep1.", f"@wn{number % NODES}."))


def measure(pool, name, env):
    command = (sys.executable, "-c", _MAIN, "health", "--json", "--timeout", "300")
    before = schedd_cpu(pool.pid(pool.schedds[0]))
    result = json.loads(subprocess.run(command, env=env, cwd="/", capture_output=True, check=True).stdout)
    after = schedd_cpu(pool.pid(pool.schedds[0]))
    assert result["contacted"], result
    spent = median(lambda: cost(*command, env=env, cwd="/"), 5)
    show(f"  {name}: {spent.cpu:.2f} s of CPU and {spent.megabytes:.0f} MB", spent.seconds, "s")
    show("    the schedd's main process", after[0] - before[0], "s of CPU")
    show("    with its query workers and history helpers", after[1] - before[1], "s of CPU")
    return spent.seconds, result


def main():
    with Pool(("ap1",), config=_KEEPS_ALL) as pool, tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "ansible_collections/poolops/htcondor")
        target.mkdir(parents=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", target], input=archive.stdout, check=True)
        pool.submit("arguments = 1")
        history, epochs = pool.folder / "spool/AP1/history", pool.folder / "spool/epoch_history"
        wait_for(lambda: "ExitCode" in history.read_text(), "a job to end")
        history.write_text(re.search(r"(?s)\*\*\*[^\n]*\n(.*)", history.read_text())[1])
        pool.wait_until(pool.submit("request_cpus = 4", count=4), "JobStatus == 2", 4)
        (pool.folder / "config.d/calm").write_text(_CALM)
        pool.tool("condor_reconfig", "-all")
        pool.advertise(busy_nodes(NODES))
        for number in range(JOBS // 5000):
            owner, memory = ("alice", "bob")[number % 2], 1000 + 100 * number if number else 10**7
            pool.submit(f"hold = {number % 3 == 1}\nrequest_memory = {memory}", count=5000, owner=owner)
        multiply(history)
        multiply(epochs)
        for source in ("epochs", "history"):
            print(f"From the {source}, at {time.strftime('%H:%M')}")
            then, old = measure(pool, "release 0.2.0", environment(pool, PYTHONPATH=folder))
            now, new = measure(pool, "this release", environment(pool))
            assert "cost" not in old
            [read] = new["cost"]
            assert (read["source"], read["history_records"]) == (source, 2000), read
            show("    of which reading the recent past", read["seconds"], "s")
            judge("  as long, by", now / then, "x", at_most=2)
            epochs.write_text("")
