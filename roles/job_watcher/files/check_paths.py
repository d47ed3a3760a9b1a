"""Prints what would keep the watcher's service from using its files, one problem a line. It changes nothing.

Run as root with one argument: a JSON object with the service's `uid` and `gid`, its `file` of events, its `python`, the
`journal`, and the other files that it reads as `reads`, by the names of their options.
"""

from __future__ import annotations

import json
import os
import pwd
import sys
from collections.abc import Iterator
from typing import Any

# By the setting in the unit
HIDDEN = {"/tmp": "PrivateTmp", "/var/tmp": "PrivateTmp", "/dev": "PrivateDevices"}
SHARED = "/dev/shm"


def is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def hidden(option: str, path: str) -> Iterator[str]:
    for spelling in (os.path.normpath(path).replace("//", "/"), os.path.realpath(path)):
        for folder, setting in HIDDEN.items():
            if is_under(spelling, folder) and not is_under(spelling, SHARED):
                yield f"{option}: {path} is under {folder}, which {setting} hides from the service. Put it elsewhere."
                return


def unwritable(path: str, user: str) -> Iterator[str]:
    folder = os.path.dirname(path)
    nearest = folder
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    advice = "or name a folder that does not exist yet, which the role then makes for that user."
    if os.path.isdir(path) or path.endswith("/"):
        yield f"file: {path} is a folder; name a file in it."
    elif not os.path.isdir(nearest):
        yield f"file: {nearest} is no folder that the service's user, {user}, can reach."
    elif not os.access(nearest, os.X_OK):
        yield f"file: the service's user, {user}, cannot enter {nearest}."
    elif os.statvfs(nearest).f_flag & os.ST_RDONLY:
        yield f"file: {nearest} is on a read-only file system."
    elif os.path.islink(path) and not is_under(os.path.realpath(path), os.path.realpath(folder)):
        yield f"file: {path} is a link out of {folder}, where alone the service may write. Give the link's target."
    elif os.path.exists(path):
        if not os.access(path, os.R_OK | os.W_OK):
            yield f"file: the service's user, {user}, cannot read and write {path}. Change its owner."
    elif nearest == folder and not os.access(folder, os.W_OK):
        yield f"file: the service's user, {user}, cannot write to {folder}. Change its owner, {advice}"


def unreadable(option: str, path: str, user: str) -> Iterator[str]:
    if not os.path.isabs(path):
        yield f"{option}: {path} must be an absolute path on the host."
    elif not os.access(path, os.R_OK):
        yield f"{option}: {path} does not exist on the host, or the service's user, {user}, cannot read it."


def become(uid: int, gid: int) -> str:
    """The user's name."""
    try:
        user = pwd.getpwuid(uid).pw_name
    except KeyError:
        user = str(uid)
    if os.getuid() == 0:
        os.initgroups(user, gid)
        os.setgid(gid)
        os.setuid(uid)
    return user


def problems(given: dict[str, Any]) -> Iterator[str]:
    reads = {**given["reads"], "job_watcher_journal": given["journal"]}
    if os.path.isabs(given["python"]):
        reads["job_watcher_python"] = given["python"]
    paths = {option: str(path) for option, path in {"file": given["file"], **reads}.items() if path}
    # As root, who can follow every link
    out_of_sight = {option: list(hidden(option, path)) for option, path in paths.items()}
    user = become(int(given["uid"]), int(given["gid"]))
    for option, path in paths.items():
        yield from out_of_sight[option] or (
            unwritable(path, user) if option == "file" else unreadable(option, path, user)
        )


if __name__ == "__main__":
    for problem in problems(json.loads(sys.argv[1])):
        print(problem)
