"""This host's master and its daemons, asked directly: a collector lags, and knows no more about a dead daemon."""

from __future__ import annotations

import os
import re
import signal
import socket
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ..._base.errors import PoolOpsError, spelled
from ..._base.programs import ProgramError, run_program
from ..._base.waiting import attempts, growing
from .folder import explained
from .listing import Knob, parse_listing
from .tools import attempt_tool, complaint, run_tool

_MOST_STARTS = 3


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
        return run_tool(name, *arguments, environment=self._environment())

    def _environment(self) -> dict[str, str]:
        return {**os.environ, **({"CONDOR_CONFIG": self.root} if self.root else {})}

    def daemons(self) -> dict[str, LocalDaemon]:
        """By their names in DAEMON_LIST; none if no master runs. It is an error if one runs and does not answer."""
        done = attempt_tool("condor_who", "-quick", environment=self._environment())
        ad = dict(re.findall(r'^(\w+) = "?(.*?)"?$', done.stdout, re.MULTILINE))
        names = [key[: -len("_PID")] for key in ad if key.endswith("_PID")]
        found = {
            name.upper(): LocalDaemon(name.upper(), ad[name], int(ad[f"{name}_PID"]), ad.get(f"{name}_Addr", ""))
            for name in names
        }
        if "MASTER" in found:
            self._remember(found["MASTER"])
        elif self._is_listening():
            raise ProgramError(f"the master does not tell of its daemons, which needs READ: {complaint(done)}")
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
        asked = ["PID", *names, "PPID"]
        done = attempt_tool(
            "condor_config_val", "-address", daemon.address, "-verbose", *asked, environment=self._environment()
        )
        found = parse_listing(done.stdout)
        if "PID" not in found or "PPID" not in found:
            # The tool calls any daemon that it knows by address the master.
            raise ProgramError(f"{daemon.name} does not answer: {complaint(done).replace(' master ', ' it ')[:300]}")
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
            run_program(["systemctl", "restart", self._unit], 120)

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
