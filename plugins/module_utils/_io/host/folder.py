"""The folder of LOCAL_CONFIG_DIR that holds a file, and staged copies of it.

A file is live once it is in that folder: with a syntax error in it, every tool and each new shadow fails. So a text
is read first from a copy of the folder, under a root file that includes the real one.
"""

from __future__ import annotations

import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..._base.errors import InputError, PoolOpsError, about_option
from ..._base.files import replace_file, sync_folder
from .configuration import TOOL, BrokenConfiguration, Configuration

_ROOTS = ("/etc/condor/condor_config", "/usr/local/etc/condor_config", "~condor/condor_config")
# Shadows and users' tools read the configuration too.
_MODE = 0o644


def root_file() -> str:
    """As HTCondor finds it. condor_config_val would not tell while any file is broken."""
    given = os.environ.get("CONDOR_CONFIG")
    for path in [given] if given else map(os.path.expanduser, _ROOTS):
        if os.path.isfile(path):
            return os.path.abspath(path)
    where = f"CONDOR_CONFIG names {given}" if given else f"there is no {_ROOTS[0]}"
    raise PoolOpsError(f"This host has no HTCondor configuration file: {where}. This runs on a host of the pool.")


@contextmanager
def explained(path: str, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = " Does the task have become?" if isinstance(error, PermissionError) else ""
        raise PoolOpsError(f"{path} cannot be {verb}: {error.strerror}.{advice}") from None


class Folders:
    """Those that the root file names. `scratch` is an empty folder that outlasts this object's use."""

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self._root = root_file()
        alone = self.configuration("LOCAL_CONFIG_FILE =", "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = .*")
        printed, error = alone.ask(TOOL, "-macro", "$(LOCAL_CONFIG_DIR)")
        if error:
            raise BrokenConfiguration(f"HTCondor cannot read {self._root}: {error}")
        self.paths = [os.path.normpath(path) for path in printed.replace(",", " ").split() if os.path.isdir(path)]

    def configuration(self, *lines: str, renamed: dict[str, str] | None = None) -> Configuration:
        """The host's, with some lines after those of its root file."""
        descriptor, root = tempfile.mkstemp(dir=self.scratch)
        # The file in our own home folder is not the daemons'.
        start = [f"CONFIG_ROOT = {os.path.dirname(self._root)}", f"include : {self._root}", "USER_CONFIG_FILE ="]
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write("\n".join([*start, *lines, ""]))
        return Configuration(root, renamed)


class ConfigFile:
    """A file's text is None where there is no file."""

    def __init__(self, folders: Folders, name: str) -> None:
        if not folders.paths:
            raise PoolOpsError(f"{root_file()} names no LOCAL_CONFIG_DIR that exists, so there is no place for {name}.")
        self.name = os.path.basename(name)
        # Earlier folders are the packages', such as /usr/share/condor/config.d.
        self.folder = folders.paths[-1]
        self.path = os.path.join(self.folder, self.name)
        if name != self.name and os.path.realpath(os.path.dirname(name)) != os.path.realpath(self.folder):
            with about_option("name"):
                raise InputError(f"{name} is not in {self.folder}, the last folder of LOCAL_CONFIG_DIR")
        self._folders = folders
        self._staged: dict[str | None, Configuration] = {}

    def text(self) -> str | None:
        with explained(self.path, "read"):
            if not os.path.lexists(self.path):
                return None
            if not stat.S_ISREG(os.lstat(self.path).st_mode):
                raise PoolOpsError(f"{self.path} is a link or a folder. Remove it, or choose another name.")
            with open(self.path, encoding="utf-8", errors="surrogateescape", newline="") as file:
                return file.read()

    def is_readable_by_all(self) -> bool:
        return os.stat(self.path).st_mode & 0o444 == 0o444

    def is_writable(self) -> bool:
        return os.access(self.folder, os.W_OK | os.X_OK)

    def backup_path(self, text: str) -> str:
        """HTCondor reads no subfolder. A text that comes again is kept once."""
        digest = hashlib.sha256(_encoded(text)).hexdigest()[:12]
        return os.path.join(self.folder, ".poolops", "earlier", f"{self.name}.{digest}")

    def back_up(self, text: str) -> None:
        """The copy has the file's owner and mode, in a folder that only we can enter."""
        path = self.backup_path(text)
        with explained(path, "written"):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            _write_like(self.path, path, text)

    def restore(self, text: str | None) -> None:
        """An earlier text, with the owner and the mode that it had. Its copy is then of no more use."""
        if text is None or not os.path.exists(path := self.backup_path(text)):
            self.replace(text)
            return
        with explained(self.path, "changed"):
            _write_like(path, self.path, text)
            os.unlink(path)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))

    def replace(self, text: str | None) -> None:
        """A file that is there keeps its mode."""
        with explained(self.path, "changed"):
            if text is not None:
                replace_file(self.path, _encoded(text), mode=None if os.path.exists(self.path) else _MODE)
            elif os.path.exists(self.path):
                os.unlink(self.path)
                sync_folder(self.folder)

    def staged(self, text: str | None) -> Configuration:
        """The host's configuration as it would be with this text in the file."""
        if text not in self._staged:
            copy = tempfile.mkdtemp(dir=self._folders.scratch)
            with explained(self.folder, "copied"):
                for name in set(os.listdir(self.folder)) - {self.name}:
                    os.symlink(os.path.join(self.folder, name), os.path.join(copy, name))
                if text is not None:
                    with open(os.path.join(copy, self.name), "wb") as file:
                        file.write(_encoded(text))
            folders = ", ".join([*self._folders.paths[:-1], copy])
            self._staged[text] = self._folders.configuration(
                f"LOCAL_CONFIG_DIR = {folders}", renamed={copy: self.folder}
            )
        return self._staged[text]

    def require_read_once(self, text: str) -> None:
        """An error unless HTCondor reads the staged file, and not the real one as well."""
        printed, _ = Configuration(self.staged(text).root).ask(TOOL, "-config")
        sources = [os.path.normpath(line.strip()) for line in printed.splitlines()]
        if any(os.path.dirname(source) == self.folder and self._is_copied(source, sources) for source in sources):
            raise PoolOpsError(
                f"A local file names {self.folder} anew, in LOCAL_CONFIG_DIR or LOCAL_CONFIG_FILE, "
                "so HTCondor reads it twice and a staged copy would prove nothing. Name it in the root file alone."
            )
        if not self._is_copied(self.path, sources):
            with about_option("name"):
                raise InputError(f"HTCondor would pass over {self.name}; see LOCAL_CONFIG_DIR_EXCLUDE_REGEXP")

    def _is_copied(self, path: str, sources: list[str]) -> bool:
        ending = os.sep + os.path.basename(path)
        return any(source.startswith(self._folders.scratch) and source.endswith(ending) for source in sources)


def _write_like(model: str, path: str, text: str) -> None:
    status = os.stat(model)

    def hand_over(staged: str) -> None:
        with suppress(PermissionError):
            os.chown(staged, status.st_uid, status.st_gid)

    replace_file(path, _encoded(text), mode=stat.S_IMODE(status.st_mode), prepare=hand_over)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
