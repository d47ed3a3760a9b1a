"""Task hashes, and the marks in job ads that carry them."""

from ..integration.helpers import NEVER_RUNS, PARKED

# None of these selects a job of `submit_marked` by itself, so only its mark can make a task take one.
# `ids` and `owners` always narrow a task, so they come with an option that a write can change.
SELECTIONS = {
    "ids": {"ids": ["2", "3.0", "4.0", "4.1", "5", "999.10"], "status": "suspended"},
    "ids as text": {"ids": "5.0, 4,3,2", "status": "suspended"},
    "owners": {"owners": ["bob", "alice"], "status": "suspended"},
    "owners with a domain": {"owners": "alice@pool.test,bob", "status": "suspended"},
    "status": {"status": ["suspended", 2]},
    "hold_codes": {"hold_codes": [34, "21"]},
    "hold_subcodes": {"hold_subcodes": "102, 2"},
    "constraint": {"constraint": 'RequestMemory>4096 && regexp("^/store\\\\b", Cmd)'},
    "match": {"match": ["out of memory", 'a "b" \\ (é).*']},
    "match as text": {"match": "404"},
    "exclude": {"exclude": ["/dev/null", "x"]},
    "an empty exclude": {"exclude": [], "status": "suspended"},
    "stuck_for": {"stuck_for": "1d2h3m4s"},
    "heartbeat_attribute": {"stuck_for": 7200, "heartbeat_attribute": "LastBeat"},
    "all": {
        "ids": "2,3,4,5",
        "owners": "alice",
        "status": "running",
        "hold_codes": 34,
        "hold_subcodes": 0,
        "constraint": "true",
        "match": "a",
        "exclude": "b",
        "stuck_for": "1h",
    },
}
# For each mark: the task that writes it, and what goes into its hash beside the selection
TASKS = {
    "pending release": ("job", {"state": "released", "attributes": {"RequestMemory": 300, "a": 1}}),
    "pending edit": ("job", {"attributes": {"Note": "x"}, "expressions": {"Rank": "Memory"}}),
    "pending resubmission": ("job_resubmit", {"add_sites": "T2_B"}),
    "resubmission": ("job_resubmit", {}),
}
HASHED = {
    "pending release": ["released", "a", "requestmemory"],
    "pending edit": ["None", "note", "rank"],
    "pending resubmission": ["resubmit", "desired_sites", "jobruncount", "numjobstarts", "numshadowstarts"],
    "resubmission": [],
}
# Tasks whose own first edit takes a job out of their selection, and the jobs that they were killed at
_SITES = '+DESIRED_Sites = "T2_A"'
INTERRUPTED = {
    "job": {
        "options": {"constraint": "RequestMemory == 128", "state": "released", "attributes": {"RequestMemory": 300}},
        "jobs": [f"{PARKED}\n{_SITES}"],
    },
    "job_resubmit": {
        "options": {
            "constraint": 'DESIRED_Sites == "T2_A" && (JobStatus != 5 || HoldReasonCode == 15)',
            "add_sites": "T2_B",
            "raise_requests": {"RequestMemory": {"factor": 2, "max": 4096}},
            "cap_to_slots": False,
            "expressions": {"Requirements": "TARGET.NeverSet"},
        },
        "jobs": [_SITES, f"{PARKED}\n{_SITES}", f"{NEVER_RUNS}\n{_SITES}"],
    },
}
# What a finished task leaves in a job's ad
OUTCOME = ("JobStatus", "RequestMemory", "DESIRED_Sites", "PoolopsResubmitAttempts", "PoolopsPending")


def outcomes(pool):
    return [{name: ad.get(name) for name in OUTCOME} for ad in pool.jobs("true", *OUTCOME)]


def submit_marked(pool, attributes):
    """A job that never runs, with these attributes as ClassAd text. It is held if their JobStatus says so."""
    cluster = pool.submit(PARKED if attributes["JobStatus"] == "5" else NEVER_RUNS)
    edits = [word for name, text in attributes.items() if name != "JobStatus" for word in (name, text)]
    pool.tool("condor_qedit", "-name", pool.schedds[0], f"{cluster}.0", *edits)
    return cluster
