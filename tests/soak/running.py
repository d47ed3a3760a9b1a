"""Running the command as cron would: it may be killed at any moment, and is run again until it succeeds."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass

from ..testbed.command import COMMAND
from ..testbed.programs import TestbedError

_KILLED_SHARE = 0.4
_PATIENCE = 150
_INCOMPLETE = 3


@dataclass
class Attempt:
    """`result` is None if the command was killed before it had printed one."""

    ended: float
    code: int
    result: dict | None

    @property
    def is_whole(self):
        """It succeeded, and heard from every daemon that it asked."""
        return not self.code and not self.result.get("not_contacted") and not self._is_unknown

    @property
    def _is_unknown(self):
        return self.result.get("status") == "unknown"

    def contradiction(self):
        """Where the exit code and the result disagree on whether the answer is whole."""
        if self.result is None:
            return None
        if self.code == _INCOMPLETE and not (self.result.get("incomplete") or self._is_unknown):
            return "ended with 3, and names nothing that is missing"
        if self.code == 0 and self._is_unknown:
            return "ended with 0, and has the status unknown"
        return None


def kill(site, process, chance, name):
    """As the out-of-memory killer, systemd or Ctrl-C would."""
    send, number = chance.choice(
        [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)]
    )
    with contextlib.suppress(ProcessLookupError):
        send(process.pid, number)
        whom = "all processes" if send is os.killpg else "the first process"
        site.fault("kill", f"{number.name} to {whom} of poolops {name}")


def start(words, env, **streams):
    command = [COMMAND, *map(str, words)]
    return subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, start_new_session=True, **streams)


class Runner:
    def __init__(self, site, actor, env=None):
        self._site, self._env = site, {**site.env, **(env or {})}
        self._chance = site.chance(f"kills of {actor}")
        self._usual_seconds = {}

    def once(self, *words, may_be_killed=True):
        site, name = self._site, words[0]
        doomed = self._chance.random() < _KILLED_SHARE and may_be_killed and not site.evening.is_set()
        # The first part of a run is spent on loading, so the later moments are more telling.
        moment = self._chance.triangular(0, 1, 0.9) * self._usual_seconds.get(name, 1)
        site.note(f"poolops {shlex.join(map(str, words))}")
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            began, killed = time.time(), False
            process = start([*words, "--json"], self._env, stdout=output, stderr=errors)
            try:
                process.wait(moment if doomed else _PATIENCE)
            except subprocess.TimeoutExpired:
                if not doomed:
                    process.kill()
                    raise TestbedError(f"poolops {name} has not ended in {_PATIENCE} s") from None
                kill(site, process, self._chance, name)
                killed = True
                process.wait(_PATIENCE)
            ended = time.time()
            printed, said = (file.seek(0) or file.read() for file in (output, errors))
        if not process.returncode:
            self._usual_seconds[name] = ended - began
        # Ctrl-C gives a traceback while Python itself is still starting.
        if "Traceback" in said and not (killed and "KeyboardInterrupt" in said):
            site.complaints.append(("results", f"poolops {name} crashed: {said[-1500:]}"))
        site.note(
            f"  {name} ended with {process.returncode}" + (f": {said.strip()[-300:]}" if process.returncode else "")
        )
        attempt = Attempt(ended, process.returncode, json.loads(printed) if printed.endswith("}\n") else None)
        if contradiction := attempt.contradiction():
            site.complaints.append(("results", f"poolops {name} {contradiction}"))
        return attempt

    def until_done(self, *words):
        """All attempts, up to the first that is whole. An incomplete answer is asked for again, as after a failure."""
        deadline = time.time() + _PATIENCE
        attempts = [self.once(*words)]
        while not attempts[-1].is_whole:
            if time.time() > deadline:
                raise TestbedError(f"poolops {words[0]} still fails after {_PATIENCE} s: {attempts[-1].result}")
            time.sleep(min(0.2 * len(attempts), 2))
            attempts.append(self.once(*words))
        return attempts
