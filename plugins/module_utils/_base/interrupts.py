"""How the command and the watcher are stopped."""

from __future__ import annotations

import os
import signal
import sys
import threading


def hear_interrupts() -> None:
    """From now on SIGTERM raises KeyboardInterrupt as Ctrl-C does, and neither is lost.

    A SIGINT that is ignored stays so: a script's background jobs must outlive a Ctrl-C that is meant for another.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _interrupt_again


def is_an_interrupt(error: BaseException) -> bool:
    """Before 3.12, Python wraps one that arrives while a class is being made, as happens during any import."""
    return isinstance(error, KeyboardInterrupt) or isinstance(error.__cause__, KeyboardInterrupt)


def _interrupt_again(lost: sys.UnraisableHookArgs) -> None:
    """Python drops an interrupt that arrives in a finalizer, as one can during any import."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGTERM)).start()
    else:
        sys.__unraisablehook__(lost)
