"""Finding the change that somebody means."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..._base import human
from ..._base.errors import InputError, excerpt, spelled
from ..._declare.kinds import Text
from .folder import CHANGE_ID
from .log import Record
from .recording import account
from .records import RUNNING, Change, Header, UnreadableError
from .runs import as_one, runs_of

LATEST = "latest"


def _change_id(text: str) -> str:
    word = text.strip().lower().rstrip(".,:").removesuffix(".jsonl")
    if word != LATEST and not CHANGE_ID.fullmatch(word):
        raise InputError(f"{excerpt(text)} is neither the id of a change, such as 20260301-080000-3fa2, nor {LATEST}")
    return word


ChangeId = Text.then(_change_id, "ID")


def find_change(folder: Path, records: Sequence[Record], wanted: str) -> Change:
    """LATEST is the latest that is no undo and wrote something. One that cannot be read is never passed over."""
    for record in reversed(records):
        if record.id == wanted or (wanted == LATEST and not (record.header and record.header.undoes)):
            found = record.change
            if record.problem:
                advice = f" It may be the latest change; to take another, name it in {spelled('change')}."
                raise UnreadableError(f"{record.problem}{advice if wanted == LATEST else ''}")
            if found and (wanted != LATEST or _has_written(as_one(runs_of(records, found)))):
                return found
    what = (
        "no change" if wanted == LATEST else f"no change {wanted}; it may have been pruned, or made by another account"
    )
    raise InputError(f"The log in {folder} has {what}. If it is kept elsewhere, set {spelled('change_log')}.")


def _has_written(change: Change) -> bool:
    return change.state == RUNNING or any(outcome.written for _, _, outcome in change.targets())


def require_no_doubt(latest: Header, records: Sequence[Record], collectors: Sequence[str] | None, now: float) -> None:
    """Whoever names no change means their own last one, in the pool that they name."""

    def doubt(header: Header) -> str | None:
        if header.user != account():
            return f"was made by {header.user}, and you are {account()}"
        if collectors and header.collectors and _hosts(collectors).isdisjoint(_hosts(header.collectors)):
            return f"was made in the pool of {human.listed(header.collectors)}, not of {human.listed(collectors)}"
        if header.order is None and header.time > now + 60 and len(records) > 1:
            return "is dated in the future, so others may have come after it"
        return None

    if why := doubt(latest):
        headers = (record.header for record in reversed(records) if record.header and not record.header.undoes)
        other = next((f" Your latest other change is {one.id}." for one in headers if not doubt(one)), "")
        raise InputError(f"The latest change, {latest.id}, {why}. Name the one to undo in {spelled('change')}.{other}")


def _hosts(collectors: Sequence[str]) -> set[str]:
    return {name.lower().removesuffix(":9618") for name in collectors}
