"""The status page's map, its last day and its causes, on recorded pools."""

import html
import re

import pytest

from plugins.module_utils._model.machine import STATES, Machine
from plugins.module_utils._model.slot import Slot
from plugins.module_utils._ops.diagnose.status import machine_map

AP1 = "ap1@pool.test"


def page_of(pool, tmp_path):
    pool.call("pool_report_info", html=str(tmp_path / "pool.html"))
    return html.unescape((tmp_path / "pool.html").read_text())


@pytest.mark.parametrize(
    ("moment", "state"),
    [("fresh", "idle"), ("drained node", "drained"), ("broken node", "broken"), ("killed startd", "down")],
)
def test_a_machines_tile_has_its_state(replay, tmp_path, moment, state):
    tile = re.search(r'<li title="ep1.pool.test: (\w+).*?<i class="(\w+)"', page_of(replay("sick", moment), tmp_path))
    assert tile.groups() == (state, machine_map.COLOURS[state])


def test_every_state_has_a_colour_of_its_own():
    assert len({machine_map.COLOURS[state] for state in STATES}) == len(STATES)


@pytest.mark.parametrize("name", ["wn{n}.example.org", "glidein_{n}@host{n:x}z{n:x}.example.org"])
def test_a_large_pools_machines_are_grouped(name):
    slots = (Slot("host", f"slot1@{name.format(n=n)}", ad={"cpus": "8"}) for n in range(5000))
    tiles = machine_map.machine_map([Machine([slot]) for slot in slots], [], 0).tiles
    assert len(tiles) <= 64
    assert sum(count for tile in tiles for count in tile.parts.values()) == 5000


def test_the_last_day_has_the_starts_that_the_startd_saw(replay, tmp_path):
    pool = replay("accounted", "ended")
    pool_page = pool.call("pool_report_info", schedds=[AP1], html=str(tmp_path / "pool.html"))
    runs = [run for run in pool.truth["startd"] if run["GlobalJobId"].startswith(AP1)]
    starts = sum(run["JobBatchName"] != "parallel" for run in runs) + 1
    assert pool_page["changed"]
    assert f"The last day: {starts} starts, 3 failures" in (tmp_path / "pool.html").read_text()


def test_a_cause_is_told_once_with_its_owners(replay, tmp_path):
    page = page_of(replay("lived_in", "as it lives"), tmp_path)
    assert page.count("submitted on hold at user's request") == 1
    assert re.search(r"Owners: user\d+ \(\d+\), .* and \d+ more", page)


@pytest.mark.parametrize(("seconds_after_its_start", "disconnected"), [(1, 1), (-60, 0)])
def test_a_job_whose_shadow_has_lost_its_starter_does_not_run(replay, seconds_after_its_start, disconnected):
    pool = replay("sick", "busy")
    before = pool.call("pool_report_info")["totals"]
    times = {"JobCurrentStartDate": pool.now - 9, "JobDisconnectedDate": pool.now - 9 + seconds_after_its_start}
    pool.edit_job(AP1, f"{pool.truth['busy']}.0", **{name: str(value) for name, value in times.items()})
    after = {**before, "running": before["running"] - disconnected, "disconnected": disconnected}
    assert pool.call("pool_report_info")["totals"] == after
