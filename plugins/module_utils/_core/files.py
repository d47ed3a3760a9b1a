"""Files that are replaced whole or not at all."""

from __future__ import annotations

import contextlib
import filecmp
import os
import stat
import tempfile
from collections.abc import Callable, Iterable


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
    descriptor, staged = tempfile.mkstemp(prefix=f".{name[:100]}.", suffix=".part", dir=None if check else folder)
    try:
        with open(descriptor, "wb") as file:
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
        with contextlib.suppress(PermissionError):
            os.fchown(descriptor, old.st_uid, old.st_gid)
    os.fchmod(descriptor, usual if mode is None else mode)
