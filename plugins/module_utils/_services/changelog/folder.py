"""The change log's folder: where it is, how its files are named, and who may have written them."""

from __future__ import annotations

import calendar
import fcntl
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..._base.errors import InputError, PoolOpsError, excerpt, spelled
from ..._base.files import sync_folder
from ..._base.inputs import from_environment, positive
from ..._declare.kinds import Duration, FilePath, Raw
from ..._declare.options import option

CHANGE_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{4}", re.ASCII)
ENVIRONMENT = "POOLOPS_CHANGE_LOG"
# The value of change_log that turns the log off
NO_LOG = "none"
KEEP_ENVIRONMENT = "POOLOPS_CHANGE_LOG_KEEP"
_SUFFIX = ".jsonl"
_TICKS_A_SECOND = 0x10000
DEFAULT_FOLDER = "C(poolops/changes) in E(XDG_STATE_HOME), which by default is C(~/.local/state)"


def _folder(given: str) -> str:
    # YAML and Ansible make "False" of an unquoted `off` or `no`.
    return NO_LOG if given.strip().lower() in (NO_LOG, "false", "off", "no") else os.path.abspath(given)


Folder = FilePath.then(_folder, "FOLDER")


def _retention(given: object) -> int:
    """Whoever writes 30 may mean days, and 3m months. As seconds or minutes, they would empty the log."""
    if re.fullmatch(r"[\d.]+ ?m?", str(given).strip(), re.IGNORECASE):
        raise InputError(f"{excerpt(given)} needs a clear unit, as in 30d, 12w or 30min")
    return positive(Duration.parse(given))


Retention = Raw.then(_retention, "DURATION")


@dataclass(frozen=True)
class Logged:
    """The options of every write that can be undone."""

    change_log: str | None = option(
        Folder,
        env=ENVIRONMENT,
        added="0.2.0",
        doc=[
            "A folder in which to record what is changed, so that it can be undone; V(none) for no record.",
            "If a folder that you name cannot be written, nothing is changed.",
            f"Falls back on the environment variable E({ENVIRONMENT}), and then on {DEFAULT_FOLDER}.",
        ],
    )
    change_log_keep: int = option(
        Retention,
        "90d",
        env=KEEP_ENVIRONMENT,
        added="0.2.0",
        doc=[
            "How long records are kept at least, with a unit, as in V(30d).",
            "Recording a change deletes those that were older than this at a change of at least a day ago, so that a "
            "clock that is wrong for some hours deletes nothing.",
            "Falls back on the environment variable E(POOLOPS_CHANGE_LOG_KEEP).",
        ],
    )


def default_folder() -> Path:
    state = from_environment("XDG_STATE_HOME") or ""
    # The XDG specification has a relative path ignored.
    return Path(state if os.path.isabs(state) else os.path.expanduser("~/.local/state"), "poolops", "changes")


def folder_for(request: Logged) -> Path | None:
    """Where this run records its change, if anywhere."""
    if request.change_log is None:
        return default_folder()
    return None if request.change_log == NO_LOG else Path(request.change_log)


def folder_to_read(change_log: str | None) -> Path:
    if change_log == NO_LOG:
        raise InputError(
            f"{spelled('change_log')} is {NO_LOG}, so there is no log to read; name its folder.", "change_log"
        )
    if change_log and not os.path.exists(change_log):
        raise InputError(
            f"{spelled('change_log')}: {change_log} does not exist. Has a change been recorded there?", "change_log"
        )
    return Path(change_log) if change_log else default_folder()


def id_at(epoch: float) -> str:
    """The time in UTC, and a fraction of its second."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(epoch))}-{int(epoch % 1 * _TICKS_A_SECOND):04x}"


def time_of(change: str) -> float:
    """0 for an id with no such date."""
    day, clock, ticks = change.split("-")
    with suppress(ValueError):
        seconds = calendar.timegm(tuple(map(int, (day[:4], day[4:6], day[6:], clock[:2], clock[2:4], clock[4:]))))
        return seconds + int(ticks, 16) / _TICKS_A_SECOND
    return 0


def path_of(folder: Path, change: str) -> Path:
    return folder / f"{change}{_SUFFIX}"


def change_ids(folder: Path) -> list[str]:
    """Sorted. Other files in the folder are none of our business."""
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise PoolOpsError(f"The change log {folder} cannot be read: {error.strerror}.") from None
    stems = (name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX))
    return sorted(filter(CHANGE_ID.fullmatch, stems))


def create(folder: Path) -> tuple[str, BinaryIO]:
    """A new id and its file. The file is locked while it is open, which tells readers that its run goes on."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    while True:
        change = id_at(time.time())
        with suppress(FileExistsError):  # another run began in the same instant
            descriptor = os.open(path_of(folder, change), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            break
    file = os.fdopen(descriptor, "wb")
    try:
        if not is_private(file):
            raise OSError(0, "its file system does not keep a file private to its owner")
        fcntl.flock(file, fcntl.LOCK_EX)
        sync_folder(folder)
    except OSError:
        discard(folder, change, file)
        raise
    return change, file


def discard(folder: Path, change: str, file: BinaryIO) -> None:
    with suppress(OSError):
        file.close()
    with suppress(OSError):
        path_of(folder, change).unlink()


def is_private(file: BinaryIO) -> bool:
    """An undo writes whatever its record says, so nobody else may have had a hand in that."""
    found = os.fstat(file.fileno())
    return found.st_uid == os.geteuid() and not found.st_mode & 0o022


def is_being_written(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def why_unwritable(folder: Path) -> str | None:
    """For check mode, which makes nothing."""
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not os.path.isdir(existing):
        return f"{existing} is no folder"
    return None if os.access(existing, os.W_OK | os.X_OK) else f"we may not write in {existing}"
