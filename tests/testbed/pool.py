"""A throwaway HTCondor pool on loopback, driven only through HTCondor's own command-line tools."""

import contextlib
import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from string import Template

from .programs import TestbedError, Throwaway, children, condor_prefix, ends_with_us, run, unprivileged

DOMAIN = "pool.test"
SLEEPER = "executable = /bin/sleep\narguments = 3600\ntransfer_executable = false\n"


def wait_for(condition, what, seconds=90):
    """Return the condition's first true value. The longer that takes, the less often it is tried."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        if waited > seconds:
            raise TestbedError(f"waited {seconds} s in vain for {what}")
        time.sleep(min(0.2 + waited / 6, 1.5))
    return value


def free_ports(count):
    """Below the range from which the kernel hands out ports, so that no connection takes one before its server does."""
    ports = set()
    while len(ports) < count:
        with (
            contextlib.suppress(OSError),
            socket.create_server(("127.0.0.1", 15000 + secrets.randbelow(15000))) as probe,
        ):
            ports.add(probe.getsockname()[1])
    return list(ports)


class Pool(Throwaway):
    """Two redundant collectors, schedds and optionally a startd with a negotiator.

    `admin` may do anything, `alice` and `bob` may submit and touch their own jobs, `reader` may only read.
    """

    def __init__(self, schedds=("ap1", "ap2"), *, startd=True, config="", key=None):
        self.schedds = [f"{name}@{DOMAIN}" for name in schedds]
        self.collectors = [f"127.0.0.1:{port}" for port in free_ports(2)]
        self.key = key or os.urandom(32).hex()  # pools with one signing key take each other's tokens
        self._startd = startd
        self._extra_config = config
        self._prefix = condor_prefix()
        self._master = None
        self._frozen = []
        self._tokens = {}
        # HTCondor started by root would switch to real accounts, and root may not submit.
        self._account = unprivileged()

    def _stop(self):
        self._thaw()
        if self._master:
            self._master.send_signal(signal.SIGQUIT)
            try:
                self._master.wait(30)
            except subprocess.TimeoutExpired:
                os.killpg(self._master.pid, signal.SIGKILL)
                self._master.wait()

    def _set_up(self):
        self.config = self.folder / "condor_config"
        self.work = self.folder / "work"
        self.folder.chmod(0o755)
        spools = [f"spool/{self._local(name)}" for name in self.schedds]
        for name in ("log", "spool", "execute", "lock", "keys", "work", "config.d", *spools):
            (self.folder / name).mkdir(mode=0o755)
        self.config.write_text(self._configuration())
        self.config.chmod(0o644)
        key = self.folder / "keys/POOL"
        key.write_text(self.key)
        key.chmod(0o600)
        self.hand_over(self.folder, *self.folder.rglob("*"))
        for user in ("condor", "admin", "alice", "bob"):
            self.add_user(user)
        self._master = subprocess.Popen(
            [self._prefix / "sbin/condor_master", "-f"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=ends_with_us(signal.SIGQUIT),
            **self.process_options(),
        )
        try:
            wait_for(self._is_up, "the pool to start")
        except TestbedError as error:
            raise TestbedError(f"{error}\n{self._ends_of_logs()}") from None
        # A queue super user who never submitted has no user record, and is denied like anybody else.
        for schedd in self.schedds:
            self.submit("hold = true", owner="admin", schedd=schedd)
        self.clear()

    def _ends_of_logs(self):
        logs = sorted(log for log in self.folder.glob("log/*Log*") if not log.name.startswith(("Starter", "Event")))
        return "\n".join(f"{log.name}:\n{log.read_text(errors='replace')[-1500:]}" for log in logs)

    def _configuration(self):
        daemons = ["MASTER", "COLLECTOR", "COLLECTOR2", *(["NEGOTIATOR", "STARTD"] if self._startd else [])]
        schedds = []
        for name in self.schedds:
            local = self._local(name)
            daemons.append(local)
            schedds.append(_template("schedd.conf", local=local, name=name))
        base = _template(
            "pool.conf",
            prefix=self._prefix,
            folder=self.folder,
            domain=DOMAIN,
            collectors=", ".join(self.collectors),
            port1=self.collectors[0].split(":")[1],
            port2=self.collectors[1].split(":")[1],
            daemons=" ".join(daemons),
            local_name=self.schedds[0],
            local_schedd=self._local(self.schedds[0]),
        )
        return "\n".join([base, *schedds, self._extra_config, ""])

    @staticmethod
    def _local(schedd):
        return schedd.split("@")[0].upper()

    def _is_up(self):
        if self._master.poll() is not None:
            raise TestbedError(f"condor_master ended with {self._master.returncode}")
        wanted = {*self.schedds, *([f"slot1@ep1.{DOMAIN}"] if self._startd else [])}
        with contextlib.suppress(TestbedError):
            return all(
                wanted <= set(self.tool("condor_status", "-pool", collector, "-any", "-af", "Name").split())
                for collector in self.collectors
            )
        return False

    def hand_over(self, *paths):
        if self._account:
            for path in paths:
                os.chown(path, self._account["user"], self._account["group"])

    def process_options(self, **environment):
        variables = {"PATH": f"{self._prefix}/bin:/usr/bin:/bin", "CONDOR_CONFIG": str(self.config), **environment}
        return {"cwd": self.work, "umask": 0o022, "env": variables, **self._account}

    def add_user(self, user):
        """Returns the name by which `submit` and `tool` act as this user, who may be of another domain."""
        path = self.folder / f"tokens-{user}/token"
        path.parent.mkdir(mode=0o700)
        path.write_text(self.token(user) + "\n")
        path.chmod(0o600)
        self.hand_over(path.parent, path)
        return user

    def client_settings(self):
        """The environment in which HTCondor's tools and bindings reach this pool as its administrator."""
        token = self.own_token_folder("admin")
        folders = dict.fromkeys(["_CONDOR_SEC_TOKEN_DIRECTORY", "_CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY"], token)
        ids = {"CONDOR_IDS": "{user}.{group}".format(**self._account)} if self._account else {}
        return {"CONDOR_CONFIG": str(self.config), **folders, **ids}

    def signing_settings(self):
        """With these our own processes can sign tokens: HTCondor reads only a key of whoever runs it."""
        folder = self.folder / "keys-own"
        folder.mkdir(0o700, exist_ok=True)
        key = shutil.copy(self.folder / "keys/POOL", folder)
        return {"_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE": str(key), "_CONDOR_SEC_PASSWORD_DIRECTORY": str(folder)}

    def own_token_folder(self, user):
        """A copy of the user's token for our own processes: HTCondor reads only tokens of whoever runs it."""
        folder = f"{self.folder}/tokens-own-{user}"
        if not os.path.exists(folder):
            os.mkdir(folder, 0o700)
            shutil.copy(self.folder / f"tokens-{user}/token", folder)
        return folder

    def program(self, name):
        return next(path for folder in ("bin", "sbin") if (path := self._prefix / folder / name).exists())

    def tool(self, name, *arguments, user="admin", **options):
        """Run one of HTCondor's tools with a user's token."""
        process = self.process_options(_CONDOR_SEC_TOKEN_DIRECTORY=str(self.folder / f"tokens-{user}"))
        return run(self.program(name), *arguments, **process, **options)

    def token(self, user="admin", *, lifetime=None, scopes=()):
        limits = [word for scope in scopes for word in ("-authz", scope)]
        command = ("condor_token_create", "-identity", user if "@" in user else f"{user}@{DOMAIN}", *limits)
        if lifetime:
            return self.tool(*command, "-lifetime", lifetime).strip()
        if command not in self._tokens:
            self._tokens[command] = self.tool(*command).strip()
        return self._tokens[command]

    def submit(self, description="", *, count=1, owner="alice", schedd=None, flags=()):
        """Submit jobs, by default ones that sleep for an hour, and return their cluster id."""
        text = f"{SLEEPER}{description}\nqueue {count}\n"
        output = self.tool(
            "condor_submit",
            *("-terse", "-name", schedd or self.schedds[0], *flags, "-"),
            user=owner,
            input=text,
        )
        return int(output.split(".")[0])

    def jobs(self, constraint, *attributes, schedd=None, tool="condor_q"):
        """Job ads in the order of their ids, as condor_q (or condor_history) prints them."""
        projection = ",".join(["ClusterId", "ProcId", *attributes])
        output = self.tool(
            tool, "-name", schedd or self.schedds[0], "-constraint", constraint, "-json", "-attributes", projection
        )
        return sorted(json.loads(output or "[]"), key=lambda ad: (ad["ClusterId"], ad["ProcId"]))

    def values(self, cluster, attribute, **options):
        """One attribute of each job of a cluster; None where it is missing."""
        return [ad.get(attribute) for ad in self.jobs(f"ClusterId == {cluster}", attribute, **options)]

    def wait_until(self, cluster, constraint, count=1, **options):
        try:
            wait_for(
                lambda: len(self.jobs(f"ClusterId == {cluster} && ({constraint})", **options)) >= count,
                f"{count} job(s) of cluster {cluster} with {constraint}",
            )
        except TestbedError as error:
            names = ("JobStatus", "NumShadowStarts", "HoldReason", "LastRejMatchReason")
            jobs = self.jobs(f"ClusterId == {cluster}", *names, **options)[:3]
            raise TestbedError(f"{error}: {jobs}\n{self._ends_of_logs()}") from None

    def wait_until_gone(self, constraint, **options):
        wait_for(lambda: not self.jobs(constraint, **options), f"jobs with {constraint} to leave the queue")

    def wait_for_ad(self, kind, constraint, collectors=None):
        for collector in collectors or self.collectors:
            query = ["condor_status", "-pool", collector, kind, "-constraint", constraint, "-af", "Name"]
            wait_for(lambda query=query: self.tool(*query), f"an ad with {constraint}")

    def advertise(self, slots, collectors=None):
        """Give the collectors made-up slots: mappings of attributes to ClassAd text."""
        common = {"MyType": '"Machine"', "MyAddress": '"<127.0.0.1:9>"', "ClassAdLifetime": 3600}
        text = "\n".join("".join(f"{name} = {value}\n" for name, value in {**common, **ad}.items()) for ad in slots)
        for collector in collectors or self.collectors:
            self.tool("condor_advertise", "-pool", collector, "-multiple", "UPDATE_STARTD_AD", input=text)
        self.wait_for_ad("-any", f"Name == {slots[-1]['Name']}", collectors)

    def clear(self, constraint="true"):
        """Empty every queue."""
        for schedd in self.schedds:
            if self.jobs(constraint, schedd=schedd):
                for force in ([], ["-forcex"]):
                    with contextlib.suppress(TestbedError):  # it fails when nothing is left
                        self.tool("condor_rm", "-name", schedd, *force, "-constraint", constraint)
                    # Forcing a job out kills its shadow, and the job would keep its slot until the lease is over.
                    with contextlib.suppress(TestbedError):
                        stopping = f"({constraint}) && ShadowBday isnt undefined"
                        wait_for(lambda s=schedd, c=stopping: not self.jobs(c, schedd=s), "jobs to stop", 10)
                self.wait_until_gone(constraint, schedd=schedd)

    def matched_jobs(self):
        """The job's id for each match in the negotiator's log. A job's ad tells of a match only once it is claimed."""
        log = self.folder / "log/MatchLog"
        return re.findall(r" Matched (\d+\.\d+) ", log.read_text()) if log.exists() else []

    def journal(self, schedd):
        return self.folder / f"spool/{self._local(schedd)}/job_queue.log"

    def descendants(self, program):
        """The ids of this pool's own processes of that name."""
        pending = [self._master.pid]
        for pid in pending:
            with contextlib.suppress(OSError):
                pending += children(pid)
                if Path(f"/proc/{pid}/comm").read_text().strip() == program:
                    yield pid

    def pid(self, schedd):
        return int((self.folder / f"log/{self._local(schedd)}.pid").read_text())

    @contextlib.contextmanager
    def frozen(self, *schedds):
        """Stop schedds in their tracks: they accept connections and never answer."""
        self._frozen = [self.pid(schedd) for schedd in schedds]
        try:
            for pid in self._frozen:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            self._thaw()

    def _thaw(self):
        while self._frozen:
            os.kill(self._frozen.pop(), signal.SIGCONT)


class _ConfigTemplate(Template):
    delimiter = "%"  # HTCondor's own macros begin with $


def _template(file, **values):
    return _ConfigTemplate(Path(__file__).with_name(file).read_text()).substitute(values)
