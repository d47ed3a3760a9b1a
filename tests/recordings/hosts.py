"""What HTCondor's tools and daemons answered in the tests of tests/unit/ops/hosts.

`python -m tests.recordings.hosts` runs those tests on a real host with running jobs, and keeps the answers.
Do that after a change to the tests, or to what the product asks; `-k test_node` or the like renews only some of them.
In any other run, the tests get the answers played back.
"""

import functools
import hashlib
import json
import lzma
import os
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from plugins.module_utils._base.errors import PartialError, PoolOpsError
from plugins.module_utils._base.programs import Ended, run_program
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._io.host import master, tools
from plugins.module_utils._model.policy.effects import Outlook
from plugins.module_utils._ops.hosts.config import changing as configuring
from plugins.module_utils._ops.hosts.node import changing

from ..testbed.pool import Pool, wait_for
from ..testbed.programs import CHECKOUT, condor_prefix

RECORDING = CHECKOUT / "tests/data/hosts/answers.json.xz"
# When a node is closed, which its slots then repeat
CLOSED_AT = 1_800_000_000
_SECRET = re.compile(r"^\w*(ClaimId|TransferKey) = .*\n", re.MULTILINE | re.IGNORECASE)
# Of the thousand knobs that only have their default, a dump keeps these. The rest would make every test slow.
_DEFAULTS_KEPT = re.compile(
    r"MAX_JOBS_RUNNING|START|STARTD|SCHEDD|NEGOTIATOR|COLLECTOR|PREEMPT|WANT_SUSPEND|(FULL_)?HOSTNAME|SBIN"
)


class Host:
    """A host with the schedds AP1 and AP2. Two jobs of AP1 run on its startd, and AP2 has three held ones."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.config_dir = folder, folder / "config.d"
        # How many operations the test has run. A daemon's answers belong to one of them.
        self._calls = 0
        monkeypatch.setattr(tools, "run_program", self._run)
        monkeypatch.setattr(master, "run_program", self._run)
        # A signal cannot be played back, so the master is told through condor_reconfig.
        monkeypatch.setattr(master.Master, "can_signal", lambda _: False)
        monkeypatch.setattr(changing, "time", SimpleNamespace(time=lambda: CLOSED_AT))
        monkeypatch.setenv("CONDOR_CONFIG", str(folder / "condor_config"))
        # It needs the bindings and files of its own, so tests/integration/test_policy.py has it.
        monkeypatch.setattr(configuring, "foresee_on_the_host", lambda *_: Outlook())
        monkeypatch.setenv("SUDO_UID", "0")

    def call(self, operation, check=False, diff=False, front_end="module", **given):
        """The result as the module gives it, and under `shown` the view that a person sees."""
        self._calls += 1
        warnings, failure, request = [], {}, None
        try:
            request = parse_request(operation.request, operation.complete(given))
            result = operation.perform(request, Context(check, diff, front_end, warnings.append))
        except PoolOpsError as error:
            result = error.result if isinstance(error, PartialError) else {}
            failure = {"failed": True, "msg": str(error)}
        shown = None if failure else operation.show(result, request, check)
        return {"changed": False, "failed": False, **result, **failure, "warnings": warnings, "shown": shown}

    def files(self):
        return sorted(path.name for path in self.config_dir.glob("[!.]*"))

    def _run(self, command, timeout, descriptors=(), environment=os.environ):
        """A question names no path. One about files alone names their texts, and serves every test that has them."""
        name, *arguments = command
        places, files, about = {}, [], f"{self._calls}"
        if "-root-config" in arguments or (name.endswith("condor_config_val") and "-address" not in arguments):
            root = arguments[1] if arguments[0] == "-root-config" else environment["CONDOR_CONFIG"]
            lines = Path(root).read_text() if root != str(self.folder / "condor_config") else ""
            staged = re.search(r"^LOCAL_CONFIG_DIR = (.*)", lines, re.MULTILINE)
            places = {**({staged[1]: "<staged>"} if staged else {}), **({root: "<root>"} if lines else {})}
            folder = Path(staged[1]) if staged else self.config_dir
            files = [(path.name, path.read_text()) for path in sorted(folder.glob("[!.]*")) if root != os.devnull]
            probes = sorted(pair for pair in environment.items() if pair[0].startswith("_CONDOR_POOLOPS"))
            about = [lines, files, probes]
        elif "-ads" in arguments:
            places = {arguments[1]: "<ads>"}
            ads = _SECRET.sub("", Path(arguments[1]).read_text())
            about = [sorted(ads.replace(str(self.folder), "<host>").splitlines())]
        places[str(self.folder)] = "<host>"
        words = [os.path.basename(name), *arguments]
        digest = hashlib.sha256(_replaced(json.dumps([words, about]), places).encode()).hexdigest()[:16]
        question = SimpleNamespace(digest=digest, is_of_files=isinstance(about, list), places=places, files=files)
        code, *texts = self._answer(question, command, (timeout, descriptors, environment))
        output, errors = (_replaced(text, {mark: path for path, mark in places.items()}) for text in texts)
        return Ended(words[0], code, output.encode(), errors)


def _replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


@functools.cache
def recorded():
    return json.loads(lzma.decompress(RECORDING.read_bytes()))


class RecordedHost(Host):
    def __init__(self, test, folder, monkeypatch):
        super().__init__(folder, monkeypatch)
        scene = recorded()["tests"].get(test, {"pool": None, "files": {}, "answers": {}})
        self._of_files = recorded()["files"].get(scene["pool"], {})
        self._answers = {digest: list(answers) for digest, answers in scene["answers"].items()}
        for name in ("config.d", "log", "spool/AP1", "spool/AP2", "execute"):
            (folder / name).mkdir(parents=True)
        for name, text in {"condor_config": "", "bin/condor_config_val": "", **scene["files"]}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text.replace("<host>", str(folder)))
        (folder / "bin/condor_config_val").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder / "bin"))
        monkeypatch.setattr(os, "kill", lambda *_: pytest.fail("A recorded process id is somebody else's by now."))

    def arrange(self, change):
        """What was done to the real host shows in its answers."""

    def _answer(self, question, command, _options):
        if question.digest in self._of_files:
            return self._of_files[question.digest]
        answers = self._answers.get(question.digest)
        if not answers:
            pytest.fail(f"Run python -m tests.recordings.hosts: no answer is recorded for {' '.join(command)[:300]}")
        return answers.pop(0) if len(answers) > 1 else answers[0]


class RealHost(Host):
    def __init__(self, test, recorder, monkeypatch):
        pool = self._pool = recorder.pool
        super().__init__(pool.folder, monkeypatch)
        self._recorder, self._is_changed = recorder, False
        # Answers about files are shared only by tests of one pool, since they have its ports.
        self._scene = {"pool": pool.collectors[0], "files": {}, "answers": defaultdict(list)}
        recorder.recording["tests"][test] = self._scene
        for name, value in pool.client_settings().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", f"{condor_prefix()}/bin:/usr/bin:/bin")
        for path in [pool.folder / "log/.startd_address", *pool.folder.glob("execute/**/.job.ad")]:
            text = _SECRET.sub("", path.read_text())
            self._scene["files"][str(path.relative_to(pool.folder))] = text.replace(str(pool.folder), "<host>")

    def arrange(self, change):
        """Call `change(pool)`, as an administrator would who uses HTCondor's own tools."""
        self._is_changed = True
        change(self._pool)

    def _answer(self, question, command, options):
        of_files = self._recorder.recording["files"].setdefault(self._scene["pool"], {})
        if question.digest in of_files:
            return of_files[question.digest]
        self._is_changed |= command[0].endswith("condor_reconfig")
        ended = run_program(command, *options)
        printed = self._abridged(ended.text, question.files) if command[-1] == "-dump" else ended.text
        places = {**question.places, str(condor_prefix()): "/usr"}
        answer = [ended.code, _replaced(printed, places), _replaced(ended.errors, places)]
        if question.is_of_files:
            of_files[question.digest] = answer
        else:
            self._scene["answers"][question.digest].append(answer)
        return answer

    def _abridged(self, dump, files):
        named = set(re.findall(r"\w+", " ".join([self._pool.config.read_text(), *dict(files).values()]).upper()))
        unused = {name for name in self._recorder.defaults - named if not _DEFAULTS_KEPT.fullmatch(name)}
        # It differs between tests, which share this answer.
        unused.add("RESETS")
        knobs = re.findall(r"^(([^\s#=]+) (?:=.*|@=end\n(?:.*\n)*?@end)\n)", dump, re.MULTILINE)
        return "".join(text for text, name in knobs if name.upper() not in unused)

    def tidy(self):
        shutil.rmtree(self.config_dir / ".poolops", ignore_errors=True)
        for path in self.config_dir.iterdir():
            path.unlink()
        if self._is_changed:
            self._recorder.reset()


class Recorder:
    """A plugin of pytest's. While it is there, the fixture `host` is a real one."""

    __name__ = "host-recorder"

    def __init__(self, pool, recording):
        self.pool, self.recording, self._resets = pool, recording, 0
        dump = pool.tool("condor_config_val", "-root-config", os.devnull, "-dump")
        self.defaults = set(re.findall(r"^([^\s#=]+) @?=", dump.upper(), re.MULTILINE))
        pool.submit("hold = true", count=3, schedd=pool.schedds[1])
        self.reset()

    def host(self, test, monkeypatch):
        return RealHost(test, self, monkeypatch)

    def pytest_runtest_logreport(self, report):
        """A test that fails on real daemons keeps no answers, so it fails without them too."""
        if report.failed:
            self.recording["tests"].pop(report.nodeid.rpartition("/hosts/")[2], None)

    def reset(self):
        """Have the daemons forget the test's files and its drain, and run two jobs."""
        pool = self.pool
        self._resets += 1
        pool.config.write_text(re.sub(r"RESETS = \d+", f"RESETS = {self._resets}", pool.config.read_text()))
        pool.tool("condor_reconfig")
        addresses = dict(re.findall(r'^(\w+)_Addr = "(.+)"', pool.tool("condor_who", "-quick"), re.MULTILINE))
        for address in addresses.values():
            asked = ("condor_config_val", "-address", address, "RESETS")
            wait_for(lambda asked=asked: int(pool.tool(*asked)) == self._resets, "the reconfig")
        slots = ("condor_status", "-pool", addresses["STARTD"], "-af", "Name", "-constraint")
        if pool.tool(*slots, "Draining"):
            pool.tool("condor_drain", "-cancel", addresses["STARTD"])
        if not pool.jobs("true"):
            pool.submit(count=2)
        wait_for(lambda: len(pool.tool(*slots, 'Activity == "Busy" && GlobalJobId != ""').split()) == 2, "two jobs")
        wait_for(lambda: len(pool.jobs("JobStatus == 2 && NumJobStarts == 1")) == 2, "their first runs")


def record(*selection):
    # A graceful drain lets the jobs run on.
    with Pool(config="RESETS = 0\nMaxJobRetirementTime = 3600\nCLAIM_WORKLIFE = 1200") as pool:
        recorder = Recorder(pool, recorded() if selection else {"files": {}, "tests": {}})
        failed = pytest.main(["-q", str(CHECKOUT / "tests/unit/ops/hosts"), *selection], plugins=[recorder])
    tests, files = recorder.recording["tests"], recorder.recording["files"]
    used = {scene["pool"] for scene in tests.values()}
    text = json.dumps({"tests": tests, "files": {name: files[name] for name in files.keys() & used}})
    if paths := set(re.findall(r"/(?:tmp|home|root)/[\w.-]+", text)):
        sys.exit(f"Nothing was recorded, since the answers name folders of this machine: {sorted(paths)}")
    RECORDING.write_bytes(lzma.compress(text.encode()))
    if failed:
        sys.exit("A test fails on real daemons.")


if __name__ == "__main__":
    record(*sys.argv[1:])
