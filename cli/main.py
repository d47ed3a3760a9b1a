"""The command `poolops`. It imports only what the command that was typed needs, and never Ansible."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from typing import cast

from ..plugins.module_utils._base.interrupts import hear_interrupts, is_an_interrupt
from . import exit_codes
from .overview import SUMMARIES, overview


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
    except (KeyboardInterrupt, RuntimeError) as error:
        if not is_an_interrupt(error):
            raise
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
        print(overview())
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


def _refuse(name: str) -> int:
    from ..plugins.module_utils._base.texts import nearest

    close = nearest(name, SUMMARIES)
    advice = f"Did you mean {close[0]}?" if close else "Flags come after the command." if name[:1] == "-" else ""
    print(f"poolops: there is no command {name!r}. {advice or 'poolops --help lists them.'}", file=sys.stderr)
    return exit_codes.BAD_USAGE
