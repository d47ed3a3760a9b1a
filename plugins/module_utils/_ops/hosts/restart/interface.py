"""The operation `daemon_restart`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from ...._base.errors import InputError, PartialError, PoolOpsError, about_option, excerpt, spelled
from ...._base.files import scratch_folder
from ...._base.human import listed, plural
from ...._declare.front_ends import Command
from ...._declare.kinds import Flag, Line
from ...._declare.operations import Context, Operation
from ...._declare.options import option
from ...._declare.results import Doc
from ...._declare.views import OK, WARNING, View
from ...._io.host.configuration import BrokenConfiguration, Configuration
from ...._io.host.evictions import Evictions
from ...._io.host.folder import Folders
from ...._io.host.master import Master
from ...._io.host.plan import refuse, waiting_faults
from ...._io.host.record import Record
from .restarting import RESTARTABLE, Restart, Survival, Waiting


@dataclass(frozen=True)
class RestartRequest(Waiting):
    daemon: str = option(
        Line.then(str.upper, "DAEMON"),
        required=True,
        doc=[
            "V(schedd), V(startd), V(collector), V(negotiator), or V(master) for all.",
            "Where a host has several of a kind, give its name in C(DAEMON_LIST) or in the pool.",
        ],
    )
    evict: bool = option(
        Flag,
        False,
        doc=[
            "Evict a startd's jobs that still run after O(wait_timeout), and those that a schedd cannot reconnect to.",
            "A startd's jobs get their soft signal and O(timeout) to leave, and are then killed. Check mode counts "
            "those that run now.",
            "It also lets a schedd take up a waiting edit of its configuration that evicts, holds or removes jobs.",
        ],
    )
    if_needed: bool = option(
        Flag,
        False,
        doc="Restart only if M(poolops.htcondor.config) has changed a knob that needs it since the last start.",
    )


class RestartResult(Survival):
    changed: bool
    daemon: Annotated[str, Doc("Its name in C(DAEMON_LIST).", sample="SCHEDD")]


def restart_daemon(request: RestartRequest, context: Context) -> RestartResult:
    with scratch_folder() as scratch:
        master, folders = Master(), Folders(scratch)
        configuration = folders.configuration()
        try:
            name = _choose(request.daemon, configuration)
        except BrokenConfiguration as error:
            raise PoolOpsError(
                f"Nothing was restarted, since no daemon could read its configuration: {error}"
            ) from None
        if request.if_needed and not _is_needed(name, master, folders, configuration):
            return RestartResult(changed=False, daemon=name, running=0, survived=0, finished=0, interrupted=[])
        restart = Restart(master, name, configuration.daemons, request, request.evict, context)
        losses = restart.unprotected()
        for other, daemon in master.daemons().items():
            if name in (other, "MASTER") and daemon.address and other in configuration.daemons:
                knobs = configuration.seen_by(configuration.daemons[other])
                refuse(waiting_faults(master, daemon, knobs), f"{other} would not come back, so nothing was restarted.")
                if knobs.reader.subsystem == "SCHEDD":
                    losses += Evictions(master, configuration, context.warn).by_schedd(daemon)
    if not request.evict:
        refuse(losses, f"Nothing was restarted. If that is meant, set {spelled('evict')}.")
    for sentence in losses:
        context.warn(sentence)
    try:
        survival = restart.foresee() if context.check else restart.carry_out()
    except PoolOpsError as error:
        raise PartialError(str(error), {"changed": restart.has_begun, "daemon": name}) from None
    if survival["interrupted"] and not context.check:
        context.warn(
            f"The restart interrupted {plural(len(survival['interrupted']), 'job')}: {listed(survival['interrupted'])}."
        )
    return {"changed": True, "daemon": name, **survival}


def _choose(given: str, configuration: Configuration) -> str:
    """By its name in DAEMON_LIST, its kind, or its name in the pool."""
    choice = {name: reader for name, reader in configuration.daemons.items() if reader.subsystem in RESTARTABLE}
    found = [given] if given in choice else [name for name, reader in choice.items() if reader.subsystem == given]
    for name, reader in () if found else choice.items():
        knobs = configuration.seen_by(reader)
        own, host = knobs.value(f"{reader.subsystem}_NAME").upper(), knobs.value("FULL_HOSTNAME").upper()
        if own and given in (own, own.partition("@")[0], f"{own}@{host}"):
            found.append(name)
    with about_option("daemon"):
        if not found:
            raise InputError(f"{excerpt(given)} is none of this host's {', '.join(choice)}")
        if len(found) > 1:
            raise InputError(f"this host has {listed(found)}; name one")
    return found[0]


def _is_needed(name: str, master: Master, folders: Folders, configuration: Configuration) -> bool:
    daemon = master.daemons().get(name)
    if not daemon or not folders.paths:
        return False
    knobs = configuration.seen_by(configuration.daemons[name])
    return bool(Record(folders.paths[-1]).due_restarts([daemon], lambda _, knob: knobs.value(knob)))


def _view(result: RestartResult, request: RestartRequest, check: bool) -> View:
    name, running = result["daemon"], plural(result["running"], "running job")
    if not result["changed"]:
        return View(f"{name} needs no restart.")
    if not result["running"]:
        return View(f"{name} {'would be' if check else 'was'} restarted; no jobs were running.")
    if check:
        lost = result["interrupted"]
        notes = [f"Interrupted, unless they end first: {listed(lost)}."] if lost else []
        return View(f"{name} would be restarted, with {running}, of which it cannot keep {len(lost):,}.", notes=notes)
    notes = [f"{plural(result['finished'], 'job')} ended meanwhile."] if result["finished"] else []
    headline = f"{name} was restarted; {result['survived']:,} of {running} survived."
    return View(headline, notes=notes, level=WARNING if result["interrupted"] else OK)


DAEMON_RESTART = Operation(
    "daemon_restart",
    RestartRequest,
    RestartResult,
    run=restart_daemon,
    view=_view,
    writes=True,
    main_key="running",
    summary="Restart a daemon and keep its jobs",
    description=[
        "Restarts one of this host's daemons, waits until it answers, and reports how many running jobs survived.",
        "A schedd reconnects to its jobs. A startd is restarted peacefully: it takes no new jobs, and waits for those "
        "that it has. Nothing is restarted while the configuration on disk has a new value that would keep the daemon "
        "from coming back.",
    ],
    notes=[
        "It runs on the host, as a user with C(ADMINISTRATOR) access to the daemons; usually with C(become).",
        "A schedd's restart interrupts jobs of the scheduler universe. DAGMan then recovers, and its nodes run on.",
    ],
    requirements=["HTCondor's command-line tools, on Linux"],
    support={
        "idempotent": ("partial", "Each run restarts the daemon, unless O(if_needed) is set."),
        "diff_mode": ("none", "A restart leaves nothing to compare."),
    },
)

RESTART_COMMAND = Command(
    "restart",
    DAEMON_RESTART,
    "Restart a daemon of this host and keep its jobs",
    arguments=("daemon",),
    examples=[
        ("Restart the schedd", "poolops restart schedd"),
        (
            "Restart the startd when its jobs have ended, or after a day",
            "poolops restart startd --wait-timeout 1d --evict",
        ),
    ],
)
