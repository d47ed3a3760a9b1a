"""A stand-in for a collector and a schedd, so that whole writes run in milliseconds and without child processes.

It stores ads and evaluates constraints with HTCondor's library, and knows no policy or matching. What is foreseen of
those is confirmed on real daemons, in tests/integration/test_foresight.py.
"""

import pickle
import time
from types import SimpleNamespace

import classad2
import htcondor2

from plugins.module_utils._base import children as _children
from plugins.module_utils._base.errors import InputError, PartialError, PoolOpsError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._declare.text import as_plain_text
from plugins.module_utils._io.pool import permissions, pool
from plugins.module_utils._io.pool.diagnosis import Verdict
from plugins.plugin_utils._catalogue import OPERATIONS
from plugins.plugin_utils._declared import load

_TRANSITIONS = {"Hold": ({1, 2}, 5), "Release": ({5}, 1), "Remove": ({1, 2, 5}, 3), "Vacate": ({2}, 1)}


def _old(text):
    return classad2.parseOne(f"X = {text}\n", classad2.Parser.Old).lookup("X")


def _ad(texts):
    return classad2.parseOne("".join(f"{name} = {text}\n" for name, text in texts.items()), classad2.Parser.Old)


def _select(ads, constraint, projection):
    tree = _old(constraint)
    for ad in ads:
        if tree.eval(ad) is True:
            names, found = [name for name in projection or ad if name in ad], classad2.ClassAd()
            for name in names:
                found[name] = ad.lookup(name)
                names += [other for other in ad.internalRefs(ad.lookup(name)) if other in ad and other not in names]
            found["ServerTime"] = int(time.time())
            yield found


class PaperPool:
    """`writes` has each call that changes something. `before_write` is called ahead of each."""

    def __init__(self, monkeypatch):
        self.queue, self.finished, self.slots, self.settings, self.writes = {}, [], [], {}, []
        self.before_write = lambda: None
        self._listener = None
        monkeypatch.setattr(pool, "run_all", self._run_all)
        monkeypatch.setattr(pool.bindings, "configure", lambda settings: None)
        monkeypatch.setattr(_children, "_send", lambda data, final: self._listener(pickle.loads(data)))
        monkeypatch.setattr(permissions, "ask", lambda address, level: Verdict(True, "condor@pool.test"))
        monkeypatch.setattr(htcondor2, "Schedd", lambda location: self)
        monkeypatch.setattr(htcondor2, "Collector", lambda address: SimpleNamespace(query=self._advertised))
        monkeypatch.setattr(htcondor2.htcondor2_impl, "_remote_param_get", lambda _, name: self.settings.get(name))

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

    def call(self, module, check=False, diff=False, **given):
        """The result, as the module gives it."""
        operation, warnings = load(OPERATIONS[module]), []
        try:
            request = parse_request(operation.request, {"collectors": ["cm.test"], **given})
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

    def _run_all(self, tasks, timeout, at_once=1, listeners=()):
        answers = []
        for task, self._listener in zip(tasks, listeners, strict=True):
            try:
                answers.append(pickle.loads(pickle.dumps(task())))
            except InputError:
                raise
            except (PoolOpsError, TimeoutError) as error:
                answers.append(_children.Failure(str(error)))
        return answers

    def _advertised(self, kind, constraint, projection):
        schedd = _ad({"Name": '"ap1"', "MyAddress": '"<127.0.0.1:9>"', "DaemonStartTime": 1000})
        return list(_select([schedd] if kind == htcondor2.AdType.Schedd else self.slots, constraint, projection))

    # From here on, the calls of htcondor2.Schedd

    def query(self, constraint, projection=(), limit=-1, opts=None):
        ads = list(_select(self.queue.values(), constraint, projection))
        if opts == htcondor2.QueryOpt.SummaryOnly:
            return [{"Jobs": len(ads)}]
        for ad in ads if opts == htcondor2.QueryOpt.GroupBy else []:
            ad["JobCount"] = 1
        return ads if limit < 0 else ads[:limit]

    def history(self, constraint, projection, match, since):
        return list(_select(self.finished, constraint, projection))

    def edit(self, ids, name, text):
        self.before_write()
        self.writes.append((name, ids))
        if gone := set(ids) - self.queue.keys():
            raise htcondor2.HTCondorException(f"Modifying attribute {name} in nonexistent job {gone.pop()}")
        for job_id in ids:
            self.queue[job_id][name] = _old(text)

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
