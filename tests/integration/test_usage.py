"""usage_info on real jobs, against condor_history and the event log."""

import gzip
import json
import time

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


def test_the_sums_are_condor_historys_and_each_loss_has_its_cause(site):
    listed = site.tool(
        "condor_history",
        "-file",
        history_file(site),
        "-af",
        "JobBatchName",
        "RemoteWallClockTime * RequestCpus",
        "CommittedTime",
    )
    truth = {name: (float(seconds), float(kept)) for name, seconds, kept in map(str.split, listed.splitlines())}
    rows = {row["JobBatchName"] or "undefined": row for row in usage(site, group_by="JobBatchName")["groups"]}
    assert {name: row["core_hours"] * 3600 for name, row in rows.items()} == pytest.approx(
        {name: seconds for name, (seconds, _) in truth.items()}
    )
    lost = {(name, key): row[key] * 3600 for name, row in rows.items() for key in _FIGURES[3:] if row[key]}
    expected = {
        ("failed", "failed_core_hours"): truth["failed"][0],
        ("retried", "failed_core_hours"): truth["retried"][0],
        ("removed", "failed_core_hours"): truth["removed"][0],
        ("evicted", "evicted_core_hours"): truth["evicted"][0] - truth["evicted"][1],
        ("held", "held_core_hours"): truth["held"][0] - truth["held"][1],
    }
    # On a loaded machine a slot may refuse a start, which is then one more run that was cut off.
    ads = site.jobs("NumShadowStarts > NumJobStarts", "JobBatchName", tool="condor_history")
    refused = {ad.get("JobBatchName") for ad in ads}
    lost, expected = ({key: one[key] for key in one if key[0] not in refused} for one in (lost, expected))
    assert len(expected) >= 2
    assert lost == pytest.approx(expected)
    assert rows["busy"]["cpu_efficiency"] > rows["fine"]["cpu_efficiency"]
    assert (rows["unstarted"]["jobs"], rows["unstarted"]["cpu_efficiency"]) == (1, None)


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
    assert (report.shown(), report.stats["usage_report"]["jobs"]) == (["No job ended in February 2020."], 0)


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
