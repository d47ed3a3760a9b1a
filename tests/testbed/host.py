"""A throwaway Debian host with systemd and a one-machine HTCondor pool, in namespaces of its own. Needs root."""

import contextlib
import errno
import os
import shutil
import signal
import subprocess
from pathlib import Path

from . import shortcuts
from .pool import wait_for
from .programs import CHECKOUT, TestbedError, Throwaway, cached, condor_suite, debian, ends_with_us, run

_PACKAGES = "condor,systemd,systemd-sysv,dbus,python3,python3-venv"
_CONNECTION = str(Path(__file__).with_name("connection_plugins"))


def _install(folder):
    folder.mkdir()
    debian(condor_suite(), folder / "root", "--variant=apt", f"--include={_PACKAGES}")
    run("sh", CHECKOUT / "tools/unpack_debs.sh", folder / "tools", "systemd-container", "libsystemd-shared")


class Host(Throwaway):
    """A reboot from inside starts it again, with its files."""

    def __init__(self, name):
        if os.getuid():
            raise TestbedError("a host with systemd needs root")
        self.name = name
        self._installed = cached(f"host-{condor_suite()}", _install)
        self._process = None

    def _stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            wait_for(self._remove_cgroup, f"the processes of {self.name} to end")

    def _remove_cgroup(self):
        try:
            for group, _, _ in os.walk((self.folder / "cgroup").read_text().strip(), topdown=False):
                os.rmdir(group)
        except OSError as error:
            return error.errno != errno.EBUSY
        return True

    def _set_up(self):
        for name in ("upper/etc/condor/config.d", "work", "root"):
            (self.folder / name).mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("host.conf"), self.folder / "upper/etc/condor/config.d/90-test.conf")
        if shortcuts.are_taken():
            (self.folder / "upper/srv/shortcuts").mkdir(parents=True)
            shutil.copy(shortcuts.FOLDER / "sitecustomize.py", self.folder / "upper/srv/shortcuts")
        (self.folder / "upper/etc/hostname").write_text(self.name)
        (self.folder / "upper/etc/hosts").write_text(f"127.0.0.1 localhost node.pool.test {self.name}\n")
        (self.folder / "upper/etc/resolv.conf").touch()
        tools = self._installed / "tools"
        libraries = ":".join(str(path.parent) for path in tools.rglob("libsystemd-shared-*.so"))
        # Its own PID namespace: when that ends, so does everything in the host.
        command = [
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
            "sh",
            Path(__file__).with_name("boot.sh"),
        ]
        with (self.folder / "console").open("w") as console:
            self._process = subprocess.Popen(
                [*command, self._installed / "root", self.name],
                cwd=self.folder,
                env={"PATH": f"{tools}/usr/bin:/usr/sbin:/usr/bin:/sbin:/bin", "NSPAWN_LIBRARIES": libraries},
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                start_new_session=True,
                preexec_fn=ends_with_us(signal.SIGKILL),
            )
        wait_for(self._is_up, f"{self.name} to boot")
        self("useradd --create-home alice")

    def _is_up(self):
        if self._process.poll() is not None:
            raise TestbedError(f"{self.name} did not boot:\n{(self.folder / 'console').read_text()[-2000:]}")
        with contextlib.suppress(TestbedError):
            return self("timeout 5 condor_q > /dev/null && timeout 5 condor_status -af Name")
        return False

    def __call__(self, script, user="root", **options):
        """Run a shell script inside."""
        enter = ["sh", Path(__file__).with_name("enter.sh"), self._process.pid]
        return run(*enter, "runuser", "-u", user, "--", "sh", "-c", f"cd; {script}", **options)

    def submit(self, seconds):
        description = f"executable = /bin/sleep\narguments = {seconds}\nlog = jobs.log\nqueue\n"
        return int(self("condor_submit -terse -", user="alice", input=description).split(".")[0])

    def variables(self):
        """For an inventory, together with the environment of `connection_settings`."""
        return {
            "ansible_connection": "testbed",
            "ansible_become": False,
            "ansible_host": self._process.pid,
            "ansible_python_interpreter": "/usr/bin/python3",
        }


def connection_settings():
    return {"ANSIBLE_CONNECTION_PLUGINS": _CONNECTION, "ANSIBLE_PIPELINING": "true"}
