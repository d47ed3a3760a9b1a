"""What a host keeps of each change to its configuration: the files as they were. A stored format: see docs/formats.md.

The texts never leave the host, and only the account that changed the files can read them.
"""

from __future__ import annotations

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..._base.errors import PoolOpsError
from ..._base.files import replace_file, sync_folder
from ..._io.host.folder import explained
from .folder import CHANGE_ID, is_private, time_of
from .log import DAY


@dataclass
class Earlier:
    """A file before a change; `text` is None if there was none. `left` are digests of the texts it may have left."""

    operation: str
    text: str | None
    mode: int = 0o644
    uid: int = 0
    gid: int = 0
    left: list[str | None] = field(default_factory=list)

    @classmethod
    def read(cls, operation: str, path: str) -> Earlier:
        with explained(path, "read"), suppress(FileNotFoundError), open(path, "rb") as file:
            found, text = os.fstat(file.fileno()), file.read().decode("utf-8", "surrogateescape")
            return cls(operation, text, stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid)
        return cls(operation, None)


def digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()


@dataclass
class Receipt:
    """For one change and one folder of the configuration. `files` are by name, in the order of their first writes."""

    folder: str
    change: str
    keep: int
    undoes: list[str] = field(default_factory=list)
    # The files whose change was seen through
    completed: list[str] = field(default_factory=list)
    files: dict[str, Earlier] = field(default_factory=dict)

    def save(self) -> None:
        """OSError is the caller's to explain."""
        place = _place(self.folder)
        if not place.is_dir():
            place.parent.mkdir(exist_ok=True)
            place.mkdir(0o700, exist_ok=True)
            sync_folder(place.parent)
        stored = {name: value for name, value in asdict(self).items() if name not in ("folder", "change")}
        replace_file(place / f"{self.change}.json", json.dumps({"v": 1, **stored}).encode(), mode=0o600)


def _place(folder: str) -> Path:
    # HTCondor reads no subfolder.
    return Path(folder, ".poolops", "changes")


def read_receipt(folder: str, change: str) -> Receipt | None:
    path = _place(folder) / f"{change}.json"
    with explained(str(path), "read"), suppress(FileNotFoundError), open(path, "rb") as file:
        if not is_private(file):
            raise PoolOpsError(f"{path} belongs to another account, or others may write to it, so it is not trusted.")
        try:
            stored = json.load(file)
            if stored.pop("v") != 1:
                raise PoolOpsError(f"{path} is from a later release of poolops.htcondor; use that one.")
            files = {os.path.basename(name): Earlier(**one) for name, one in stored.pop("files").items()}
            return Receipt(folder, change, **stored, files=files)
        except (ValueError, TypeError, LookupError, AttributeError):
            raise PoolOpsError(f"{path} is damaged: it does not have the files from before a change.") from None
    return None


def receipts_in(folder: str) -> list[Receipt]:
    """Those that can be read, oldest first."""
    found = []
    for path in sorted(_place(folder).glob("*.json")):
        with suppress(PoolOpsError):
            if CHANGE_ID.fullmatch(path.stem) and (receipt := read_receipt(folder, path.stem)):
                found.append(receipt)
    return found


def prune_receipts(folder: str) -> None:
    """By the rule of the change log: a receipt goes once it was too old at a change of at least a day ago."""
    receipts = receipts_in(folder)
    dates = [date for receipt in receipts if (date := time_of(receipt.change)) <= time.time() - DAY]
    for receipt in receipts:
        if dates and time_of(receipt.change) + receipt.keep < max(dates):
            with suppress(OSError):
                (_place(folder) / f"{receipt.change}.json").unlink()
