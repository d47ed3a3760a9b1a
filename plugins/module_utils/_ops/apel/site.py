"""The CE's settings: from the options, else from HTCondor's configuration, else the documented defaults."""

from __future__ import annotations

import configparser
import glob
import os
import re
import socket
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..._base.errors import InputError, about_option, excerpt, spelled
from ..._io.history.files import files_of, read_text
from ..._io.host.tools import knob
from .options import ApelRequest

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(rf"(\S+)\s+({_QUOTED}|/(?:[^/\\]|\\.)*/i?|[^\s/\"]\S*)\s+({_QUOTED}|\S+)(?:\s.*)?")
_CE = "condor_ce_config_val"
_KNOBS = {
    "ce_host": "APEL_CE_HOST",
    "batch_host": "APEL_BATCH_HOST",
    "ce_id": "APEL_CE_ID",
    "scaling_attr": "APEL_SCALING_ATTR",
    "spec_attr": "APEL_SPEC_ATTR",
    "scale_default": "APEL_SCALE_DEFAULT",
    "use_wlcg_groups": "APEL_USE_WLCG_GROUPS",
}


class GroupMap:
    """One of HTCondor's map files. The first line whose key is the name, or whose /regex/ is in it, gives the group."""

    def __init__(self, path: str | None) -> None:
        self._entries = [] if path is None else list(_entries(path, included=False))
        self._known: dict[str, str | None] = {}

    def group(self, name: str) -> str | None:
        if name not in self._known:
            self._known[name] = self._find(name)
        return self._known[name]

    def _find(self, name: str) -> str | None:
        for key, group in self._entries:
            if key == name:
                return group.replace("\\0", name)
            if isinstance(key, re.Pattern) and (match := key.search(name)):
                parts = {f"\\{number}": text or "" for number, text in enumerate([match[0], *match.groups()])}
                return "".join(parts.get(piece, piece) for piece in re.split(r"(\\\d)", group))
        return None


def _entries(path: str, included: bool) -> Iterator[tuple[str | re.Pattern[str], str]]:
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        fields = _LINE.fullmatch(line)
        if line.startswith("@include") and not included:
            other = os.path.join(os.path.dirname(path), _text(line.removeprefix("@include").strip()))
            for file in sorted(files_of([other], "")) if os.path.isdir(other) else [other]:
                if not re.search(r"/\.[^/]*$|(~|\.rpmsave|\.rpmnew|\.dpkg-\w+)$", file):
                    yield from _entries(file, included=True)
        elif not line or line.startswith("#"):
            continue
        elif not fields:
            raise InputError(f"line {number} of {path} is not of the form: * KEY GROUP")
        elif fields[1] == "*":
            try:
                yield _key(fields[2]), _text(fields[3])
            except re.error as error:
                raise InputError(f"the regex in line {number} of {path} cannot be used: {error}") from None


def _key(field: str) -> str | re.Pattern[str]:
    if not field.startswith("/"):
        return _text(field)
    pattern, _, flags = field[1:].rpartition("/")
    if "[:" in pattern:
        raise re.error("write classes such as [:digit:] as ranges")
    return re.compile(re.sub(r"\\([\\/])", r"\1", pattern), re.ASCII | (re.IGNORECASE if flags else 0))


def _text(field: str) -> str:
    return re.sub(r'\\([\\"])', r"\1", field[1:-1]) if field.startswith('"') else field


@dataclass(frozen=True)
class Site:
    """`guessed` names the settings that nobody stated."""

    ce_host: str
    batch_host: str
    ce_id: str
    guessed: frozenset[str]
    scaling_attr: str
    spec_attr: str
    scale_default: float | None
    specs: Mapping[str, float]
    use_wlcg_groups: bool
    groups: GroupMap
    output_dir: str
    ce_output_dir: str
    per_job_history: str

    @classmethod
    def of(cls, request: ApelRequest) -> Site:
        given = {name: getattr(request, name) for name in _KNOBS}
        known = {name: knob(_KNOBS[name], _CE) if value is None else str(value) for name, value in given.items()}
        ce_host = _checked("ce_host", known["ce_host"] or knob("FULL_HOSTNAME") or socket.getfqdn())
        batch_host = _checked("batch_host", known["batch_host"] or ce_host)
        ce_id = _checked("ce_id", known["ce_id"] or f"{ce_host}:9619/{batch_host}-condor", r'[^\s"|]+')
        with about_option("scale_default"):
            default = _factor(known["scale_default"] or "1.0")
        with about_option("apel_config"):
            config = request.apel_config or _if_present("/etc/apel/client.cfg")
            specs = _specs(config, ce_id) if config else {}
        with about_option("group_map"):
            groups = GroupMap(
                request.group_map
                or _if_present(knob("CLASSAD_USER_MAPFILE_ApelAGMap") or "/etc/condor/apel_acct_group.map")
            )
        ce_output_dir = knob("APEL_OUTPUT_DIR", _CE) or "/var/lib/condor-ce/apel"
        guessed = {"batch_host": not known["batch_host"], "ce_id": not known["ce_id"] and not known["ce_host"]}
        return cls(
            ce_host=ce_host,
            batch_host=batch_host,
            ce_id=ce_id,
            guessed=frozenset(name for name in guessed if guessed[name]),
            scaling_attr=known["scaling_attr"] or "MachineAttrApelScaling0",
            spec_attr=known["spec_attr"] or "MachineAttrApelSpecs0",
            scale_default=default,
            specs=specs,
            use_wlcg_groups=str(known["use_wlcg_groups"]).lower() == "true",
            groups=groups,
            output_dir=os.path.abspath(request.output_dir or ce_output_dir),
            ce_output_dir=ce_output_dir,
            per_job_history=knob("PER_JOB_HISTORY_DIR") or "/var/lib/condor/history",
        )


def schedd_history() -> str:
    """A pattern for the schedd's history and its rotated files."""
    return glob.escape(knob("HISTORY") or "/var/lib/condor/spool/history") + "*"


def _checked(name: str, value: str, form: str = r"[\w.-]+") -> str:
    if not re.fullmatch(form, value, re.ASCII):
        raise InputError(f"{spelled(name)}: {excerpt(value)} has characters that cannot stand in a record", name)
    return value


def _if_present(path: str) -> str | None:
    """None only if the file does not exist. One that we may not look at is returned, so that reading it fails."""
    try:
        os.lstat(path)
    except FileNotFoundError:
        return None
    except OSError:
        pass
    return path


def _factor(text: str) -> float | None:
    if text.lower() == "undefined":
        return None
    if not re.fullmatch(r"\d{1,9}(\.\d*)?|\.\d+", text, re.ASCII) or not float(text):
        raise InputError(f"{excerpt(text)} is neither a number above 0, such as 1.0, nor undefined")
    return int(text) if text.isdigit() else float(text)


def _specs(path: str, ce_id: str) -> dict[str, float]:
    """The site's benchmarks, in order. No error quotes the file: it holds the database's password."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(read_text(path))
    except configparser.Error as error:
        raise InputError(f"{path} is not in the form of APEL's client.cfg ({type(error).__name__})") from None
    specs = {}
    number = 1
    while entry := parser.get("spec_updater", f"manual_spec{number}", fallback=None):
        try:
            owner, kind, value = (field.strip() for field in entry.split(",")[:3])
            if owner == ce_id:
                specs[kind.lower()] = float(value)
                if not specs[kind.lower()] > 0:
                    raise ValueError(value)
        except ValueError:
            raise InputError(f"manual_spec{number} in {path} is not of the form CE_ID,TYPE,NUMBER") from None
        number += 1
    return specs
