"""What `poolops --help` prints: the commands, by what they act on."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterable

from ..plugins.plugin_utils._catalogue import COMMAND_SCOPES, COMMAND_SUMMARIES
from . import exit_codes

SUMMARIES = {
    **COMMAND_SUMMARIES,
    "watch": "Follow a schedd's job events as they happen",
    "completion": "Print the shell's code for completing commands and flags",
}
# For each scope, its title in the list of commands, and what the help of such a command says
SCOPES = {
    "pool": ("On the whole pool", "It acts on the whole pool."),
    "schedd": (
        "On the local schedd (on all with --pool, --collectors or --schedds '*')",
        "It acts on the local schedd, as condor_q does; with --pool, --collectors or --schedds '*', on all schedds.",
    ),
    "host": ("On this host", "It acts on this host alone."),
}
# Within a scope these come first, and the others follow by name.
_FIRST = (
    *("status", "health", "why", "machines", "slots", "daemons", "users"),
    *("jobs", "history", "usage", "hold", "release", "remove", "vacate", "edit", "resubmit", "triage"),
    *("node", "schedd", "config", "restart", "token", "tokens", "changes", "watch"),
)
_USAGE = "usage: poolops COMMAND [ARGUMENT...]    poolops COMMAND --help"
_INTRODUCTION = (
    "Operate an HTCondor pool. It uses this host's HTCondor configuration, as condor_q does. For another pool, give "
    "--collectors and --condor-token-file, or name the pool in ~/.config/poolops/settings.yml and give --pool. "
    "A command that changes something shows its plan and asks first. poolops --version names the release."
)
_WIDEST = 120


def filled(text: str, start: str = "") -> str:
    """To the terminal's width. Lines after the first are indented as far as `start` is long."""
    width = max(min(shutil.get_terminal_size().columns, _WIDEST), 40)
    return textwrap.fill(text, width, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False)


def overview() -> str:
    names = sorted(SUMMARIES, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))
    sections = [
        _section(title, [(name, SUMMARIES[name]) for name in names if COMMAND_SCOPES.get(name, "host") == scope])
        for scope, (title, _) in SCOPES.items()
    ]
    return "\n\n".join([_USAGE, filled(_INTRODUCTION), *sections, _section("Exit codes", exit_codes.MEANINGS.items())])


def _section(title: str, entries: Iterable[tuple[object, str]]) -> str:
    texts = {str(name): text for name, text in entries}
    width = max(map(len, texts))
    return "\n".join([f"{title}:", *(filled(text, f"  {name:{width}}  ") for name, text in texts.items())])
