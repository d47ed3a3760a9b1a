"""Sharing history files out, so that several processes can read them at once."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .files import BANNER, is_compressed

# Less than this is read sooner than a process is started for it.
_LEAST = 1 << 23
_WINDOW = 1 << 17
# How many times more a compressed file holds than its size, roughly
_PACKING = 10


class Piece(NamedTuple):
    """The whole records of a file from `offset` up to `end`, which is None for the end of the file."""

    path: str
    offset: int = 0
    end: int | None = None


def portions(pieces: Iterable[Piece], most: int) -> list[list[Piece]]:
    """Up to `most` lists of about the same size, which have all the pieces' records in their order."""
    sized = [(piece, _size(piece)) for piece in pieces]
    whole = sum(size for _, size in sized)
    count = max(1, min(most, whole // _LEAST))
    found: list[list[Piece]] = [[] for _ in range(count)]
    done, share = 0, whole // count + 1
    for piece, size in sized:
        edges = [edge - done + piece.offset for edge in range(share, whole, share) if done < edge < done + size]
        parts = list(_cut(piece, edges)) if size > _LEAST and edges else [piece]
        for part in parts:
            middle = (part.offset - piece.offset + (size if part.end is None else part.end - piece.offset)) // 2
            found[min(count - 1, (done + middle) // share)].append(part)
        done += size
    return [portion for portion in found if portion]


def _size(piece: Piece) -> int:
    try:
        size = os.stat(piece.path).st_size - piece.offset
    except OSError:  # Whoever reads the file says what is wrong with it.
        return 0
    return size * _PACKING if piece.path.endswith((".gz", ".bz2", ".xz")) else size


def _cut(piece: Piece, edges: Iterable[int]) -> Iterator[Piece]:
    """After the first banner behind each edge. A file that is compressed or has no banners stays whole."""
    offset = piece.offset
    try:
        with open(piece.path, "rb") as file:
            for edge in () if is_compressed(file.read(2)) else edges:
                if (banner := BANNER.search(os.pread(file.fileno(), _WINDOW, edge))) and edge >= offset:
                    yield Piece(piece.path, offset, offset := edge + banner.end() + 1)
    except OSError:
        pass
    yield Piece(piece.path, offset)
