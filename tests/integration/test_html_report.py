import re
import time
from html.parser import HTMLParser

from ..testbed.ansible import environment
from ..testbed.browser import chromium
from ..testbed.pool import Pool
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


def test_the_page_in_chromium(tmp_path):
    with Pool() as pool:
        stuck = pool.submit(f"+ChirpCMSSWLastUpdate = {int(time.time()) - 90_000}\nrequest_cpus = 2", count=2)
        hold(pool, pool.submit(NEVER_RUNS, owner="bob"), 3, 0, "<b>cause<b>")
        closed = {"Machine": '"wn1"', "PoolopsClosed": True, "PoolopsClosedReason": f'"{HOSTILE}"'}
        pool.advertise(
            [{"Name": '"slot1@wn1"', "State": '"Claimed"', "Cpus": 8, "GPUs": 1, "Memory": '"n/a"', **closed}]
        )
        pool.wait_until(stuck, "time() - JobCurrentStartDate > 3", 2)
        env = environment(pool, POOLOPS_CONDOR_TOKEN=pool.token(lifetime=86400))
        with pool.frozen(pool.schedds[1]):
            done = runbook("pool_report", env, html=str(tmp_path / "pool.html"), timeout=4, stuck_after=2)
    assert done.code == 0, done.output
    page = Page(chromium(tmp_path / "pool.html", "--dump-dom"))
    assert not page.tags & {"img", "b", "link", "src", "href"}
    assert page.scripts == 1  # its own, which sorts the tables
    expected = [
        "The token expires",
        "did not answer: 1",
        "ap2@pool.test",
        "Held jobs: 1",
        "<b>cause<b>",
        f"wn1 {HOSTILE}",
    ]
    expected += ["Jobs stuck for 2 s: 2", "held 1 running 2", "alice 2 bob 1", "CPUs 12 of 24", "GPUs 1 of 1"]
    assert re.search(".*".join(map(re.escape, expected)), " ".join(page.words)), " ".join(page.words)
