"""More execution points for a Pool. Each has a master and a configuration of its own, as on a host of its own."""

import shlex
import signal
import subprocess
import sys

from .pool import DOMAIN
from .programs import ends_with_us


class ExecutionPoint:
    def __init__(self, pool, name, config=""):
        self._extra_config = config
        self.name, self.machine = name, f"{name}.{DOMAIN}"
        self._pool, self.folder = pool, pool.folder / name
        self.config_d = self.folder / "config.d"
        self._config = self.folder / "condor_config"

    def __enter__(self):
        pool = self._pool
        for name in ("", "log", "spool", "execute", "lock", "config.d"):
            (self.folder / name).mkdir(mode=0o755)
        own = {
            "LOCAL_DIR": self.folder,
            "DAEMON_LIST": "MASTER STARTD",
            "NETWORK_HOSTNAME": self.machine,
            "NUM_CPUS": 4,
            # It would take the collectors, which have its address, for children of its own master.
            "SEC_USE_FAMILY_SESSION": False,
            "SEC_TOKEN_DIRECTORY": pool.folder / "tokens-condor",
            "SEC_TOKEN_SYSTEM_DIRECTORY": pool.folder / "tokens-condor",
            "SEC_TOKEN_POOL_SIGNING_KEY_FILE": pool.folder / "keys/POOL",
            "SEC_PASSWORD_DIRECTORY": pool.folder / "keys",
        }
        lines = "".join(f"{knob} = {value}\n" for knob, value in own.items())
        self._config.write_text(pool.config.read_text() + lines + self._extra_config)
        self._config.chmod(0o644)
        pool.hand_over(self.folder, *self.folder.iterdir())
        self._master = subprocess.Popen(
            [pool.program("condor_master"), "-f"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=ends_with_us(signal.SIGQUIT),
            **pool.process_options(CONDOR_CONFIG=str(self._config)),
        )
        return self

    def __exit__(self, *_):
        self._master.send_signal(signal.SIGQUIT)
        self._master.wait(60)

    def settings(self):
        """The environment of an administrator on this host."""
        return {**self._pool.client_settings(), "CONDOR_CONFIG": str(self._config)}

    def variables(self):
        """For an inventory. Its Python sets the host's environment."""
        python = self.folder / "python"
        words = ["env", *(f"{name}={value}" for name, value in self.settings().items()), sys.executable]
        python.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        python.chmod(0o755)
        return {"ansible_connection": "local", "ansible_become": False, "ansible_python_interpreter": str(python)}
