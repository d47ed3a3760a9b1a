"""The option `locality`: which site holds a job's input."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._children import Failure
from .._classad.names import attribute_name
from .._errors import InputError, option
from .._inputs import words
from .._jobs.job import Job
from .._pool.daemons import Daemon
from .._pool.pool import Pool
from .._programs import run_program
from .backups import needs_tail, tail
from .log_folder import LogFolder
from .marks import held_by_us
from .rewriting import SITE

# The owner's text goes into the lookup's query, so it is kept to the characters of a file's name.
_FILE = re.compile(r"/store/(?:test/xrootd/[\w-]+/+store/)*([\w./+~%@=-]{1,1000}\.root)", re.ASCII)
_PLACEHOLDER = re.compile(r"\bFILE\b")
_TAPE = ("_tape", "_mss", "_buffer", "_export")
_LOOKUPS_AT_ONCE = 8
_LOG_END = 100_000_000


@dataclass(frozen=True)
class Place:
    """`why_not` is for a job that got no site."""

    file: str | None
    site: str | None = None
    why_not: str | None = None


@dataclass(frozen=True)
class Locality:
    input_attribute: str | None
    log_key: str | None
    command: Sequence[str]
    blocked: Sequence[str]
    preferred: Sequence[str]
    prefer_us: bool

    @classmethod
    def from_options(cls, options: Mapping[str, Any], folder: LogFolder | None) -> Locality:
        attribute, key, command = options["input_attribute"], options["log_key"], options["lookup_command"]
        if (attribute is None) == (key is None):
            raise InputError("give one of input_attribute and log_key")
        if key is not None and (folder is None or not key.strip()):
            raise InputError("log_key needs some text to look for, and log_dir")
        if not command or not shutil.which(command[0]):
            raise InputError(
                f"lookup_command: {command[0] if command else 'an empty list'} is no program on the host where the "
                "task runs. Give the program and each of its arguments as items of a list."
            )
        with option("input_attribute"):
            attribute = None if attribute is None else attribute_name(attribute)
        blocked, preferred = (
            [site.removesuffix("_Disk") for site in words(options[name] or [])]
            for name in ("blocked_sites", "preferred_sites")
        )
        return cls(attribute, key and key.strip("\r\n"), command, blocked, preferred, options["prefer_us"])

    def choose(self, listed: Sequence[str]) -> str | None:
        on_disk = [site.removesuffix("_Disk") for site in listed if not site.lower().endswith(_TAPE)]
        usable = [site for site in on_disk if site not in self.blocked]
        preferred = [site for site in self.preferred if site in usable]
        in_the_us = [site for site in usable if self.prefer_us and site.split("_")[1] == "US"]
        return next(iter([*preferred, *in_the_us, *usable]), None)

    def locate(
        self, pool: Pool, schedds: Sequence[Daemon], folder: LogFolder | None, jobs: Sequence[Job]
    ) -> list[Place]:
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
        places = {file: self._place(file, answer) for file, answer in zip(distinct, answers)}
        return [places[file] if file else Place(None, why_not=nothing) for file in files]

    def _place(self, file: str, answer: list[str] | Failure) -> Place:
        if isinstance(answer, Failure):
            return Place(file, why_not=f"no site is known for {file}: {answer.error}")
        site = self.choose(answer)
        seen = ", ".join(answer) or "none"
        return Place(file, site, None if site else f"no usable site has {file}; sites seen: {seen}")

    def _ask(self, file: str, timeout: float) -> list[str]:
        program, *arguments = self.command
        filled = [_PLACEHOLDER.sub(file, argument) for argument in arguments]
        output = run_program([program, *filled, *([file] if filled == arguments else [])], timeout)
        return sites_in(output.decode(errors="replace"))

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
