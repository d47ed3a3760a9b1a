"""Splitting work into requests that are small enough for the server, and for any proxy in front of it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .server import TOO_LARGE, SearchError, Server

Item = TypeVar("Item")
Reply = TypeVar("Reply")


def in_portions(
    server: Server,
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    send: Callable[[list[Item]], Reply],
    most: int = sys.maxsize,
) -> Iterator[Reply]:
    """What `send` returns for each portion. No server tells its limit, so a 413 halves the size of all later ones."""

    def sent(portion: list[Item], size: int) -> Iterator[Reply]:
        try:
            reply = send(portion)
        except SearchError as error:
            if error.status != TOO_LARGE or len(portion) == 1:
                raise
            server.body_limit = min(server.body_limit, size // 2)
        else:
            yield reply
            return
        yield from in_portions(server, portion, size_of, send, most)

    portion: list[Item] = []
    size = 0
    for item in items:
        more = size_of(item)
        if portion and (size + more > server.body_limit or len(portion) >= most):
            yield from sent(portion, size)
            portion, size = [], 0
        portion.append(item)
        size += more
    if portion:
        yield from sent(portion, size)
