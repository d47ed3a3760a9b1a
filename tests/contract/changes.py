"""Change records and plan words, saved with the jobs that they speak of and put back."""

import json
import re
import socket

from ..integration.helpers import NEVER_RUNS, PARKED
from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.command import as_json
from ..testbed.pool import Pool

NEGOTIATOR = "NEGOTIATOR_NAME = cm@pool.test"
_EDITED = ("JobStatus", "RequestMemory", "Note", "Rank")
# In the order in which they were made
COMMANDS = {
    "edit": ["edit", "2", "RequestMemory=300", 'Note=a "b" é', "--expressions", "Rank=Memory", "--reason", "Ticket 7"],
    "hold": ["hold", "3"],
    "release": ["release", "4"],
    "user": ["user", "alice", "--priority-factor", "5", "--ceiling", "40"],
}
PLANS = {
    "a release by owner": ("job", {"owners": "alice", "state": "released", "attributes": {"RequestMemory": "1GB"}}),
    "an edit by constraint": ("job", {"constraint": "ProcId != 1", "expressions": {"Rank": "Memory"}}),
    "a resubmission": ("job_resubmit", {"status": "held", "add_sites": "T2_B", "cap_to_slots": False}),
    "a triage": ("job_triage", {"rules": [{"ids": "2", "action": "leave"}, {"hold_codes": 15, "action": "remove"}]}),
}


def fill(pool):
    """Submit the clusters 2 to 4. The first is the test bed's own."""
    for description in (NEVER_RUNS, NEVER_RUNS, PARKED):
        pool.submit(description, count=3)


def state(pool):
    """The jobs and alice's share, as HTCondor's tools give them."""
    shares = pool.tool("condor_userprio", "-negotiator", "-allusers", "-modular", "-long").split("\n\n")
    [alice] = [ad for ad in shares if 'Name = "alice@pool.test"' in ad]
    share = re.findall(r"^(PriorityFactor|Ceiling) = (.*)", alice, re.MULTILINE)
    jobs = [[ad.get(name) for name in _EDITED] for ad in pool.jobs("true", *_EDITED)]
    return {"jobs": jobs, "share": {name: float(value) for name, value in share}}


def prepare(pool):
    fill(pool)
    pool.wait_for_ad("-negotiator", "true")
    pool.tool("condor_userprio", "-setfactor", "alice@pool.test", "2000")


def make_by_hand(pool):
    """What COMMANDS do."""
    pool.tool("condor_qedit", "2", "RequestMemory", "300", "Note", '"a \\"b\\" é"', "Rank", "Memory")
    pool.tool("condor_hold", "3")
    pool.tool("condor_release", "4")
    pool.tool("condor_userprio", "-setfactor", "alice@pool.test", "5")
    pool.tool("condor_userprio", "-setceiling", "alice@pool.test", "40")


def _of_this_pool(pool):
    """What a record has that no other pool has: the collectors' ports and the jobs' times of submission."""
    return [*pool.collectors, *(ad["GlobalJobId"] for ad in pool.jobs("true", "GlobalJobId"))]


def save(folder):
    with Pool(("ap1",), config=NEGOTIATOR) as pool:
        prepare(pool)
        before, env = state(pool), environment(pool, POOLOPS_CHANGE_LOG=folder)
        ids = {name: as_json(*words, "--yes", env=env)["change"] for name, words in COMMANDS.items()}
        files = {
            path.name: path.read_text().replace(f'"{socket.gethostname()}"', '"ap1"') for path in folder.glob("*.jsonl")
        }
        listed = as_json("changes", env=env)["changes"]
        listed = json.loads(json.dumps(listed).replace(f'"{socket.gethostname()}"', '"ap1"'))
        sample = {"before": before, "after": state(pool), "of its pool": _of_this_pool(pool)}
        return {**sample, "ids": ids, "files": files, "listed": listed}


def restore(sample, pool, folder):
    """With this pool's ports and jobs, which is all that is changed."""
    ours = dict(zip(sample["of its pool"], _of_this_pool(pool), strict=True))
    folder.mkdir(0o700)
    for name, text in sample["files"].items():
        (folder / name).write_text(re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], text))
        (folder / name).chmod(0o600)


def changed_by(pool, module, **options):
    """In check mode, the result and the ids of the jobs that would change."""
    result = modules.call(module, environment(pool), check=True, **options)
    assert not result["failed"], result
    return result, sorted(job["id"] for job in result["jobs"] if job["outcome"] == "changed")


def save_plans():
    with Pool(("ap1",), startd=False) as pool:
        fill(pool)
        planned = {name: changed_by(pool, module, **options) for name, (module, options) in PLANS.items()}
        return {name: {"plan": result["plan"], "jobs": jobs} for name, (result, jobs) in planned.items()}
