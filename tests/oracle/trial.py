"""One seed: ask `why` before the jobs can be matched, let HTCondor decide, follow the cures, and again."""

import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from plugins.module_utils._base.errors import PartialError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.plugin_utils._catalogue import OPERATIONS
from plugins.plugin_utils._declared import load

from ..testbed import faults
from .jobs import submit_random_jobs
from .site import PATIENCE, RESIDENT, Site

# Each round begins with the cures. Before the round PASSING, the causes pass that may pass.
ROUNDS, PASSING = 4, 2
_STAYS = f"!({RESIDENT}) && NumJobStarts == 0 && JobStatus != 4"
_NO_SLOT_TAKES_IT = ("never_matches", "refused")


@dataclass
class Score:
    """`faults` has for each kind of fault a line for each case."""

    counts: Counter = field(default_factory=Counter)
    causes: Counter = field(default_factory=Counter)
    faults: dict = field(default_factory=lambda: defaultdict(list))

    def add(self, other):
        self.counts += other.counts
        self.causes += other.causes
        for kind, lines in other.faults.items():
            self.faults[kind] += lines

    @property
    def share_unknown(self):
        return self.counts["unknown"] / max(1, self.counts["verdicts"])


class Trial:
    def __init__(self, seed, jobs, rounds=ROUNDS):
        self._seed, self._jobs, self._rounds = seed, jobs, rounds
        self._chance = random.Random(seed)
        self.site, self.score = Site(self._chance), Score()

    def run(self):
        with self.site as site:
            site.start()
            submit_random_jobs(site, self._chance, self._jobs)
            self.score.counts["jobs"] = self._jobs
            left = {}
            for number in range(self._rounds):
                self._round = number
                if number == PASSING:
                    site.time_passes()
                left = self._play(left)
                print(f"  Round {number}: {len(left)} jobs are left idle", flush=True)
                if not left:
                    break
            self.score.counts["left idle"] = len(left)
            self.score.counts["left idle with a cure"] = sum(bool(group["cure"]) for group in left.values())
        return self.score

    def _play(self, before):
        """Returns the verdict on each job that has not started. Between the rounds, all are held."""
        site = self.site
        cured = self._follow_cures({job: one for job, one in before.items() if one["cure"]})
        if cured.keys() - {job for job in cured if before[job]["cure"]["module"] == "job"}:
            site.settle(cycles=0)  # Quotas are worked out in a cycle.
        with faults.no_matches(site.pool):
            site.wait_for_slots()
            foreseen = self._release()
            verdicts = self.ask()
            # The ready jobs go first. One that a startd refuses would take that slot's match in every cycle.
            others = [job for job, group in verdicts.items() if group["verdict"] != "ready"]
            self._all("condor_hold", others)
        if len(others) < len(verdicts):
            self._all("condor_hold", self._let_start(set(verdicts) - set(others)))
        self._all("condor_release", others)
        site.settle()
        idle = self._idle()
        self._compare(verdicts, foreseen, cured, idle)
        self._all("condor_hold", set(idle) & set(others))
        return {job: verdicts[job] for job in idle}

    def _let_start(self, ready):
        """Returns those that have not started."""
        site = self.site

        def left():
            return ready & set(self._idle())

        site.settle(until=lambda: not left(), seconds=PATIENCE)
        if passed_over := left():
            print(site.report(min(passed_over)), flush=True)
        # In a pool as quiet as this one, a schedd can forget a job for 20 minutes: see test_failed_claims.py.
        if forgotten := passed_over and passed_over & site.not_offered():
            for job in forgotten:
                site.pool.tool("condor_prio", "+1", job)
            site.settle(until=lambda: not left(), seconds=PATIENCE)
            self.score.counts["started once their schedd was reminded"] += len(forgotten - left())
        site.wait_for_slots()
        return left()

    def _all(self, tool, jobs):
        if jobs:
            self.site.pool.tool(tool, *jobs)

    def _idle(self):
        return ["{ClusterId}.{ProcId}".format(**ad) for ad in self.site.pool.jobs(_STAYS)]

    def call(self, module, **given):
        """In this process, so that a planted fault takes effect."""
        pool, operation = self.site.pool, load(OPERATIONS[module])
        access = {"collectors": pool.collectors, "condor_token": pool.token(), "timeout": 300}
        try:
            return operation.perform(parse_request(operation.request, {**access, **given}), Context(False, False))
        except PartialError as error:
            raise AssertionError(f"{module} {given}: {error}") from None

    def ask(self):
        groups = self.call("job_analysis_info")["groups"]
        assert all(group["count"] == 1 for group in groups)
        return {group["example"]: group for group in groups}

    def _release(self):
        """What the write foresees for each job."""
        result = self.call("job", constraint=_STAYS, state="released", change_log="none")
        return {job["id"]: job.get("foreseen") or "" for job in result["jobs"]}

    def _follow_cures(self, groups):
        """Returns the verdicts whose cure was followed. Jobs that need the same edit get it together."""
        alike = defaultdict(list)
        for job, group in groups.items():
            cure = group["cure"]
            options = {name: value for name, value in cure["options"].items() if name != "ids"}
            alike[json.dumps([cure["module"], options, group["cure_hosts"]])].append(job)
        # Of two cures that raise one limit, the higher must come last.
        for key, jobs in sorted(alike.items(), key=lambda pair: (len(pair[0]), pair[0])):
            module, options, hosts = json.loads(key)
            if module == "job":
                ids = [one for job in jobs for one in groups[job]["cure"]["options"]["ids"]]
                self.call(module, **options, ids=ids, change_log="none")
            elif not hosts:
                self.call(module, **options, change_log="none")
            for host in hosts:
                if (result := self.site.on_host(host, module, **options))["failed"]:
                    self._note("failed cures", jobs[0], groups[jobs[0]], f"{module} failed: {result['msg']}")
        return {job: groups[job] for jobs in alike.values() for job in jobs}

    def _compare(self, verdicts, foreseen, cured, idle):
        counts = self.score.counts
        for job, group in verdicts.items():
            verdict, started = group["verdict"], job not in idle
            counts.update(["verdicts", *(["unknown"] if verdict == "unknown" else []), *(["started"] * started)])
            self.score.causes[verdict, group["cause"]] += 1
            if verdict != "unknown" and started != (verdict == "ready"):
                self._note("wrong verdicts", job, group, "it started" if started else "it did not start")
            if verdict == "waiting" and self._round >= PASSING:
                self._note("wrong verdicts", job, group, "it waits although all has passed that it could wait for")
            said_unmatchable = "will match" in foreseen[job]
            counts["foresights"] += 1
            if said_unmatchable if started else verdict in _NO_SLOT_TAKES_IT and not said_unmatchable:
                self._note("wrong foresights", job, group, f"its release foresaw {foreseen[job] or 'nothing'}")
            if job in cured:
                counts.update(["cures", *(["started after a cure"] * started)])
                if not started and not _has_helped(cured[job], group):
                    self._note("failed cures", job, group, f"it followed {cured[job]['cure']}")

    def _note(self, kind, job, group, what):
        names = ("Owner", "AcctGroup", "RequestCpus", "RequestMemory", "ConcurrencyLimits", "LastRejMatchReason")
        ad = self.site.pool.tool("condor_q", job, "-af:lr", *names, "RemoteHost", "LastRemoteHost", "Requirements")
        self.score.faults[kind].append(
            f"seed {self._seed}, round {self._round}, job {job}: {group['verdict']}/{group['cause']}, but {what}\n"
            f"    {group['reason']}\n    {ad.strip()}"
        )


def _has_helped(before, after):
    """A job may have several obstacles. After an edit, a slot must take it; any other cure must end its cause."""
    if before["cure"]["module"] == "job":
        return after["verdict"] not in _NO_SLOT_TAKES_IT
    return (before["cure"], before["cure_hosts"]) != (after["cure"], after["cure_hosts"])
