"""What foresight needs besides the jobs: a schedd's policy, and the pool's slots."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from ..._base.errors import InputError, PoolOpsError
from ..._base.inputs import words
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.classad.evaluation import Attributes
from ..._model.classad.expressions import parse
from ..._model.classad.references import asked_by
from ..._model.matching.foresight import Consequence, Foresight
from ..._model.matching.policy import SYSTEM_KNOBS, Policy, Rule
from ..._model.matching.room import Room
from ..._model.slot import Slot
from ..snapshot.snapshot import Snapshot
from .job import Job
from .operation import JobOperation

# In a large pool, so many slots are tried first for a write to a few kinds of job.
_SAMPLE = 100
_FEW_KINDS = 50


def read_policy(schedd: Schedd) -> Policy:
    """In a child. Named rules, such as SYSTEM_PERIODIC_REMOVE_memory, come before the plain one."""
    rules = []
    for effect, knob in SYSTEM_KNOBS.items():
        tags = words(schedd.setting(f"{knob}_NAMES") or [])
        for name in [*(f"{knob}_{tag}" for tag in tags if tag.upper() != "NAMES"), knob]:
            with suppress(InputError):  # the schedd, too, passes over one that is empty or no expression
                rules.append(Rule(effect, f"the schedd's {name}", parse(schedd.setting(name) or "").canonical))
    return Policy(rules)


@dataclass(frozen=True)
class _FromASample(Foresight):
    """One slot that takes a job settles that it matches. All slots are read only for a job that the sample refuses."""

    whole: Callable[[], Room] = partial(Room, ())

    def unmatchable(self, idle: Attributes) -> Consequence | None:
        return super().unmatchable(idle) and Foresight(self.policy, self.whole()).unmatchable(idle)


class SlotReader:
    """Jobs and slots each name attributes of the other, so what slots ask is read before the jobs, and the slots after.

    A write does not fail for want of slots: it warns that matching was not checked.
    """

    def __init__(self, pool: Pool) -> None:
        self.asked_of_jobs: Collection[str] = ()
        self.count = 0
        self._snapshot = Snapshot(pool, schedds=(), slots_are_only_wanted=True)
        self._lack: str | None = None

    @property
    def failed(self) -> bool:
        return self._lack is not None

    def survey(self) -> None:
        demands, self.count = self._snapshot.demands()
        self.asked_of_jobs, self._lack = demands.asked_of_jobs, demands.lack

    def foresight(self, jobs: Sequence[Job], operation: JobOperation) -> Callable[[Policy], Foresight]:
        """For the policy of each schedd."""
        ads = list({id(job.ad): job.ad for job in jobs}.values())
        asked = asked_by([*ads, {name: edit.canonical for name, edit in operation.given.items()}])
        # A request that is to be raised is for a resource of the same name.
        asked |= {name[7:].lower() for name in operation.reading.foreseen if name[:7].lower() == "request"}
        whole = cache(lambda: _room(self._snapshot.slots_for_matching(asked)))
        may_sample = self.count > 10 * _SAMPLE and len(ads) <= _FEW_KINDS and not operation.caps_requests
        try:
            if may_sample and (sample := self._snapshot.sample_of_slots(self.count // _SAMPLE)):
                return partial(_FromASample, room=_room(sample), whole=whole)
            if not self.failed:
                return partial(Foresight, room=whole())
        except PoolOpsError as error:
            self._lack = str(error)
        self._snapshot.pool.warnings.append(f"Whether the jobs can match a slot was not checked: {self._lack}")
        return Foresight


def _room(slots: Sequence[Slot]) -> Room:
    """A downtime passes, so it makes no job unmatchable."""
    return Room([slot.without_downtime() for slot in slots])
