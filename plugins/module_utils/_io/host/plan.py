"""What a new text of a file would do to this host, found out before the file is touched."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from ..._base.errors import PoolOpsError
from ..._model.config.knobs import Knob, is_read_at_start, is_template
from .configuration import MASTER, TOOL, BrokenConfiguration, Configuration, Knobs, Reader
from .faults import faults
from .folder import ConfigFile
from .master import LocalDaemon, Master

# A new one of these reads the files for each job, without any reconfig.
_HELPERS = {"SCHEDD": "SHADOW", "STARTD": "STARTER"}
_MOST_FAULTS = 10


class Plan:
    """`earlier` are the texts that the daemons may have read last. `named` are the knobs that the user gave.

    `typed` are those of them that were given one by one, and not in a site's own file.
    """

    def __init__(
        self,
        file: ConfigFile,
        text: str | None,
        earlier: Iterable[str | None],
        named: Collection[str] = (),
        typed: Collection[str] = (),
    ) -> None:
        self.file, self.text = file, text
        self.staged = file.staged(text)
        self._earlier = set(earlier) - {text}
        self._named, self._typed = named, typed
        self._touched: dict[Reader, set[str]] = {}

    @cached_property
    def readers(self) -> list[Reader]:
        """This host's programs, and any other for which the file has a knob."""
        daemons = list(self.staged.daemons.values())
        helpers = [_HELPERS[daemon.subsystem] for daemon in daemons if daemon.subsystem in _HELPERS]
        covered = {name for daemon in daemons for name in (daemon.subsystem, daemon.local_name)}
        prefixes = filter(None, map(self.staged.seen_by(TOOL).prefix_of, self._named))
        others = [name for name in [*helpers, "TOOL", *prefixes] if name not in covered]
        return [*daemons, *map(Reader.of, dict.fromkeys(others))]

    def knobs_of(self, daemon: str) -> Knobs:
        """The master adds SHARED_PORT to DAEMON_LIST by itself."""
        return self.staged.seen_by(self.staged.daemons.get(daemon, Reader.of(daemon)))

    @cached_property
    def before(self) -> list[Configuration]:
        """No daemon can have read a broken text, so in its place we take none."""
        found = []
        for text in self._earlier:
            found += [staged for staged in map(self.file.staged, [text, None]) if is_readable(staged)][:1]
        return found

    @property
    def dropped(self) -> set[str]:
        """The daemons that leave DAEMON_LIST."""
        return {name for before in self.before for name in before.daemons} - self.staged.daemons.keys()

    @property
    def added(self) -> set[str]:
        return {name for before in self.before for name in self.staged.daemons.keys() - before.daemons.keys()}

    def touched(self, knobs: Knobs) -> set[str]:
        """The knobs that the file sets, or did set."""
        if knobs.reader not in self._touched:
            names = {name for name, knob in knobs.knobs.items() if knob.file == self.file.path}
            names.update(filter(None, map(knobs.own_name, self._named)))
            for old in (before.seen_by(knobs.reader) for before in self.before):
                differing = {name for name in {*old.knobs, *knobs.knobs} if old.raw(name) != knobs.raw(name)}
                # Such as PID, which differs between any two calls
                names |= {name for name in differing if not _is_detected(knobs.knobs.get(name))}
            self._touched[knobs.reader] = names
        return self._touched[knobs.reader]

    def start_knobs(self, daemon: str) -> list[str]:
        """Those that the file bears on, and that the daemon reads only when it starts."""
        knobs = self.knobs_of(daemon)
        affected = knobs.with_dependents(self.touched(knobs))
        return [
            name for name in affected if is_read_at_start(name, knobs.knobs.get(name), daemon, knobs.reader.subsystem)
        ]

    def questions(self, daemon: str) -> list[str]:
        """The knobs to read from the daemon. It expands what it is asked for, and could hang or end over that."""
        knobs = self.knobs_of(daemon)
        names = sorted(name for name in {*self.touched(knobs), *self.start_knobs(daemon)} if not is_template(name))
        for configuration in (self.staged, *self.before):
            names = list(configuration.seen_by(knobs.reader).values(names))
        return names

    def lagging(self, daemon: str, live: Mapping[str, Knob]) -> list[str]:
        """The knobs whose staged value the daemon does not have, although a reconfig would give it that."""
        knobs = self.knobs_of(daemon)
        return [
            name
            for name in self.touched(knobs).intersection(self.questions(daemon))
            if (live[name].raw if name in live else "") != knobs.raw(name)
            and not (name in live and live[name].is_from_outside)
        ]

    def spared(self, knobs: Knobs) -> set[str]:
        """The knobs of the file that were not typed now. What no daemon ends over is no reason to refuse them."""
        typed = set(map(knobs.own_name, self._typed))
        return {name for name, knob in knobs.knobs.items() if knob.file == self.file.path and name not in typed}

    def require_sound(self) -> list[str]:
        """An error for a fault that the file has or brings about. Returns those of the knobs that are spared."""
        try:
            self.staged.seen_by(MASTER)
            if self.text is not None:
                self.file.require_read_once(self.text)
            found: dict[str, None] = {}
            grave: dict[str, None] = {}
            for knobs in map(self.staged.seen_by, self.readers):
                affected = knobs.with_dependents(self.touched(knobs))
                faulty, spared = faults(knobs, affected), self.spared(knobs)
                found.update(dict.fromkeys(faulty.values()))
                if not spared.isdisjoint(faulty):
                    faulty = faults(knobs, faulty, spared)
                grave.update(dict.fromkeys(faulty.values()))
        except BrokenConfiguration as error:
            raise PoolOpsError(
                f"HTCondor could not read the configuration: {error}{self._quoted(str(error))}"
            ) from None
        refuse(list(grave))
        return list(found)

    def _quoted(self, error: str) -> str:
        """The user has not seen the file, so its line's number says little."""
        for number, line in enumerate((self.text or "").splitlines(), 1):
            if f"Line {number} while reading config source {self.file.path}" in error:
                return f" That line would be: {line[:200]}"
        return ""


def _is_detected(knob: Knob | None) -> bool:
    return knob is not None and knob.source.startswith("<Detected>")


def is_readable(configuration: Configuration) -> bool:
    try:
        configuration.seen_by(MASTER)
    except BrokenConfiguration:
        return False
    return True


def waiting_faults(master: Master, daemon: LocalDaemon, knobs: Knobs, spared: Collection[str] = ()) -> list[str]:
    """Bad values in any file that the daemon has not read yet, and would at a reconfig or restart."""
    found = faults(knobs, [name for name, knob in knobs.knobs.items() if not knob.is_built_in], spared)
    values = knobs.values(found)
    live = master.knobs(daemon, values) if values else {}
    return [found[name] for name, value in values.items() if name not in live or live[name].value != value]


def refuse(reasons: Collection[str], advice: str = "") -> None:
    if reasons:
        more = f" And {len(reasons) - _MOST_FAULTS} more." if len(reasons) > _MOST_FAULTS else ""
        raise PoolOpsError(" ".join(list(reasons)[:_MOST_FAULTS]) + more + (f" {advice}" if advice else ""))
