"""Reading the slots: first what most jobs ask of them, and later whatever else the idle jobs turn out to name."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ..._base.errors import PoolOpsError
from ..._base.failures import Failure
from ..._io.pool.daemons import Daemon, query_collector
from ..._io.pool.pool import Pool
from ..._io.pool.roster import has_just_restarted
from ..._model.classad.bulk import TextReader
from ..._model.classad.library import Ad
from ..._model.classad.quoting import literal
from ..._model.classad.syntax import CURRENT_TIME
from ..._model.matching import capacity
from ..._model.matching.evaluation import Attributes, string
from ..._model.matching.references import asked_by

_IDENTITY = ("Name", "MyAddress", "LastHeardFrom", "DaemonStartTime")
SLOT_NAMES = (
    *_IDENTITY,
    *capacity.SLOT_NAMES,
    *(prefix + resource for resource in ("Cpus", "Memory", "Disk", "GPUs") for prefix in ("", "TotalSlot")),
    *("Machine", "Offline", "PoolopsClosedReason", "DrainReason", "GLIDEIN_Site", "IS_GLIDEIN"),
    # condor_submit makes most jobs ask for these.
    *("Arch", "OpSys", "FileSystemDomain", "HasFileTransfer", "CondorVersion"),
)
WHOLE_SLOTS = "DynamicSlot =!= true"
_SLOTS_READ_FOR_SPELLING = 200

# A slot's name and its host's address. A restart changes the port.
Key = tuple[str, str]


class SlotTexts(NamedTuple):
    """One collector's answer."""

    ads: dict[Key, dict[str, str]]
    asked_of_jobs: set[str]


def slot_texts(ads: Iterable[Ad]) -> SlotTexts:
    """In a child, from ads that have SLOT_NAMES. A dynamic slot is a part of its partitionable one, and is left out."""
    found = _by_key(texts for texts in map(TextReader().texts, ads) if texts.get("dynamicslot") != "true")
    return SlotTexts(found, asked_by(found.values(), ("requirements", "start", "withinresourcelimits")))


class SlotAds:
    """The freshest ad of each slot that any collector knows."""

    def __init__(self, answers: Iterable[SlotTexts]) -> None:
        self.asked_of_jobs: set[str] = set()
        self._ads: dict[Key, dict[str, str]] = {}
        for answer in answers:
            self.asked_of_jobs |= answer.asked_of_jobs
            for key, ad in answer.ads.items():
                if key not in self._ads or _freshness(ad) > _freshness(self._ads[key]):
                    self._ads[key] = ad

    def resources(self) -> set[str]:
        """What the slots share out, in lower case: cpus, memory, and whatever a site has added."""
        lists = {ad.get("machineresources", "") for ad in self._ads.values()}
        named = {name for text in lists for name in text.strip('"').lower().split() if name.isidentifier()}
        return {*capacity.RESOURCES, *named}

    def completed(self, pool: Pool, names: Collection[str]) -> list[Attributes]:
        """The ads in the order of their names, with these attributes too."""
        missing = sorted(set(names) - {name.lower() for name in SLOT_NAMES})
        if missing and self._ads:
            answers = pool.run([partial(_read_more, collector, missing) for collector in pool.collectors()])
            if all(isinstance(answer, Failure) for answer in answers):
                errors = [answer.error for answer in answers if isinstance(answer, Failure)]
                raise PoolOpsError(f"No collector gave the slots' attributes that the idle jobs ask for: {errors[0]}")
            more = {key: ad for answer in answers if not isinstance(answer, Failure) for key, ad in answer.items()}
            # What was read first stays, so that a slot's state and its free room are of one moment.
            self._ads = {key: {**more[key], **ad} for key, ad in self._ads.items() if key in more}
        now = str(int(time.time()))
        for ad in self._ads.values():
            ad[CURRENT_TIME] = now
        return [self._ads[key] for key in sorted(self._ads)]


def read_slots(pool: Pool) -> SlotAds:
    def read(collector: Daemon) -> tuple[SlotTexts, bool]:
        ads = query_collector(collector, "slot", WHOLE_SLOTS, SLOT_NAMES)
        return slot_texts(_handed_over(ads)), has_just_restarted(collector)

    with pool.aside():
        answers = pool.serve(pool.collectors(), read)
    pool.note_restarts({name: restarted for name, (_, restarted) in answers.items()})
    return SlotAds(texts for texts, _ in answers.values())


def attribute_names(collector: Daemon, slots: Sequence[Attributes]) -> set[str]:
    """In a child: the names of all attributes of a sample of the slots, as they are spelled."""
    unlike = {(slot.get("start"), slot.get("condorversion"), slot.get("totalslotcpus")): slot for slot in slots}
    sample = [slot for some in (list(unlike.values()), slots) for slot in _spread(some, _SLOTS_READ_FOR_SPELLING // 2)]
    names = sorted({name for slot in sample if (name := string("name", slot)).isprintable()})
    return {name for ad in query_collector(collector, "slot", f"member(Name, {literal(names)})", []) for name in ad}


def _spread(slots: Sequence[Attributes], most: int) -> Sequence[Attributes]:
    return slots[:: (len(slots) - 1) // most + 1] if slots else []


def _read_more(collector: Daemon, names: Sequence[str]) -> dict[Key, dict[str, str]]:
    """In a child."""
    reader, projection = TextReader(), ["Name", "MyAddress", *names]
    devices = [name.removeprefix("available") for name in names if name.startswith("available")]
    with_devices = " || ".join(f"assigned{device} =!= undefined" for device in devices) or "false"
    ads = query_collector(collector, "slot", f"{WHOLE_SLOTS} && !({with_devices})", projection)
    if devices:
        # Each GPU is described by an attribute of its own, whose name cannot be known beforehand.
        ads += query_collector(collector, "slot", f"{WHOLE_SLOTS} && ({with_devices})", [])
    return _by_key(map(reader.texts, _handed_over(ads)))


def _handed_over(ads: list[Ad]) -> Iterable[Ad]:
    """Each ad is freed once it is read."""
    while ads:
        yield ads.pop()


def _by_key(ads: Iterable[dict[str, str]]) -> dict[Key, dict[str, str]]:
    found: dict[Key, dict[str, str]] = {}
    for ad in ads:
        key = (ad.get("name", "").lower(), ad.get("myaddress", "").partition("?")[0].rpartition(":")[0])
        if key not in found or _freshness(ad) > _freshness(found[key]):
            found[key] = ad
    return found


def _freshness(ad: Attributes) -> list[int]:
    return [int(text) if (text := ad.get(name, "")).isdigit() else 0 for name in ("daemonstarttime", "lastheardfrom")]
