"""What foresight needs besides the jobs: a schedd's policy, and the pool's slots."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress

from ..._base.errors import InputError, PoolOpsError
from ..._base.inputs import words
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.classad.expressions import parse
from ..._model.classad.references import asked_by
from ..._model.matching.policy import SYSTEM_KNOBS, Policy, Rule
from ..._model.matching.room import Room
from ..snapshot.snapshot import Snapshot
from .job import Job
from .operation import JobOperation


def read_policy(schedd: Schedd) -> Policy:
    """In a child. Named rules, such as SYSTEM_PERIODIC_REMOVE_memory, come before the plain one."""
    rules = []
    for effect, knob in SYSTEM_KNOBS.items():
        tags = words(schedd.setting(f"{knob}_NAMES") or [])
        for name in [*(f"{knob}_{tag}" for tag in tags if tag.upper() != "NAMES"), knob]:
            with suppress(InputError):  # the schedd, too, passes over one that is empty or no expression
                rules.append(Rule(effect, f"the schedd's {name}", parse(schedd.setting(name) or "").canonical))
    return Policy(rules)


class SlotReader:
    """Jobs and slots each name attributes of the other, so slots are read before the jobs, and if need be after.

    A write does not fail for want of slots: it warns that matching was not checked.
    """

    def __init__(self, pool: Pool) -> None:
        self.asked_of_jobs: Collection[str] = ()
        self._snapshot = Snapshot(pool, schedds=(), slots_are_only_wanted=True)
        self._lack: str | None = None

    @property
    def failed(self) -> bool:
        return self._lack is not None

    def survey(self, *, whole: bool) -> None:
        """Unless it is `whole`, it only finds what slots ask of jobs. That is enough if no edit concerns them."""
        slots = self._snapshot.slots if whole else self._snapshot.demands()
        self.asked_of_jobs, self._lack = slots.asked_of_jobs, slots.lack

    def capacity(self, jobs: Sequence[Job], operation: JobOperation) -> Room | None:
        ads = list({id(job.ad): job.ad for job in jobs}.values())
        asked = asked_by([*ads, {name: edit.canonical for name, edit in operation.given.items()}])
        # A request that is to be raised is for a resource of the same name.
        asked |= {name[7:].lower() for name in operation.reading.foreseen if name[:7].lower() == "request"}
        try:
            if not self.failed:
                return Room(self._snapshot.slots_for_matching(asked))
        except PoolOpsError as error:
            self._lack = str(error)
        self._snapshot.pool.warnings.append(f"Whether the jobs can match a slot was not checked: {self._lack}")
        return None
