"""Running poolops watch as systemd would."""

import contextlib
import os
import signal
import socket
import subprocess

from .ansible import BIN


@contextlib.contextmanager
def watching(journal, folder, *flags, stdout=None, **variables):
    """The watcher, once it has told systemd that it is ready."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, (folder / "errors").open("a") as errors:
        address = os.urandom(8).hex()
        systemd.bind(f"\0{address}")
        systemd.settimeout(60)
        command = [
            BIN / "poolops",
            "watch",
            "--journal",
            journal,
            "--state-dir",
            folder / "state",
            "--format=none",
            *flags,
        ]
        with subprocess.Popen(
            command,
            env={"NOTIFY_SOCKET": f"@{address}", **variables},
            stdout=stdout,
            stderr=errors,
        ) as process:
            try:
                assert systemd.recv(100) == b"READY=1"
                yield process
            finally:
                process.send_signal(signal.SIGINT)
