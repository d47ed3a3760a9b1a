"""How much of a long history is scanned for a job."""

import time

import pytest

from plugins.module_utils._io.history import looking_back

from ..paper_daemon import PaperDaemon, expression

RECORDS = 600


@pytest.fixture
def scans(paper, monkeypatch):
    """The history has RECORDS jobs, of which about 100 are to be scanned. Gives the depth of each scan."""
    for name, value in {"_SPACING": 11, "_MILESTONES": 9, "_RARE_SPACING": 151}.items():
        monkeypatch.setattr(looking_back, name, value)
    paper.settings.update(HISTORY="/history", HISTORY_HELPER_MAX_HISTORY="1000000")
    for age in range(RECORDS, 0, -1):
        times = dict.fromkeys(["QDate", "EnteredCurrentStatus"], int(time.time()) - 60 * age)
        paper.leave(paper.add(4, ExitCode=0, TotalSubmitProcs=1, **times))
    depths, scan = [], PaperDaemon._scan

    def counting(self, records, constraint, projection, match, since):
        found = scan(self, records, constraint, projection, match, since)
        has_enough = len(found) == match and "ClusterId" in found[-1]
        stop = expression(f"ClusterId == {found[-1]['ClusterId']}") if has_enough else since
        depths.append(len(scan(self, records, "true", ["ProcId"], -1, stop)))
        return found

    monkeypatch.setattr(PaperDaemon, "_scan", counting)
    return depths


@pytest.mark.parametrize("back", [0, 5, 80])
@pytest.mark.parametrize("proc", ["", ".0"])
def test_a_job_that_ended_lately_is_found_where_it_is(paper, scans, back, proc):
    result = paper.call("job_analysis_info", ids=[f"{RECORDS - back}{proc}"])
    assert [story["id"] for story in result["stories"]] == [f"{RECORDS - back}.0"]
    assert result["incomplete"] == []
    assert max(scans) <= 160


def test_an_old_job_is_said_to_be_out_of_reach_until_it_is_asked_for(paper, scans):
    result = paper.call("job_analysis_info", ids=["3.0"])
    assert result["stories"] == []
    assert "since" in result["incomplete"][0]["reason"]
    assert max(scans) <= 160
    assert paper.call("job_analysis_info", ids=["3.0"], since="30d")["stories"][0]["id"] == "3.0"


def test_an_id_that_was_never_given_out_costs_no_scan(paper, scans):
    assert paper.call("job_analysis_info", ids=["99999.0"])["stories"] == []
    assert max(scans) <= 20


def test_the_schedds_own_cap_is_noticed(paper, scans):
    paper.settings["HISTORY_HELPER_MAX_HISTORY"] = "30"
    assert "only in part" in paper.call("job_analysis_info", ids=[f"{RECORDS - 50}.0"])["incomplete"][0]["reason"]
