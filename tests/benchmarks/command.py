"""The command `poolops` at 100,000 jobs, beside HTCondor's own tools."""

import sys
import tempfile
from pathlib import Path

from plugins.module_utils._model.matching.foresight import JOB_NAMES
from plugins.module_utils._services.write.job import ALWAYS_READ

from ..testbed.ansible import environment, task
from ..testbed.command import COMMAND, as_json
from ..testbed.pool import Pool
from .measure import checked, cost, judge, median, playbook_cost, show

JOBS = 100_000
# It reads only each job's id, and so leaves the conversion of the values to the command's account.
FETCH = f"""
import htcondor2
schedd = htcondor2.Schedd(htcondor2.Collector().locate(htcondor2.DaemonType.Schedd, "ap1@pool.test"))
ads = schedd.query("true", {["ClusterId", "ProcId", "GlobalJobId", "HoldReason", "A", *ALWAYS_READ, *JOB_NAMES]})
assert len([(ad["ClusterId"], ad["ProcId"]) for ad in ads]) == 100_000
"""


def main():
    empty = median(lambda: cost(sys.executable, "-c", ""), 21)
    # The program that measures takes as long for both.
    nothing = median(lambda: cost("true"), 21)
    helped = median(lambda: cost(COMMAND, "--help", env=environment()), 21)
    show("poolops --help", (helped.seconds - nothing.seconds) * 1000, "ms")
    ratio = (helped.seconds - nothing.seconds) / (empty.seconds - nothing.seconds)
    judge("  beside an empty Python", ratio, "x", at_most=8)
    with Pool(("ap1",), startd=False) as pool, tempfile.TemporaryDirectory() as folder:
        for number in range(JOBS // 5000):
            pool.submit(f"hold = {number % 3 == 0}", count=5000, owner="bob" if number % 2 else "alice")
        env = environment(pool)
        pipeline = f"{pool.program('condor_q')} -all -af Owner JobStatus | sort | uniq -c"
        by_hand = median(lambda: cost("sh", "-c", pipeline, env=environment(**pool.client_settings())))
        show("condor_q -af Owner JobStatus | sort | uniq -c", by_hand.seconds, "s")
        counting = ["jobs", "--group-by", "Owner,JobStatus"]
        assert sum(group["count"] for group in as_json(*counting, env=env)["groups"]) == JOBS
        counted = median(lambda: cost(COMMAND, *counting, env=env))
        show("poolops jobs --group-by", counted.seconds, "s")
        judge("  faster by", by_hand.seconds / counted.seconds, "x", at_least=1.5)
        reported = median(lambda: cost(COMMAND, "status", "--html", f"{folder}/pool.html", env=env))
        assert "100,000 jobs" in Path(folder, "pool.html").read_text()
        show("poolops status --html", reported.seconds, f"s, {reported.megabytes:.0f} MB")
        # Three times for the figures alone, and twice that with the verdict and the reasons
        judge("  beside the pipeline", reported.seconds / by_hand.seconds, "x", at_most=6)
        for flags in (["--dest", f"{folder}/jobs.jsonl"], ["--csv"]):
            listed = median(lambda flags=flags: cost(COMMAND, "jobs", *flags, env=env))
            judge(f"poolops jobs {flags[0]}, in {listed.seconds:.1f} s", listed.megabytes, "MB", at_most=150)
        with open(f"{folder}/jobs.jsonl") as file:
            assert len(set(file)) == JOBS
        editing = ["edit", "--constraint", "true", "A=1", "--max-jobs", JOBS, "--check"]
        assert as_json(*editing, env=env)["counts"]["changed"] == JOBS
        fetched = median(lambda: cost(sys.executable, "-c", FETCH, env=environment(**pool.client_settings())))
        show("Fetching what a preview needs of 100,000 jobs, with the bindings", fetched.seconds, "s")
        previewed = median(lambda: cost(COMMAND, *editing, env=env))
        what = f"poolops edit --check, in {previewed.seconds:.1f} s and {previewed.megabytes:.0f} MB"
        judge(what, previewed.seconds / fetched.seconds, "x", at_most=2)
        preview = task("job", check=True, constraint="true", attributes={"A": 1}, max_jobs=JOBS)
        tasks = [checked(preview, f"r.counts.changed == {JOBS}")]
        show("  the same preview as a playbook", playbook_cost(tasks, env).seconds, "s")
