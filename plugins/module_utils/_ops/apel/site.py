"""The CE's settings: from the options, else from HTCondor's configuration, else the documented defaults."""

from __future__ import annotations

import configparser
import glob
import os
import re
import socket
from collections.abc import Mapping
from dataclasses import dataclass

from ..._base.errors import InputError, about_option, excerpt, spelled
from ..._io.history.files import read_text
from ..._io.host.tools import knob
from .group_map import GroupMap
from .options import ApelRequest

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
        raise InputError(f"{spelled(name)}: {excerpt(value)} has characters that cannot stand in a record")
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
