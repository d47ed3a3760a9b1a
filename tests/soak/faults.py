"""What goes wrong with the daemons and the search server."""

import contextlib
import os
import signal
import time
from pathlib import Path

from ..testbed.pool import wait_for
from .actors import Actor


class Saboteur(Actor):
    def work(self):
        while self.site.pause(self.chance, 7):
            pool = self.site.pool
            schedd, collector = self.chance.choice([self.site.schedd, *pool.schedds]), self.chance.randrange(2)
            kind, freezes = self.chance.choice(["schedd", "schedd", "collector"]), self.chance.random() < 0.6
            # A freeze may outlast the commands' timeout.
            seconds, number = self.chance.triangular(1, 11, 1), self.chance.choice([signal.SIGKILL, signal.SIGQUIT])
            name = schedd if kind == "schedd" else pool.collectors[collector]
            pid = wait_for(lambda kind=kind, name=name: self._pid(kind, name), f"the {kind} {name} to run")
            if freezes:
                self.site.fault(f"{kind} frozen", f"the {kind} {name} is frozen for {seconds:.0f} s")
                self._freeze(pid, seconds)
            else:
                self.site.fault(f"{kind} restarted", f"{number.name} to the {kind} {name}")
                if kind == "schedd":
                    self.site.crashes[name].append(time.time())
                os.kill(pid, number)
                self.site.evening.wait(4)

    def _pid(self, kind, name):
        """Of the master's own child, and not of a worker that it has forked."""
        mark = name.rpartition(":")[2] if kind == "collector" else name.partition("@")[0].upper()
        for pid in self.site.pool.descendants(f"condor_{kind}"[:15]):
            with contextlib.suppress(OSError):
                if mark in Path(f"/proc/{pid}/cmdline").read_text().split("\0"):
                    return pid
        return None

    def _freeze(self, pid, seconds):
        os.kill(pid, signal.SIGSTOP)
        try:
            self.site.evening.wait(seconds)
        finally:
            os.kill(pid, signal.SIGCONT)


class SearchSaboteur(Actor):
    """The server is slow to start, so on two days of three it is only frozen."""

    def work(self):
        site = self.site
        if not site.pause(self.chance, 25):
            return
        if self.chance.random() < 1 / 3:
            site.fault("search server killed", "SIGKILL to the search server")
            site.search.kill()
            site.pause(self.chance, 5)
            site.search.start()
        else:
            site.fault("search server frozen", "the search server is frozen")
            with site.search.frozen():
                site.pause(self.chance, 20)
