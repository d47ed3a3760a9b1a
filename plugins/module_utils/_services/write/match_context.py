"""What foresight needs besides the jobs: a schedd's policy, and the pool's slots."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ..._base.errors import InputError, PoolOpsError
from ..._base.failures import Failure
from ..._base.inputs import words
from ..._base.rows import Row
from ..._io.pool.daemons import Daemon, query_collector
from ..._io.pool.discovery import IDENTITY, distinct
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.classad.expressions import parse, texts_of
from ..._model.classad.syntax import CURRENT_TIME
from ..._model.classad.values import row
from ..._model.matching.capacity import RESOURCES, SLOT_NAMES, Capacity, asked_of_the_other_side
from ..._model.matching.evaluation import Attributes
from ..._model.matching.policy import SYSTEM_KNOBS, Policy, Rule
from .job import Job
from .operation import JobOperation

# condor_submit makes most jobs ask for these, so they come with the first query.
_USUALLY_ASKED = ("arch", "opsys", "filesystemdomain", "hasfiletransfer", "condorversion")
_USUAL = {*map(str.lower, SLOT_NAMES), *_USUALLY_ASKED, *RESOURCES}
_DEMANDS = {"requirements", "start", "withinresourcelimits"}
_WHOLE_SLOTS = "DynamicSlot =!= true"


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
        self.asked_of_jobs: set[str] = set()
        self._pool = pool
        self._names: set[str] = set()
        self._slots: list[Attributes] | None = None
        self._problem = ""

    @property
    def failed(self) -> bool:
        return bool(self._names) and self._slots is None

    def survey(self, *, whole: bool) -> None:
        """Unless it is `whole`, it only finds what slots ask of jobs. That is enough if no edit concerns them."""
        self._read(_USUAL if whole else _DEMANDS)
        self.asked_of_jobs = asked_of_the_other_side(self._slots or [])

    def capacity(self, jobs: Sequence[Job], operation: JobOperation) -> Capacity | None:
        ads = list({id(job.ad): job.ad for job in jobs}.values())
        asked = asked_of_the_other_side([*ads, {name: edit.canonical for name, edit in operation.given.items()}])
        # A request that is to be raised is for a resource of the same name.
        asked |= {
            name.lower().removeprefix("request") for name in operation.reading.foreseen if name[:7].lower() == "request"
        }
        asked |= _USUAL
        if self._slots and not asked <= self._names:
            self._read(self._names | asked)
        if self._slots is None:
            self._pool.warnings.append(f"Whether the jobs can match a slot was not checked: {self._problem}")
            return None
        return Capacity(self._slots)

    def _read(self, names: set[str]) -> None:
        self._names, self._slots = names, None
        try:
            answers = self._pool.run([partial(_read_slots, collector, names) for collector in self._pool.collectors()])
        except PoolOpsError as error:  # this host's configuration names no collector
            self._problem = str(error)
            return
        found = [answer for answer in answers if not isinstance(answer, Failure)]
        if found:
            self._slots = list(distinct(pair for answer in found for pair in answer))
        else:
            self._problem = f"no collector answered: {next(a.error for a in answers if isinstance(a, Failure))}"


def _read_slots(collector: Daemon, names: set[str]) -> list[tuple[Row, Row]]:
    """In a child."""
    if names == _DEMANDS:
        # Most slots make the same demands, so one ad of each kind will do. Its text serves as its name.
        kinds = {repr(ad): ad for ad in query_collector(collector, "slot", _WHOLE_SLOTS, sorted(names))}
        return [({**dict.fromkeys(IDENTITY), "Name": text}, texts_of(ad)) for text, ad in kinds.items()]
    projection = [*IDENTITY, *names, *(f"totalslot{name}" for name in names)]
    with_devices = " || ".join(f"assigned{name[9:]} =!= undefined" for name in names if name.startswith("available"))
    if with_devices:
        # Each GPU is described by an attribute of its own, whose name cannot be known beforehand.
        ads = query_collector(collector, "slot", f"{_WHOLE_SLOTS} && ({with_devices})", [])
        ads += query_collector(collector, "slot", f"{_WHOLE_SLOTS} && !({with_devices})", projection)
    else:
        ads = query_collector(collector, "slot", _WHOLE_SLOTS, projection)
    now = str(int(time.time()))
    return [(row(ad, IDENTITY), {**texts_of(ad), CURRENT_TIME: now}) for ad in ads]
