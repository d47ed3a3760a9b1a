"""Files that are replaced whole or not at all, and scratch space that does not pile up when runs are killed."""

from __future__ import annotations

import contextlib
import fcntl
import filecmp
import glob
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator

_TEMPORARY = ".poolops-part"
_ACCESS_LIST = "system.posix_acl_access"


def replace_file(
    path: str | os.PathLike[str],
    content: bytes | Iterable[bytes],
    *,
    mode: int | None = None,
    check: bool = False,
    prepare: Callable[[str], object] | None = None,
    sync_name: bool = True,
) -> bool:
    """Whether the content differs from the file's. Only then, and not with `check`, is the file replaced.

    Without `mode`, a file keeps its mode, and a new one gets what the umask leaves. It keeps its owner where we may
    set that. `prepare` gets the new file's name before it takes the old one's place, to give it an owner or to prove
    it. Without `sync_name`, a crash of the host may bring the old file back. A link is followed.
    OSError is the caller's to explain.
    """
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    # A rename is atomic only within a file system. HTCondor passes over a file whose name begins with a dot.
    place = tempfile.gettempdir() if check else folder
    descriptor, staged = _claim(place, lambda: tempfile.mkstemp(_TEMPORARY, f".{name[:100]}.", place))
    try:
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            filecmp.clear_cache()
            differs = not (os.path.exists(target) and filecmp.cmp(staged, target, shallow=False))
            if check or not differs:
                return differs
            _inherit(descriptor, target, mode)
            os.fsync(descriptor)
        if prepare:
            prepare(staged)
        os.replace(staged, target)
        if sync_name:
            sync_folder(folder)
        return True
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(staged)
        os.close(descriptor)


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    """A private folder for the length of the block. If this process is killed, the next one removes the folder."""

    def make() -> tuple[int, str]:
        while True:
            path = tempfile.mkdtemp(_TEMPORARY, ".")
            with contextlib.suppress(FileNotFoundError):  # Another run took it for a leftover.
                return os.open(path, os.O_RDONLY), path

    descriptor, folder = _claim(tempfile.gettempdir(), make)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(descriptor)


def _claim(place: str, make: Callable[[], tuple[int, str]]) -> tuple[int, str]:
    """Remove what killed runs left in `place`, and make a new file or folder there. A lock says that it is in use."""
    for path in glob.glob(f"{glob.escape(place)}/.*{_TEMPORARY}"):
        with contextlib.suppress(OSError):  # It is in use, gone already, or somebody else's.
            _remove_unused(path)
    while True:
        descriptor, path = make()
        with contextlib.suppress(OSError):  # Where a file system has no locks, nothing is removed either.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.path.lexists(path):
            return descriptor, path
        os.close(descriptor)


def _remove_unused(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        found = os.fstat(descriptor)
        if not stat.S_ISDIR(found.st_mode):
            os.unlink(path)
        elif found.st_uid == os.geteuid():
            shutil.rmtree(path)
    finally:
        os.close(descriptor)


def sync_folder(folder: str | os.PathLike[str]) -> None:
    """Make a new or removed name in it outlast a crash of the host."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _inherit(descriptor: int, target: str, mode: int | None) -> None:
    try:
        old = os.stat(target)
    except FileNotFoundError:
        os.umask(umask := os.umask(0o077))
        usual = 0o666 & ~umask
    else:
        usual = stat.S_IMODE(old.st_mode)
        for owner in (-1, old.st_uid):
            with contextlib.suppress(PermissionError):
                os.fchown(descriptor, owner, old.st_gid)
        if os.fstat(descriptor).st_gid != old.st_gid:  # Our own group gets no more than everybody had.
            usual &= ~0o070 | (usual & 0o007) << 3
        # With an access list, the mode's bits for the group are only a mask, and alone would open the file to it.
        with contextlib.suppress(OSError, AttributeError):  # It has none, or this is not Linux.
            os.setxattr(descriptor, _ACCESS_LIST, os.getxattr(target, _ACCESS_LIST))
    os.fchmod(descriptor, usual if mode is None else mode)
