"""The command `poolops`. It imports only what the command that was typed needs, and never Ansible."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from typing import cast

from ..plugins.module_utils._base.interrupts import hear_interrupts
from ..plugins.plugin_utils._catalogue import COMMAND_SUMMARIES
from . import exit_codes

SUMMARIES = {
    **COMMAND_SUMMARIES,
    "watch": "Follow a schedd's job events as they happen",
    "completion": "Print the shell's code for completing commands and flags",
}
# A command that is in no section is listed under the last.
_SECTIONS = {
    "See how the pool is": (
        "status",
        "health",
        "why",
        "jobs",
        "history",
        "slots",
        "daemons",
        "users",
        "usage",
        "watch",
    ),
    "Change jobs": ("hold", "release", "remove", "vacate", "edit", "resubmit", "triage", "changes", "undo"),
    "Run the site": (),
}
_USAGE = "usage: poolops COMMAND [ARGUMENT...]    poolops COMMAND --help    poolops --version"
_INTRODUCTION = """\
Operate an HTCondor pool. With no settings, it uses this host's HTCondor configuration, as condor_q does.
For another pool, set POOLOPS_COLLECTORS and POOLOPS_CONDOR_TOKEN, or give --collectors and --condor-token-file.
A command that changes something shows its plan and asks first."""


def main(argv: Sequence[str] | None = None) -> int:
    hear_interrupts()
    # An owner's name may have letters that the locale has not.
    cast("io.TextIOWrapper", sys.stdout).reconfigure(errors="backslashreplace")
    try:
        code = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more when it exits
        return exit_codes.CLOSED_PIPE
    except KeyboardInterrupt:
        print("poolops: interrupted. If a change was under way, run the command again to complete it.", file=sys.stderr)
        return exit_codes.INTERRUPTED
    return code


def _dispatch(words: list[str]) -> int:
    if "_ARGCOMPLETE" in os.environ:
        from .completion import complete

        complete(SUMMARIES)
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    name, *rest = words or ["--help"]
    if name in ("-h", "--help"):
        print(_help())
        return 0 if words else exit_codes.BAD_USAGE
    if name == "--version":
        from importlib.metadata import version

        print(f"poolops {version('poolops-htcondor')}")
        return 0
    if name == "watch":
        from ..plugins.module_utils._ops.watch.program import main as watch

        return watch(words)
    if name == "completion":
        from .completion import print_shell_code

        return print_shell_code(rest)
    if name not in SUMMARIES:
        return _refuse(name)
    from .running import run_command

    return run_command(name, rest)


def _help() -> str:
    placed = {name for names in _SECTIONS.values() for name in names}
    lines = [_USAGE, "", _INTRODUCTION]
    width = max(map(len, SUMMARIES))
    for title, names in _SECTIONS.items():
        listed = [name for name in names or SUMMARIES if name in (SUMMARIES if names else SUMMARIES.keys() - placed)]
        lines += ["", f"{title}:", *(f"  {name:{width}}  {SUMMARIES[name]}" for name in listed)]
    return "\n".join(
        [*lines, "", "Exit codes:", *(f"  {code:<4} {text}" for code, text in exit_codes.MEANINGS.items())]
    )


def _refuse(name: str) -> int:
    from ..plugins.module_utils._base.texts import nearest

    close = nearest(name, SUMMARIES)
    advice = f"Did you mean {close[0]}?" if close else "Flags come after the command." if name[:1] == "-" else ""
    print(f"poolops: there is no command {name!r}. {advice or 'poolops --help lists them.'}", file=sys.stderr)
    return exit_codes.BAD_USAGE
