"""The users, administrators and scheduled jobs of the day. Each runs in a thread, and remembers what it asked for."""

import itertools
import signal
import time
from dataclasses import dataclass, field

from ..testbed.demo import GRID_JOB
from ..testbed.pool import wait_for
from ..testbed.programs import run
from ..testbed.residents import ON_THE_FARM
from .running import Runner, kill, start

TIMEOUT = ("--timeout", 8)
FIRST_REQUEST, HOLDS_OF_A_HOG = 128, 2
# Its own policy holds it for memory until its request has been doubled twice.
HOG = f"""batch_name = hog
arguments = 1
request_memory = {FIRST_REQUEST}
on_exit_hold = RequestMemory < {FIRST_REQUEST * 2**HOLDS_OF_A_HOG}
on_exit_hold_reason = "The job exceeded its memory limit"
"""
FAILING = "executable = /bin/sh\narguments = \"-c 'sleep 1; exit 1'\""
_DOWNTIME_START = "PoolopsDowntimeStart"
EVENT_OF = {"hold": "held", "release": "released", "remove": "removed"}


class Actor:
    """`work` returns when it is evening. `finish` is the last run, with no faults about."""

    def __init__(self, site, name):
        self.site, self.name = site, name
        self.chance, self.runner = site.chance(name), Runner(site, name)

    def prepare(self):
        pass

    def work(self):
        pass

    def finish(self):
        pass

    def submit(self, description, count, owner="alice", schedd=None):
        """A submission that a dying schedd did not confirm may still have made jobs. Those are bystanders then."""
        # A reconnect that cannot succeed is otherwise tried for 40 minutes.
        pool, description = self.site.pool, f"job_lease_duration = 25\n{description}"
        cluster = self.site.patiently(
            lambda: pool.submit(description, count=count, owner=owner, schedd=schedd), "a submit"
        )
        self.site.note(f"{owner} has submitted {count} jobs as cluster {cluster}")
        return cluster


class Users(Actor):
    """Their jobs run, fail and leave. No request names any of them but the hogs."""

    def work(self):
        while self.site.pause(self.chance, 4):
            kind = self.chance.choice([HOG, HOG, FAILING, f"arguments = {self.chance.randint(1, 6)}"])
            self.submit(f"batch_name = passing\n{GRID_JOB}\n{kind}", self.chance.randint(1, 4))


class Scheduled(Actor):
    """Runs the command `words` again and again, as cron would, with up to `longest_pause` seconds in between."""

    def work(self):
        while self.site.pause(self.chance, self.longest_pause):
            self.runner.once(*self.words())

    def finish(self):
        self.runner.until_done(*self.words())


class Triage(Scheduled):
    longest_pause = 5

    def words(self):
        return "triage", "--yes", *TIMEOUT


@dataclass
class Write:
    """`event` is what the event log must have for each of `jobs`, or None for an edit."""

    event: str | None
    jobs: set
    attempts: list


@dataclass
class Batch:
    """A cluster of waiting jobs, and what a clerk has made of each."""

    schedd: str
    cluster: int
    states: dict
    attributes: dict = field(default_factory=dict)
    writes: list = field(default_factory=list)


class Clerk(Actor):
    """Edits, holds, releases and removes parts of a cluster, and undoes some of that."""

    def __init__(self, site, name, schedd):
        super().__init__(site, name)
        self.schedd, self.batches, self._numbers = schedd, [], itertools.count(1)

    def work(self):
        while not self.site.evening.is_set():
            count = self.chance.randint(10, 40)
            cluster = self.submit(ON_THE_FARM, count, "bob", self.schedd)
            self.batches.append(batch := Batch(self.schedd, cluster, dict.fromkeys(range(count), "idle")))
            for _ in range(6):
                if self.site.pause(self.chance, 2):
                    self._write(batch)

    def _write(self, batch):
        number, command = next(self._numbers), self.chance.choice(["edit", "hold", "hold", "release", "remove"])
        step = 7 if command == "remove" else self.chance.randint(1, 3)
        rest, undone = self.chance.randrange(step), self.chance.random() < 0.5 and command != "remove"
        wanted = {"hold": "held", "release": "idle", "remove": "removed"}.get(command)
        jobs = {proc for proc, now in batch.states.items() if proc % step == rest and now not in ("removed", wanted)}
        log = self.site.folder / f"changes/{self.name}-{number}"
        common = ["--change-log", log, "--yes", *TIMEOUT]
        selection = ["--constraint", f"ClusterId == {batch.cluster} && ProcId % {step} == {rest} && JobStatus != 3"]
        edits = [f"Soak{number}={number}"] if command == "edit" else []
        attempts = self.runner.until_done(command, *edits, *selection, "--schedds", self.schedd, *common)
        batch.writes.append(Write(EVENT_OF.get(command), jobs, attempts))
        if undone and jobs:
            # However many attempts the write took, one undo must take all of it back.
            latest = self.runner.until_done("changes", "--change-log", log)[-1].result["changes"][0]["id"]
            attempts = self.runner.until_done("undo", latest, *common)
            batch.writes.append(Write({"hold": "released", "release": "held"}.get(command), jobs, attempts))
        elif wanted:
            batch.states.update(dict.fromkeys(jobs, wanted))
        else:
            batch.attributes[f"Soak{number}"] = (number, jobs)


class Restarter(Actor):
    """Restarts three running jobs with a new attribute, again and again."""

    def prepare(self):
        self.cluster, self.rounds = self.submit("batch_name = restarted", 3), 0

    def work(self):
        while self.site.pause(self.chance, 8):
            self.rounds += 1
            change = ["--attributes", f"SoakRound={self.rounds}", "--max-attempts", 1000]
            words = ["resubmit", self.cluster, "--schedds", self.site.schedd, *change, "--yes", *TIMEOUT]
            # A job that starts between the plan and the write is skipped, and the result says so.
            for _ in range(5):
                result = self.runner.until_done(*words)[-1].result
                if not result["counts"]["skipped"]:
                    break
                self.site.note(f"skipped: {[job['reason'] for job in result['jobs'] if job['outcome'] == 'skipped']}")


class Adviser(Actor):
    """Asks what users ask, and remembers the verdicts of the answers that were whole."""

    def prepare(self):
        self.verdicts = []
        self.too_large = self.submit("request_memory = 2000GB", 1, "bob")

    def work(self):
        while self.site.pause(self.chance, 6):
            # Its only node is closed, opened and reconfigured all day.
            cluster = self.submit(f'arguments = 1\nrequirements = Machine == "{self.site.node.machine}"', 1)
            self._ask_why()
            self.runner.once(*self.chance.choice([["why", cluster], ["health"], ["machines"]]), *TIMEOUT)

    def _ask_why(self):
        attempt = self.runner.once("why", "--schedds", self.site.schedd, *TIMEOUT)
        for group in (attempt.result or {}).get("groups", ()):
            # After the collectors' restart no answer is whole for minutes. No missing slot would fit this job.
            if attempt.is_whole or group["example"] == f"{self.too_large}.0":
                self.verdicts.append((attempt.ended, group))

    finish = _ask_why


class Treasurer(Scheduled):
    longest_pause = 15

    def words(self):
        own = ["--owners", "alice", "--schedds", self.site.schedd, "--since", int(self.site.began)]
        return "usage", *own, "--group-by", "ClusterId", *TIMEOUT

    def finish(self):
        self.rows = self.runner.until_done(*self.words())[-1].result["groups"]


class OnTheNode(Actor):
    def __init__(self, site, name):
        super().__init__(site, name)
        self.runner = Runner(site, name, site.node.settings())


class Closer(OnTheNode):
    def prepare(self):
        self.closed = []

    def work(self):
        while self.site.pause(self.chance, 8):
            since = self.runner.until_done("node", "closed", "--reason", "soak", "--yes")[-1].ended
            self.site.pause(self.chance, 20)
            self.closed.append((since, time.time()))
            self.runner.until_done("node", "open", "--yes")

    def finish(self):
        self.runner.until_done("node", "closed", "--yes")


class Configurer(OnTheNode):
    KNOB = "MAXJOBRETIREMENTTIME"

    def work(self):
        while self.site.pause(self.chance, 12):
            value = self.chance.randint(1000, 9000)
            self._set(value)
            if self.chance.random() < 0.5:
                bad = self.runner.once("config", "60-soak.conf", f"{self.KNOB}=(1 +", "--yes")
                if not bad.code:
                    self.site.complaints.append(("results", "config accepted a broken expression"))
                self._expect(value)

    def finish(self):
        self._set(999)

    def _set(self, value):
        self.runner.until_done("config", "60-soak.conf", f"{self.KNOB}={value}", "--settle", 1, "--yes")
        self._expect(value)

    def _expect(self, value):
        asking = [self.site.pool.program("condor_config_val"), "-startd", self.KNOB]
        live = self.site.patiently(lambda: run(*asking, env=self.site.node.settings()).strip(), "the startd's value")
        # A downtime builds on the value.
        if live != str(value) and not live.endswith(f", {value})"):
            self.site.complaints.append(("results", f"config said that {self.KNOB} is {value}; the startd has {live}"))


class Planner(OnTheNode):
    """Plans a downtime that is too far off to stop a job, and takes it back."""

    def work(self):
        for number in itertools.count():
            if not self.site.pause(self.chance, 15):
                break
            log = ["--change-log", self.site.folder / f"changes/{self.name}-{number}"]
            start = int(self.site.began) + 30 * 86400 + number * 60
            self.runner.until_done("downtime", "--start", start, "--reason", "soak", *log, "--yes")
            self._expect(str(start))
            latest = self.runner.until_done("changes", *log)[-1].result["changes"][0]["id"]
            self.runner.until_done("undo", latest, *log, "--yes")
            self._expect("undefined")

    def _expect(self, start):
        asking = [self.site.pool.program("condor_status"), "-direct", self.site.node.machine, "-af", _DOWNTIME_START]
        live = self.site.patiently(lambda: run(*asking, env=self.site.node.settings()).split(), "the startd's ads")
        if set(live) != {start}:
            self.site.complaints.append(("results", f"the downtime should start at {start}; the startd has {live}"))


class Exporter(Scheduled):
    longest_pause = 10

    def words(self):
        names = {"--index": "slots", "--run-index": "runs", "--cursor-index": "cursors"}
        indices = [word for flag, name in names.items() for word in (flag, f"{self.site.prefix}_{name}")]
        return "export", *indices, "--schedds", self.site.schedd, "--yes", *TIMEOUT

    def prepare(self):
        self.runner.once(*self.words(), may_be_killed=False)


class Accountant(Scheduled):
    longest_pause = 8

    def words(self):
        files = [self.site.pool.folder / "spool/AP1/history*", "--output-dir", self.site.folder / "apel"]
        site = ["--dialect", "current", "--use-wlcg-groups", "--ce-host", "ce.pool.test", "--scale-default", 1]
        return "apel", *files, *site, "--min-job", 1, "--settle", 0, "--yes"


class Watcher(Actor):
    """It is started again after each kill, as systemd would."""

    process = None

    def _start(self):
        site, folder = self.site, self.site.folder / "watcher"
        server = ["--search-url", site.search.url, "--search-backend", site.search.backend]
        sinks = ["--file", folder / "events.jsonl", *server, "--search-index", f"{site.prefix}_events"]
        words = ["watch", "--journal", site.pool.journal(site.schedd), "--state-dir", folder / "state", "--format=none"]
        with (folder / "errors").open("a") as errors:
            self.process = start([*words, *sinks, *TIMEOUT], site.env, stderr=errors)

    def prepare(self):
        self._start()
        wait_for(lambda: len(list(self.site.folder.glob("watcher/state/*.json"))) >= 2, "the watcher to start")

    def work(self):
        while self.site.pause(self.chance, 20):
            self._start_again()
            if self.site.pause(self.chance, 3):
                kill(self.site, self.process, self.chance, "watch")
                self.process.wait(60)
                self._start()

    def _start_again(self):
        if self.process.poll() is not None:
            self.site.note(f"the watcher has ended with {self.process.returncode}, and is started again")
            self._start()

    finish = _start_again

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(60)
