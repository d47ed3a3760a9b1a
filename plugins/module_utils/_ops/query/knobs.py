"""The operation `config_info`: the live values of knobs across a pool's daemons."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import Annotated, TypedDict

from ..._base.children import run_all
from ..._base.errors import InputError, PoolOpsError, spelled
from ..._base.failures import Failure
from ..._base.human import listed, plural
from ..._base.inputs import positive
from ..._declare.front_ends import Command
from ..._declare.kinds import Choice, Duration, Names
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import OK, WARNING, Column, Table, View
from ..._io.pool import bindings
from ..._io.pool.ads import read_ads
from ..._io.pool.daemons import LOCATION, Daemon
from ..._io.pool.diagnosis import explained
from ..._io.pool.discovery import schedds_called
from ..._io.pool.options import PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool
from ..._model.classad.kinds import Constraint
from ..._model.config.knobs import is_template
from ..._model.config.typed import KnobValues, knob_name

# What a person calls each
KINDS = {"startd": "node", "schedd": "schedd", "negotiator": "negotiator", "collector": "collector", "master": "host"}
_AT_ONCE = 64
_DOWN = "its master reports that it does not run"
_MOST_KNOBS = 200


def find_daemons(pool: Pool, kind: str, machines: Sequence[str], constraint: str | None) -> list[Daemon]:
    """Those that should be there and have no ad are noted as not contacted."""
    usual = 'SlotType =!= "Dynamic"' if kind == "startd" else "true"
    with pool.aside():
        ads = read_ads(pool, "slot" if kind == "startd" else kind, constraint or usual, [*LOCATION, "Machine"])
        # A constraint is about the daemon's own ad, so it cannot be said of one that has none.
        down = [] if constraint else read_ads(pool, "master", f"{kind.upper()}_StartTime =?= 0", ["Machine"])
    present = {str(ad["Machine"]) for ad in ads}
    missing = {str(ad["Machine"]): _DOWN for ad in down if kind == "startd" or not pool.options.schedds}
    if machines:
        named = {name for ad in ads for name in (str(ad["Name"]), _without_slot(str(ad["Name"])))}
        called = {
            pattern: schedds_called(pattern, present | missing.keys()) or schedds_called(pattern, named)
            for pattern in machines
        }
        chosen = {name for names in called.values() for name in names}
        ads = [ad for ad in ads if chosen & {ad["Machine"], ad["Name"], _without_slot(str(ad["Name"]))}]
        missing = {name: why for name, why in missing.items() if name in chosen}
        unknown = f"no collector knows a {kind} on a machine of that name" + (
            " that meets the constraint" if constraint else ""
        )
        missing.update({pattern: unknown for pattern, names in called.items() if not names})
    # A daemon that has just been killed still has its ad, and is asked like any other.
    pool.not_contacted.update({name: why for name, why in missing.items() if name not in present})
    daemons = (Daemon.from_row(ad) for ad in ads)
    found = {(name := _without_slot(daemon.name)): replace(daemon, name=name) for daemon in daemons}
    if not found:
        raise PoolOpsError(
            f"There is no {kind} to ask; see {spelled('type')}, {spelled('machines')} and {spelled('constraint')}."
        )
    return list(found.values())


def _without_slot(name: str) -> str:
    return re.sub(r"^slot[\d_]+@", "", name)


def read_knobs(pool: Pool, daemons: Sequence[Daemon], names: Sequence[str]) -> dict[str, list[str | None]]:
    """Each answering daemon's values, in the order of the names."""
    timeout = pool.options.timeout

    def ask_all() -> list[list[str | None] | Failure]:
        # Loading the bindings costs many times what a question does, so one child loads them and forks the others.
        bindings.htcondor()
        return run_all([partial(_ask, daemon, names) for daemon in daemons], timeout, _AT_ONCE)

    with Pool(replace(pool.options, timeout=timeout * (math.ceil(len(daemons) / _AT_ONCE) + 2))) as patient:
        [outcomes] = patient.run([ask_all])
    if isinstance(outcomes, Failure):
        raise PoolOpsError(f"The daemons could not be asked: {outcomes.error}")
    answers = {}
    for daemon, outcome in zip(daemons, outcomes):
        if isinstance(outcome, Failure):
            pool.not_contacted[daemon.name] = outcome.error
        else:
            answers[daemon.name] = outcome
    pool.contacted = list(answers)
    if not answers:
        raise pool.silence("No daemon answered.")
    return answers


def _ask(daemon: Daemon, names: Sequence[str]) -> list[str | None]:
    location = daemon.location("Generic")
    with explained(daemon.address, "READ"):
        values = [bindings.remote_setting(location, name) for name in names]
    return [None if value == "Not defined" else value or None for value in values]


@dataclass(frozen=True)
class ConfigInfoRequest(PoolOptions):
    knobs: Sequence[str] = option(
        Names.then(lambda names: [knob_name(name) for name in names], "KNOBS"),
        absent=(),
        doc="The knobs to read, in any case and without a daemon's prefix. Those of O(expected) are read too.",
    )
    expected: Mapping[str, str] = option(
        KnobValues,
        absent={},
        doc=[
            "The value that each of these knobs should have, with its macros expanded. A null is for no value.",
            "Numbers are compared as numbers, V(true) is V(True), and spaces outside quotes count only between words.",
        ],
    )
    type: str = option(Choice(*KINDS), "startd", doc="The kind of daemon to ask. Each may have values of its own.")
    machines: Sequence[str] = option(
        Names,
        absent=(),
        refuse_null=True,
        doc="Ask only these daemons, or those of these machines: names, short names or globs.",
    )
    constraint: str | None = option(
        Constraint, doc="Ask only the daemons of whose ads this is true; for a startd, of the ad of any of its slots."
    )
    timeout: int = option(
        Duration.then(positive), "20s", doc="The time allowed for each daemon. Up to 64 are asked at once."
    )

    def __post_init__(self) -> None:
        if not self.names:
            raise InputError(f"Give {spelled('knobs')} or {spelled('expected')}.")
        if len(self.names) > _MOST_KNOBS:
            raise InputError(
                f"At most {_MOST_KNOBS} knobs can be read at once, since each is a request to each daemon."
            )
        if templates := [name for name in self.names if is_template(name)]:
            raise InputError(
                f"{listed(templates)} cannot be read from a running daemon: it would expand macros meant for a "
                "job, and one of HTCondor 23 can end over that. Use condor_config_val -raw on the host."
            )

    @property
    def names(self) -> list[str]:
        return list({name.upper(): name for name in [*self.knobs, *self.expected]}.values())


class Group(TypedDict):
    value: Annotated[str | None, Doc("With its macros expanded. Null if the knob is empty or not defined.")]
    count: Annotated[int, Doc("How many daemons have it.")]
    daemons: Annotated[list[str], Doc("Their names.")]


class KnobValuesFound(TypedDict):
    name: Annotated[str, Doc("The knob.")]
    values: Annotated[list[Group], Doc("Its values, the most common first.")]
    summary: Annotated[str, Doc("The same in words.", sample="198 nodes: 600; 2 differ: wn007, wn112")]


class Drift(Group):
    name: Annotated[str, Doc("The knob.")]
    expected: Annotated[str | None, Doc("The value that it should have.")]


class ConfigInfoResult(Reached):
    knobs: Annotated[list[KnobValuesFound], Doc("An entry for each knob.")]
    drift: Annotated[list[Drift], Doc("An entry for each value that differs from O(expected).")]
    as_expected: Annotated[bool, Doc("Whether there is no drift and every daemon answered.")]


def read_config(pool: Pool, request: ConfigInfoRequest, context: Context) -> ConfigInfoResult:
    daemons = find_daemons(pool, request.type, request.machines, request.constraint)
    context.progress(f"Asking {plural(len(daemons), KINDS[request.type])}")
    answers = read_knobs(pool, daemons, request.names)
    expected = {name.upper(): value or None for name, value in request.expected.items()}
    knobs, drift = [], []
    for position, name in enumerate(request.names):
        groups = _grouped({daemon: values[position] for daemon, values in answers.items()})
        knobs.append(KnobValuesFound(name=name, values=groups, summary=_summary(groups, KINDS[request.type])))
        if name.upper() in expected:
            wanted = expected[name.upper()]
            differing = [group for group in groups if comparable(group["value"]) != comparable(wanted)]
            drift += [Drift(name=name, expected=wanted, **group) for group in differing]
    # Where collectors are redundant, one of them is enough to find the daemons.
    silent = pool.not_contacted.keys() - set(pool.collector_names)
    return ConfigInfoResult(knobs=knobs, drift=drift, as_expected=not drift and not silent)


def comparable(value: str | None) -> object:
    """The same for two spellings of one value."""
    if value is None or value.lower() in ("true", "false"):
        return value and value.lower()
    if re.fullmatch(r"[-+]?\d+(\.\d*)?", value, re.ASCII):
        return Decimal(value)
    return tuple(re.findall(r'"(?:[^"\\]|\\.)*"|[^\s",()&|=!<>]+|\S', value, re.ASCII))


def _grouped(values: Mapping[str, str | None]) -> list[Group]:
    groups: dict[object, Group] = {}
    for daemon, value in sorted(values.items()):
        group = groups.setdefault(comparable(value), Group(value=value, count=0, daemons=[]))
        group["count"] += 1
        group["daemons"].append(daemon)
    return sorted(groups.values(), key=lambda group: -group["count"])


def _shown(value: str | None) -> str:
    return "not set" if value is None else " ".join(value.splitlines())


def _summary(groups: Sequence[Group], noun: str) -> str:
    usual, others = groups[0], sorted(name for group in groups[1:] for name in group["daemons"])
    text = f"{plural(usual['count'], noun)}: {_shown(usual['value'])}"
    names = ", ".join(others) if len(others) <= 5 else listed(others)
    return f"{text}; {plural(len(others), 'differs', 'differ')}: {names}" if others else text


def _view(result: ConfigInfoResult, request: ConfigInfoRequest, check: bool) -> View:
    knobs, noun = result["knobs"], KINDS[request.type]
    asked = plural(sum(group["count"] for group in knobs[0]["values"]), noun)
    drifting = {name for entry in result["drift"] for name in entry["daemons"]}
    uneven = [knob["name"] for knob in knobs if len(knob["values"]) > 1]
    if drifting:
        headline = f"{len(drifting):,} of {asked} {'is' if len(drifting) == 1 else 'are'} not as expected"
    elif request.expected:
        headline = f"No drift on {asked}"
    elif len(knobs) == 1:
        headline = f"{knobs[0]['name']} on {knobs[0]['summary']}"
    else:
        headline = f"The {asked} differ in {listed(uneven)}" if uneven else f"No knob differs among {asked}"
    wanted = {(entry["name"], entry["value"]): _shown(entry["expected"]) for entry in result["drift"]}
    rows = [
        {
            "name": knob["name"],
            **group,
            "value": _shown(group["value"]),
            "expected": wanted.get((knob["name"], group["value"])),
        }
        for knob in knobs
        for group in knob["values"]
    ]
    columns = [
        Column("name", "Knob"),
        Column("value", "Value", max_width=60),
        Column("expected", "Expected", optional=True, max_width=60),
        Column("count", f"{noun.title()}s"),
        Column("daemons", "Names", lambda names: listed(names, 3)),
    ]
    return View(f"{headline}.", [Table("", rows, columns)], level=WARNING if drifting else OK)


CONFIG_INFO = Operation(
    "config_info",
    ConfigInfoRequest,
    ConfigInfoResult,
    run=on_pool(read_config),
    view=_view,
    summary="Compare the live values of knobs across a pool",
    description=[
        "Asks each daemon of one kind for its own values of some knobs, groups the daemons by value, and lists those "
        "that differ from O(expected). It needs only C(READ) access.",
        "A daemon that does not answer is named in RV(not_contacted), and so is one whose master reports it as down.",
    ],
    notes=[
        "A daemon reports a new value after a reconfig, even if it acts on it only after a restart.",
        "The controller must be able to reach each daemon. Use O(constraint) to leave out those that it cannot, such "
        "as glideins.",
    ],
)

KNOBS_COMMAND = Command(
    "knobs",
    CONFIG_INFO,
    "Compare the live values of knobs across the pool",
    arguments=("knobs",),
    examples=[
        ("Which nodes differ from the rest?", "poolops knobs UPDATE_INTERVAL START"),
        ("Do all schedds have this limit?", "poolops knobs --type schedd --expected MAX_JOBS_RUNNING=20000"),
    ],
)
