"""How a run ended, in words: exit codes, signals, and the codes of evictions."""

from __future__ import annotations

# The numbers are those of Linux, whichever system asks.
_SIGNALS = {
    1: ("SIGHUP", "its terminal or parent went away"),
    2: ("SIGINT", "it was interrupted"),
    3: ("SIGQUIT", "it was told to quit"),
    4: ("SIGILL", "it used an instruction that this CPU lacks"),
    6: ("SIGABRT", "it aborted itself, as after a failed assertion"),
    7: ("SIGBUS", "a bus error, often from a mapped file that has shrunk or a full /dev/shm"),
    8: ("SIGFPE", "an arithmetic error, such as a division by zero"),
    9: ("SIGKILL", "it was killed, often by the kernel for want of memory"),
    11: ("SIGSEGV", "a segmentation fault"),
    13: ("SIGPIPE", "it wrote to a pipe that nothing reads"),
    14: ("SIGALRM", "a timer ran out"),
    15: ("SIGTERM", "it was told to end"),
    24: ("SIGXCPU", "it passed a limit on CPU time"),
    25: ("SIGXFSZ", "it passed a limit on the size of a file"),
}
SIGKILL = 9
# A shell exits with this plus the signal that killed its command.
_BY_A_SIGNAL = 128
_EXIT_CODES = {
    124: "the command timeout gives that when its time is up",
    125: "container runtimes give that when they cannot start the container",
    126: "a shell gives that for a command that is not executable",
    127: "a shell gives that for a command or library that is not found",
    255: "Apptainer, ssh and exit(-1) give that",
}
# By VacateReasonCode. Before version 24, most evictions have 1005, which tells nothing.
PREEMPT = 1011
_EVICTIONS = {
    1000: "its own periodic_vacate",
    1001: "the schedd's SYSTEM_PERIODIC_VACATE",
    1002: "an error in its shadow",
    1004: "condor_vacate_job",
    1007: "an error in the starter",
    1008: "a lost connection to the machine",
    1009: "the end of its claim",
    1010: "condor_vacate",
    PREEMPT: "the machine's PREEMPT policy",
    1012: "an error in the startd",
    1013: "a shutdown of the startd",
    1014: "a drain of the machine",
    1016: "the machine going to sleep",
    1017: "the release of its claim",
    1018: "a job that the machine's RANK prefers",
    1019: "a user with a better priority",
    1021: "an error of its container",
    1022: "its schedd",
    1024: "an error in its scratch directory",
    1025: "its own checkpoint",
}


def exit_in_words(code: int | None, signal: int | None, explained: bool = True) -> str:
    """As in "exit code 127 (a shell gives that for ...)" or "signal 11 (SIGSEGV: a segmentation fault)"."""
    if signal is not None:
        name, meaning = _SIGNALS.get(signal, ("", ""))
        return f"signal {signal}" + (f" ({name}: {meaning})" if name and explained else f" ({name})" if name else "")
    if code is None:
        return "an unknown exit code"
    meaning = _EXIT_CODES.get(code, "")
    if code - _BY_A_SIGNAL in _SIGNALS:
        meaning = "a shell gives that after {}: {}".format(*_SIGNALS[code - _BY_A_SIGNAL])
    return f"exit code {code}" + (f" ({meaning})" if meaning and explained else "")


def was_killed(code: int | None, signal: int | None) -> bool:
    return signal == SIGKILL or code == _BY_A_SIGNAL + SIGKILL


def evicted_by(code: int | None) -> str | None:
    return _EVICTIONS.get(code or 0)
