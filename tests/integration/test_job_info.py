import json
import time

from ..testbed.ansible import task
from .helpers import HELD, NEVER_RUNS, ids, refusal


def test_jobs_of_all_schedds_come_once_and_in_order(pool, run):
    ap1, ap2 = pool.schedds
    first = pool.submit(HELD, count=12, schedd=ap1)
    second = pool.submit(NEVER_RUNS, owner="bob", schedd=ap2)
    listed, cut, exact = run(task("job_info"), task("job_info", limit=5), task("job_info", limit=13))
    assert [(job["schedd"], job["id"], job["Owner"], job["status"]) for job in listed["jobs"]] == [
        *((ap1, f"{first}.{proc}", "alice", "held") for proc in range(12)),
        (ap2, f"{second}.0", "bob", "idle"),
    ]
    assert (listed["count"], listed["truncated"], listed["changed"]) == (13, False, False)
    assert (listed["contacted"], listed["not_contacted"], listed["warnings"]) == ([ap1, ap2], [], [])
    assert (len(cut["jobs"]), cut["count"], cut["truncated"]) == (5, 5, True)
    assert (exact["count"], exact["truncated"]) == (13, False)


def test_values_become_plain_json(pool, run):
    cluster = pool.submit(
        f'{HELD}\n+Base = 100\nrequest_memory = MY.Base * 2\n+Nothing = undefined\n+Broken = 1 / "a"\n+Real = 1.5\n'
        '+Bytes = "a\udcffb"\n+List = {1, "x\udcff", Base + 1, undefined, {true}}\n+Ad = [a = 1; b = a + Base]\n'
        '+Loop = {Loop, Loop}\n+Odd = [__ansible_vault = "x"; kept = 1]\n+Template = "{{ 6 * 7 }}"'
    )
    names = ["requestMEMORY", "Nothing", "Broken", "Real", "Bytes", "List", "Ad", "Odd", "Missing", "Template"]
    shown = {"ansible.builtin.debug": {"msg": "{{ found.jobs[0].Template }} {{ found.jobs | poolops.htcondor.table }}"}}
    found, printed, everything = run(
        {**task("job_info", projection=names), "register": "found"}, shown, task("job_info", projection="*")
    )
    assert found["jobs"] == [
        {
            "id": f"{cluster}.0",
            "schedd": pool.schedds[0],
            "requestMEMORY": 200,
            "Nothing": None,
            "Broken": None,
            "Real": 1.5,
            "Bytes": "a\ufffdb",
            "List": [1, "x\ufffd", 101, None, [True]],
            "Ad": {"a": 1, "b": 101},
            "Odd": {"kept": 1},
            "Missing": None,
            "Template": "{{ 6 * 7 }}",
        }
    ]
    assert printed["msg"].count("{{ 6 * 7 }}") == 2
    assert everything["jobs"][0]["RequestMemory"] == 200


def test_claim_ids_never_leave(pool, run):
    cluster = pool.submit("+Leak = ClaimId")
    pool.wait_until(cluster, "JobStatus == 2")
    asked, everything = run(task("job_info", projection=["claimid"]), task("job_info", projection=["*", "Leak"]))
    assert "private attribute" in refusal(asked)
    assert everything["jobs"][0]["Leak"] is None
    assert "ClaimId" not in everything["jobs"][0]


def test_selection_options(pool, run):
    plain = pool.submit(f"{HELD}\noutput = reco_$(ProcId).stdout", count=11)
    odd = pool.submit(f'{NEVER_RUNS}\n+Out = "a.*(b)\\"é\\"', owner="bob")
    pool.tool("condor_release", "-name", pool.schedds[0], f"{plain}.0")
    pool.tool("condor_hold", "-name", pool.schedds[0], "-reason", "disk full", "-subcode", "7", f"{plain}.0")
    every = [f"{plain}.{proc}" for proc in range(11)]
    cases = [
        ({"ids": [f"{plain}.10", odd]}, [f"{plain}.10", f"{odd}.0"]),
        ({"ids": f"{plain}.1, {plain}.10,"}, [f"{plain}.1", f"{plain}.10"]),
        ({"owners": "nobody, bob"}, [f"{odd}.0"]),
        ({"owners": ["bob@pool.test"]}, [f"{odd}.0"]),
        ({"owners": ['x" || true || "', "x\\"]}, []),
        ({"status": "Held, running"}, every),
        ({"hold_codes": 1, "hold_subcodes": "7,8"}, every[:1]),
        ({"hold_subcodes": [0]}, every[1:]),
        ({"constraint": 'ProcId > 8 // late ones\n && regexp("^\\w+$", Owner)\n'}, every[9:]),
        ({"match": ["reco_1", "k fu"], "exclude": "reco_10"}, every[:2]),
        ({"match": ['.*(b)"é\\']}, [f"{odd}.0"]),
        ({"exclude": ["reco"]}, [f"{odd}.0"]),
        ({"exclude": [], "owners": ["alice"]}, every),
        *(({name: []}, []) for name in ("ids", "owners", "status", "hold_codes", "match")),
    ]
    results = run(*(task("job_info", projection=[], **options) for options, _ in cases))
    assert [(options, ids(result)) for (options, _), result in zip(cases, results, strict=True)] == cases


def test_bad_selections_are_refused_by_name(run):
    cases = {
        "ids: put 12.1 in quotes": {"ids": 12.1},
        "owners: is empty": {"owners": ""},
        "owners: is null": {"owners": None},
        "status: 'hold' is none of": {"status": "hold"},
        "constraint: 'Owner = alice' is not a ClassAd expression": {"constraint": "Owner = alice"},
        "stuck_for: 12 needs a unit": {"stuck_for": 12},
        "stuck_for: '12 huors' is not a duration": {"stuck_for": "12 huors"},
        "schedds: ap3* matches no schedd": {"schedds": ["ap1*", "ap3*"]},
    }
    for expected, result in zip(cases, run(*(task("job_info", **options) for options in cases.values())), strict=True):
        assert expected in refusal(result)


def test_stuck_jobs_have_an_old_heartbeat_and_an_old_run(pool, run):
    now = int(time.time())
    stuck = pool.submit(f"+ChirpCMSSWLastUpdate = {now - 9000}")
    pool.submit(f"+ChirpCMSSWLastUpdate = {now + 9000}")
    pool.submit(f"+ChirpCMSSWLastUpdate = {now - 9000}\n{HELD}")
    silent = pool.submit()
    pool.wait_until(silent, "JobStatus == 2 && time() - JobCurrentStartDate > 2")
    old_run, young_run = run(task("job_info", stuck_for="1s"), task("job_info", stuck_for="1h"))
    assert (ids(old_run), ids(young_run)) == ([f"{stuck}.0"], [])


def test_groups_equal_a_tally_of_the_jobs(pool, run):
    ap1, ap2 = pool.schedds
    pool.submit(f"{HELD}\n+Size = ProcId % 2\n+JobCount = 7", count=5, schedd=ap1)
    pool.submit(f"{HELD}\n+Size = 1", count=2, schedd=ap2)
    pool.submit(f"{NEVER_RUNS}\nmax_materialize = 1", count=3, owner="bob", schedd=ap2)
    by_owner, constrained, by_expression, clashing, by_schedd, hidden = run(
        task("job_info", group_by="Owner, JobStatus"),
        task("job_info", group_by=["Owner"], constraint="ProcId > 0"),
        task("job_info", group_by=["size"]),
        task("job_info", group_by=["JobCount"]),
        task("job_info", group_by=["schedd", "status"], owners="alice"),
        task("job_info", group_by=["Owner"], constraint='eval("ProcId") > 0'),
    )
    assert by_owner["groups"] == [
        {"Owner": "alice", "JobStatus": 5, "count": 7},
        {"Owner": "bob", "JobStatus": 1, "count": 1},
    ]
    assert (by_owner["count"], "jobs" in by_owner) == (8, False)
    assert constrained["groups"] == hidden["groups"] == [{"Owner": "alice", "count": 5}]
    assert {group["size"]: group["count"] for group in by_expression["groups"]} == {1: 4, 0: 3, None: 1}
    assert {group["JobCount"]: group["count"] for group in clashing["groups"]} == {7: 5, None: 3}
    assert [list(group.values()) for group in by_schedd["groups"]] == [[ap1, "held", 5], [ap2, "held", 2]]


def test_dest_is_replaced_only_by_a_whole_and_different_answer(pool, run, tmp_path):
    cluster = pool.submit(HELD, count=2)
    dest = tmp_path / "jobs.jsonl"
    dest.write_text("old\n")
    dest.chmod(0o640)
    save = {"dest": str(dest), "projection": ["Owner"]}
    partial = {"collectors": [pool.collectors[0], "127.0.0.1:1"], "on_unreachable": "fail"}
    preview, failed = run(task("job_info", check=True, **save), task("job_info", **save, **partial))
    assert (preview["changed"], failed["failed"], dest.read_text()) == (True, True, "old\n")
    first, second, nowhere = run(*[task("job_info", **save)] * 2, task("job_info", dest=str(tmp_path / "no/file")))
    assert [json.loads(line) for line in dest.read_text().splitlines()] == [
        {"id": f"{cluster}.{proc}", "schedd": pool.schedds[0], "Owner": "alice"} for proc in (0, 1)
    ]
    assert (first["changed"], first["count"], "jobs" in first, second["changed"]) == (True, 2, False, False)
    assert (dest.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o640, [dest])
    assert "does not exist" in refusal(nowhere)
