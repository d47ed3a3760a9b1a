import re
import time
from html.parser import HTMLParser

import pytest

from plugins.module_utils._declare.page.document import page as page_of
from plugins.module_utils._declare.results import gap
from plugins.module_utils._declare.views import Column, Table, View

from ..testbed import modules
from ..testbed.ansible import BIN, environment
from ..testbed.browser import chromium
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import run
from .helpers import NEVER_RUNS, hold, runbook

HOSTILE = "<script>document.title = 'x'</script><img src=x> {{ 6 * 7 }} &amp;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words, self.scripts = set(), [], 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.scripts += tag == "script"
        self.tags |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.words += data.split()


@pytest.fixture(scope="module")
def shared_pool():
    """These tests count what the pool has, and leave a made-up node in it."""
    with Pool() as started:
        yield started


@pytest.mark.acceptance
def test_the_page_in_chromium(pool, tmp_path):
    stuck = pool.submit(f"+ChirpCMSSWLastUpdate = {int(time.time()) - 90_000}\nrequest_cpus = 2", count=2)
    hold(pool, pool.submit(NEVER_RUNS, owner="bob"), 3, 0, "<b>cause<b>")
    closed = {"Machine": '"wn1"', "PoolopsClosed": True, "PoolopsClosedReason": f'"{HOSTILE}"'}
    pool.advertise([{"Name": '"slot1@wn1"', "State": '"Claimed"', "Cpus": 8, "GPUs": 1, "Memory": '"n/a"', **closed}])
    pool.wait_until(stuck, "time() - JobCurrentStartDate > 3", 2)
    env = environment(pool, POOLOPS_CONDOR_TOKEN=pool.token(lifetime=86400))
    with pool.frozen(pool.schedds[1]):
        done = runbook("pool_report", env, html=str(tmp_path / "pool.html"), timeout=4, stuck_after=2)
    assert done.code == 0, done.output
    page = Page(chromium(tmp_path / "pool.html", "--dump-dom"))
    assert not page.tags & {"img", "b", "link", "src", "href"}
    assert page.scripts == 1  # its own, which sorts the tables
    expected = [
        "CRITICAL - The schedd is frozen (ap2@pool.test).",
        "ap2@pool.test gave no answer",
        "Our token is about to expire",
    ]
    expected += ["1 held", "1 3 <b>cause<b> Owners: bob", "Jobs stuck for 2 s", "alice 2 ap1@pool.test"]
    expected += ["Cores 24 12 12 0 0", "GPUs 1 1 0 0 0", f"wn1 - {HOSTILE}", "alice 2 0 0 bob 0 0 1"]
    assert re.search(".*".join(map(re.escape, expected)), " ".join(page.words)), " ".join(page.words)


def test_what_is_missing_stands_above_the_tables():
    view = View("All is well.", [Table("Owners", [{"owner": "alice"}], [Column("owner", "Owner")])])
    shown = Page(page_of(view, "Pool", "now", [gap("ap2", "gave no answer", HOSTILE)]))
    assert f"All is well. Incomplete: ap2 gave no answer: {HOSTILE}. Owners" in " ".join(shown.words)


def test_the_arguments_of_held_jobs_are_in_no_page_and_no_event(pool, tmp_path):
    gone = "executable = /no/such\ntransfer_executable = false\narguments = -p Zq9$(ProcId)x --token=Zq9"
    pool.wait_until(pool.submit(gone, count=2), "JobStatus == 5", 2)
    assert "with arguments -p Zq90x --token=Zq9" in pool.tool("condor_q", "-allusers", "-af", "HoldReason")
    result = modules.call("pool_report_info", environment(pool), html=str(tmp_path / "pool.html"))
    replay = [BIN / "poolops", "watch", "--format=json", "--replay", pool.folder / "spool/AP1/job_queue.log"]
    events = wait_for(lambda: (text := run(*replay)).count("with arguments") >= 2 and text, "the events")
    assert [cause["count"] for cause in result["held"]] == [2]
    assert "with arguments <hidden>: (errno=2: 'No such file or directory')" in events
    assert "Zq9" not in events
    assert "Zq9" not in (tmp_path / "pool.html").read_text()
