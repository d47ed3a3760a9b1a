"""Undoing a recorded change to jobs and to factories."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..._base.errors import excerpt
from ..._base.table import printable
from ..._declare.options import parse_request
from ..._io.pool.daemons import Daemon
from ..._io.pool.permissions import denial_of_writes
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.classad.expressions import Expression, constant, readable, stored
from ..._model.classad.library import classad
from ..._model.job.id_sets import exactly
from ..._model.job.ids import JobId
from ..._model.job.status import (
    ENDED,
    HELD,
    HELD_BY_A_PERSON,
    ON_A_MACHINE,
    RUNNING,
    SPOOLING_INPUT,
    SUSPENDED,
    status_name,
)
from ..._model.matching.foresight import Consequence
from ..._services.changelog import records
from ..._services.changelog.records import JOB, Entry, Key, Outcome
from ..._services.select.selection import Selection, SelectionOptions
from ..._services.write import actions
from ..._services.write.actions import Action
from ..._services.write.batch import Batch
from ..._services.write.edits import Edits
from ..._services.write.factories import Factories, Factory
from ..._services.write.job import CHANGED, SKIPPED, UNCHANGED, Job, Plan, Reading
from ..._services.write.marks import SUBCODE
from ..._services.write.operation import JobOperation, Work
from ..._services.write.predicted_effects import RELEASE_NAMES, USAGE, predicted_effects
from .later_undos import STATE, Hold, LaterUndos, hold_after, hold_before

_MAY_BE_SECRET = {"args", "arguments", "env", "environment", "transferinput", "outputdestination"}
_STALE = 2
# The rules of a triage read a hold's reason to its end.
_LONGEST_CAUSE = 1000
_CODE, _SUBCODE = "HoldReasonCode", "HoldReasonSubCode"
_NO_WAY_BACK = "a removal cannot be undone; its owner must submit it again"
_RUN_IS_LOST = "the run that the change ended cannot be brought back"
_ENDS_A_RUN = Consequence("held", "has started since, and loses its present run", alarming=False)
# With the code for spooling, nothing could release the job again.
_NOT_RESTORED = ((HELD_BY_A_PERSON, 0), (SPOOLING_INPUT, 0))
# The status that each action gives
_GIVES = {actions.HOLD: "held", actions.RELEASE: "idle", actions.SUSPEND: "suspended", actions.RESUME: "running"}


def old_values(entry: Entry, texts: Mapping[str, str | None], restored: Collection[str]) -> tuple[Edits, list[str]]:
    """The edits that undo the entry, and why each other attribute that differs from its old value is left alone.

    `texts` are the present values. An attribute cannot be deleted, so one that was missing becomes undefined.
    """
    edits, left = {}, []
    for name, written in entry.after["attributes"].items():
        old, now = entry.before["attributes"][name] or "undefined", texts[name] or "undefined"
        if now == old:
            continue
        if now != written or name in restored:
            value = "" if name.lower() in _MAY_BE_SECRET else f", to {excerpt(readable(now))[1:-1]}"
            left.append(f"{name} was changed since{value}")
        elif expression := writable(old):
            edits[name] = expression
        else:
            left.append(f"the old value of {name} cannot be written back exactly")
    return edits, left


@functools.lru_cache(maxsize=4096)
def writable(canonical: str) -> Expression | None:
    """In the syntax that a schedd reads. None if that would give another value, as for text that is not UTF-8."""
    if canonical.isdigit():
        return Expression(canonical, canonical)
    text, library = readable(canonical), classad()
    try:
        same = stored(library.parseOne(f"Value = {text}\n", library.Parser.Old), "Value") == canonical
    except (library.ClassAdException, ValueError):
        return None
    return Expression(text, canonical) if same else None


class Target(NamedTuple):
    """A target is `certain` if the log says that it was changed as planned."""

    entry: Entry
    certain: bool

    @classmethod
    def of(cls, entry: Entry, outcome: Outcome) -> Target:
        return cls(entry, outcome.name == CHANGED)


class Undo(JobOperation):
    selects = False
    marks = (_CODE, _SUBCODE)

    def __init__(self, change: str, targets: Mapping[Key, Target], later: LaterUndos) -> None:
        self.identity = f"undo {change}"
        self.reason = f"undo of change {change}"
        self.affects_matching = bool(targets)
        self._later = later
        self._targets: dict[str, dict[JobId, Target]] = defaultdict(dict)
        for key, target in targets.items():
            self._targets[key.daemon][JobId(*map(int, key.target.split(".")))] = target
        entries = {id(target.entry): target.entry for target in targets.values()}.values()
        names = sorted({name for entry in entries for name in entry.after["attributes"]})
        values = [USAGE, "ReleaseReason", f"Last{_CODE}", f"Last{_SUBCODE}"]
        self.reading = Reading(values, [*names, *self.marks], RELEASE_NAMES, global_ids=True)
        # The schedds that do not let us set a hold's code
        self._keep_codes: Collection[str] = ()

    def constraint(self, schedd_name: str) -> str:
        return exactly(self._targets[schedd_name]) if self._targets[schedd_name] else "false"

    def select(self, schedd: Schedd, within: str, foreseen: Collection[str], complete: bool) -> list[Job]:
        """A job that has left is among them too, with no status. Another job may have its id by now."""
        found = {job.id: job for job in super().select(schedd, within, foreseen, complete)}
        absent: dict[str | None, Job] = {}
        for job_id, (entry, _) in self._targets[schedd.name].items():
            if job_id not in found or found[job_id].global_id != entry.targets[str(job_id)]:
                if entry.owner not in absent:
                    absent[entry.owner] = self.reading.absent_job(schedd.name, entry.owner)
                found[job_id] = absent[entry.owner]._replace(id=job_id)
        return list(found.values())

    def prepare(self, pool: Pool, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:
        names = {job.schedd for job in jobs if job.status and self._old_codes(job)}
        asked = [daemon for daemon in schedds if daemon.name in names]
        denials = pool.run([partial(denial_of_writes, pool, daemon, (), self.marks) for daemon in asked])
        self._keep_codes = {daemon.name for daemon, denial in zip(asked, denials) if isinstance(denial, str)}

    def leaves_a_part(self, work: Work) -> bool:
        """Whether a job that is still in the queue keeps some of the change. A run that it ended does not count."""
        if not work.job.status or work.job.status in ENDED:
            return False
        left = work.plan.reason if work.plan.outcome == SKIPPED else work.plan.details.get("note")
        return left not in (None, _RUN_IS_LOST)

    def kind(self, job: Job) -> Hashable:
        entry, certain = self._targets[job.schedd][job.id]
        doubt = job.hold_reason.startswith(self.reason) if certain else job.hold_reason
        return super().kind(job), id(entry), doubt, self._holds(job), self._restored(job)

    def plan(self, job: Job) -> Plan:
        target = self._targets[job.schedd][job.id]
        entry, done = target.entry, target.entry.after["action"]
        if not job.status or job.status in ENDED:
            gone = f"it was {status_name(job.status)} since" if job.status else "it has left the queue"
            return Plan(SKIPPED, _NO_WAY_BACK if done == records.REMOVED else gone)
        edits, left = old_values(entry, job.texts, self._restored(job))
        action, why_not = self._way_back(job, target)
        left += [why_not] if why_not else []
        ended_a_run = (
            done in (records.HELD, records.RESTARTED, records.VACATED) and entry.before["status"] in ON_A_MACHINE
        )
        if ended_a_run and (target.certain or job.number("NumHolds") > entry.before["holds"]):
            left.append(_RUN_IS_LOST)
        codes = self._old_codes(job) if action is actions.HOLD or self._lacks_its_codes(job) else {}
        if codes and job.schedd in self._keep_codes:
            left.append(
                f"the schedd does not let us restore its hold code {codes[_CODE].text}, so it has code 1, as if a "
                "person had held it, and neither its periodic_release nor a triage will release it"
            )
            codes = {}
        if not edits and not action and not codes:
            is_back = not left or (left == [_RUN_IS_LOST] and done == records.HELD)
            return Plan(UNCHANGED, "already as before the change") if is_back else Plan(SKIPPED, "; ".join(left))
        foreseen = predicted_effects(self.foresight[job.schedd], job, edits, action, self.reason, codes)
        foreseen += [_ENDS_A_RUN] if action is actions.HOLD and job.status in ON_A_MACHINE else []
        steps = [*([f"restored {', '.join(edits)}"] if edits else []), *([action.done] if action else [])]
        shown = []
        if codes:
            code = f"{codes[_CODE].text}/{codes[_SUBCODE].text}"
            steps.append(f"restored hold code {code}")
            shown.append(f"hold with code {code}")
        details = {"note": "; ".join(left)} if left else {}
        return Plan(CHANGED, "; ".join(steps), edits, _GIVES[action] if action else None, details, foreseen, shown)

    def _old_codes(self, job: Job) -> Edits:
        """Of the hold that the change released, unless they are what our own hold gives.

        A record of version 1 lacks them, but the schedd keeps the last ones in the job's ad.
        """
        entry = self._targets[job.schedd][job.id].entry
        code = entry.before.get("hold_code", job.number(f"Last{_CODE}"))
        subcode = entry.before.get("hold_subcode", job.number(f"Last{_SUBCODE}"))
        if entry.after["action"] != records.RELEASED or (code, subcode) in _NOT_RESTORED or not code:
            return {}
        return {_CODE: constant(code), _SUBCODE: constant(subcode)}

    def _lacks_its_codes(self, job: Job) -> bool:
        """Whether this undo has held it, and has yet to give it its old codes."""
        is_ours = job.status == HELD and job.hold_reason.startswith(self.reason)
        return is_ours and job.number(_CODE) == HELD_BY_A_PERSON and bool(job.lacks(self._old_codes(job)))

    def _way_back(self, job: Job, target: Target) -> tuple[Action | None, str | None]:
        """The action that restores the job's state, or why it is left as it is. Neither, if nothing is to be done."""
        entry, done = target.entry, target.entry.after["action"]
        if done in (records.SUSPENDED, records.RESUMED):
            return self._way_back_in_a_run(job, entry)
        holds = self._holds(job)
        if done == records.RESTARTED:
            # A resubmission that was killed has left the job held.
            is_stranded = not target.certain and holds[0] == Hold(True, entry.before["holds"] + 1)
            return actions.RELEASE if is_stranded and job.number("HoldReasonSubCode") == SUBCODE else None, None
        if done not in (records.HELD, records.RELEASED) or holds[0].held == hold_before(entry).held:
            return None, None
        # If the change was cut short, somebody else may have done what it had planned.
        reason = job.hold_reason if done == records.HELD else job.text("ReleaseReason")
        is_ours = target.certain or len(holds) > 1 or reason.startswith(entry.after["reason"])
        if is_ours and hold_after(entry) in holds and STATE not in self._restored(job):
            return actions.RELEASE if done == records.HELD else actions.HOLD, None
        return (
            None,
            "its present hold is not the one of this change" if done == records.HELD else "it was released anew since",
        )

    def _way_back_in_a_run(self, job: Job, entry: Entry) -> tuple[Action | None, str | None]:
        if job.status not in ON_A_MACHINE or job.number("JobCurrentStartDate") != entry.before["run"]:
            return None, "that run has ended since"
        if job.status == entry.before["status"]:
            return None, None
        if STATE in self._restored(job) or job.status not in (RUNNING, SUSPENDED):
            return None, f"it became {status_name(job.status)} since"
        return actions.RESUME if job.status == SUSPENDED else actions.SUSPEND, None

    def apply(self, batch: Batch) -> None:
        batch.refresh_if_older(_STALE)
        edits = self.replan(batch, list(batch.jobs))
        due: dict[Action, dict[str, list[JobId]]] = {action: defaultdict(list) for action in _GIVES}
        jobs = list(batch.jobs.values())
        by_status = {status: action for action, status in _GIVES.items()}
        for job, plan in zip(jobs, self.plans(jobs)):
            if plan.status:
                due[by_status[plan.status]][self._reason_for(job)].append(job.id)
        # A job is held before its old values come back, and released after, so that it starts with none of them amiss.
        # Its old hold code comes last, since a periodic_release may let it go at once.
        for reason, ids in due.pop(actions.HOLD).items():
            batch.act(actions.HOLD, ids, reason)
        recoded = [job for job in batch.jobs.values() if self._lacks_its_codes(job)]
        codes = {job.id: self._old_codes(job) for job in recoded if job.schedd not in self._keep_codes}
        if codes or any(edits.values()):
            batch.wait_for_shadows()
            batch.edit(edits)
            batch.relabel(codes, last=[_CODE])
        for action, by_reason in due.items():
            for reason, ids in by_reason.items():
                batch.act(action, ids, reason)

    def _reason_for(self, job: Job) -> str:
        cause = self._targets[job.schedd][job.id].entry.before.get("hold_cause")
        # An owner may have chosen these words, and the schedd would take a backslash for an escape.
        words = cause and printable(cause[:_LONGEST_CAUSE]).replace("\\", "/")
        return f"{self.reason}; before that it was held for: {words}" if words else self.reason

    def _holds(self, job: Job) -> tuple[Hold, ...]:
        return self._later.equivalents(_key(job), Hold(job.status == HELD, job.number("NumHolds")))

    def _restored(self, job: Job) -> frozenset[str]:
        return self._later.restored.get(_key(job), frozenset())


def _key(job: Job) -> Key:
    return Key(JOB, job.schedd, str(job.id))


class FactoryUndo(Factories):
    """For one factory. `restored` are the parts of the change that an earlier undo has dealt with."""

    def __init__(self, pool: Pool, entry: Entry, restored: Collection[str], reason: str) -> None:
        self.entry, self._restored = entry, restored
        # Why attributes keep the change
        self.left: list[str] = []
        [cluster] = entry.targets
        action = {records.HELD: actions.RELEASE, records.RELEASED: actions.HOLD}.get(entry.after["action"])
        # Only the names count until the present values have been read.
        edits = dict.fromkeys(entry.after["attributes"], constant(None))
        super().__init__(pool, Selection.of(parse_request(SelectionOptions, {"ids": cluster})), action, edits, reason)

    def _plan(self, factory: Factory, jobs: Sequence[Job]) -> None:
        if str(factory.submitted) != self.entry.targets[str(factory.cluster)]:
            factory.outcome, factory.reason = SKIPPED, "another cluster has its number now"
            return
        self._edits, left = old_values(self.entry, factory.texts, self._restored)
        self.left = left
        self._action = None if STATE in self._restored else self._action
        super()._plan(factory, jobs)
        if left and factory.outcome == CHANGED:
            factory.reason += f"; {'; '.join(left)}"
        elif left:
            factory.outcome, factory.reason = SKIPPED, "; ".join(left)

    def stop(self) -> None:
        """The jobs that it has made since the change are not that change's, so they are not taken in."""
        super().stop()

    def outcomes(self) -> list[Factory]:
        """Also of a factory that is gone."""
        entry, [cluster] = self.entry, self.entry.targets
        reason = _NO_WAY_BACK if entry.after["action"] == records.REMOVED else "it has left the queue"
        gone = Factory(entry.daemon, int(cluster), entry.owner or "", 0, 0, 0, 0, {}, outcome=SKIPPED, reason=reason)
        return self.found or ([] if entry.daemon in self._pool.not_contacted else [gone])
