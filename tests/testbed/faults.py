"""Causing faults on a pool's real daemons, and mending them afterwards."""

import contextlib
import os
import signal
import socket

from .pool import wait_for
from .programs import TestbedError

# For Pool(config=...): a daemon that is killed stays dead, and condor_on starts it at once.
STAYS_DEAD = "MASTER_BACKOFF_CONSTANT = 3000\nMASTER_BACKOFF_CEILING = 3000\n"
MASTER = 'MyType == "DaemonMaster"'


def ads(pool, constraint, *attributes):
    return pool.tool("condor_status", "-any", "-constraint", constraint, "-af", *attributes).splitlines()


def listens(address):
    with contextlib.suppress(ConnectionRefusedError), socket.create_connection(tuple(address.split(":"))):
        return True
    return False


@contextlib.contextmanager
def settings(pool, text):
    """Daemons that start meanwhile read these settings."""
    path = pool.folder / "config.d/fault"
    path.write_text(text)
    path.chmod(0o644)
    try:
        yield
    finally:
        path.unlink()


@contextlib.contextmanager
def reconfigured(pool, pid, text):
    try:
        with settings(pool, text):
            os.kill(pid, signal.SIGHUP)
            yield
    finally:
        os.kill(pid, signal.SIGHUP)


@contextlib.contextmanager
def frozen(pool, program):
    [pid] = pool.descendants(program)
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def kill(pool, daemon, pid, how=signal.SIGKILL):
    """`daemon` is its name in DAEMON_LIST. Returns once the master has told the collectors."""
    os.kill(pid, how)
    pool.wait_for_ad("-any", f"{MASTER} && {daemon}_StartTime == 0")


def start(pool, daemon, ad):
    """Returns once an ad that satisfies the constraint comes from the new process."""
    pool.tool("condor_on", "-daemon", daemon)

    def started():
        with contextlib.suppress(TestbedError):
            return int(ads(pool, MASTER, f"{daemon}_StartTime")[0])

    when = wait_for(started, f"{daemon} to start")
    pool.wait_for_ad("-any", f"{MASTER} && {daemon}_StartTime == {when}")
    pool.wait_for_ad("-any", f"{ad} && DaemonStartTime >= {when}")


@contextlib.contextmanager
def no_matches(pool):
    """The negotiator runs and answers, and begins no cycle."""
    [pid] = pool.descendants("condor_negotiat")
    with settings(pool, "NEGOTIATOR_CYCLE_DELAY = 3600\n"):
        os.kill(pid, signal.SIGHUP)
        wait_for(lambda: "3600" in pool.tool("condor_config_val", "-negotiator", "NEGOTIATOR_CYCLE_DELAY"), "a pause")
        yield
    # No reconfiguration shortens the delay that it has begun.
    os.kill(pid, signal.SIGTERM)

    def is_back():
        pool.tool("condor_on", "-daemon", "NEGOTIATOR")
        return set(pool.descendants("condor_negotiat")) - {pid}

    wait_for(is_back, "a new negotiator")
