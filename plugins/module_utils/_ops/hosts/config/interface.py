"""The operation `config`: one file of a host's HTCondor configuration."""

from __future__ import annotations

from ...._base.human import listed
from ...._declare.front_ends import Command
from ...._declare.operations import Operation
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._services.changelog.on_host import recorded
from ...._services.changelog.words import how_to_undo
from .changing import configure
from .foresight import quota_table
from .request import ConfigRequest, ConfigResult

_MOST_NAMED = 8


def _view(result: ConfigResult, request: ConfigRequest, check: bool) -> View:
    path, names = result["path"], list(result["daemons"])
    daemons = listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} daemons"
    done = "restored" if result["restored"] else "removed" if request.state == "absent" else "written"
    if not result["changed"]:
        headline = f"{path} was not changed."
    elif check:
        headline = f"{path} would be {done}" + (f", and {daemons} reconfigured." if result["reconfigured"] else ".")
    else:
        live = f", and {daemons} run without it." if done == "removed" else f", and live in {daemons}."
        headline = f"{path} is {done}" + (live if result["reconfigured"] else ".")
    overridden = [
        Column("name", "Knob"),
        Column("by", "Beaten by"),
        Column("value", "Value"),
        Column("source", "Set in"),
    ]
    altered = [Column("name", "Knob"), Column("before", "Before", optional=True), Column("after", "After")]
    tables = [
        Table("", result["altered"], altered),
        Table(
            "In effect only after a restart",
            result["needs_restart"],
            [Column("daemon", "Daemon"), Column("knobs", "Knobs", ", ".join)],
        ),
        Table("Overridden", result["overridden"], overridden),
    ]
    notes = []
    if request.foresee != "none":
        tables.append(quota_table(result))
        # The others are in the error, or in the warnings.
        notes += [one["message"] for one in result["effects"] if not one["is_refused"]]
    if result["dropped"]:
        notes.append(f"{'Would drop' if check else 'Dropped'}: {', '.join(result['dropped'])}.")
    if result["backup_file"]:
        notes.append(f"The text from before {'would be' if check else 'is'} kept as {result['backup_file']}.")
    if result["restarted"]:
        notes.append(f"{'Would restart' if check else 'Restarted'} {listed(result['restarted'])}.")
    notes += how_to_undo(result, request)
    return View(headline, tables, notes, WARNING if result["needs_restart"] or result["overridden"] else OK)


CONFIG = Operation(
    "config",
    ConfigRequest,
    ConfigResult,
    run=recorded("config", configure),
    view=_view,
    writes=True,
    summary="Change a host's HTCondor configuration without taking a daemon down",
    description=[
        "Manages one file in C(LOCAL_CONFIG_DIR). It first checks a staged copy, as each daemon of the host would read "
        "it, for syntax, macro loops, integers, booleans and expressions. A bad one changes nothing on disk, nor does "
        "one that would evict, hold or remove jobs.",
        "It foresees what a policy does: the cores of each group, the idle jobs that gain or lose slots, and what "
        "transforms and submit requirements make of a plain new job and of a sample of the queue. One that is broken "
        "is refused, and without O(force) so is one that would turn every job away.",
        "The text that is replaced or removed is kept in C(.poolops/earlier) beside the file. A file keeps its mode.",
        "It then reconfigures the daemons and reads the values back from each. If one ends or stops answering all the "
        "same, the earlier file is restored and the task fails. A run that is killed is completed by the next.",
    ],
    notes=[
        "It runs on the host, as a user who may write to the folder and read from the daemons; usually with C(become).",
        "Whoever may read from a daemon can read all its knobs, so a knob is no place for a secret.",
    ],
    requirements=[
        "HTCondor's command-line tools, on Linux",
        "To foresee the effect on the pool: htcondor >= 24.0 (the Python package)",
    ],
)

CONFIG_COMMAND = Command(
    "config",
    CONFIG.preset(defaults={"merge": True}),
    "Check, write and prove a file of this host's configuration",
    arguments=("name", "settings"),
    examples=[
        ("Allow 200 jobs at once to use a licence", "poolops config 50-limits.conf MATLAB_LIMIT=200"),
        ("See what a change would do", "poolops config 50-slots.conf NUM_CPUS=62 --check --diff"),
        ("Check and install a file as it is written", "poolops config 50-site.conf --src site.conf"),
        ("Take one knob out of a file", "poolops config 50-limits.conf --drop MATLAB_LIMIT"),
        ("Remove a file", "poolops config 50-limits.conf --state absent"),
    ],
)
