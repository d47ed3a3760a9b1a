"""node, on what a real startd answered."""

import time
from datetime import datetime, timezone

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._ops.hosts.node.interface import NODE
from plugins.module_utils._ops.hosts.node.request import parse_deadline

from ....integration.helpers import refusal
from ....testbed.pool import DOMAIN

CLOSE = {"state": "closed", "reason": "disk"}


@pytest.fixture
def node(host):
    return lambda **options: host.call(NODE, **options)


def drain(host, *flags):
    host.arrange(lambda pool: pool.tool("condor_drain", "-graceful", *flags, f"slot1@ep1.{DOMAIN}"))


def told(result):
    return {key: result[key] for key in ("state", "reason", "stored_reason", "drain", "accepts_jobs")}


def saying(state, reason=None, stored_reason=None, drain=None, accepts_jobs=False):
    return told(locals())


def test_a_preview_shows_the_closing_and_writes_nothing(host, node):
    preview = node(**CLOSE, check=True, diff=True)
    assert preview["diff"] == {"before": "open\n", "after": "closed: disk\n"}
    assert preview["shown"].headline == f"ep1.{DOMAIN} would be closed (disk), with 2 jobs running."
    assert preview["warnings"] == []
    assert host.files() == []


def test_closing_and_opening_are_not_repeated(host, node):
    reason = 'Disk "b" #2 $(START) $ENV(HOME) é\\'
    assert node(state="closed", reason=reason)["changed"]
    again = node(state="closed")
    assert not again["changed"]
    assert told(again) == saying("closed", reason, reason)
    assert [job["owner"] for job in again["running"]] == [f"alice@{DOMAIN}"] * 2
    assert node(state="open", check=True)["replaced"] == f"{reason}, by root"
    assert node(state="open")["changed"]
    assert not node(state="open")["changed"]
    assert host.files() == []


def test_emptying_without_evict_leaves_the_jobs_and_the_node_closed(node):
    impatient = node(state="empty", wait_timeout=0)
    assert "2 jobs still run" in refusal(impatient)
    assert impatient["stored_reason"] == "closed through Ansible"
    assert impatient["evicted"] == []


def test_the_preview_of_an_eviction_names_the_jobs(node):
    preview = node(state="empty", evict=True, wait_timeout=0, check=True)
    assert [job.split("#")[0] for job in preview["evicted"]] == [f"ap1@{DOMAIN}"] * 2
    assert "At once, the jobs would be evicted." in preview["shown"].notes
    assert preview["warnings"] == []


def test_an_edit_that_waits_in_the_configuration_evicts_no_job(host, node):
    (host.config_dir / "50-waiting.conf").write_text("PREEMPT = true\n")
    assert "PREEMPT would evict 2 running jobs" in refusal(node(**CLOSE))
    assert host.files() == ["50-waiting.conf"]


def test_a_later_file_that_sets_start_fails_a_closing(host, node):
    (host.config_dir / "zzzzz").write_text("STARTD.START = true\n")
    assert "a later file sets START" in refusal(node(**CLOSE, timeout=0))
    assert "stored as closed, but the startd does not act on that" in node()["warnings"][0]


def test_a_drain_that_lets_jobs_onto_a_closed_node_is_reported(host, node):
    node(**CLOSE)
    drain(host, "-reason", "defrag\ttest", "-start", "true")
    asked, preview, again = node(), node(**CLOSE, check=True), node(**CLOSE)
    for result in (asked, preview, again):
        assert told(result) == saying("open", None, "disk", "defrag test", accepts_jobs=True)
    [asked_warning], [preview_warning] = asked["warnings"], preview["warnings"]
    for text in (asked_warning, preview_warning, refusal(again), refusal(node(state="empty", wait_timeout=0))):
        assert "A drain (defrag test) has a START of its own" in text


def test_a_drain_is_cancelled_once(host, node):
    drain(host, "-start", "true")
    results = [node(**CLOSE, cancel_drain=True, check=check) for check in (True, False, False)]
    assert [told(result) for result in results] == [saying("closed", "disk", "disk")] * 3
    assert [result["changed"] for result in results] == [True, True, False]
    assert [result["warnings"] for result in results] == [[]] * 3


def test_whether_a_drain_that_admits_some_jobs_accepts_one_is_not_known(host, node):
    drain(host, "-reason", "defrag", "-start", "Backfill =?= true")
    assert told(node()) == saying("open", drain="defrag", accepts_jobs=None)


def test_a_drained_node_is_not_called_open(host, node):
    drain(host, "-reason", "kernel")
    drained = saying("closed", "draining: kernel", drain="kernel")
    for result in (node(), node(state="open", check=True), node(state="open")):
        assert told(result) == drained
        assert not result["changed"]
        assert not result["failed"]
        assert "draining (kernel), and takes no jobs" in result["warnings"][0]
    closed = node(**CLOSE)
    assert told(closed) == saying("closed", "disk", "disk", "kernel")
    assert closed["warnings"] == []
    assert told(node(state="open", check=True)) == drained


def test_a_drain_does_not_hide_a_later_file_that_sets_start(host, node):
    drain(host)
    (host.config_dir / "zzzzz").write_text("START = true\n")
    assert "will take jobs again when its drain" in refusal(node(**CLOSE))


def test_an_open_node_whose_own_start_is_false_says_so(host, node):
    (host.config_dir / "site").write_text("DISK_OK = false\nSTARTD_ATTRS = DISK_OK\nSTART = DISK_OK =?= true\n")
    host.arrange(lambda pool: pool.tool("condor_reconfig", "-startd"))
    host.arrange(lambda pool: pool.wait_for_ad("-startd", "DISK_OK =?= false"))
    result = node(state="open")
    assert told(result) == saying("open")
    assert "its own START is false" in result["warnings"][0]


def test_a_canary_user_gets_the_nodes_domain_and_goes_with_a_reason_that_names_none(node):
    assert node(**CLOSE, canary_user="alice")["canary_user"] == f"alice@{DOMAIN}"
    assert told(node()) == saying("closed", "disk", "disk")
    assert node(**CLOSE)["canary_user"] is None


@pytest.fixture
def in_berlin():
    """Its clocks skip from 02:00 to 03:00 on 29 March 2026."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp()


@pytest.mark.parametrize("typed", ["1830", 1830, "2026", 2026, "0630", "1200", "202603", "2080"])
def test_a_deadline_that_could_be_a_time_or_a_date_is_not_taken_for_seconds(typed):
    with pytest.raises(InputError, match=f"{typed}s"):
        parse_deadline(typed)


@pytest.mark.parametrize(("typed", "seconds"), [("1830s", 1830), (0, 0), ("900", 900), (3600, 3600), (86400, 86400)])
def test_other_numbers_are_seconds(typed, seconds):
    assert parse_deadline(typed).seconds == seconds


@pytest.mark.usefixtures("in_berlin")
@pytest.mark.parametrize("typed", ["02:30", "tomorrow 02:00", "2026-03-29 02:30"])
def test_a_time_that_the_clock_skips_is_refused(typed):
    with pytest.raises(InputError, match=r"2026-03-29 02:.0 does not exist"):
        parse_deadline(typed, utc("2026-03-28 12:00"))


@pytest.mark.usefixtures("in_berlin")
@pytest.mark.parametrize(
    ("typed", "now", "meant"),
    [
        ("18:30", "2026-03-28 12:00", "2026-03-28 17:30"),
        ("06:30", "2026-03-28 12:00", "2026-03-29 04:30"),
        ("02:30", "2026-03-29 01:10", "2026-03-30 00:30"),
        ("2026-03-29 03:00", "2026-03-28 12:00", "2026-03-29 01:00"),
        ("2026-03-29 02:30+01:00", "2026-03-28 12:00", "2026-03-29 01:30"),
    ],
)
def test_a_time_is_on_the_nodes_own_clock(typed, now, meant):
    assert parse_deadline(typed, utc(now)).at == utc(meant)
