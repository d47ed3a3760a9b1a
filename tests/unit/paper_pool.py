"""Stand-ins for a pool behind the bindings, so that whole operations run in milliseconds and without child processes.

They store ads and evaluate constraints with HTCondor's library, and know no policy or matching. What is foreseen of
those is confirmed on real daemons, in tests/integration/test_foresight.py.
"""

import contextlib
import functools
import json
import os
import pickle
import socket
import time
from types import SimpleNamespace

import classad2
import htcondor2

from plugins.module_utils._base import children
from plugins.module_utils._base.errors import PartialError, PoolOpsError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._declare.text import as_plain_text
from plugins.module_utils._io.pool import bindings
from plugins.plugin_utils._catalogue import OPERATIONS
from plugins.plugin_utils._declared import load

from ..recordings import recording
from .paper_daemon import Hang, PaperDaemon, expression

_TRANSITIONS = {"Hold": ({1, 2}, 5), "Release": ({5}, 1), "Remove": ({1, 2, 5}, 3), "Vacate": ({2}, 1)}


def _parsed(text):
    return classad2.parseOne(text, classad2.Parser.Old)


def _ad(texts):
    return _parsed("".join(f"{name} = {text}\n" for name, text in texts.items()))


class _ChildInThisProcess(children._Child):
    """It does its task as it starts. One that hangs keeps its pipe open, and is overdue at once."""

    current = None

    def start(self):
        self._task, self._bug = functools.partial(self._watched, self._task), None
        self._printed, self.deadline = "", 0
        outer, _ChildInThisProcess.current = _ChildInThisProcess.current, self
        try:
            with contextlib.suppress(Hang):
                self._answers.append(pickle.loads(self._answer()))
        finally:
            _ChildInThisProcess.current = outer
        if self._bug:
            raise self._bug
        self._pipe, self._other_end = os.pipe()
        if self._answers:
            os.close(self._other_end)
        return self._pipe

    def _watched(self, task):
        try:
            return task()
        except TimeoutError:
            raise Hang from None
        except Exception as error:
            self._bug = None if isinstance(error, PoolOpsError) else error
            raise

    def stop(self):
        os.close(self._pipe)
        if not self._answers:
            os.close(self._other_end)

    @classmethod
    def send(cls, data, final):
        if cls.current._listener:
            cls.current._listener(pickle.loads(data))


class _Site:
    """Sends the bindings' calls to the daemon that `daemon_at` gives. Nothing reaches a socket."""

    def __init__(self, monkeypatch, collectors):
        self.collectors, self._log = collectors, ""
        self.host_settings = dict.fromkeys(["SEC_TOKEN_DIRECTORY", "SEC_TOKEN_SYSTEM_DIRECTORY"], os.devnull)
        monkeypatch.setattr(children, "_Child", _ChildInThisProcess)
        monkeypatch.setattr(children, "_send", _ChildInThisProcess.send)
        monkeypatch.setattr(children, "_tail", lambda *_: self._log)
        monkeypatch.setattr(bindings, "configure", lambda settings: None)
        monkeypatch.setattr(socket, "create_connection", self._connect)

        def schedd(location):
            return self.daemon_at(location["MyAddress"])

        schedd.queryUserAds = PaperDaemon.queryUserAds  # by which the code tells the bindings' version
        public = {
            "Collector": lambda address: SimpleNamespace(query=self.daemon_at(address).advertised),
            "Schedd": schedd,
            "RemoteParam": self._setting_names,
            "param": self.host_settings,
            "ping": self._ping,
            "enable_debug": lambda: None,
            "log": lambda level, text: setattr(self, "_log", text),
        }
        for name, stand_in in public.items():
            monkeypatch.setattr(htcondor2, name, stand_in, raising=False)
        monkeypatch.setattr(htcondor2.htcondor2_impl, "_remote_param_get", self._setting)
        monkeypatch.setattr(htcondor2.htcondor2_impl, "_negotiator_command_return", self._priorities)
        monkeypatch.setattr(htcondor2.htcondor2_impl, "_negotiator_command_user_return", self._matches)

    def call(self, module, check=False, diff=False, **given):
        """The result, as the module gives it."""
        operation, warnings = load(OPERATIONS[module]), []
        try:
            request = parse_request(operation.request, {"collectors": self.collectors, **given})
            result = operation.perform(request, Context(check, diff, warn=warnings.append))
        except PoolOpsError as error:
            done = error.result if isinstance(error, PartialError) else {}
            return {"changed": False, **done, "failed": True, "msg": str(error), "warnings": warnings}
        return {**result, "failed": False, "warnings": warnings}

    def shown(self, module, check=False, **given):
        """The lines that a person sees, with single spaces."""
        operation, result = load(OPERATIONS[module]), self.call(module, check, **given)
        view = operation.show(result, parse_request(operation.request, given), check)
        return [" ".join(line.split()) for line in as_plain_text(view, None).splitlines() if line]

    def _connect(self, peer, timeout=None):
        if self.daemon_at("{}:{}".format(*peer)).state == "down":
            raise ConnectionRefusedError(111, "Connection refused")
        return contextlib.nullcontext(SimpleNamespace(getpeername=lambda: peer))

    def _ping(self, location, level):
        daemon = self.daemon_at(location["MyAddress"])
        answer = (daemon if daemon.state == "refusing" else daemon.answering()).pings[level]
        if "reply" not in answer:
            self._log += answer["log"]
            raise htcondor2.HTCondorException("Unable to send message")
        return classad2.ClassAd(answer["reply"])

    def _setting_names(self, location):
        daemon = self.daemon_at(location["MyAddress"]).answering()
        return daemon.listed_settings or list(daemon.settings)

    def _setting(self, handle, name):
        location = classad2.ClassAd()
        location._handle = handle
        return self.daemon_at(location["MyAddress"]).setting(name)

    def _matches(self, address, _command, name):
        ad = {}
        for number, (slot, when) in enumerate(self.daemon_at(address).answering().matches.get(name, {}).items(), 1):
            ad.update({f"Name{number}": slot, f"StartTime{number}": when})
        return ad

    def _priorities(self, address, _command):
        return self.daemon_at(address).answering().priorities[0]


class RecordedPool(_Site):
    """A moment of tests/recordings, at which the clock stands still. `truth` is what the scene knew of it."""

    def __init__(self, monkeypatch, name, moment):
        texts, moments = recording.load(name)
        taken = moments[moment]
        super().__init__(monkeypatch, list(taken["collectors"]))
        self.truth, self.now = taken["truth"], taken["time"]
        self.daemons = {address: _replayed(daemon, texts) for address, daemon in taken["daemons"].items()}
        monkeypatch.setattr(time, "time", lambda: float(self.now))

    def daemon_at(self, address):
        """Startds are not recorded, and so are out of reach."""
        return self.daemons.get(address.strip("<>").partition("?")[0]) or _replayed({"state": "down"}, [])

    def named(self, name, kind="Schedd"):
        """The schedd or negotiator itself."""
        return next(one for one in self.daemons.values() if not one.ads.get("Master") and _has(one, kind, name))

    def edit_job(self, schedd, job_id, **texts):
        """What if the job had these attributes? The recorded ads are shared by all tests, and stay as they are."""
        queue = self.named(schedd).queue
        queue[job_id] = _edited(queue[job_id], texts)

    def edit_ads(self, kind, constraint, **texts):
        """What if the collectors' ads that satisfy the constraint had these attributes?"""
        tree = expression(constraint)
        for ads in (daemon.ads.get(kind, []) for daemon in self.daemons.values()):
            ads[:] = [_edited(ad, texts) if tree.eval(ad) is True else ad for ad in ads]


def _has(daemon, kind, name):
    return any(ad["Name"] == name for ad in daemon.ads.get(kind, []))


def _edited(ad, texts):
    copy = classad2.ClassAd(repr(ad))
    for name, text in texts.items():
        copy[name] = expression(text)
    return copy


_shared = functools.cache(_parsed)


def _replayed(recorded, texts):
    def ads(numbers):
        return [_shared(texts[number]) for number in numbers]

    daemon = PaperDaemon()
    daemon.state, daemon.pings = recorded["state"], recorded.get("pings", {})
    daemon.error = recorded.get("error", daemon.error)
    daemon.ads = {kind: ads(numbers) for kind, numbers in recorded.get("ads", {}).items()}
    daemon.queue = {f"{ad['ClusterId']}.{ad['ProcId']}": ad for ad in ads(recorded.get("jobs", []))}
    daemon.finished, daemon.epochs = (ads(recorded.get(key, []))[::-1] for key in ("history", "epochs"))
    daemon.clusters, daemon.users, daemon.priorities = (
        ads(recorded.get(key, [])) for key in ("clusters", "users", "priorities")
    )
    if "knobs" in recorded:
        knobs = json.loads(texts[recorded["knobs"]])
        daemon.listed_settings, daemon.settings = knobs["listed"], knobs["values"]
    return daemon


class PaperPool(_Site, PaperDaemon):
    """One daemon that is both collector and schedd, and takes writes.

    `writes` has each call that changes something. `before_write` is called ahead of each.
    """

    def __init__(self, monkeypatch):
        _Site.__init__(self, monkeypatch, ["cm.test"])
        PaperDaemon.__init__(self)
        self.slots, self.writes = [], []
        schedd = _ad({"Name": '"ap1"', "MyAddress": '"<127.0.0.1:9>"', "DaemonStartTime": 1000})
        self.ads = {"Schedd": [schedd], "Startd": self.slots}
        allowed = {"reply": {"AuthorizationSucceeded": True, "MyRemoteUserName": "condor@pool.test"}}
        self.pings = dict.fromkeys(["READ", "WRITE", "ADMINISTRATOR"], allowed)
        self.before_write = lambda: None

    def daemon_at(self, address):
        return self

    def add(self, status=5, count=1, **texts):
        """A cluster, whose attributes are given as ClassAd text. Returns the id of its first job."""
        cluster = len(self.queue) + len(self.finished) + 1
        hold = {"HoldReasonCode": 1, "HoldReason": '"held"', "NumHolds": 1} if status == 5 else {}
        common = {"Owner": '"alice"', "JobUniverse": 5, "RequestMemory": 100, "EnteredCurrentStatus": int(time.time())}
        common["Requirements"] = "TARGET.Memory >= RequestMemory"
        for proc in range(count):
            own = {"ClusterId": cluster, "ProcId": proc, "JobStatus": status}
            own["GlobalJobId"] = f'"ap1#{cluster}.{proc}#1000"'
            self.queue[f"{cluster}.{proc}"] = _ad({**common, **hold, **own, **texts})
        return f"{cluster}.0"

    def add_slot(self, memory, **texts):
        common = {"Name": f'"slot{len(self.slots)}"', "State": '"Unclaimed"', "Requirements": "START", "Start": "true"}
        self.slots.append(_ad({**common, "Memory": 0, "TotalSlotMemory": memory, **texts}))

    def value(self, job_id, name):
        return self.queue[job_id].eval(name) if name in self.queue[job_id] else None

    def leave(self, job_id, **texts):
        self.finished.append(self.queue.pop(job_id))
        self.finished[-1].update(_ad(texts))

    # From here on, the writes of htcondor2.Schedd

    def edit(self, ids, name, text):
        self.before_write()
        if isinstance(ids, str):
            ids = [job_id for job_id, ad in self.queue.items() if expression(ids).eval(ad) is True]
        self.writes.append((name, ids))
        if gone := set(ids) - self.queue.keys():
            raise htcondor2.HTCondorException(f"Modifying attribute {name} in nonexistent job {gone.pop()}")
        for job_id in ids:
            self.queue[job_id][name] = expression(text)

    def act(self, action, ids, reason):
        self.before_write()
        self.writes.append((action.name, ids))
        sources, status = _TRANSITIONS[action.name]
        due = [
            self.queue[job_id] for job_id in ids if job_id in self.queue and self.value(job_id, "JobStatus") in sources
        ]
        for ad in due:
            ad["JobStatus"], ad["EnteredCurrentStatus"] = status, int(time.time())
            if action.name == "Release":
                ad["LastHoldReasonCode"] = ad.pop("HoldReasonCode")
            if status == 5:
                ad.update({"HoldReasonCode": 1, "HoldReason": reason[0], "HoldReasonSubCode": reason[1]})
                ad["NumHolds"] = ad.get("NumHolds", 0) + 1
        return {"TotalSuccess": len(due), "TotalPermissionDenied": 0}
