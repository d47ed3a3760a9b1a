"""`usage` on real jobs of every fate, against two truths that it does not read: the startd's and the negotiator's."""

import itertools
import re
from collections import Counter

import pytest

from plugins.module_utils._io.pool.daemons import Daemon
from plugins.module_utils._io.pool.schedd import Schedd
from plugins.module_utils._ops.export.cursors import Cursor, harvest
from tests.recordings import accounted

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
LOSSES = ("evicted", "held", "failed", "removed")


@pytest.fixture
def pool(replay):
    return replay("accounted", "ended")


@pytest.fixture
def spool(pool, tmp_path):
    for name, text in pool.truth["files"].items():
        (tmp_path / name).write_text(text)
    return tmp_path


def by_fate(pool, **options):
    groups = pool.call("usage_info", group_by="schedd,JobBatchName", **options)["groups"]
    return {(row["schedd"], row["JobBatchName"]): row for row in groups if row["JobBatchName"]}


def of_the_startd(pool, resource, until=float("inf")):
    """By schedd and fate: the resource's seconds, and the leeway. A slot is held before its job starts."""
    seconds, leeway = Counter(), Counter()
    for run in pool.truth["startd"]:
        key, amount = (run["GlobalJobId"].partition("#")[0], run["JobBatchName"]), run.get(resource, 0)
        seconds[key] += amount * max(0, min(until, run["CompletionDate"]) - run["JobStartDate"])
        leeway[key] += amount * 5
    return seconds, leeway


@pytest.mark.parametrize(("key", "resource"), [("core_hours", "CpusProvisioned"), ("gpu_hours", "GpusProvisioned")])
@pytest.mark.parametrize("moment", ["midway", "ended"])
def test_each_job_is_charged_what_the_startd_gave_it(replay, moment, key, resource):
    pool = replay("accounted", moment)
    # The schedds were read some seconds before the moment's clock was.
    until = pool.now - 10 if moment == "midway" else pool.now
    truth, leeway = of_the_startd(pool, resource, until)
    ours = {fate: row[key] * 3600 for fate, row in by_fate(pool, until=until).items()}
    assert sum(truth.values()) > 0
    off = {
        fate: (ours.get(fate), truth[fate])
        for fate in {*ours, *truth}
        if abs(ours.get(fate, 0) - truth[fate]) > leeway[fate] + 1e-6
    }
    assert off == {}


def test_the_total_is_the_startds_and_the_negotiators(pool):
    ours = pool.call("usage_info")["total"]["core_hours"] * 3600
    truth, leeway = of_the_startd(pool, "CpusProvisioned")
    charged = sum(seconds for name, seconds in pool.truth["negotiator"].items() if "DedicatedScheduler" not in name)
    print(f"usage {ours:.0f}, startd {sum(truth.values())}, negotiator {charged:.0f} core-seconds")
    if pool.truth["seconds"] >= accounted.LONG:
        assert ours == pytest.approx(sum(truth.values()), rel=0.01)
        assert ours == pytest.approx(charged, rel=0.01)
    assert ours == pytest.approx(sum(truth.values()), abs=sum(leeway.values()) / 3)
    # The negotiator charges a claim from its match until a cycle has seen it gone.
    assert 0.95 * ours <= charged <= ours + 5 * sum(leeway.values())


@pytest.mark.parametrize("schedd", [AP1, AP2])
def test_each_loss_has_its_cause_with_an_epoch_history_and_without(pool, schedd):
    rows = {fate: row for (where, fate), row in by_fate(pool).items() if where == schedd}
    assert {(fate, loss) for fate, row in rows.items() for loss in LOSSES if row[f"{loss}_core_hours"]} == {
        *(("evicted", "evicted"), ("held", "held"), ("regrown", "held"), ("parked", "held")),
        *(("retried", "failed"), ("removed", "removed"), ("running", "removed")),
    }
    assert rows["retried"]["failed_core_hours"] == pytest.approx(rows["retried"]["core_hours"])
    assert rows["rounded"]["core_hours"] == pytest.approx(8 * rows["rounded"]["requested_core_hours"])
    assert [fate for fate, row in rows.items() if row["placed_core_hours"]] == (["retried"] if schedd == AP2 else [])


def test_jobs_are_told_apart(pool):
    rows = by_fate(pool)

    def fates(key):
        return {fate: row[key] for (schedd, fate), row in rows.items() if schedd == AP1 and row[key]}

    assert fates("jobs_without_slot") == {"local": 1, "node": 1}
    assert fates("jobs_never_ran") == {"unstarted": 1}
    assert fates("jobs_failed") == {"retried": 1}
    assert fates("jobs_removed") == dict.fromkeys(["unstarted", "removed", "parked", "running"], 1)
    assert fates("jobs")["routed"] == 1


def test_a_job_that_was_sent_on_counts_where_it_ran_and_else_where_it_came_from(pool):
    [copy] = [row for (_, fate), row in by_fate(pool).items() if fate == "forwarded"]
    original = by_fate(pool, schedds=[AP1])[AP1, "forwarded"]
    assert copy["schedd"] == AP2
    assert original["remote_core_hours"] == pytest.approx(copy["core_hours"], abs=2 / 3600)
    assert by_fate(pool, constraint="JobUniverse == 9") == {}


def test_periods_add_up_wherever_they_are_cut(pool):
    times = sorted({run[name] for run in pool.truth["startd"] for name in ("JobStartDate", "CompletionDate")})
    edges = [None, *times[:: len(times) // 4], None]
    parts = [
        pool.call("usage_info", **{key: at for key, at in zip(("since", "until"), ends, strict=True) if at})["total"]
        for ends in itertools.pairwise(edges)
    ]
    whole = pool.call("usage_info")["total"]
    keys = ["jobs", "core_hours", "gpu_hours", *(f"{loss}_core_hours" for loss in LOSSES)]
    assert {key: sum(part[key] for part in parts) for key in keys} == pytest.approx({key: whole[key] for key in keys})


def test_a_period_that_has_passed_keeps_its_figure(replay):
    midway = replay("accounted", "midway")
    until = midway.now - 10
    then = {fate: row["core_hours"] for fate, row in by_fate(midway, until=until, schedds=[AP1]).items()}
    later = by_fate(replay("accounted", "ended"), until=until, schedds=[AP1])
    assert then[AP1, "running"] > 0
    assert {fate: row["core_hours"] for fate, row in later.items()} == pytest.approx(then, abs=1.1 / 3600)


def test_the_files_give_what_the_schedds_give(pool, spool):
    asked, read = by_fate(pool), by_fate(pool, history_files=[str(spool)])
    assert read.keys() == asked.keys()
    for fate, row in asked.items():
        assert read[fate] == pytest.approx(row), fate


def test_the_export_has_the_same_runs(pool):
    [daemon] = [one for one in pool.daemons.values() if one.epochs]
    [ad] = daemon.ads["Schedd"]
    runs = harvest(Schedd(Daemon(AP1, ad["MyAddress"]), 60), Cursor(0, 0), pool.now).runs
    groups = pool.call("usage_info", schedds=[AP1], group_by="GlobalJobId,JobBatchName")["groups"]
    # In these, the slots had what one node of the job asked for.
    alike = [row for row in groups if row["JobBatchName"] in ("fine", "evicted", "regrown", "retried", "parked")]
    assert len(alike) == 5
    for row in alike:
        own = [run for run in runs if run.job == re.sub("[#.]", "-", row["GlobalJobId"])]
        claimed = sum(run.seconds * run.requests[0] for run in own)
        assert row["core_hours"] * 3600 == pytest.approx(claimed, abs=max(run.requests[0] for run in own) + 1e-6)


def test_runs_that_the_epoch_history_has_lost_make_a_period_incomplete(pool, spool):
    first, second, _ = sorted(
        (run for run in pool.truth["startd"] if run["JobBatchName"] == "retried" and AP1 in run["GlobalJobId"]),
        key=lambda run: run["JobStartDate"],
    )
    period = {"until": first["CompletionDate"] - 2, "history_files": [str(spool)]}
    assert pool.call("usage_info", **period)["incomplete"] == []
    records = re.findall(r"(?ms).*?^\*\*\* .*?\n", pool.truth["files"]["epoch_history"])
    written = [int(at[1]) if (at := re.search(r"EpochWriteDate = (\d+)", one)) else 0 for one in records]
    kept = [one for one, at in zip(records, written, strict=True) if at > second["CompletionDate"] + 3]
    (spool / "epoch_history").write_text("".join(kept))
    assert "had lost the times of earlier runs" in pool.call("usage_info", **period)["incomplete"][0]["reason"]


def test_utilisation_is_against_todays_cores_unless_a_capacity_is_given(pool):
    period = {"since": pool.now - 7200, "until": pool.now}
    today, given = pool.call("usage_info", **period), pool.call("usage_info", **period, capacity=10)
    assert today["capacity"] == {"cores": accounted.CORES, "source": "today"}
    assert given["utilisation"] == pytest.approx(given["total"]["core_hours"] / 20)
    assert f"of today's {accounted.CORES} cores." in pool.shown("usage_info", **period)[0]


def test_the_groups_shares_stand_beside_their_quotas(pool):
    result = pool.call("usage_info", group_by="AcctGroup")
    hours = {row["AcctGroup"]: row["core_hours"] for row in result["groups"] if row["AcctGroup"]}
    assert {one["name"]: one["core_hours"] for one in result["quotas"]} == pytest.approx(hours)
    assert result["quotas"][0]["quota"] == 12
    # A claim that is just ending can be missing from the pool that the negotiator shares out, and has up to 8 cores.
    assert accounted.CORES - 8 <= round(12 / result["quotas"][0]["quota_share"]) <= accounted.CORES


def test_a_mistyped_attribute_is_named_with_the_nearest(pool):
    assert pool.call("usage_info", group_by="Ownr")["warnings"] == [
        "group_by: no job of the period has Ownr. Did you mean Owner?"
    ]


def test_status_counts_a_job_and_its_copy_once(replay):
    pool = replay("accounted", "midway")
    queued = [ad for daemon in pool.daemons.values() for ad in daemon.queue.values()]
    # A copy counts for itself once its original has left the queue.
    originals = {ad["GlobalJobId"] for ad in queued}
    routed = {ad.get("RoutedToJobId") for ad in queued}
    copies = sum(
        ad.get("SubmitterGlobalJobId") in originals
        or ("RoutedFromJobId" in ad and f"{ad['ClusterId']}.{ad['ProcId']}" in routed)
        for ad in queued
    )
    assert copies
    assert pool.call("pool_report_info")["totals"]["jobs"] == len(queued) - copies
