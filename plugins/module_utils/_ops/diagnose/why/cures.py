"""Changes that end a cause, as the options of the module that makes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...._model.classad.evaluation import Attributes
from ...._model.classad.expressions import readable
from ...._model.classad.references import read_by
from ...._model.classad.syntax import Reference, pieces
from ...._model.cure import Cure
from ...._model.matching.foresight import largest
from ...._model.matching.room import Room
from .evidence import request_name

# By the attribute's spelling, its new canonical text
Edits = Mapping[str, str]

OPEN_NODE = Cure("node", {"state": "open"})
END_DRAIN = Cure("node", {"state": "open", "cancel_drain": True})
# Its name comes late, so that the site's own files do not override it.
_LIMITS_FILE = "99-poolops-limits.conf"
_SIZES_TRIED = 6
# Below this, a request that is 1,024 times too large for a job is more likely to be meant. In MB and in KB.
_LEAST_AFTER_A_SLIP = {"memory": 500, "disk": 500 * 1024}


def setting(knob: str, value: object, hosts: Sequence[str]) -> Cure:
    return Cure("config", {"name": _LIMITS_FILE, "settings": {knob: value}, "merge": True}, hosts=hosts)


def editing(edits: Edits) -> Cure:
    """The group that gets it adds the selection."""
    numbers = {name: int(text) for name, text in edits.items() if text.isdigit()}
    expressions = {name: readable(text) for name, text in edits.items() if name not in numbers}
    return Cure("job", {key: some for key, some in (("attributes", numbers), ("expressions", expressions)) if some})


def edited(job: Attributes, edits: Edits) -> Attributes:
    return {**job, **{name.lower(): text for name, text in edits.items()}}


def replacing(job: Attributes, clause: str, replacement: str) -> Edits:
    """The clause is in the job's Requirements, or in an attribute that they refer to."""
    holders = {"requirements": "Requirements", **read_by([job.get("requirements", "")], job).own}
    name = next((name for name in holders if clause in job.get(name, "")), None)
    return {holders[name]: job[name].replace(clause, replacement)} if name else {}


def renamed(clause: str, spellings: Mapping[str, str]) -> str:
    """With these texts for the names, which are in lower case. MY and TARGET stay."""

    def text_of(piece: Reference) -> str:
        scope = piece.text.partition(".")[0] + "." if piece.scope else ""
        return scope + spellings[piece.name] if piece.name in spellings else piece.text

    parts = ((text_of(one) if isinstance(one, Reference) else getattr(one, "text", one)) for one in pieces(clause))
    return "".join(map(str, parts))


def works(room: Room, job: Attributes) -> bool:
    """Whether an open slot would take it."""
    return room.takes_any(job, room.open)


def size_without_a_slip(resource: str, asked: float, most: int) -> int | None:
    """2000GB for 2000MB, or a number of KB where MB are expected."""
    unit = next((unit for unit in (1024, 1000) if asked % unit == 0), None)
    meant = int(asked // unit) if unit and asked >= 2 * most else 0
    return meant if _LEAST_AFTER_A_SLIP.get(resource, most + 1) <= meant <= most else None


def workable_size(room: Room, job: Attributes, resource: str, asked: float) -> int | None:
    """The most, below `asked`, that the job can request and then be taken. The largest slot may still refuse it."""

    def serves(size: int) -> bool:
        large_enough = room.empty.meeting(f"TARGET.{resource} >= {size}", among=room.open)
        return room.takes_any(edited(job, {request_name(resource): str(size)}), large_enough)

    wanted = room.empty.meeting(f"TARGET.{resource} < {asked}", among=room.open)
    wanted &= room.empty.wanted_by(edited(job, {request_name(resource): "1"}))
    for _ in range(_SIZES_TRIED):
        if (size := room.largest(resource, wanted)) <= 0:
            break
        if serves(size):
            return size
        wanted &= ~room.empty.meeting(f"TARGET.{resource} >= {size}")
    # A slot that rounds requests up, or whose START limits them, takes less than it has.
    limit = min(int(asked), room.largest(resource, room.open) + 1)
    return largest(1, limit, serves) if asked > 1 and serves(1) else None
