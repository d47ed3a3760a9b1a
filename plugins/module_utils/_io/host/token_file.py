"""The file that holds one token."""

from __future__ import annotations

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..._base.errors import PoolOpsError
from ..._base.files import replace_file
from ..._base.jwt import Token
from .token_folder import Account, idtoken, read_regular_file, token_lines

MODE = 0o600


class Present(NamedTuple):
    """`token` is None for a file in which HTCondor would find none for its owner-to-be.

    `claims` is what can be read of it all the same. `content` is None for another account's file, which is not read.
    """

    token: Token | None
    uid: int
    mode: int
    claims: Token | None = None
    content: bytes | None = b""

    @property
    def is_empty(self) -> bool:
        return self.content is not None and not token_lines(self.content.removeprefix(BOM_UTF8))

    @property
    def comments(self) -> bytes:
        lines = (self.content or b"").removeprefix(BOM_UTF8).splitlines()
        return b"".join(line + b"\n" for line in lines if line.lstrip().startswith(b"#"))


def owner_of(path: str) -> int:
    """For a file that is not there, whoever we are. Only root can keep one for somebody else."""
    with suppress(OSError):
        if os.geteuid() == 0:
            return os.lstat(path).st_uid
    return os.getuid()


class TokenFile:
    def __init__(self, path: str, owner: Account) -> None:
        self.path, self._owner = os.path.abspath(path), owner
        if os.geteuid() not in (0, owner.uid):
            raise PoolOpsError(f"Only root can keep a token for {owner.name}. Does the task have become?")

    def read(self) -> Present | None:
        """An error for a file that holds more than one token could leave behind, since that would be lost."""
        with self._access():
            if not os.path.lexists(self.path):
                return None
            status = os.lstat(self.path)
            if not stat.S_ISREG(status.st_mode):
                raise PoolOpsError(f"{self.path} is a folder, a link or a device. Name the token's own file.")
            is_ours = os.geteuid() in (0, status.st_uid)
            content = read_regular_file(self.path) if is_ours else None
        lines = [line for _, line in token_lines((content or b"").removeprefix(BOM_UTF8))]
        # Every token begins so. What has been cut short or saved with a byte order mark is replaced.
        if len(lines) > 1 or not all(line.startswith("eyJ") for line in lines):
            raise PoolOpsError(
                f"{self.path} holds several tokens, or something that is no token, and is left as it is. "
                "Name another file, or remove this one."
            )
        claims = idtoken(lines[0]) if lines else None
        is_hidden = (content or b"").startswith(BOM_UTF8 + b"eyJ")
        return Present(None if is_hidden else claims, status.st_uid, stat.S_IMODE(status.st_mode), claims, content)

    def is_writable(self) -> bool:
        with self._access():
            folder = next(folder for folder in Path(self.path).parents if folder.exists())
            return os.access(folder, os.W_OK | os.X_OK, effective_ids=True)

    def write(self, token: Token, comments: bytes) -> None:
        with self._access():
            for folder in reversed(Path(self.path).parents):
                if not folder.exists():
                    folder.mkdir(0o700, exist_ok=True)
                    self._hand_over(str(folder))
            # It could not be compared with the new one, and is of no use to its owner.
            if os.path.exists(self.path) and not os.access(self.path, os.R_OK, effective_ids=True):
                os.unlink(self.path)
            replace_file(self.path, comments + f"{token.text}\n".encode(), mode=MODE, prepare=self._hand_over)

    def mend(self) -> None:
        """Give it the mode and the owner without which HTCondor ignores it."""
        with self._access():
            os.chmod(self.path, MODE)
            self._hand_over(self.path)

    def _hand_over(self, path: str) -> None:
        if os.lstat(path).st_uid != self._owner.uid:
            os.lchown(path, self._owner.uid, self._owner.gid)

    @contextmanager
    def _access(self) -> Iterator[None]:
        """In a user's own folders root acts as that user, who could otherwise lead it elsewhere with a link."""
        owner, group, groups = self._owner, os.getegid(), os.getgroups()
        switch = os.geteuid() == 0 != owner.uid and any(
            os.path.lexists(folder) and owner.uid == os.lstat(folder).st_uid for folder in Path(self.path).parents
        )
        try:
            if switch:
                os.setgroups(os.getgrouplist(owner.name, owner.gid))
                os.setegid(owner.gid)
                os.seteuid(owner.uid)
            yield
        except OSError as error:
            advice = (
                f" It is done as {owner.name}, who owns a folder on the way."
                if switch
                else " Does the task have become?"
            )
            advice = advice if isinstance(error, PermissionError) else ""
            raise PoolOpsError(f"{self.path} cannot be read or written: {error.strerror}.{advice}") from None
        finally:
            if switch:
                os.seteuid(0)
                os.setegid(group)
                os.setgroups(groups)
