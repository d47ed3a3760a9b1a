"""Runs the commands of the README and the guides on the demo's pool. `make guides` writes their output into the pages.

In a `console` block, a command follows `$ `, or `wn1$ ` if it runs on that execution point. An `sh` block is a script
whose output is not shown, and a `yaml` block of tasks runs in check mode.
"""

import contextlib
import re
import socket
import subprocess
from typing import NamedTuple

import yaml

from . import demo
from .ansible import BIN, play
from .lived_in import LivedInPool
from .nodes import ExecutionPoint
from .programs import CHECKOUT, TestbedError
from .residents import ON_THE_FARM

_TOKENS = "/etc/condor/tokens.d"
# The pool has a fault, and made-up nodes that answer nobody.
_OTHER_CODES = {("poolops", "health"): 1, ("poolops", "knobs"): 3}
# The pages are written for a pool with one access point.
_OTHER_SCHEDDS = re.compile(r"^Note: This is about .* alone.*\n", re.MULTILINE)
_BLOCK = re.compile(r"```(console|sh|yaml)\n(.*?)```", re.DOTALL)
_COMMAND = re.compile(r"^(\w*)\$ (.*)\n((?:(?!\w*\$ ).*\n)*)", re.MULTILINE)


def storm_of_holds(pool):
    (pool.work / "calibration.db").touch()
    typo = "arguments = 2\nshould_transfer_files = yes\ntransfer_input_files = calib.db\nskip_filechecks = true"
    pool.wait_until(pool.submit(typo, count=60), "JobStatus == 5 && ShadowBday is undefined", 60)


def flood(pool):
    pool.submit(f"batch_name = scan\n{ON_THE_FARM}", count=3000, owner="bob")


# In the order in which they run, each with what goes wrong before it
PAGES = {
    "README.md": None,
    "docs/guides/health.md": None,
    "docs/guides/owners.md": None,
    "docs/guides/tickets.md": None,
    "docs/guides/why-idle.md": None,
    "docs/guides/holds.md": storm_of_holds,
    "docs/guides/undo.md": None,
    "docs/guides/flooding.md": flood,
    "docs/guides/nodes.md": None,
    "docs/guides/downtime.md": None,
    "docs/guides/knobs.md": None,
    "docs/guides/tokens.md": None,
    "docs/guides/monthly-report.md": None,
    "docs/guides/scheduling.md": None,
}


class Printed(NamedTuple):
    command: str
    in_the_page: str
    now: str


class Site:
    def __init__(self, pool, nodes):
        self.pool = pool
        self._home = pool.folder / "home"
        self._home.mkdir()
        env = {**demo.settings(pool, {node.name: node.variables() for node in nodes}), **pool.client_settings()}
        env.update(pool.signing_settings())
        env["PATH"] = f"{BIN}:{env['PATH']}"
        # As on the access point ap1, whose own configuration and token count
        del env["POOLOPS_COLLECTORS"], env["POOLOPS_CONDOR_TOKEN"]
        self._env = {"": env, **{node.name: {**env, **node.settings()} for node in nodes}}

    def follow(self, page):
        """The page with today's output, and each command's output then and now."""
        if trouble := PAGES[page]:
            trouble(self.pool)
        printed = []

        def command(found):
            host, line, shown = found.groups()
            printed.append(Printed(line, shown, self._run(line, host)))
            return f"{host}$ {line}\n{printed[-1].now}"

        def block(found):
            language, text = found.groups()
            if language == "console":
                return f"```console\n{_COMMAND.sub(command, text)}```"
            if language == "yaml":
                self._check(yaml.safe_load(text))
            elif page != "README.md":  # Its scripts install and test, which test_installing and CI do.
                self._run(text)
            return found[0]

        return _BLOCK.sub(block, (CHECKOUT / page).read_text()), printed

    def _run(self, script, host=""):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        tokens = self.pool.own_token_folder("admin")
        script = script.replace(_TOKENS, tokens)
        done = subprocess.run(["bash", "-ec", script], env=self._env[host], cwd=self._home, check=False, **streams)
        if done.returncode not in (0, _OTHER_CODES.get(tuple(script.split()[:2]))):
            raise TestbedError(f"{script} ended with {done.returncode}:\n{done.stdout}")
        if script.startswith("poolops node"):
            closed = bool(re.search(r"is (now )?closed", done.stdout))
            reason = re.findall(r"\((.*)\)", done.stdout)[0] if closed else None
            said = f'PoolopsClosedReason =?= "{reason}"' if closed else "PoolopsClosed =!= true"
            self.pool.wait_for_ad("-any", f'Name == "slot1@{host}.pool.test" && {said}')
        if script.startswith("poolops downtime --start"):
            self.pool.wait_for_ad("-any", f'Name == "slot1@{host}.pool.test" && PoolopsDowntimeStart > 0')
        # The test bed's folder and the name of its machine would only confuse.
        text = re.sub(
            rf"{self.pool.folder}(/wn\d)?",
            "/etc/condor",
            _OTHER_SCHEDDS.sub("", done.stdout).replace(f"{self._home}/", "").replace(tokens, _TOKENS),
        )
        return re.sub(rf"\b on {re.escape(socket.gethostname())}\b", f" on {host or 'ap1'}", text)

    def _check(self, tasks):
        done = play(tasks, "--check", env=self._env[""])
        if done.code or "...ignoring" in done.output:
            raise TestbedError(done.output)


@contextlib.contextmanager
def site():
    # Only canaries run on these two nodes, so that they can be emptied at once.
    idle = 'START = TARGET.Owner == "admin"\nSLOT_TYPE_1 = 100%\nNUM_SLOTS_TYPE_2 = 0\nMEMORY = 8000\n'
    with LivedInPool() as pool, ExecutionPoint(pool, "wn1", idle) as wn1, ExecutionPoint(pool, "wn2", idle) as wn2:
        demo.populate(pool)
        yield Site(pool, [wn1, wn2])


if __name__ == "__main__":
    with site() as started:
        for name in PAGES:
            (CHECKOUT / name).write_text(started.follow(name)[0])
