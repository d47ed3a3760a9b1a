"""This host's master, its daemons and their jobs, asked directly: a collector lags, and knows no more of a dead one."""

from __future__ import annotations

import os
import re
import signal
import socket
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ..._base.errors import PoolOpsError, spelled
from ..._base.programs import Ended, ProgramError, run_program
from ..._base.waiting import attempts, growing
from ..._model.config.knobs import Knob, parse_listing
from .folder import explained
from .tools import run_tool

_MOST_STARTS = 3
RUNNING = "(JobStatus == 2 || JobStatus == 6 || JobStatus == 7)"


class DaemonLost(PoolOpsError):
    """A daemon has ended, does not start, or no longer answers."""


class LocalDaemon(NamedTuple):
    """`state` is the master's word for it. A program that takes no commands, such as a credmon, has no address."""

    name: str
    state: str
    pid: int
    address: str

    @property
    def is_running(self) -> bool:
        """Not one that the master is stopping, to which it passes no reconfig on."""
        return bool(self.pid) and self.state in ("Alive", "Startup", "Hung")

    @property
    def instance(self) -> str:
        """Differs after any restart. A master restarts within its process, but takes a new port or socket."""
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        endpoint = re.findall(r":\d+(?=[?>])|sock=[\w.-]+", self.address) if self.name == "MASTER" else []
        return " ".join([boot, str(self.pid), *endpoint])


class Master:
    """`root` is a configuration for the tools to use for as long as the host's own is broken."""

    def __init__(self, root: str | None = None) -> None:
        self.root = root
        # As last seen, so that we can act on a master that no longer answers
        self._last: LocalDaemon | None = None
        self._unit: str | None = None

    def tool(self, name: str, *arguments: str) -> str:
        """What it printed, or an error if it failed."""
        return self._run(name, *arguments).checked().text

    def _run(self, name: str, *arguments: str) -> Ended:
        root = {"CONDOR_CONFIG": self.root} if self.root else {}
        return run_tool(name, *arguments, environment={**os.environ, **root})

    def daemons(self) -> dict[str, LocalDaemon]:
        """By their names in DAEMON_LIST; none if no master runs. It is an error if one runs and does not answer."""
        done = self._run("condor_who", "-quick")
        ad = dict(re.findall(r'^(\w+) = "?(.*?)"?$', done.text, re.MULTILINE))
        names = [key[: -len("_PID")] for key in ad if key.endswith("_PID")]
        found = {
            name.upper(): LocalDaemon(name.upper(), ad[name], int(ad[f"{name}_PID"]), ad.get(f"{name}_Addr", ""))
            for name in names
        }
        if "MASTER" in found:
            self._remember(found["MASTER"])
        elif self._is_listening():
            raise ProgramError(f"the master does not tell of its daemons, which needs READ: {done.complaint}")
        return found

    def _remember(self, master: LocalDaemon) -> None:
        self._last = master
        with suppress(OSError):
            units = re.findall(r"/(condor[\w@-]*\.service)\b", Path(f"/proc/{master.pid}/cgroup").read_text())
            self._unit = units[0] if units else None

    def _is_listening(self) -> bool:
        """A master that was killed leaves its address file behind."""
        path = self.tool("condor_config_val", "MASTER_ADDRESS_FILE").strip()
        with explained(path, "read"), suppress(FileNotFoundError, ConnectionRefusedError):
            address = urlsplit("//" + Path(path).read_text().partition("\n")[0].strip("<>"))
            socket.create_connection((address.hostname, address.port or 0), 10).close()
            return True
        return False

    def knobs(self, daemon: LocalDaemon, names: Collection[str]) -> dict[str, Knob]:
        """The daemon's own values; those that it lacks are left out. See `is_template` for what not to ask."""
        # Each name is a request of its own. The first and the last show that the daemon was there throughout.
        done = self._run("condor_config_val", "-address", daemon.address, "-verbose", "PID", *sorted(names), "PPID")
        found = parse_listing(done.text)
        if "PID" not in found or "PPID" not in found:
            # The tool calls any daemon that it knows by address the master.
            raise ProgramError(f"{daemon.name} does not answer: {done.complaint.replace(' master ', ' it ')[:300]}")
        return found

    def reconfigure(self) -> None:
        """The master passes it on. A signal also gets through where a bad ALLOW_ or SEC_ knob has locked us out."""
        if self._last and self.can_signal():
            os.kill(self._last.pid, signal.SIGHUP)
        else:
            self.tool("condor_reconfig")

    def can_signal(self) -> bool:
        with suppress(OSError):
            if self._last and Path(f"/proc/{self._last.pid}/comm").read_text().strip() == "condor_master":
                os.kill(self._last.pid, 0)
                return True
        return False

    def revive(self) -> None:
        """Start a master that we saw running and that has ended, if systemd had started it."""
        if self._unit and not self.can_signal():
            run_program(["systemctl", "restart", self._unit], 120).checked()

    def await_running(self, names: Collection[str], timeout: float) -> dict[str, LocalDaemon]:
        """All daemons, once these answer. A dead one is started at once: the master would wait for up to an hour."""
        starts: Counter[str] = Counter()
        for _ in attempts(growing(0.1, 1), timeout):
            try:
                daemons = self.daemons()
                for name in names:
                    self._require_running(name, daemons, starts)
            except ProgramError as error:
                trouble = error
            else:
                return daemons
        raise DaemonLost(f"After {timeout:g} s, {trouble}. If it is only slow, raise {spelled('timeout')}.")

    def _require_running(self, name: str, daemons: Mapping[str, LocalDaemon], starts: Counter[str]) -> None:
        daemon = daemons.get(name)
        # It is on hold if it ended with the code that asks not to be restarted.
        if daemon and daemon.state in ("Dead", "Hold"):
            starts[name] += 1
            if starts[name] > _MOST_STARTS:
                raise DaemonLost(f"{name} ends as soon as it is started.")
            self.tool("condor_on", "-daemon", name)
        if not daemon or not daemon.is_running:
            raise ProgramError(f"{name} does not run")
        if daemon.address:
            self.knobs(daemon, [])


def prefixed(master: Master, *knobs: str) -> list[str]:
    """Those settings of the knobs that have a daemon's prefix, and so beat the plain ones."""
    dump = "".join(master.tool("condor_config_val", "-dump", knob) for knob in knobs).upper()
    return re.findall(rf"^(\w+\.(?:{'|'.join(knobs)})) *@?=", dump, re.MULTILINE)


def queued(master: Master, schedd: LocalDaemon, constraint: str, *attributes: str) -> dict[str, list[str]]:
    """The attributes of each matching job, by its id."""
    # condor_q takes no address, but a schedd answers for itself as a collector would.
    query = ["-pool", schedd.address, "-name", _told(master, schedd, "Name"), "-allusers", "-constraint", constraint]
    printed = master.tool("condor_q", *query, "-af:jt", *(attributes or ["JobStatus"]))
    rows = [line.split() for line in printed.splitlines()]
    return {row[0]: row[1:] for row in rows if row}


def queued_ads(master: Master, schedd: LocalDaemon, ids: Collection[str]) -> str:
    """The whole ads of these jobs, as condor_q -long prints them."""
    return master.tool("condor_q", "-pool", schedd.address, "-name", _told(master, schedd, "Name"), "-long", *ids)


def _told(master: Master, schedd: LocalDaemon, attribute: str) -> str:
    return master.tool("condor_status", "-direct", schedd.address, "-schedd", "-af", attribute).strip()


def schedd_figure(master: Master, schedd: LocalDaemon, attribute: str) -> int:
    printed = _told(master, schedd, attribute)
    if not printed.isdigit():
        raise ProgramError(f"{schedd.name} does not tell its {attribute}")
    return int(printed)


def end_retirement(startd: LocalDaemon, warn: Callable[[str], None]) -> None:
    """Have the startd's jobs get their soft signal now.

    After condor_vacate, a job gets none until its retirement is over, which in a peaceful shutdown is never. A quick
    drain ends that only while START admits the job. So each starter gets the signal that the startd would send it.
    """
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):  # It has ended, or is hidden from us.
            if re.match(rb"\d+ \(condor_starter\) \S %d " % startd.pid, path.read_bytes()):
                try:
                    os.kill(int(path.parent.name), signal.SIGTERM)
                except PermissionError:
                    warn("Jobs that are retiring get no soft signal before they are killed. Does the task have become?")
                    return


def on_slots(master: Master, startd: LocalDaemon) -> list[str]:
    """The GlobalJobId of each job that the startd runs."""
    query = ["-constraint", "GlobalJobId isnt undefined", "-af", "GlobalJobId"]
    return sorted(set(master.tool("condor_status", "-pool", startd.address, *query).split()))
