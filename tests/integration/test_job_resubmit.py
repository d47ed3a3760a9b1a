import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..testbed.ansible import environment, task
from ..testbed.demo import reading_from
from ..testbed.interference import interfere
from ..testbed.modules import results_of
from ..testbed.pool import Pool, wait_for
from .helpers import NEVER_RUNS, PARKED, hold, ids, outcomes, refusal, runbook

ATTEMPTS = "PoolopsResubmitAttempts"


def memory(factor, **more):
    return task("job_resubmit", status="held", raise_requests={"RequestMemory": {"factor": factor}}, **more)


@pytest.fixture
def unclaimed_pool():
    """A job that needs the whole machine would wait for any claim that an earlier test has left on the shared pool."""
    with Pool(("ap1",)) as pool:
        yield pool


def test_memory_is_raised_from_the_evaluated_value_up_to_what_can_match(unclaimed_pool):
    pool = unclaimed_pool
    computed = pool.submit(f"{PARKED}\n+Base = 100\nrequest_memory = Base * 2")
    large = pool.submit("hold = true\nrequest_memory = 20000\nexecutable = /bin/true")
    full = pool.submit(f"{PARKED}\nrequest_memory = 24000")
    preview, result, glideins = results_of(
        [{**memory(2), "check_mode": True}, memory(2), memory(2, cap_to_slots=False)], environment(pool)
    )
    assert [(job["outcome"], job["reason"]) for job in result["jobs"]] == [
        ("changed", "raised RequestMemory to 400; released, attempt 1"),
        ("changed", "raised RequestMemory to 24000; released, attempt 1"),
        ("skipped", "RequestMemory is 24000, and the largest slot has 24000"),
    ]
    assert (preview["jobs"], result["contacted"]) == (result["jobs"], pool.schedds)
    assert (ids(glideins), pool.values(full, "RequestMemory")) == ([f"{full}.0"], [48000])
    assert pool.values(computed, "RequestMemory") == [400]
    pool.wait_until(large, "JobStatus == 4 && RequestMemory == 24000", tool="condor_history")


def test_twice_in_a_row_or_at_once_raises_once(pool, env, run):
    triple = memory(3, hold_codes=34)

    def held_job():
        cluster = pool.submit(f"{NEVER_RUNS}\nrequest_memory = 1000")
        hold(pool, cluster, 34, 102)
        return cluster

    in_a_row = held_job()
    assert [result["changed"] for result in run(triple, triple)] == [True, False]
    at_once = held_job()
    with ThreadPoolExecutor() as executor:
        both = [result for [result] in executor.map(run, [triple] * 2)]
    assert [result["failed"] for result in both] == [False, False]
    overtaken = []
    for write in (1, 2, 6):
        overtaken.append(held_job())
        assert not interfere(triple, env, before_write=write, meanwhile=lambda _pid: run(triple))["failed"]
    assert [
        (ad["ClusterId"], ad["JobStatus"], ad["RequestMemory"], ad[ATTEMPTS])
        for ad in pool.jobs("true", "JobStatus", "RequestMemory", ATTEMPTS)
    ] == [(cluster, 1, 3000, 1) for cluster in (in_a_row, at_once, *overtaken)]


def test_each_hold_is_an_attempt_up_to_the_limit(pool, run):
    cluster = pool.submit(f"{NEVER_RUNS}\nrequest_memory = 100")
    seen = []
    for _ in range(3):
        hold(pool, cluster, 34, 102)
        [result] = run(memory(2, max_attempts=2))
        seen.append(
            (result["jobs"][0]["outcome"], result["jobs"][0]["attempts"], *pool.values(cluster, "RequestMemory"))
        )
    assert seen == [("changed", 1, 200), ("changed", 2, 400), ("skipped", 2, 400)]
    assert pool.values(cluster, "JobStatus") == [5]


def test_sites_and_arguments_are_each_jobs_own(pool, run):
    old = pool.submit(f'{PARKED}\narguments = -j it\'s -x root://old/ -n 1\n+DESIRED_Sites = "T2_A_2, T2_A,T2_B"')
    new = pool.submit(f'{NEVER_RUNS}\narguments = "\'a -x b\' ""q"" \'it\'\'s\' c:\\"\n+DESIRED_Sites = "T2_C,T1_NEW"')
    emptied = pool.submit(f'{PARKED}\n+DESIRED_Sites = "T2_A"')
    redirect = {"redirector": "T2_US_MIT", "default_redirector": "root://x.test"}
    edit = task(
        "job_resubmit", constraint=f"ClusterId != {emptied}", add_sites="T1_NEW", remove_sites=["T2_A"], **redirect
    )
    first, second, last_site = run(edit, edit, task("job_resubmit", status="held", remove_sites="T2_A", **redirect))
    assert (first["counts"]["changed"], second["counts"]["unchanged"], second["changed"]) == (2, 2, False)
    assert outcomes(last_site) == {f"{emptied}.0": "skipped"}
    url = "root://x.test//store/test/xrootd/T2_US_MIT"
    shown = pool.tool(
        "condor_q",
        "-name",
        pool.schedds[0],
        "-af:t",
        "ClusterId",
        "JobStatus",
        "DESIRED_Sites",
        ATTEMPTS,
        "Args",
        "Arguments",
    )
    assert sorted(line.split("\t") for line in shown.splitlines()) == sorted(
        [
            [str(old), "1", "T2_A_2,T2_B,T1_NEW", "1", f"-j it's -x {url} -n 1", "undefined"],
            [str(new), "1", "T2_C,T1_NEW", "undefined", "undefined", f"a' '-x' 'b \"q\" it''''s c:\\ -x {url}"],
            [str(emptied), "5", "T2_A", "undefined", "3600", "undefined"],
        ]
    )


def test_a_stuck_job_is_backed_up_restarted_and_not_taken_for_stuck_again(pool, run, tmp_path):
    (tmp_path / "backup").mkdir()
    for name in ("reco_1_4.stdout", "reco_1_2_9.stdout", "reco_1_x.stdout"):
        (tmp_path / "backup" / name).touch()
    heartbeat = f"+ChirpCMSSWLastUpdate = {int(time.time()) - 9000}"
    ap2 = {"schedd": pool.schedds[1]}
    cluster = pool.submit(f"{reading_from('root://old/')}\noutput = reco_1.stdout\n{heartbeat}", **ap2)
    pool.wait_until(cluster, "NumJobStarts == 1 && time() - JobCurrentStartDate > 15", **ap2)
    restart = task("job_resubmit", stuck_for="15s", log_dir=str(tmp_path), redirector="root://new")
    [result] = run(restart)
    assert result["jobs"][0]["backup"] == f"{tmp_path}/backup/reco_1_5.stdout", result
    assert (tmp_path / "backup/reco_1_5.stdout").read_text() == "reading from root://old/\n"
    assert (tmp_path / "backup/reco_1_5.stdout").stat().st_mode & 0o777 == 0o600
    assert len(list((tmp_path / "backup").iterdir())) == 4
    pool.wait_until(cluster, "JobStatus == 2 && NumJobStarts == 1", **ap2)
    assert run(restart)[0]["jobs"] == []
    wait_for(lambda: "root://new/" in pool.tool("condor_tail", "-name", ap2["schedd"], cluster), "the new run's output")
    assert pool.jobs("NumShadowStarts == 1 && JobRunCount == 1", ATTEMPTS, **ap2)[0][ATTEMPTS] == 1


def test_output_that_is_missing_or_elsewhere_stops_no_restart(pool, env, tmp_path):
    logs = tmp_path / "logs"
    (logs / "sub").mkdir(parents=True)
    (tmp_path / "secret.stdout").write_text("secret")
    (logs / "link.stdout").symlink_to(tmp_path / "secret.stdout")
    (logs / "sub/a.stdout").write_text("a")
    (logs / "b.stdout").write_text("b")
    for out in (
        "sub/a.stdout",
        "/elsewhere/b.stdout",
        "../secret.stdout",
        f"{tmp_path}/secret.stdout",
        "link.stdout",
        "/dev/null",
    ):
        pool.submit(f'{PARKED}\n+Out = "{out}"')
    running = pool.submit("output = c.stdout")
    pool.wait_until(running, "JobStatus == 2")
    done = runbook("resubmit_jobs", {**env, "PATH": "/nonexistent"}, owners="alice", log_dir=str(logs), redirector="")
    assert (done.code, done.stats["resubmit_jobs"]["changed"]) == (0, 7), done.output
    kept = {str(path.relative_to(logs)): path.read_text() for path in logs.glob("backup/**/*") if path.is_file()}
    assert kept == {"backup/sub/a_0.stdout": "a", "backup/b_0.stdout": "b"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logs", "secret.stdout"]
    notes = " ".join(" ".join(done.shown()).split())
    assert ("no backup: it keeps no output" in notes, "condor_tail cannot be run" in notes) == (True, True), notes


def test_output_that_cannot_be_written_leaves_its_job_alone(pool, run, tmp_path):
    (tmp_path / "backup").write_text("no folder")
    (tmp_path / "a.stdout").write_text("a")
    with_output, without = (pool.submit(f'{PARKED}\n+Out = "{name}.stdout"') for name in "ab")
    [result] = run(task("job_resubmit", status="held", log_dir=str(tmp_path)))
    assert "cannot be written" in refusal(result)
    assert outcomes(result) == {f"{with_output}.0": "failed", f"{without}.0": "changed"}
    assert [(ad["JobStatus"], ad.get(ATTEMPTS)) for ad in pool.jobs("true", "JobStatus", ATTEMPTS)] == [
        (5, None),
        (1, 1),
    ]


# It stands in for dasgoclient, which cannot be installed here.
LOOKUP = """
import sys, time
file = sys.argv[2].removeprefix("site file=")
print(file, file=open(sys.argv[1], "a"))
if "hangs" in file:
    time.sleep(600)
sites = {"a": "T1_US_FNAL_Tape\\nT1_DE_KIT_Disk\\nT2_US_Bad\\nT2_US_MIT", "t": "T1_US_FNAL_Tape"}
print(sites.get(file[7], "WARNING: none"))
if "fails" in file:
    sys.exit("no proxy")
"""


def test_locality(pool, run, tmp_path):
    asked = tmp_path / "asked"
    locality = {
        "lookup_command": [sys.executable, "-c", LOOKUP, str(asked), "site file=FILE"],
        "blocked_sites": "T2_US_Bad",
    }
    files = ["/store/a.root", "/store/tape.root", "/store/unknown.root", "/store/a_fails.root", "/store/a_hangs.root"]
    for inputs in (f"root://x//store/test/xrootd/T2_X{files[0]},/store/b.root", *files, "local.root"):
        pool.submit(f'{PARKED}\n+Inputs = "{inputs}"')
    by_attribute = {
        "status": "held",
        "locality": {**locality, "input_attribute": "Inputs", "prefer_us": True},
        "timeout": 5,
    }
    [result] = run(task("job_resubmit", **by_attribute))
    assert sorted(asked.read_text().split()) == sorted(files)
    assert [(job["outcome"], job["file"], job["site"]) for job in result["jobs"]] == [
        *[("changed", files[0], "T2_US_MIT")] * 2,
        *(("skipped", file, None) for file in [*files[1:], None]),
    ]
    for job, said in zip(
        result["jobs"][2:],
        ["seen: T1_US_FNAL_Tape", "seen: none", "no proxy", "within 5 s", "its Inputs"],
        strict=True,
    ):
        assert said in job["reason"]
    assert [ad["Args"] for ad in pool.jobs("JobStatus == 1", "Args")] == ["3600 -x T2_US_MIT"] * 2

    pool.clear()
    (tmp_path / "held.stdout").write_bytes(
        b"reading from /store/old.root\r\n\xff reading from /store/a.root\r\n/store/z.root"
    )
    pool.submit(f'{PARKED}\n+Out = "held.stdout"')
    pool.submit(f'{PARKED}\n+Out = "silent.stdout"')
    running = pool.submit(f"{reading_from('/store/also.root')}\noutput = running.stdout")
    pool.wait_until(running, "NumJobStarts == 1")
    by_log = {"locality": {**locality, "log_key": "reading from"}, "log_dir": str(tmp_path), "redirector": "root://any"}
    [result] = run(task("job_resubmit", owners="alice", **by_log))
    assert [job["file"] for job in result["jobs"]] == ["/store/a.root", None, "/store/also.root"]
    arguments = [ad.get("Args") or ad["Arguments"] for ad in pool.jobs("true", "Args", "Arguments")]
    assert [text.split()[-1] for text in arguments] == ["T1_DE_KIT", "root://any/", "T1_DE_KIT"]


def test_bad_options_are_refused_before_the_first_write(pool, run):
    cluster = pool.submit(PARKED, count=2)
    cases = {
        "needs default_redirector": {"redirector": "T2_US_MIT"},
        "log_dir: '/nonexistent' is no folder": {"log_dir": "/nonexistent"},
        "RequestMemory would be set twice": {
            "raise_requests": {"RequestMemory": {"factor": 2}},
            "attributes": {"requestmemory": 1},
        },
        "lookup_command: no-such-program is no program": {
            "locality": {"input_attribute": "A", "lookup_command": ["no-such-program"]}
        },
        "more than max_jobs": {"max_jobs": 1},
    }
    results = run(*(task("job_resubmit", status="held", **options) for options in cases.values()))
    for expected, result in zip(cases, results, strict=True):
        assert expected in refusal(result)
    assert pool.values(cluster, "JobStatus") == [5, 5]


def test_details(pool, run):
    chirps = '+ChirpCMSSWEvents = 3600\n+ChirpCMSSWElapsed = 5400\n+MATCH_EXP_JOB_GLIDEIN_CMSSite = "T2_US_MIT"'
    pool.submit(f'{PARKED}\n{chirps}\n+Out = "reco_part1_77.stdout"\n+LastRemoteHost = "slot1_3@glidein_5@wn.test"')
    bare = pool.submit(f"{NEVER_RUNS}\n+ChirpCMSSWElapsed = 0")
    [queued] = run(task("job_info", details=True, projection=[]))
    full, empty = ({key: job[key] for key in list(job)[2:]} for job in queued["jobs"])
    assert full == {
        "name": "reco_part1",
        "hold_reason": "submitted on hold at user's request",
        "hold_name": "SubmittedOnHold",
        "matched_site": "T2_US_MIT",
        "machine": "wn.test",
        "events": 3600,
        "hours": 1.5,
        "events_per_second": 0.6667,
    }
    assert empty == {**dict.fromkeys(full), "hours": 0}
    pool.clear()
    [finished] = run(task("job_history_info", details=True, ids=[bare - 1, bare], group_by="matched_site"))
    assert {group["matched_site"]: group["count"] for group in finished["groups"]} == {"T2_US_MIT": 1, None: 1}
