"""Finding the change that somebody means."""

from __future__ import annotations

from pathlib import Path

from .._core.kinds import Text
from .._errors import InputError, excerpt, spelled
from .folder import CHANGE_ID, change_ids
from .records import Change, read_change, read_header

LATEST = "latest"


def _change_id(text: str) -> str:
    word = text.strip().lower().removesuffix(".jsonl")
    if word != LATEST and not CHANGE_ID.fullmatch(word):
        raise InputError(f"{excerpt(text)} is neither the id of a change, such as 20260301-080000-3fa2, nor {LATEST}")
    return word


ChangeId = Text.then(_change_id, "ID")


def find_change(folder: Path, wanted: str) -> Change:
    """LATEST is the latest that is no undo. One that cannot be read is an error, and never passed over for an older."""
    ids = change_ids(folder)
    if wanted == LATEST:
        headers = (read_header(folder, change) for change in reversed(ids))
        wanted = next((header.id for header in headers if header and not header.undoes), LATEST)
    found = read_change(folder, wanted) if wanted in ids else None
    if found is None:
        what = (
            "no change"
            if wanted == LATEST
            else f"no change {wanted}; it may have been pruned, or made by another account"
        )
        raise InputError(f"The log in {folder} has {what}. If it is kept elsewhere, set {spelled('change_log')}.")
    return found
