"""The option `locality`: which site holds a job's input."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...._base.errors import InputError
from ...._base.failures import Failure
from ...._base.programs import run_program
from ...._declare.kinds import Flag, Names, Text
from ...._declare.options import option
from ...._io.pool.daemons import Daemon
from ...._io.pool.pool import Pool
from ...._model.classad.kinds import Attribute
from ...._services.write.job import Job
from ...._services.write.marks import held_by_us
from .backups import LogFolder, needs_tail, tail
from .rewriting import SITE

# The owner's text goes into the lookup's query, so it is kept to the characters of a file's name.
_FILE = re.compile(r"/store/(?:test/xrootd/[\w-]+/+store/)*([\w./+~%@=-]{1,1000}\.root)", re.ASCII)
_PLACEHOLDER = re.compile(r"\bFILE\b")
_TAPE = ("_tape", "_mss", "_buffer", "_export")
_LOOKUPS_AT_ONCE = 8
_LOG_END = 100_000_000


@dataclass(frozen=True)
class InputLocation:
    """`why_not` is for a job that got no site."""

    file: str | None
    site: str | None = None
    why_not: str | None = None


def _program(command: object) -> list[str]:
    """As Ansible does with a list, text is split at its commas. An argument may hold spaces."""
    given = [str(word) for word in (command if isinstance(command, list) else str(command).split(","))]
    if not given or not shutil.which(given[0]):
        raise InputError(
            f"{given[0] if given else 'an empty list'} is no program on the host where the task runs. "
            "Give the program and each of its arguments as items of a list."
        )
    return given


_Sites = Names.then(lambda sites: [site.removesuffix("_Disk") for site in sites])


@dataclass(frozen=True)
class Locality:
    input_attribute: str | None = option(
        Attribute, doc="The attribute whose comma-separated list begins with the job's C(/store/) file."
    )
    log_key: str | None = option(
        Text.then(lambda text: text.strip("\r\n")),
        doc="Instead of O(locality.input_attribute), take the file from the last line with this text in the job's "
        "output (its last 100 MB). Needs O(log_dir).",
    )
    lookup_command: Sequence[str] = option(
        replace(Names, parse=_program),
        ["dasgoclient", "-query", "site file=FILE"],
        doc=[
            "A program and its arguments, run without a shell, once for each distinct file, eight at a time, each "
            "within O(timeout). The word C(FILE) stands for the file; without that word the file is appended.",
            "Only lines that hold nothing but site names count, and only if it succeeds.",
        ],
    )
    blocked_sites: Sequence[str] = option(_Sites, absent=(), doc="Sites that are never taken.")
    preferred_sites: Sequence[str] = option(_Sites, absent=(), doc="Sites that are taken first, in this order.")
    prefer_us: bool = option(
        Flag, False, doc="After O(locality.preferred_sites), take sites in the US before the others."
    )

    def __post_init__(self) -> None:
        if (self.input_attribute is None) == (self.log_key is None):
            raise InputError("give one of input_attribute and log_key")
        if self.log_key is not None and not self.log_key.strip():
            raise InputError("log_key needs some text to look for, and log_dir")

    def choose(self, listed: Sequence[str]) -> str | None:
        on_disk = [site.removesuffix("_Disk") for site in listed if not site.lower().endswith(_TAPE)]
        usable = [site for site in on_disk if site not in self.blocked_sites]
        preferred = [site for site in self.preferred_sites if site in usable]
        in_the_us = [site for site in usable if self.prefer_us and site.split("_")[1] == "US"]
        return next(iter([*preferred, *in_the_us, *usable]), None)

    def locate(
        self, pool: Pool, schedds: Sequence[Daemon], folder: LogFolder | None, jobs: Sequence[Job]
    ) -> list[InputLocation]:
        if self.input_attribute is not None:
            files = [input_file(_first(job.values[self.input_attribute])) for job in jobs]
            nothing = f"its {self.input_attribute} does not begin with a /store/ file"
        else:
            files = self._from_output(pool, schedds, folder, jobs) if folder else []
            nothing = f"its output names no /store/ file on the last line with {self.log_key!r}"
        distinct = sorted({file for file in files if file})
        answers = pool.run([partial(self._ask, file, pool.options.timeout) for file in distinct], _LOOKUPS_AT_ONCE)
        failures = [answer.error for answer in answers if isinstance(answer, Failure)]
        if failures:
            pool.warnings.append(f"The lookup failed for {len(failures)} of {len(distinct)} files: {failures[0]}")
        locations = {file: self._location(file, answer) for file, answer in zip(distinct, answers)}
        return [locations[file] if file else InputLocation(None, why_not=nothing) for file in files]

    def _location(self, file: str, answer: list[str] | Failure) -> InputLocation:
        if isinstance(answer, Failure):
            return InputLocation(file, why_not=f"no site is known for {file}: {answer.error}")
        site = self.choose(answer)
        seen = ", ".join(answer) or "none"
        return InputLocation(file, site, None if site else f"no usable site has {file}; sites seen: {seen}")

    def _ask(self, file: str, timeout: float) -> list[str]:
        program, *arguments = self.lookup_command
        filled = [_PLACEHOLDER.sub(file, argument) for argument in arguments]
        ended = run_program([program, *filled, *([file] if filled == arguments else [])], timeout)
        return sites_in(ended.checked().text)

    def _from_output(
        self, pool: Pool, schedds: Sequence[Daemon], folder: LogFolder, jobs: Sequence[Job]
    ) -> list[str | None]:
        """The output of a run that is stopped by us comes first; what lies in the folder is of an earlier one."""
        running = [job for job in jobs if needs_tail(folder, job) and folder.name(job) is not None]
        tails = pool.run([partial(lambda job: self._in_output(tail(pool, schedds, job)), job) for job in running])
        current = {(job.schedd, job.id): file for job, file in zip(running, tails) if isinstance(file, str)}
        return [
            current.get((job.schedd, job.id))
            or self._in_file(folder.last_backup(job) if held_by_us(job) else None)
            or self._in_file(folder.output(job))
            for job in jobs
        ]

    def _in_file(self, path: Path | None) -> str | None:
        if path is None:
            return None
        try:
            with path.open("rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _LOG_END))
                return self._in_output(file.read())
        except OSError:
            return None

    def _in_output(self, output: bytes) -> str | None:
        at = output.rfind(str(self.log_key).encode())
        if at < 0:
            return None
        start, end = output.rfind(b"\n", 0, at) + 1, output.find(b"\n", at)
        return input_file(output[start : end if end >= 0 else None].decode(errors="replace"))


def input_file(text: str) -> str | None:
    match = _FILE.search(text)
    return match and f"/store/{match[1]}"


def sites_in(output: str) -> list[str]:
    """A line counts only if it holds nothing but sites: a warning may name one too."""
    lines = [re.findall(r"[^\s,\"']+", line) for line in output.splitlines()]
    return list(dict.fromkeys(site for line in lines if all(map(SITE.fullmatch, line)) for site in line))


def _first(files: object) -> str:
    return str(files[0] if isinstance(files, list) and files else files).split(",")[0]
