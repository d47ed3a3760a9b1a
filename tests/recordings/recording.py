"""The file of one pool's recording: its moments, each with what every daemon told and with the scene's own truth.

Most ads and knobs are the same from moment to moment, so the file has each text once, and the moments have its number.
"""

import functools
import json
import lzma
import os
import re
import sys
import time
from importlib.metadata import version
from pathlib import Path

from ..testbed.programs import CHECKOUT, condor_prefix, run

# A test of other daemons records elsewhere, and replays from there.
FOLDER = Path(os.environ.get("POOLOPS_TEST_RECORDINGS") or Path(__file__).parent)
_READER = Path(__file__).with_name("reader.py")
_EPOCH_TIME = re.compile(r"(?<![\d.])\d{10}(?!\d)")
_A_YEAR = 366 * 86400


class Recorder:
    """Use it in a `with`, inside that of the pool. It reads with a token that may do nothing else."""

    def __init__(self, name, pool):
        self._name, self._pool = name, pool
        self._numbers, self._knobs, self._moments = {}, {}, {}
        self._token = pool.token("reader", scopes=["READ"])

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        if not error:
            text = json.dumps({"texts": list(self._numbers), "moments": self._moments})
            places = {self._pool.folder: "/var/lib/condor", condor_prefix(): "/usr", CHECKOUT: "/opt/poolops"}
            for ours, usual in places.items():
                text = text.replace(str(ours), usual)
            (FOLDER / f"{self._name}.json.xz").write_bytes(lzma.compress(text.encode()))

    def take(self, moment, *, frozen=(), collectors=None, token=None, **truth):
        """`frozen` has names of schedds, or Negotiator. Returns `truth`, to which the scene may add what came next."""
        pool = self._pool
        collectors = collectors or pool.collectors
        (tokens := pool.folder / "tokens-recorder").mkdir(0o700, exist_ok=True)
        (tokens / "token").touch(0o600)
        (tokens / "token").write_text(f"{token or self._token}\n")
        env = {name: str(tokens) if "TOKEN" in name else value for name, value in pool.client_settings().items()}
        knobs = self._knobs.setdefault(tuple(path.read_text() for path in pool.folder.glob("config.d/*")), {})
        request = {"collectors": collectors, "frozen": frozen, "known": list(knobs)}
        daemons = json.loads(run(sys.executable, _READER, input=json.dumps(request), env=env))
        now = int(time.time())
        for address, daemon in daemons.items():
            if "knobs" in daemon:
                knobs[address] = self._number(json.dumps(daemon["knobs"]))
            if address in knobs:
                daemon["knobs"] = knobs[address]
            for lists in (daemon, daemon.get("ads", {})):
                lists.update({key: [*map(self._number, ads)] for key, ads in lists.items() if isinstance(ads, list)})
        self._moments[moment] = {"time": now, "collectors": collectors, "daemons": daemons, "truth": truth}
        print(f"Recorded {self._name}: {moment}", flush=True)
        return truth

    def _number(self, text):
        return self._numbers.setdefault(text, len(self._numbers))


def can_record():
    """Older bindings cannot ping a daemon, or read user records."""
    return tuple(map(int, version("htcondor").split(".")[:2])) >= (25, 14)


def as_tools_show(pool):
    """For a moment's truth: a row for each job from condor_q, and for each slot from condor_status."""

    def rows(*command):
        return [line.split() for line in pool.tool(*command).splitlines()]

    return {
        "condor_q": {name: rows("condor_q", "-name", name, "-af", "Owner", "JobStatus") for name in pool.schedds},
        "condor_status": rows("condor_status", "-af", "SlotType", "State", "Cpus", "Memory"),
    }


def contents(name):
    return lzma.decompress((FOLDER / f"{name}.json.xz").read_bytes()).decode()


@functools.cache
def load(name):
    """The texts and the moments, with all their times moved by one amount, so that the recording has just ended.

    The ClassAd library reads the real clock, and would otherwise find the ads older with each day.
    """
    text = contents(name)
    end = max(moment["time"] for moment in json.loads(text)["moments"].values())
    shift = int(time.time()) - end

    def moved(number):
        return str(int(number[0]) + shift) if abs(int(number[0]) - end) < _A_YEAR else number[0]

    recording = json.loads(_EPOCH_TIME.sub(moved, text))
    return recording["texts"], recording["moments"]
