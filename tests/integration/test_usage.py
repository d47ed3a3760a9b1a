"""usage_info on real jobs, against condor_history and the event log."""

import gzip
import json
import shutil
import time
from collections import Counter

import pytest

from ..recordings.finished import run_jobs, script
from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.command import as_json, poolops
from ..testbed.pool import Pool, wait_for
from .helpers import refusal, runbook

_FIGURES = ("jobs", "core_hours", "gpu_hours", "evicted_core_hours", "held_core_hours", "failed_core_hours")


@pytest.fixture(scope="module")
def site():
    """The batch name of each job says how it fared."""
    with Pool(schedds=["ap1"]) as pool:
        run_jobs(
            pool,
            meant=script("sleep 2; exit 3", "success_exit_code = 3"),
            retried=script("sleep 1; exit 4", "max_retries = 1"),
        )
        yield pool


def usage(site, **options):
    return modules.call("usage_info", environment(site), **options)


def history_file(site):
    return site.journal(site.schedds[0]).with_name("history")


def test_a_run_is_charged_as_the_startd_has_recorded_it(site):
    names = ("JobBatchName", "(CompletionDate - JobStartDate) * CpusProvisioned")
    listed = site.tool("condor_history", "-file", site.folder / "log/startd_history", "-af", *names)
    held = Counter()
    for name, seconds in map(str.split, listed.splitlines()):
        held[name] += float(seconds)
    rows = {row["JobBatchName"]: row for row in usage(site, group_by="JobBatchName")["groups"] if row["jobs_ran"]}
    assert rows.keys() == held.keys()
    # On a loaded machine, a slot is held for some seconds before its starter begins the job.
    assert all(held[name] - 4 <= row["core_hours"] * 3600 <= held[name] + 60 for name, row in rows.items()), (
        held,
        rows,
    )
    assert rows["busy"]["cpu_efficiency"] > rows["fine"]["cpu_efficiency"]


def test_the_spool_has_the_jobs_that_still_run(site):
    cluster = site.submit("request_cpus = 3\nbatch_name = unended")
    try:
        site.wait_until(cluster, "time() - JobCurrentStartExecutingDate > 1")
        [start] = site.values(cluster, "JobCurrentStartDate")
        site.tool("condor_qedit", "-name", site.schedds[0], cluster, "RequestCpus", "8")
        second = {"since": start, "until": start + 1, "group_by": "JobBatchName"}
        for source in ({}, {"history_files": [str(history_file(site).parent)]}):
            [row] = [row for row in usage(site, **second, **source)["groups"] if row["JobBatchName"] == "unended"]
            assert row["core_hours"] * 3600 == pytest.approx(3)
    finally:
        site.clear()
        wait_for(lambda: site.jobs(f"ClusterId == {cluster}", tool="condor_history"), "the history")


def test_the_watcher_agrees_on_which_jobs_failed(site):
    printed = poolops("watch", "--replay", site.journal(site.schedds[0]), "--format=json", env=environment()).stdout
    ended = [event for event in map(json.loads, printed.splitlines()) if event.get("exit_code") == 3]
    names = {
        f"{ad['ClusterId']}.0": ad.get("JobBatchName")
        for ad in site.jobs("true", "JobBatchName", tool="condor_history")
    }
    assert {names[event["job"]]: "failed" in event["flags"] for event in ended} == {"failed": True, "meant": False}


def test_files_give_what_the_schedd_gives_and_a_job_in_two_counts_once(site, tmp_path):
    (tmp_path / "history.20260101T000000.gz").write_bytes(gzip.compress(history_file(site).read_bytes()))
    (tmp_path / "history.txt").write_text(
        site.tool("condor_history", "-file", history_file(site), "-long").replace("\n", "\r\n")
    )
    shutil.copy(site.folder / "spool/epoch_history", tmp_path)
    asked = usage(site, group_by="Owner,schedd,ExitCode")
    read = modules.call("usage_info", environment(), group_by="Owner,schedd,ExitCode", history_files=[str(tmp_path)])
    assert (read["groups"], read["truncated"]) == (asked["groups"], False)
    assert usage(site, owners="bob", history_files=[str(tmp_path)])["total"] == usage(site, owners="bob")["total"]
    (tmp_path / "history.cut").write_bytes(history_file(site).read_bytes()[:-300])
    printed = poolops("usage", tmp_path, env=environment(), code=3).stdout
    assert printed.startswith(f"Incomplete: {tmp_path}/history.cut could not be read whole.")
    assert "matches nothing" in refusal(usage(site, history_files=[str(tmp_path / "none*")]))


def test_adjoining_periods_add_up(site):
    [failed] = site.jobs('JobBatchName == "failed"', "CompletionDate", tool="condor_history")
    edge = failed["CompletionDate"]
    before, after, month = usage(site, until=edge), usage(site, since=edge), usage(site, month="this")
    whole = usage(site)
    assert before["total"]["jobs"] > 0 < after["total"]["jobs"]
    assert {key: before["total"][key] + after["total"][key] for key in _FIGURES} == pytest.approx(
        {key: whole["total"][key] for key in _FIGURES}
    )
    assert (month["since"], month["truncated"]) == (time.strftime("%Y-%m-01T00:00:00Z", time.gmtime()), False)
    listed = as_json("history", "--until", edge, env=environment(site))
    assert (listed["count"], max(job["ended"] for job in listed["jobs"]) < edge) == (before["total"]["jobs"], True)
    report = runbook("usage_report", environment(site), month="2020-02")
    assert (report.shown(), report.stats["usage_report"]["jobs"]) == (["No job ran or ended in February 2020."], 0)


def test_an_epoch_file_and_json_are_errors(site, tmp_path):
    (tmp_path / "jobs.json").write_text(site.tool("condor_history", "-file", history_file(site), "-json"))
    for path, cause in ((site.folder / "spool/epoch_history", "epoch history"), (tmp_path / "jobs.json", "is JSON")):
        assert cause in poolops("usage", path, "--csv", env=environment(), code=1).stderr


def test_a_date_is_shown_in_the_zone_in_which_it_was_read(site):
    env = environment(site, TZ="CST6CDT")
    for command in ("usage", "history"):
        headline = poolops(command, "--since", "2020-12-01", env=env).stdout.splitlines()[0]
        assert "since 2020-12-01 00:00 UTC" in headline
    future = poolops("usage", history_file(site), "--month", "2099-02", env=env)
    assert "February 2099 (UTC)" in future.stdout
    assert "The period begins in" in future.stderr


def test_a_history_that_is_capped_says_so(site):
    (site.folder / "config.d/cap").write_text("HISTORY_HELPER_MAX_HISTORY = 3\n")
    site.tool("condor_reconfig", "-schedd")
    capped = wait_for(lambda: (found := usage(site))["truncated"] and found, "the cap")
    assert (capped["total"]["jobs"], "HISTORY_HELPER_MAX_HISTORY" in capped["warnings"][0]) == (3, True)
