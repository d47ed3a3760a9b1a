"""Reading the slots: first what most jobs ask of them, and later whatever else the jobs turn out to name."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ..._io.pool.daemons import Daemon, query_collector
from ..._io.pool.roster import has_just_restarted
from ..._model.classad.evaluation import Attributes
from ..._model.classad.expressions import TextReader
from ..._model.classad.library import Ad
from ..._model.classad.quoting import literal
from ..._model.classad.references import asked_by
from ..._model.classad.syntax import CURRENT_TIME
from ..._model.classad.values import row
from ..._model.downtime import ADMITS, IS_A_NOTICE, SLOTS, START_IS_FOR_ANY_JOB
from ..._model.machine import MACHINE_NAMES, RESOURCES
from ..._model.slot import SLOT_NAMES, UNFIT, Slot, Startds

USUAL_NAMES = (
    *(*SLOT_NAMES, "MyAddress", "LastHeardFrom", "DaemonStartTime"),
    # condor_submit makes most jobs ask for these.
    *("Arch", "OpSys", "FileSystemDomain", "HasFileTransfer", "CondorVersion"),
)
_DEMANDS = ("requirements", "start", "withinresourcelimits", ADMITS.lower())
WHOLE_SLOTS = 'DynamicSlot =!= true && SlotType =!= "Dynamic"'
_OF_A_DYNAMIC_SLOT = (
    *("Name", "MyAddress", "Machine", "DaemonStartTime"),
    *("State", "BackfillSlot", "SlotBrokenReason", *RESOURCES),
)
# Constraints that a collector evaluates with no job. That holds for every job only if START reads nothing from jobs.
TAKES_NO_JOB = f'unparse(Requirements) == "false" || (Start =?= false && {START_IS_FOR_ANY_JOB})'
# From 25.x, a START that does not parse becomes `error`, and a failed health check is a clause of Requirements.
IS_UNFIT = f'isError(Start) && {START_IS_FOR_ANY_JOB} || Healthy =?= false && regexp("Healthy", unparse(Requirements))'
_SLOTS_READ_FOR_SPELLING = 200
_A_NUMBER = re.compile(r" \d+")


class SlotAnswer(NamedTuple):
    """One collector's slots, and the names that they look up in a job."""

    slots: list[Slot]
    asked_of_jobs: set[str]
    has_just_restarted: bool
    notices: Sequence[Slot] = ()


def read_slots(collector: Daemon, of_machines: bool) -> SlotAnswer:
    """In a child. `of_machines` adds what a Machine needs and matching does not, such as the dynamic slots."""
    names = [*USUAL_NAMES, *(MACHINE_NAMES if of_machines else ())]
    slots = [Slot.from_ad(ad) for ad in _texts(query_collector(collector, "slot", WHOLE_SLOTS, names))]
    notices = read_notices(collector, USUAL_NAMES)
    asked = asked_by((slot.ad for slot in (*slots, *notices)), _DEMANDS)
    if of_machines:
        shut, unfit = (_names_where(collector, constraint) for constraint in (TAKES_NO_JOB, IS_UNFIT))
        slots = [slot._replace(accepts=False) if slot.name in shut else slot for slot in slots]
        slots = [slot._replace(broken=slot.broken or UNFIT) if slot.name in unfit else slot for slot in slots]
        slots += _dynamic_slots(collector, Startds(slot.ad for slot in slots))
    return SlotAnswer(slots, asked, has_just_restarted(collector), notices)


def read_notices(collector: Daemon, names: Sequence[str], constraint: str = "true") -> list[Slot]:
    """In a child: the slots of the nodes that have a downtime, whether they are on or off."""
    devices = any(name.lower().startswith("available") for name in names)
    ads = query_collector(collector, "generic", f"{IS_A_NOTICE} && ({constraint})", [] if devices else [*names, SLOTS])
    return [slot for ad in _texts(ads) if (slot := Slot.from_notice(ad)).downtime]


def by_name(answers: Iterable[Sequence[Slot]]) -> list[Slot]:
    """Each of several collectors' notices once."""
    return list({slot.name: slot for answer in answers for slot in answer}.values())


def read_demands(collector: Daemon) -> tuple[set[str], int]:
    """In a child: only the names that slots look up in a job, and the number of slots. Most make the same demands."""
    ads = query_collector(collector, "slot", WHOLE_SLOTS, _DEMANDS)
    unlike = {_A_NUMBER.sub("", repr(ad)): ad for ad in ads}
    return asked_by(_texts(list(unlike.values())), _DEMANDS), len(ads)


def read_sample(collector: Daemon, one_in: int) -> SlotAnswer:
    """In a child: some slots, chosen by chance, with all their attributes."""
    ads = query_collector(collector, "slot", f"random({one_in}) == 0 && {WHOLE_SLOTS}", [])
    return SlotAnswer([Slot.from_ad(ad) for ad in _texts(ads)], set(), has_just_restarted=False)


def read_again(collector: Daemon, names: Collection[str]) -> SlotAnswer:
    """In a child: the slots of these names, as they are now."""
    ads = query_collector(collector, "slot", f"{WHOLE_SLOTS} && {_named(names)}", USUAL_NAMES)
    return SlotAnswer([Slot.from_ad(ad) for ad in _texts(ads)], set(), has_just_restarted=False)


def freshest(answers: Iterable[SlotAnswer]) -> list[Slot]:
    """In the order of their names, each startd's slots from the collector that has heard from it last."""
    chosen: dict[tuple[str, str], tuple[list[float], list[Slot]]] = {}
    for answer in answers:
        by_startd: dict[tuple[str, str], list[Slot]] = {}
        for slot in answer.slots:
            by_startd.setdefault((slot.startd.lower(), _host(slot.ad)), []).append(slot)
        for key, slots in by_startd.items():
            heard = max([slot.figure("daemonstarttime") or 0, slot.figure("lastheardfrom") or 0] for slot in slots)
            if key not in chosen or heard > chosen[key][0]:
                chosen[key] = (heard, slots)
    return sorted((slot for _, slots in chosen.values() for slot in slots), key=lambda slot: slot.name.lower())


def read_more(collector: Daemon, names: Sequence[str]) -> dict[tuple[str, str], Attributes]:
    """In a child: further attributes of each slot, for `completed`."""
    devices = [name.removeprefix("available") for name in names if name.startswith("available")]
    with_devices = " || ".join(f"assigned{device} =!= undefined" for device in devices) or "false"
    ads = query_collector(collector, "slot", f"{WHOLE_SLOTS} && !({with_devices})", ["Name", "MyAddress", *names])
    if devices:
        # Each GPU is described by an attribute of its own, whose name cannot be known beforehand.
        ads += query_collector(collector, "slot", f"{WHOLE_SLOTS} && ({with_devices})", [])
    return {_key(ad): ad for ad in _texts(ads)}


def completed(slots: Iterable[Slot], answers: Iterable[dict[tuple[str, str], Attributes]]) -> list[Slot]:
    """What was read first stays, so that a slot's state and its free room are of one moment."""
    more = {key: ad for answer in answers for key, ad in answer.items()}
    return [slot._replace(ad={**more[key], **slot.ad}) for slot in slots if (key := _key(slot.ad)) in more]


def shared_resources(slots: Iterable[Slot]) -> set[str]:
    """What the slots share out, in lower case: cpus, memory, and whatever a site has added."""
    lists = {slot.ad.get("machineresources", "") for slot in slots}
    return {name for text in lists for name in text.strip('"').lower().split() if name.isidentifier()}


def whole_ads(collector: Daemon, slots: Sequence[Slot]) -> tuple[list[Slot], set[str]]:
    """In a child: a sample of the slots with all their attributes, and the names of those as they are spelled."""
    unlike = {tuple(map(slot.ad.get, ("start", "condorversion", "totalslotcpus"))): slot for slot in slots}
    sample = [slot for some in (list(unlike.values()), slots) for slot in _spread(some, _SLOTS_READ_FOR_SPELLING // 2)]
    ads = query_collector(collector, "slot", _named({slot.name for slot in sample}), [])
    spellings = {name for ad in ads for name in ad}
    return completed({slot.name: slot for slot in sample}.values(), [{_key(ad): ad for ad in _texts(ads)}]), spellings


def _named(names: Collection[str]) -> str:
    return f"member(Name, {literal(sorted(name for name in names if name.isprintable()))})"


def _spread(slots: Sequence[Slot], most: int) -> Sequence[Slot]:
    return slots[:: (len(slots) - 1) // most + 1] if slots else []


def _names_where(collector: Daemon, constraint: str) -> Collection[str]:
    ads = query_collector(collector, "slot", f"{WHOLE_SLOTS} && ({constraint})", ["Name"])
    return {row(ad, ["Name"])["Name"] for ad in ads}


def _dynamic_slots(collector: Daemon, startds: Startds) -> list[Slot]:
    """They are most of a pool's ads, so those of a startd that are alike become one."""
    alike = Counter(
        tuple({**ad, "name": f'"{ad.get("name", "").strip(chr(34)).split("@", 1)[-1]}"'}.items())
        for ad in _texts(query_collector(collector, "slot", f"!({WHOLE_SLOTS})", _OF_A_DYNAMIC_SLOT))
        if not startds.is_left_behind(ad)
    )
    slots = ((Slot.from_ad(dict(ad)), count) for ad, count in alike.items())
    return [slot._replace(name=f"@{slot.name}", kind="Dynamic", alike=count) for slot, count in slots]


def _texts(ads: list[Ad]) -> Iterable[Attributes]:
    """Each ad is freed once it is read."""
    reader, now = TextReader(), str(int(time.time()))
    ads.reverse()
    while ads:
        texts = reader.texts(ads.pop())
        texts[CURRENT_TIME] = now
        yield texts


def _key(ad: Attributes) -> tuple[str, str]:
    return ad.get("name", "").lower(), _host(ad)


def _host(ad: Attributes) -> str:
    """As in a collector, the host counts and the port does not: a restart changes it."""
    return ad.get("myaddress", "").partition("?")[0].rpartition(":")[0]
