"""The files in HTCondor's configuration that keep GPUs or schedds closed. Stored formats: see docs/formats.md."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping

from ..._base.errors import PoolOpsError
from ..._model.closed_parts import gpu_attributes
from ..._model.slot import CLOSED, CLOSED_AT, CLOSED_BY, REASON, Closing
from .closing_file import setting

GPUS_FILE, SCHEDD_FILE = "zzzz-poolops-gpus.conf", "zzzz-poolops-schedd.conf"
OFFLINE, REQUIREMENTS = "OFFLINE_MACHINE_RESOURCE_GPUS", "SUBMIT_REQUIREMENT_NAMES"
# The schedd also tests each job that DAGMan submits, and each that a factory makes. A new factory is tested once
# before its first job, and only then has JobFactoryId.
_ADMITTED = (
    "TARGET.DAGManJobId isnt undefined "
    "|| (TARGET.JobMaterializeDigestFile isnt undefined && TARGET.JobFactoryId is undefined)"
)


def gpus_text(closed: Mapping[str, Closing], overrides: Iterable[str]) -> str:
    """`overrides` are the site's knobs with a daemon's prefix, which would beat the plain ones."""
    attributes = gpu_attributes(closed)
    facts = {gpu: _facts(closing) for gpu, closing in closed.items()}
    lines = [
        "# Written by poolops.htcondor.node; state: open with gpus takes a GPU off the list.",
        f"# {json.dumps({'v': 1, 'gpus': facts})}",
        *(f"{name} = {setting(value)}" for name, value in attributes.items()),
        *_added("STARTD_ATTRS", attributes, overrides),
        *_added(OFFLINE, closed, overrides),
    ]
    return "\n".join(lines) + "\n"


def gpus_in(text: str | None, path: str) -> dict[str, Closing]:
    try:
        stored = json.loads(re.findall(r"^# (\{.*)$", text, re.MULTILINE)[0])["gpus"] if text else {}
        return {gpu: Closing(str(one["reason"]), str(one["by"]), int(one["at"])) for gpu, one in stored.items()}
    except (ValueError, TypeError, LookupError, AttributeError):
        raise PoolOpsError(f"{path} no longer says which GPUs are closed. Remove it, and close them again.") from None


def schedd_text(closing: Closing, overrides: Iterable[str]) -> str:
    values = {REASON: closing.reason, CLOSED_BY: closing.by, CLOSED_AT: closing.at}
    attributes = {CLOSED: "True", **{name: setting(value) for name, value in values.items() if value is not None}}
    # A host may have a startd too, whose closing has knobs of the same names.
    lines = [
        "# Written by poolops.htcondor.schedd; state: open removes it.",
        f"# {json.dumps({'v': 1, **_facts(closing)})}",
        *(f"SCHEDD.{name} = {value}" for name, value in attributes.items()),
        *_added("SCHEDD_ATTRS", attributes, overrides),
        f"SUBMIT_REQUIREMENT_{CLOSED} = {_ADMITTED}",
        f"SUBMIT_REQUIREMENT_{CLOSED}_REASON = {setting(f'This schedd takes no new jobs: {closing.reason}')}",
        *_added(REQUIREMENTS, [CLOSED], overrides),
    ]
    return "\n".join(lines) + "\n"


def _facts(closing: Closing) -> dict[str, object]:
    return {"reason": closing.reason, "by": closing.by, "at": closing.at}


def _added(knob: str, words: Iterable[str], overrides: Iterable[str]) -> list[str]:
    names = sorted({knob, *(name for name in overrides if name.endswith(f".{knob}"))})
    return [f"{name} = $({name}) {' '.join(words)}" for name in names]
