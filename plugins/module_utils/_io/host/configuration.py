"""A host's configuration as each of its programs would read it, asked of condor_config_val and of no daemon."""

from __future__ import annotations

import graphlib
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..._base.errors import PoolOpsError
from ..._base.programs import Ended, ProgramTimeout
from ..._model.config.knobs import SUBSYSTEMS, Knob, is_template, parse_listing
from .tools import run_tool

# $(NAME), $(NAME:default), $INT(NAME,format) and their kin, but not $$(NAME), $ENV(NAME) or the test $(NAME?)
_REFERENCE = re.compile(r"(?<!\$)\$(?!ENV|RANDOM_)[A-Za-z_]*\( *([\w.]+) *[:,)]")
# condor_config_val -macro fails on this without a third argument, the step, although daemons need none.
_WITHOUT_STEP = re.compile(r"(\$RANDOM_INTEGER\((?:[^(),]|\([^()]*\))*,(?:[^(),]|\([^()]*\))*)\)")
_SEPARATOR = "\x1e"
_PER_CALL = 2000
_TIMEOUT = 15


class BrokenConfiguration(PoolOpsError):
    """No program of HTCondor's could start with it."""


class Reader(NamedTuple):
    """A program that reads the configuration. `name` is that of DAEMON_LIST; each of the others can prefix a knob."""

    name: str
    subsystem: str
    local_name: str = ""

    @classmethod
    def of(cls, subsystem: str) -> Reader:
        return cls(subsystem, subsystem)


TOOL, MASTER = Reader.of("TOOL"), Reader.of("MASTER")


class Configuration:
    """`renamed` maps the paths of a staged copy to those that they stand for."""

    def __init__(self, root: str, renamed: Mapping[str, str] | None = None) -> None:
        self.root = root
        self._renamed = renamed or {}
        self._seen: dict[Reader, Knobs] = {}

    def seen_by(self, reader: Reader) -> Knobs:
        if reader not in self._seen:
            self._seen[reader] = Knobs(self, reader)
        return self._seen[reader]

    @cached_property
    def daemons(self) -> dict[str, Reader]:
        """Those of DAEMON_LIST, by name."""
        knobs = self.seen_by(MASTER)
        names = knobs.value("DAEMON_LIST").upper().replace(",", " ").split()
        readers = {"MASTER": MASTER}
        for name in names:
            program = re.fullmatch(r".*/condor_(\w+)", knobs.value(name))
            subsystem = program[1].upper() if program else name
            given = re.search(r"-local-name +(\S+)", knobs.value(f"{name}_ARGS"))
            readers[name] = Reader(name, subsystem, given[1].upper() if given else "" if name == subsystem else name)
        return readers

    def ask(self, reader: Reader, *arguments: str, more: Mapping[str, str] | None = None) -> tuple[str, str | None]:
        """What condor_config_val prints with `more` knobs, and its complaint if it has one."""
        who = ["-root-config", self.root, "-subsystem", reader.subsystem]
        who += ["-local-name", reader.local_name] if reader.local_name else []
        try:
            done = run_tool("condor_config_val", *who, *arguments, environment=_environment(more), timeout=_TIMEOUT)
        except ProgramTimeout:
            raise BrokenConfiguration(
                f"HTCondor does not finish reading it within {_TIMEOUT} s. Do some macros refer to each other?"
            ) from None
        # Newer versions print ERROR, go on, and end with 0.
        failed = done.code or re.search(r"^ERROR", done.errors, re.MULTILINE)
        return self._real(done.text), self._real(done.complaint) if failed else None

    def run(self, tool: str, *arguments: str, more: Mapping[str, str] | None = None) -> Ended:
        """Another of HTCondor's tools, with this configuration and `more` knobs."""
        environment = {**_environment(more), "CONDOR_CONFIG": self.root}
        return run_tool(tool, *arguments, environment=environment, timeout=_TIMEOUT)

    def _real(self, text: str) -> str:
        for staged, real in self._renamed.items():
            text = text.replace(staged, real)
        return text


def _environment(more: Mapping[str, str] | None) -> dict[str, str]:
    """Our own knobs are not the daemons'."""
    environment = {key: value for key, value in os.environ.items() if not key.upper().startswith("_CONDOR_")}
    return {**environment, **{f"_CONDOR_{name}": value for name, value in (more or {}).items()}}


class Knobs:
    """One reader's knobs, by their names in upper case and without its prefixes."""

    def __init__(self, configuration: Configuration, reader: Reader) -> None:
        self.reader = reader
        self._configuration = configuration
        self._prefixes = [f"{prefix}." for prefix in (reader.local_name, reader.subsystem) if prefix]
        self._expanded: dict[str, str | None] = {}
        # Why a knob cannot be expanded
        self.failures: dict[str, str] = {}
        dump, error = configuration.ask(reader, "-dump")
        if error:
            raise BrokenConfiguration(error)
        # Neither call expands a macro, so neither hangs in a loop.
        names = [name for name in parse_listing(dump) if re.fullmatch(r"[\w.]+", name) and name != "USE"]
        listed: dict[str, Knob] = {}
        for start in range(0, len(names), _PER_CALL):
            listed.update(
                parse_listing(configuration.ask(reader, "-raw", "-info", *names[start : start + _PER_CALL])[0])
            )
        self._listed = listed
        self.knobs = {name: knob for name, knob in listed.items() if not self.prefix_of(name)}
        for prefix in reversed(self._prefixes):
            self.knobs.update({name[len(prefix) :]: knob for name, knob in listed.items() if name.startswith(prefix)})

    @property
    def names(self) -> list[str]:
        """As they are written, with their prefixes."""
        return list(self._listed)

    def prefix_of(self, name: str) -> str | None:
        """SCHEDD for SCHEDD.MAX_JOBS_RUNNING, and nothing for GROUP_QUOTA_physics.hep."""
        prefix, dot, rest = name.upper().partition(".")
        is_prefix = prefix + dot in self._prefixes or prefix in SUBSYSTEMS or rest in self._listed
        return prefix if dot and is_prefix and not prefix.startswith("GROUP_") else None

    def own_name(self, name: str) -> str | None:
        """The name without its prefix, or None if that is another reader's."""
        prefix = self.prefix_of(name)
        if prefix is None:
            return name.upper()
        return name.upper()[len(prefix) + 1 :] if f"{prefix}." in self._prefixes else None

    def raw(self, name: str) -> str:
        """To HTCondor, a knob that is not defined is empty."""
        return self.knobs[name].raw if name in self.knobs else ""

    def value(self, name: str) -> str:
        return self.values([name]).get(name, "")

    def values(self, names: Iterable[str]) -> dict[str, str]:
        """With their macros expanded. Those for which that fails are left out, and named in `failures`."""
        names = list(names)
        new = []
        for name in (name for name in sorted(names) if name not in self._expanded):
            self._expanded[name] = None if "$" in self.raw(name) else self.raw(name)
            if name in self._looping:
                self.failures[name] = f"its macros form a loop: {' -> '.join(self._looping[name])}"
            elif "$" in self.raw(name):
                new.append(name)
        for start in range(0, len(new), _PER_CALL):
            self._expand(new[start : start + _PER_CALL])
        return {name: value for name in names if (value := self._expanded[name]) is not None}

    def _expand(self, names: Sequence[str]) -> None:
        answers, error = self._macros([f"$({name})" for name in names])
        if not error:
            self._expanded.update(zip(names, answers))
        elif len(names) == 1:
            self.failures[names[0]] = re.sub(r'^ERROR "(.*?)!?" at line .*', r"\1", error)
        else:
            self._expand(names[: len(names) // 2])
            self._expand(names[len(names) // 2 :])

    def results(self, names: Sequence[str]) -> dict[str, str | None]:
        """What each evaluates to as a ClassAd expression in an empty ad: None if it is none, and `error` for text."""
        found: dict[str, str | None] = {}
        for start in range(0, len(names), _PER_CALL):
            some = names[start : start + _PER_CALL]
            # $EVAL gives back what it cannot parse. Brackets in the first probe would mend `a) || (b`.
            forms = ("true || $({0})", "isString($({0})) ? error : ($({0}))")
            texts = [form.format(name) for name in some for form in forms]
            probes = {f"POOLOPS_PROBE_{number}": text for number, text in enumerate(texts)}
            answers, error = self._macros([f"$EVAL({probe})" for probe in probes], probes)
            if error:
                raise BrokenConfiguration(error)
            for name, parsed, result in zip(some, answers[::2], answers[1::2]):
                found[name] = None if parsed.startswith("true ||") else result
        return found

    def _macros(self, texts: Sequence[str], more: Mapping[str, str] | None = None) -> tuple[list[str], str | None]:
        stepped = {
            knob.name: _WITHOUT_STEP.sub(r"\1,1)", knob.raw)
            for knob in self.knobs.values()
            if "$RANDOM_INTEGER" in knob.raw
        }
        printed, error = self._configuration.ask(
            self.reader, "-macro", *(_SEPARATOR + text for text in texts), more={**stepped, **(more or {})}
        )
        return [answer.strip() for answer in printed.split(_SEPARATOR)[1:]], error

    @cached_property
    def references(self) -> dict[str, set[str]]:
        """The knobs that each knob's macros name. Those in a transform are the transform's own."""
        return {
            name: {found.upper() for found in _REFERENCE.findall(knob.raw)}
            for name, knob in self.knobs.items()
            if "$" in knob.raw and not is_template(name)
        }

    def with_dependents(self, names: Collection[str]) -> set[str]:
        """These knobs, and all whose values are built from them."""
        found, latest = set(names), set(names)
        while latest:
            latest = {name for name, used in self.references.items() if not used.isdisjoint(latest)} - found
            found |= latest
        return found

    @cached_property
    def _looping(self) -> dict[str, list[str]]:
        """For each knob whose expansion would never end, the loop that it runs into."""
        looping: dict[str, list[str]] = {}
        while True:
            rest = {name: sorted(used) for name, used in self.references.items() if name not in looping}
            try:
                graphlib.TopologicalSorter(rest).prepare()
            except graphlib.CycleError as error:
                loop = error.args[1][::-1]
                looping = {**dict.fromkeys(self.with_dependents(loop), loop), **looping}
            else:
                return looping
