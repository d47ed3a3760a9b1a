"""Counting and listing 10,000 and 100,000 jobs."""

import tempfile
from pathlib import Path

from ..testbed.ansible import BIN, environment, task
from ..testbed.pool import Pool
from .measure import checked, cost, judge, median, playbook_cost, show, start_up


def by_hand(pool, total):
    """What operators do today, with the cheapest tally that Jinja has."""
    command = f"condor_q -name {pool.schedds[0]} -json -attributes ClusterId,ProcId,Owner,JobStatus"
    tally = (
        "{% set counts = {} %}{% for owner, jobs in q.stdout | from_json | groupby('Owner') %}"
        "{% for status, some in jobs | groupby('JobStatus') %}"
        "{% set _ = counts.update({owner ~ status: some | length}) %}"
        "{% endfor %}{% endfor %}{{ counts.values() | sum }}"
    )
    return [
        {"ansible.builtin.command": command, "register": "q", "environment": pool.client_settings()},
        checked({"ansible.builtin.debug": {"msg": tally}}, f"r.msg | int == {total}"),
    ]


def main():
    with Pool(("ap1",), startd=False) as pool, tempfile.TemporaryDirectory() as folder:
        env = environment(pool)
        idle = start_up(env)
        show("Playbook start-up", idle, "s")
        ways = {
            "count by owner and status": task("job_info", group_by=["Owner", "JobStatus"]),
            "write to a file": task("job_info", dest=f"{folder}/jobs.jsonl"),
            "preview an edit": task("job", check=True, constraint="true", attributes={"A": 1}, max_jobs=10**6),
        }
        queued, costs = 0, {}
        for total in (10_000, 100_000):
            for queued in range(queued + 5000, total + 1, 5000):  # noqa: B020
                pool.submit(f"hold = {queued % 15_000 == 0}", count=5000, owner="bob" if queued % 10_000 else "alice")
            for name, way in ways.items():
                tasks = [checked(way, f"(r['count'] if 'count' in r else r.counts.changed) == {total}")]
                found = costs[name, total] = median(lambda tasks=tasks: playbook_cost(tasks, env))
                show(f"{total:,} jobs: {name}", found.seconds, f"s, {found.megabytes:.0f} MB")
        page = ["poolops.htcondor.pool_report", "-e", f"poolops_html={folder}/pool.html"]
        reported = median(lambda: cost(BIN / "ansible-playbook", *page, env=env))
        text = Path(folder, "pool.html").read_text()
        assert "100,000 jobs" in text
        show("100,000 jobs: pool_report with its web page", reported.seconds, f"s, a page of {len(text) / 1000:.0f} kB")
        baseline = median(lambda: playbook_cost(by_hand(pool, queued), env))
    show("100,000 jobs: condor_q -json and from_json", baseline.seconds, f"s, {baseline.megabytes:.0f} MB")
    judge(
        "Counting is faster by", baseline.seconds / costs["count by owner and status", 100_000].seconds, "x", at_least=5
    )
    for name in ways:
        small, large = costs[name, 10_000], costs[name, 100_000]
        judge(f"Ten times the jobs, {name}: time", large.seconds / small.seconds, "x", at_most=10)
        show("  the same, start-up aside", (large.seconds - idle) / (small.seconds - idle), "x")
        judge(f"Ten times the jobs, {name}: memory", large.megabytes / small.megabytes, "x", at_most=10)
