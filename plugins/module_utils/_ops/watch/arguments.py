"""The command line of `poolops`, and the file that can stand for it."""

from __future__ import annotations

import argparse
import json
import math
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from ..._base.errors import InputError
from ..._base.inputs import integer, positive, words
from ..._base.sizes import has_size_unit, size_in_unit_of
from ..._base.times import duration
from ..._io.search.names import BACKENDS, CREDENTIALS

# These have no flags, since every user of the host can read a command line.
SECRETS = ("webhook_token", *(f"search_{name}" for name in CREDENTIALS))
# The names that the modules and runbooks have for these options
_OTHER_NAMES = {"owners": "users", "ids": "jobs"}
_SWITCHES = ("abnormal", "check", "webhook_text")
_ON, _OFF = ("true", "yes", "on", "1"), ("false", "no", "off", "0", "none", "")


def _type(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def parsed(text: str) -> Any:
        try:
            return parse(text)
        except (InputError, ValueError) as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parsed


def _size(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise InputError("must be a number from 0 up")
    return float(text)


def _mode(text: str) -> int:
    if not re.fullmatch("0[0-7]{3}", text):
        raise InputError('must be four octal digits, and in quotes in a file, such as "0640"')
    return int(text, 8)


def _gigabytes(text: str) -> float:
    return size_in_unit_of("RequestDisk", text) / 1024**2 if has_size_unit(text) else _size(text)


def make_parser() -> argparse.ArgumentParser:
    seconds, count = (
        {"type": _type(duration), "metavar": "TIME"},
        {"type": _type(lambda text: positive(integer(text))), "metavar": "N"},
    )
    program = argparse.ArgumentParser("poolops", description="Tools of the Ansible collection poolops.htcondor")
    watch = program.add_subparsers(dest="command", required=True).add_parser(
        "watch",
        help="show what a schedd's jobs do",
        allow_abbrev=False,
        description="Show what a schedd's jobs do, from its journal alone. TIME is seconds, or such as 90min or 1d12h.",
        epilog="Secrets come from --config or the environment: " + ", ".join(f"POOLOPS_{n.upper()}" for n in SECRETS),
    )

    def add(group: Any, flags: str, text: str, **more: Any) -> None:
        group.add_argument(
            *flags.split(), help=f"{text} (default: %(default)s)" if more.get("default") else text, **more
        )

    source = watch.add_mutually_exclusive_group()
    add(source, "--journal", "the job_queue.log to follow (default: from HTCondor's configuration)", metavar="FILE")
    add(source, "--replay", "print all events of saved journals, and exit", nargs="+", metavar="FILE")
    add(watch, "--format", "of standard output", choices=["text", "json", "none"], default="text")
    headings = ["auto", "always", "never"]
    add(watch, "--headings", "above lines of text; auto means on a terminal", choices=headings, default="auto")
    add(watch, "--state-dir", "keep checkpoints here, and go on from them", metavar="FOLDER")
    add(watch, "--config", "a JSON object of these options, with _ for -", metavar="FILE")
    add(watch, "--check", "only check the options and that the journal can be read", action="store_true")

    group = watch.add_argument_group("filters", "Each takes several values. Globs are allowed, and '!value' excludes.")
    several = {"nargs": "+", "action": "extend", "type": _type(words), "default": [], "metavar": "NAME"}
    add(group, "-u --users --owners", "owners, as alice or alice@example.org", **several)
    add(group, "-g --groups", "accounting groups, with their subgroups", **several)
    add(group, "-m --machines", "hosts, their short names, or slots", **several)
    add(group, "-j --jobs --ids", "jobs or clusters, as 12.3, 12 or SCHEDD#12.3", **several)
    add(group, "--schedds", "names of schedds, or their short names", **several)
    add(group, "--hold-codes", "only holds with these numbers in HoldReasonCode", **several)
    add(group, "--hold-subcodes", "only holds with these numbers in HoldReasonSubCode", **several)
    add(group, "--event", "kinds of event", **several)
    add(group, "--abnormal", "only flagged, evicted, held, unexpected, black_hole and gap events", action="store_true")

    group = watch.add_argument_group("flags and black holes")
    add(group, "--short", "a run below this is short", default="60", **seconds)
    add(group, "--big-cpus", "a request above this is big", default="16", type=_type(_size), metavar="N")
    add(group, "--big-memory", "the same for memory", default="32", type=_type(_gigabytes), metavar="GB")
    add(group, "--big-disk", "the same for disk", default="100", type=_type(_gigabytes), metavar="GB")
    add(group, "--black-hole-jobs", "short, bad ends that make a host a black hole", default="10", **count)
    add(group, "--black-hole-owners", "of at least so many owners", default="2", **count)
    add(group, "--black-hole-window", "within this time", default="10m", **seconds)

    group = watch.add_argument_group("more sinks")
    add(group, "--file", "append JSON Lines to this file")
    add(group, "--file-mode", "of a new file, less the umask", default="0600", type=_type(_mode), metavar="MODE")
    add(group, "--webhook", "post each event to this address; a secret one belongs in --config", metavar="URL")
    add(group, "--webhook-batch", "post lists of up to so many events instead", **count)
    add(group, "--webhook-text", "add a line of text for Slack or Mattermost", action="store_true")
    add(group, "--webhook-fold", "with that, alike events within this time make one message", default="10", **seconds)
    add(group, "--webhook-ca-cert", "the authorities to trust", metavar="FILE")
    add(group, "--search-url", "index events on this server, or these nodes", metavar="URL")
    add(group, "--search-backend", "what the server is", choices=BACKENDS, default=BACKENDS[0])
    add(group, "--search-index", "the index", default="condor_events", metavar="NAME")
    add(group, "--search-ca-cert", "the authorities to trust", metavar="FILE")
    add(group, "--search-validate-certs", "whether to verify certificates", choices=["true", "false"], default="true")
    add(group, "--timeout", "for each request to a sink", default="30", **seconds)
    return program


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    arguments = make_parser().parse_args(argv)
    configured = _read(arguments.config) if arguments.config else {}
    secrets = {name: configured.pop(name, None) or os.environ.get(f"POOLOPS_{name.upper()}") for name in SECRETS}
    flags = []
    for name, value in configured.items():
        if _OTHER_NAMES.get(name, name) not in vars(arguments):
            raise InputError(f"{arguments.config}: there is no option {name}")
        flag = f"--{name.replace('_', '-')}"
        if name in _SWITCHES:
            if str(value).lower() not in (*_ON, *_OFF):
                raise InputError(f"{arguments.config}: {name} must be true or false")
            flags += [flag] if str(value).lower() in _ON else []
        elif name in ("jobs", "ids") and float in map(type, value if isinstance(value, list) else [value]):
            raise InputError(f"{arguments.config}: put the {name} in quotes, since 12.10 as a number is 12.1")
        elif value not in (None, "", []):
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            flags.append(f"{flag}={text.lower() if isinstance(value, bool) else text}")
    arguments = make_parser().parse_args([argv[0], *flags, *argv[1:]]) if flags else arguments
    vars(arguments).update({name: None if value is None else str(value) for name, value in secrets.items()})
    return arguments


def _read(path: str) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"--config: {path} is no readable JSON object: {getattr(error, 'strerror', error)}") from None
