"""Whether the collectors that answer know what a silent one would have told, or whether it is another pool's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum

from ..._base.errors import InputError
from ..._model.classad.values import row
from .daemons import Daemon, query_collector
from .options import split_address


class Cover(Enum):
    # The schedds report to the silent collector and to one that answers.
    CERTAIN = "certain"
    # They report to a further collector, of another name than the silent one.
    POSSIBLE = "possible"
    NONE = "none"


def collectors_reported_to(collector: Daemon) -> set[str]:
    """In a child: the COLLECTOR_HOST of each schedd that this collector knows."""
    ads = query_collector(collector, "schedd", "isString(CollectorHost)", ["CollectorHost"])
    return {row(ad, ["CollectorHost"])["CollectorHost"] for ad in ads}


def cover_of(silent: str, answering: Sequence[str], reported_to: Iterable[str]) -> Cover:
    cover = Cover.NONE
    for pool in (text.replace(",", " ").split() for text in reported_to):
        unheard = [one for one in pool if not any(_is_same(one, other) for other in answering)]
        # Where we reach the collectors under aliases, their number is all that can be compared.
        if any(_is_same(silent, one) for one in unheard) or len(unheard) == len(pool) > len(answering):
            return Cover.CERTAIN
        if 0 < len(unheard) < len(pool):
            cover = Cover.POSSIBLE
    return cover


def _is_same(one: str, other: str) -> bool:
    """cm1 is short for cm1.example.org."""
    try:
        (host, port, _), (other_host, other_port, _) = split_address(one.lower()), split_address(other.lower())
    except InputError:
        return False
    return port == other_port and (
        host.partition(".")[0] == other_host or host in (other_host, other_host.partition(".")[0])
    )
