"""The submit description of a canary, which needs no file on the schedd's host and no spooling."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...._base.errors import InputError, excerpt
from ...._model.slot import CANARY

# Job attributes: the machine that a canary is for, and a random name for all canaries of one run
MACHINE, RUN = "PoolopsCanaryMachine", "PoolopsCanaryRun"
# The submit variable that holds each job's machine
ITEM = "canary_machine"
MEMORY_MB, DISK_KB = 128, 10_240
DEFAULT_COMMAND = "echo canary > canary && test -s canary"
_MAX_COMMAND = 16_000

# What the user's own submit commands may replace
_DEFAULTS = {
    "request_cpus": "1",
    "request_memory": str(MEMORY_MB),
    "request_disk": str(DISK_KB),
    "batch_name": "poolops canary",
    "notification": "never",
    "job_max_vacate_time": "5",
    "environment": "PATH=/usr/local/bin:/usr/bin:/bin",
}
_REQUIREMENTS = (
    f"TARGET.Machine == MY.{MACHINE}",
    # A canary must never preempt a job, whatever its user's priority.
    '(TARGET.Activity == "Idle" || TARGET.Activity == "Benchmarking")',
    # Unless these two are named, submit asks for the architecture and system of the host on which it runs.
    "TARGET.Arch isnt undefined && TARGET.OpSys isnt undefined",
)
# Other ways to set what _fixed() sets, or to make more than one job for a machine
_ALSO_RESERVED = ("args", "cmd", "iwd", "initial_dir", "hold", "queue", "leavejobinqueue", "max_retries", ITEM)


def describe(command: str, more: Mapping[str, str], run: str, lifetime: int) -> dict[str, str]:
    """The schedd itself removes the jobs `lifetime` seconds after they were submitted."""
    # With no stated runtime, a node would refuse it from a day before its downtime.
    return {**_DEFAULTS, "allowed_job_duration": str(lifetime), **more, **_fixed(command, run, lifetime)}


def _fixed(command: str, run: str, lifetime: int) -> dict[str, str]:
    expired = f"time() - QDate > {lifetime}"
    return {
        "universe": "vanilla",
        "executable": "/bin/sh",
        "arguments": shell_arguments(command),
        "transfer_executable": "false",
        "initialdir": "/tmp",
        "should_transfer_files": "YES",
        "transfer_output_files": '""',
        "requirements": " && ".join(_REQUIREMENTS),
        "job_machine_attrs": "Machine",
        # The result is read from the queue, since a schedd may keep no history.
        "leave_in_queue": f"JobStatus == 4 && !({expired})",
        "periodic_remove": expired,
        "on_exit_remove": "true",
        f"MY.{CANARY}": "true",
        f"MY.{RUN}": f'"{run}"',
        f"MY.{MACHINE}": f'"$({ITEM})"',
    }


def shell_arguments(command: str) -> str:
    """The `arguments` with which /bin/sh runs the command as it was typed.

    Submit expands $(NAME), the schedd expands $$(NAME), and neither takes a line break. So every byte that could mean
    something to them travels as an octal escape, which printf undoes on the node.
    """
    escaped = re.sub(rb"[^\w /.,:=<>|&;+-]", lambda byte: b"\\0%03o" % byte[0][0], command.encode()).decode()
    return f"""\"-c 'canary=`printf %b ""$1""`; shift; eval ""$canary""' sh '{escaped}'\""""


def parse_command(value: object) -> str:
    command = str(value).lstrip("\ufeff").replace("\r\n", "\n").strip()
    if not isinstance(value, str):
        raise InputError(f"must be shell text, not {excerpt(value)}; in YAML, put it in quotes")
    if not command:
        raise InputError("is empty; give a shell command, or leave the option out")
    if re.search("[\0\ud800-\udfff]", command):
        raise InputError("holds a NUL or invalid Unicode")
    if len(command.encode()) > _MAX_COMMAND:
        raise InputError(f"may have {_MAX_COMMAND:,} bytes at most; install a longer script on the nodes, and call it")
    return command


def parse_submit_commands(given: Mapping[str, object]) -> dict[str, str]:
    reserved = {_plain(name) for name in (*_fixed("", "", 0), *_ALSO_RESERVED)}
    commands = {}
    for name, value in given.items():
        if not re.fullmatch(r"(\+|MY\.)?[A-Za-z_]\w*", str(name), re.ASCII | re.IGNORECASE):
            raise InputError(f"{excerpt(name)} is not a submit command such as accounting_group or +WantGPU")
        if _plain(name) in reserved:
            raise InputError(f"{name} cannot be set, since the canary relies on its own")
        text = str(value).lower() if isinstance(value, bool) else str(value).strip()
        if not isinstance(value, (str, int, float)) or not text.isprintable() or text.endswith("\\"):
            raise InputError(f"the value of {name} must be one line, as in a submit file, with no \\ at its end")
        commands[f"MY.{name[1:]}" if name.startswith("+") else name if "." in name else name.lower()] = text
    return commands


def _plain(name: str) -> str:
    """The same for a submit command and its job attribute, such as periodic_remove and +PeriodicRemove."""
    return name.lower().removeprefix("+").removeprefix("my.").replace("_", "")
