"""The verdict on a day. Its truth is what the schedds wrote: event logs, histories, and the ads still queued."""

import json
import re
from collections import Counter, defaultdict

from ..integration.helpers import processes_mentioning
from ..testbed import event_log
from .actors import FIRST_REQUEST, HOLDS_OF_A_HOG

_WRITES = {"JobHeldEvent": "held", "JobReleaseEvent": "released", "JobAbortedEvent": "removed"}
_EVENTS = {**_WRITES, "SubmitEvent": "submitted", "ExecuteEvent": "started", "JobTerminatedEvent": "completed"}
_STATES = {1: "idle", 2: "running", 3: "removed", 4: "completed", 5: "held"}
# A schedd that is killed may have logged an event and not stored it, or the reverse.
_BEFORE_A_CRASH, _AFTER_A_CRASH = 3, 1
# A job that was matched before its node was closed is still on its way there.
_STARTING = 5
# Seconds by which the schedd's length of a run may differ from the startd's. The schedd can be frozen meanwhile.
_ROUNDING, _BEFORE_A_RUN = 2, 15


def _by_id(printed):
    return {(ad["ClusterId"], ad["ProcId"]): ad for ad in json.loads(printed or "[]")}


def queue(pool, schedd):
    return _by_id(pool.tool("condor_q", "-name", schedd, "-all", "-json"))


class Truth:
    def __init__(self, site, schedd, morning):
        self.schedd, self.morning, self._crashes = schedd, morning, site.crashes[schedd]
        self.history = {}
        for path in sorted(site.pool.journal(schedd).parent.glob("history*")):
            self.history.update(_by_id(site.pool.tool("condor_history", "-file", path, "-json")))
        self.ads = {**self.history, **queue(site.pool, schedd)}
        self.events = defaultdict(list)
        for event in event_log.events(site.pool, schedd):
            if event["time"] >= site.began and event["MyType"] in _EVENTS:
                self.events[event["Cluster"], event["Proc"]].append({**event, "name": _EVENTS[event["MyType"]]})
        self.of_today = {job: ad for job, ad in self.ads.items() if ad["Owner"] in ("alice", "bob")}

    def near_a_crash(self, began, ended):
        return any(began - _AFTER_A_CRASH <= crash <= ended + _BEFORE_A_CRASH for crash in self._crashes)

    def in_doubt(self, job):
        """Whether the event log and the queue may disagree about this job."""
        # The schedd logs releases at its leisure, some seconds later if it is frozen meanwhile, and never if it dies.
        # The hold of a running job is logged by its shadow, which dies with the schedd.
        unlogged = self.count(job, "held") - self.count(job, "released") != (self.ads[job]["JobStatus"] == 5)
        near = any(self.near_a_crash(event["time"], event["time"]) for event in self.events[job])
        return near or (unlogged and bool(self._crashes))

    def count(self, job, name):
        return sum(event["name"] == name for event in self.events[job])


def _ours(ad):
    """The attributes that only our writes make."""
    return {name: value for name, value in ad.items() if name.startswith(("Soak", "Poolops")) and value is not None}


def bystanders(truth, named):
    """No job was removed, held, released or changed that no request named."""
    for job, before in truth.morning.items():
        after = truth.ads.get(job, {})
        kept = ("RequestMemory", "RequestCpus", "Args", "Arguments", "Requirements", "NumHolds")
        if changed := [name for name in kept if before.get(name) != after.get(name)]:
            yield f"{job} of {truth.schedd} has another {', '.join(changed)}"
    for job, ad in truth.ads.items():
        found = [event["name"] for event in truth.events[job] if event["MyType"] in _WRITES] or _ours(ad)
        if found and job[0] not in named and ad.get("JobBatchName") != "hog":
            yield f"{job} of {truth.schedd} was named by no request, and has {found}"


def hogs(truth):
    """Each was raised once for each hold, was never lowered, and then completed."""
    for job, ad in truth.of_today.items():
        if ad.get("JobBatchName") == "hog":
            found = (_STATES[ad["JobStatus"]], ad.get("NumHolds"), ad["RequestMemory"])
            sizes = [event["ExecuteProps"]["Memory"] for event in truth.events[job] if "ExecuteProps" in event]
            wanted = [FIRST_REQUEST * 2**holds for holds in range(HOLDS_OF_A_HOG + 1)]
            if truth.in_doubt(job) and sorted(set(sizes)) == wanted and found[1] == HOLDS_OF_A_HOG + 1:
                found = (found[0], HOLDS_OF_A_HOG, found[2])  # A schedd that dies can count a hold that never came.
            if found != ("completed", HOLDS_OF_A_HOG, wanted[-1]) or sizes != sorted(sizes) or set(sizes) - set(wanted):
                yield f"{job} ended with status, holds and request {found}, and ran in slots of {sizes} MB"


def restarted(truth, restarter):
    """By the evening they had the last attribute, and none was left held."""
    for proc in range(3):
        ad = truth.ads[restarter.cluster, proc]
        if ad["LastJobStatus"] == 5 or ad.get("SoakRound", 0) != restarter.rounds or ad.get("PoolopsPending"):
            yield f"{restarter.cluster}.{proc} was {_STATES[ad['LastJobStatus']]} with {_ours(ad)}"


def batch_as_asked(truth, batch):
    """Each job is as the clerk's writes should have left it, and has had each of them once."""
    for proc, state in batch.states.items():
        ad = truth.ads[batch.cluster, proc]
        attributes = {name: value for name, (value, jobs) in batch.attributes.items() if proc in jobs}
        if (found := (_STATES[ad["JobStatus"]], _ours(ad))) != (state, attributes):
            yield f"{batch.cluster}.{proc} of {truth.schedd} is {found}, and should be {(state, attributes)}"
        asked = Counter(write.event for write in batch.writes if proc in write.jobs)
        logged = {name: truth.count((batch.cluster, proc), name) for name in _WRITES.values()}
        if ad.get("NumHolds", 0) != asked["held"] or (
            logged != {name: asked[name] for name in logged} and not truth.in_doubt((batch.cluster, proc))
        ):
            yield f"{batch.cluster}.{proc} has {ad.get('NumHolds')} holds and {logged}, after {dict(asked)}"


def batch_results(batch):
    """A result names as changed only jobs that were, and an undisturbed write names them all.

    batch_as_asked confirms that the jobs of each write were changed, and no others.
    """
    for write in batch.writes:
        rows = [row for attempt in write.attempts for row in (attempt.result or {}).get("jobs", [])]
        said = {int(row["id"].split(".")[1]) for row in rows if row["outcome"] == "changed"}
        if not said <= write.jobs or (len(write.attempts) == 1 and said != write.jobs):
            yield f"a write to {batch.cluster} said it changed {sorted(said)}, and not {sorted(write.jobs)}"


def closed_node(truth, site, closer):
    for job, events in truth.events.items():
        for event in (one for one in events if one.get("SlotName", "").endswith(site.node.machine)):
            late = [since for since, until in closer.closed if since + _STARTING < event["time"] < until]
            if late and not truth.near_a_crash(late[0], event["time"]):
                yield f"{job} started on the node {event['time'] - late[0]:.0f} s after it was said to be closed"


def delivered(truth, site):
    """The file has every event at least once, and the index exactly those."""
    lines = (site.folder / "watcher/events.jsonl").read_text().splitlines()
    events = {event["id"]: event for event in map(json.loads, lines)}
    if differing := events.keys() ^ site.search.documents(f"{site.prefix}_events").keys():
        yield f"only the file or only the index has {sorted(differing)[:5]}"
    counts = Counter((event["job"], event["event"]) for event in events.values())
    yield from (f"there is a gap: {event['reason']}" for event in events.values() if event["event"] == "gap")
    for job, ad in truth.of_today.items():
        if truth.in_doubt(job):
            wanted = {"submitted": 1, "completed": int(ad["JobStatus"] == 4), "removed": int(ad["JobStatus"] == 3)}
        else:
            wanted = {name: truth.count(job, name) for name in _EVENTS.values()}
        found = {name: counts[f"{job[0]}.{job[1]}", name] for name in wanted}
        # A job also runs, for the journal, on a slot that then refuses it. The event log has nothing of that.
        if any(found[name] < wanted[name] if name == "started" else found[name] != wanted[name] for name in wanted):
            yield f"{job} had {wanted}, and the watcher delivered {found}"


def _start_of_a_run(epoch):
    """None for a refused start. If the job executed, the code "Failed to activate claim" is an older run's."""
    times = dict(re.findall(r"(?m)^JobCurrentStart(Date|ExecutingDate) = (\d+)$", epoch))
    start, is_refusal = int(times["Date"]), re.search(r"(?m)^VacateReasonCode = 1006$", epoch)
    return None if is_refusal and int(times.get("ExecutingDate", 0)) < start else start


def runs(truth, site):
    """Each run has one document, and the slots' totals are the sums of those."""
    documents = list(site.search.documents(f"{site.prefix}_runs").values())
    counts = Counter(document["job"] for document in documents)
    epochs = "".join(path.read_text() for path in site.pool.folder.glob("spool/epoch_history*"))
    starts = {
        (start, int(cluster), int(proc))
        for text, cluster, proc in re.findall(r"(?ms)(.*?)^\*\*\* EPOCH ClusterId=(\d+) ProcId=(\d+)", epochs)
        if (start := _start_of_a_run(text)) is not None
    }
    stays = Counter((cluster, proc) for _, cluster, proc in starts)
    for job, ad in truth.of_today.items():
        found, started = counts[ad["GlobalJobId"].replace("#", "-").replace(".", "-")], truth.count(job, "started")
        # After a crash, a job may have had a slot for a while without ever starting there.
        crashed = truth.near_a_crash(ad["QDate"], ad["EnteredCurrentStatus"])
        if not (min(started, stays[job]) <= found <= stays[job] if crashed else found == started):
            yield f"{job} was started {started} times, and has {found} run documents"
    for life, slot in site.search.documents(f"{site.prefix}_slots").items():
        own = [document for document in documents if document["life"] == life]
        counted = sum(value for key, value in slot.items() if key.startswith("poolops.runs."))
        claimed = sum(value for key, value in slot.items() if key.startswith("claims.") and key.endswith(".Cpus"))
        if (counted, claimed) != (len(own), sum(document["claimed.Cpus"] for document in own)):
            yield f"{life} counts {counted} runs and {claimed} CPU seconds, and has {len(own)} run documents"


def accounted(truth, site):
    ran = [ad for ad in truth.history.values() if "RoutedFromJobId" in ad and "JobStartDate" in ad]
    for kind in ("batch", "blah"):
        text = "".join(path.read_text() for path in site.folder.glob(f"apel/{kind}-*"))
        for ad in ran:
            if (count := sum(ad["GlobalJobId"] in line for line in text.splitlines())) != 1:
                yield f"{ad['GlobalJobId']} has {count} {kind} lines"


def verdicts(truth, adviser):
    """A job that could never match has not started, and one of alice's that could has."""
    for when, group in adviser.verdicts:
        job = tuple(map(int, group["example"].split(".")))
        started = any(event["name"] == "started" and event["time"] > when for event in truth.events[job])
        if group["verdict"] == "never_matches" and started:
            yield f"{job} started, after it was told: {group['reason']}"
        if job[0] == adviser.too_large and group["verdict"] in ("ready", "waiting"):
            yield f"{job} fits no slot, and was told: {group['reason']}"
    if not any(group["example"] == f"{adviser.too_large}.0" for _, group in adviser.verdicts):
        yield "no answer had the job that fits no slot"


def usage(truth, site, rows):
    """Each cluster is charged what the startds say that it held. A slot is held a little before its job starts."""
    held, count = Counter(), Counter()
    for path in site.pool.folder.rglob("startd_history*"):
        for run in json.loads(site.pool.tool("condor_history", "-file", path, "-json") or "[]"):
            if run["Owner"] == "alice" and run["GlobalJobId"].startswith(truth.schedd):
                held[run["ClusterId"]] += run["CpusProvisioned"] * (run["CompletionDate"] - run["JobStartDate"])
                count[run["ClusterId"]] += 1
    lives = [(job[0], ad["QDate"], ad["EnteredCurrentStatus"]) for job, ad in truth.of_today.items()]
    disturbed = {cluster for cluster, *life in lives if truth.near_a_crash(*life)}
    charged = {row["ClusterId"]: row["core_hours"] * 3600 for row in rows}
    for cluster in sorted({*held, *charged} - disturbed):
        over = charged.get(cluster, 0) - held[cluster]
        if not -_ROUNDING * count[cluster] <= over <= _BEFORE_A_RUN * max(1, count[cluster]):
            yield f"{cluster} is charged {charged.get(cluster)} s, and held {held[cluster]} in {count[cluster]} runs"


def leftovers(site):
    hidden = [path for folder in (site.folder, site.node.config_d) for path in folder.rglob(".*") if path.is_file()]
    yield from (f"{path} is left" for path in [*hidden, *site.folder.glob("tmp/*")])
    yield from (f"process {pid} is left" for pid in processes_mentioning(f"TMPDIR={site.folder}/tmp"))
