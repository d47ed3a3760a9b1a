"""What has been told already, in a file that outlasts the run. A stored format: see docs/formats.md."""

from __future__ import annotations

import fcntl
import itertools
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..._base.errors import PoolOpsError
from ..._base.files import replace_file
from ..._base.waiting import wait_for

_VERSION = 1
_LARGEST = 64 * 2**20


class Memory:
    """`kind` is the module's name, so that one does not overwrite the other's file."""

    def __init__(self, path: str, kind: str, shape: type) -> None:
        self._path, self._kind, self._shape = path, kind, shape

    @contextmanager
    def turn(self, timeout: float) -> Iterator[None]:
        """Runs that overlap take turns, so that neither tells what the other has told."""
        try:
            os.makedirs(os.path.dirname(os.path.abspath(self._path)), 0o700, exist_ok=True)
            descriptor = os.open(f"{self._path}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        except OSError as error:
            raise PoolOpsError(f"The state file {self._path} cannot be written: {error.strerror}") from None
        try:
            if not wait_for(lambda: _lock(descriptor), timeout, itertools.repeat(0.1)):
                raise PoolOpsError(f"Another run is using {self._path}; try again when it has ended.")
            yield
        finally:
            os.close(descriptor)

    def load(self) -> dict[str, Any]:
        """Its values are of the `shape`. A file that is missing or empty has none."""
        try:
            with open(os.open(self._path, os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8-sig") as file:
                text = file.read(_LARGEST)
            if not text.strip():
                return {}
            stored = json.loads(text)
            if stored["of"] == self._kind and stored["v"] > _VERSION:
                raise PoolOpsError(f"{self._path} was written by a later release; upgrade this one.")
            if stored["of"] == self._kind and all(isinstance(one, self._shape) for one in stored["told"].values()):
                return dict(stored["told"])
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise PoolOpsError(f"The state file {self._path} cannot be read: {error.strerror}") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise PoolOpsError(
            f"{self._path} is no state file of {self._kind}. Name another file, or delete it to have all told anew."
        )

    def save(self, told: Mapping[str, Any]) -> None:
        text = json.dumps({"v": _VERSION, "of": self._kind, "told": told}, sort_keys=True)
        try:
            replace_file(self._path, text.encode(), mode=None if os.path.exists(self._path) else 0o600)
        except OSError as error:
            raise PoolOpsError(f"The state file {self._path} cannot be written: {error.strerror}") from None


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        raise PoolOpsError(f"The state file cannot be locked: {error.strerror}") from None
    return True
