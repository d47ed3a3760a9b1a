"""What a node's configuration tells and no ad does: how its startd rounds requests, and what a stopped one would offer.

Nodes need not let us read, or even reach them, so all of this is asked briefly and may be missing.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..._base.children import tell
from ..._base.errors import InputError, PoolOpsError
from ..._base.failures import Failure
from ..._base.inputs import words
from ..._base.rows import as_number
from ..._io.pool.bindings import remote_setting
from ..._io.pool.daemons import LOCATION, Daemon, query_collector
from ..._io.pool.diagnosis import explained, is_within_reach
from ..._io.pool.pool import Pool
from ..._io.pool.roster import NO_GLIDEIN, OTHER_DAEMONS, START_TIME
from ..._model.classad.evaluation import UNKNOWN, string
from ..._model.classad.expressions import constant, parse, texts_of
from ..._model.classad.syntax import CURRENT_TIME
from ..._model.classad.values import evaluate, row
from ..._model.slot import SLOT_NAMES, UNSEEN, USUAL_ROUNDING, Rounding, Slot

_MOST_ASKED = 12
_MOST_NAMES = 40
# A startd finds these out for itself, so its configuration does not tell whether it has them.
_DETECTED = re.compile(
    r"has(docker|container|singularity|sif|sandbox|java|vm|encrypt|filetransfer)|docker|singularity|java|vm_|cuda|.*gpus"
)
_SAME_AS_A_KNOB = {"arch": "ARCH", "opsys": "OPSYS", "filesystemdomain": "FILESYSTEM_DOMAIN", "uiddomain": "UID_DOMAIN"}
_Setting = Callable[[str], str]


def with_rounding(pool: Pool, slots: Sequence[Slot]) -> list[Slot]:
    """In a large pool, one startd answers for all that have its START, version and size."""
    own = [slot for slot in slots if slot.kind == "Partitionable" and not slot.glidein and "myaddress" in slot.ad]
    is_small = len({slot.startd for slot in own}) <= _MOST_ASKED

    def sort_of(slot: Slot) -> tuple[str | None, ...]:
        return (slot.startd,) if is_small else tuple(map(slot.ad.get, ("start", "condorversion", "totalslotcpus")))

    examples = {sort_of(slot): slot for slot in own}
    asked = dict(list(examples.items())[:_MOST_ASKED])
    told: list[tuple[tuple[str | None, ...], Rounding]] = []
    if asked:
        pool.run([partial(_read_rounding, asked)], listener=told.append, briefly=True)
    unusual = {sort: rounding for sort, rounding in told if rounding != USUAL_ROUNDING}
    if not unusual:
        return list(slots)
    changed = {id(slot): slot._replace(rounding=unusual[sort]) for slot in own if (sort := sort_of(slot)) in unusual}
    return [changed.get(id(slot), slot) for slot in slots]


def _read_rounding(examples: dict[tuple[str | None, ...], Slot]) -> None:
    """In a child."""
    for sort, slot in examples.items():
        startd = Daemon(slot.startd, string("myaddress", slot.ad), string("condorversion", slot.ad))
        if not is_within_reach(startd.address):
            continue
        with suppress(PoolOpsError):
            setting, expressions = partial(_setting, startd), dict(USUAL_ROUNDING.expressions)
            for resource in expressions:
                text = setting(f"MODIFY_REQUEST_EXPR_REQUEST{resource.upper()}")
                # The default of 25.x allows for files that jobs share, and is otherwise the same.
                if "catalog" not in text.lower():
                    expressions[resource] = parse(text or f"Request{resource}").canonical
            is_forced = evaluate(setting("MUST_MODIFY_REQUEST_EXPRS") or "false") is True
            tell((sort, Rounding(tuple(expressions.items()), is_forced)))


def _setting(daemon: Daemon, knob: str) -> str:
    with explained(daemon.address, "READ"):
        value = remote_setting(daemon.location("Generic"), knob)
    return "" if value in (None, "Not defined") else str(value).strip()


class _Stopped(NamedTuple):
    """A daemon that has no slots and may be a startd. `name` is as in DAEMON_LIST."""

    name: str
    machine: str
    master: Daemon
    started: bool


def missing_nodes(pool: Pool, present: Sequence[Slot], asked: Collection[str]) -> list[Slot]:
    """A slot for each node that is down, of which there is a trace. What it would have of `asked` may be UNKNOWN."""
    machines = {slot.machine for slot in present}
    [answer] = pool.run([partial(_read_traces, pool.collectors()[0], machines, asked)], briefly=True)
    if isinstance(answer, Failure):
        return []
    absent, stopped = answer
    stopped = [one for one in stopped if one.name != "STARTD" or one.machine not in {slot.machine for slot in absent}]
    advertised = set().union(*{tuple(slot.ad) for slot in present}) if stopped else set()
    names = sorted(asked)
    tasks = [partial(_as_configured, one, names, advertised) for one in stopped[:_MOST_ASKED]]
    outcomes = [*pool.run(tasks, briefly=True), *[None] * len(stopped)]
    for one, known in zip(stopped, outcomes):
        if isinstance(known, dict) or one.name == "STARTD":
            ad = {**dict.fromkeys(names, UNKNOWN), "requirements": "true", CURRENT_TIME: str(int(time.time()))}
            ad.update(known if isinstance(known, dict) else {"machine": constant(one.machine).canonical})
            ad = {name: text for name, text in ad.items() if text != "undefined"}
            absent.append(Slot(one.machine, f"{one.name}@{one.machine}", UNSEEN, ad=ad, stopped=not one.started))
    return absent


def _read_traces(collector: Daemon, present: set[str], names: Collection[str]) -> tuple[list[Slot], list[_Stopped]]:
    """In a child. A collector keeps the ads of absent nodes only where ABSENT_REQUIREMENTS tells it to."""
    now = str(int(time.time()))
    ads = query_collector(collector, "slot", "Absent =?= true && DynamicSlot =!= true", sorted({*SLOT_NAMES, *names}))
    absent = [Slot.from_ad({**texts_of(ad), CURRENT_TIME: now}) for ad in ads]
    stopped = []
    # The names of a master's daemons are the site's, so its whole ad is needed.
    for ad in query_collector(collector, "master", NO_GLIDEIN, []):
        master = row(ad, [*LOCATION, "Machine", *(name for name in ad if name.endswith(START_TIME))])
        starts = {name.removesuffix(START_TIME).upper(): at for name, at in master.items() if name.endswith(START_TIME)}
        machine = str(master["Machine"])
        off = {name for name, at in starts.items() if at == 0} - {"SCHEDD", "STARTD", *OTHER_DAEMONS}
        if "STARTD" in starts and machine not in present:
            off.add("STARTD")
        stopped += [_Stopped(name, machine, Daemon.from_row(master), bool(starts[name])) for name in sorted(off)]
    return [slot for slot in absent if slot.machine not in present and not slot.glidein], stopped


def _as_configured(daemon: _Stopped, names: Sequence[str], advertised: Collection[str]) -> dict[str, str] | None:
    """In a child: what its master's configuration settles of its ad. None if it is no startd, or cannot be asked."""
    if not is_within_reach(daemon.master.address):
        return None
    plain = partial(_setting, daemon.master)
    if not plain(daemon.name).endswith("condor_startd"):
        return None
    local = re.search(r"-local-name\s+(\S+)", plain(f"{daemon.name}_ARGS"))
    prefixes = [*([f"{local[1]}."] if local else []), "STARTD.", ""]

    def setting(knob: str) -> str:
        return next(filter(None, (plain(prefix + knob) for prefix in prefixes)), "")

    # Its environment can set any knob.
    environment = plain(f"{daemon.name}_ENVIRONMENT").upper()
    host = re.search(r"_CONDOR_NETWORK_HOSTNAME=([\w.-]+)", environment)
    known = {"machine": constant(host[1].lower() if host else daemon.machine).canonical}
    known.update({name: constant(text).canonical for name, knob in _SAME_AS_A_KNOB.items() if (text := setting(knob))})
    for resource, knobs in (("cpus", ("NUM_CPUS", "DETECTED_CPUS")), ("memory", ("MEMORY", "DETECTED_MEMORY"))):
        if size := next(filter(None, (as_number(evaluate(setting(knob) or "0")) for knob in knobs)), None):
            known[resource] = str(int(size))
    listed = {word.lower() for word in words(setting("STARTD_ATTRS") or [])}
    learns_more = bool(setting("STARTD_CRON_JOBLIST")) or not advertised
    for name in [name for name in names if name not in known][:_MOST_NAMES]:
        if f"_{name.upper()}=" in environment:
            continue
        if name in listed:
            with suppress(InputError):
                text = parse(setting(name)).canonical
                known[name] = text if evaluate(text) is not None else UNKNOWN
        elif (amount := _size_of_a_resource(name, setting)) is not None:
            known[name] = amount
        elif not (name in advertised or learns_more or _DETECTED.match(name)):
            known[name] = "undefined"
    return known


def _size_of_a_resource(name: str, setting: _Setting) -> str | None:
    """MACHINE_RESOURCE_x is a number, or the names of the devices."""
    if text := setting(f"MACHINE_RESOURCE_{name}"):
        return text if text.isdigit() else str(len(words(text)))
    if setting(f"MACHINE_RESOURCE_INVENTORY_{name}") or (name == "gpus" and setting("STARTD_DETECT_GPUS")):
        return UNKNOWN
    return "0" if name == "gpus" else None
