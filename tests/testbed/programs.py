"""Find HTCondor's programs: on PATH, else Debian's packages unpacked into a cache. Needs no root."""

import ctypes
import fcntl
import functools
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PR_SET_PDEATHSIG = 1
STABLE = "trixie"
KEYRING = "usr/share/keyrings/debian-archive-keyring.gpg"


class TestbedError(Exception):
    """A server or a program that the test bed needs is not to be had."""

    __test__ = False


class Throwaway:
    """Servers in a temporary `folder`, for use in a `with`. They are stopped also if they fail to start."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="poolops-"))
        try:
            self._set_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._stop()
        shutil.rmtree(self.folder, ignore_errors=True)


def run(*command, **options):
    """Return the command's output, or raise with everything that it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="surrogateescape", check=False, **options)
    if done.returncode:
        raise TestbedError(f"{' '.join(words)} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def cache_dir():
    # Not under the home folder: root's is closed to the unprivileged user that runs the daemons.
    cache = Path(os.environ.get("POOLOPS_TESTBED_CACHE") or f"/var/tmp/poolops-testbed-{os.getuid()}")
    cache.mkdir(parents=True, exist_ok=True)
    if cache.stat().st_uid != os.getuid():
        raise TestbedError(f"{cache} belongs to another user; set POOLOPS_TESTBED_CACHE to a folder of your own")
    cache.chmod(0o755)
    return cache


def cached(name, make):
    """A folder of the cache, which `make(folder)` fills if it is not complete."""
    folder = cache_dir() / name
    with (cache_dir() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            print(f"Installing {name} into {folder} (once, within a minute)", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            (folder / "complete").touch()
    return folder


def conda_environment(name, packages):
    def install(folder):
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if not conda:
            raise TestbedError(f"{name} comes from conda-forge: put micromamba, mamba or conda on PATH")
        run(
            conda,
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "-c",
            "conda-forge",
            "-p",
            folder,
            *packages,
            umask=0o022,
        )

    return cached(name, install)


def unprivileged():
    """Options of Popen for a server that must not run as root."""
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}


def hear_signals():
    """A shell ignores these two for what it runs in the background, and all that we start would inherit that."""
    for number, handler in ((signal.SIGINT, signal.default_int_handler), (signal.SIGQUIT, signal.SIG_DFL)):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, handler)


def ends_with_us(number):
    """A preexec_fn for a server that also stops when whoever started it is killed."""
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(PR_SET_PDEATHSIG, number)


@functools.cache
def condor_prefix():
    """The folder that holds HTCondor's bin, sbin and libexec."""
    installed = shutil.which("condor_master", path=f"{os.environ['PATH']}:/usr/sbin")
    if installed and condor_suite() == STABLE:
        return Path(installed).resolve().parent.parent
    return cached(f"condor-{condor_suite()}", _unpack) / "usr"


def condor_suite():
    """The release of Debian from which the daemons come."""
    return os.environ.get("POOLOPS_TEST_DEBIAN") or STABLE


def condor_version():
    printed = run(condor_prefix() / "bin/condor_version", env={"CONDOR_CONFIG": "/dev/null"})
    return tuple(map(int, printed.split()[1].split(".")))


def debian(suite, root, *options):
    """Make a tree of the packages of a release of Debian."""
    if not shutil.which("apt-get"):
        raise TestbedError("Without apt, Debian's packages cannot be fetched: install HTCondor and put it on PATH")
    # A machine whose mirror lags has told its own apt so, and mmdebstrap does not read that.
    inherited = [f"--aptopt={line}" for line in run("apt-config", "dump", "Acquire::Check-Valid-Until").splitlines()]
    # The package's script asks HTCondor where to make the log folder, and importing the bindings sets CONDOR_CONFIG.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("CONDOR_", "_CONDOR_"))}
    with tempfile.TemporaryDirectory() as scratch:
        tools = Path(scratch)
        tools.chmod(0o755)
        run("sh", CHECKOUT / "tools/unpack_debs.sh", tools, "mmdebstrap", "debian-archive-keyring")
        command = [tools / "usr/bin/mmdebstrap", *options, *inherited, f"--keyring={tools / KEYRING}", suite, root]
        run(*command, env=env, umask=0o022)


def _unpack(root):
    debian(condor_suite(), root, "--mode=chrootless", "--variant=extract", "--include=condor")
    relocate(root, "usr/bin/condor_*", "usr/sbin/condor_*", "usr/libexec/condor/condor_*")


def relocate(root, *patterns):
    """Make the programs load the tree's libraries, whatever this machine has."""
    patchelf = Path(sys.executable).with_name("patchelf")
    loader = next(root.glob("usr/lib/*-linux-gnu/ld-linux*"))
    libraries = f"{root}/usr/lib:{loader.parent}"
    for pattern in patterns:
        for program in root.glob(pattern):
            if not program.is_symlink() and program.read_bytes().startswith(b"\x7fELF"):
                run(patchelf, "--set-interpreter", loader, program)
                run(patchelf, "--force-rpath", "--set-rpath", libraries, program)


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
