"""The option `dest`: rows as JSON Lines, in a file that is replaced whole or not at all."""

from __future__ import annotations

import filecmp
import json
import os
import tempfile
from collections.abc import Iterable

from ansible.module_utils.basic import AnsibleModule

from .._errors import InputError, PoolOpsError
from .._rows import Row


def check_dest(dest: str) -> None:
    if not dest:
        raise InputError("dest: is empty; name a file, or leave the option out")
    if os.path.exists(dest) and not os.path.isfile(dest):
        raise InputError(f"dest: {dest} is a folder or a device; name a file")
    folder = os.path.dirname(os.path.realpath(dest))
    if not os.path.isdir(folder):
        raise InputError(f"dest: the folder {folder} does not exist")


def write_dest(module: AnsibleModule, dest: str, rows: Iterable[Row]) -> bool:
    """Whether the file changed, or in check mode would."""
    target = os.path.realpath(dest)
    try:
        # In the file's own folder, since a rename is atomic only within a file system.
        with tempfile.TemporaryDirectory(
            prefix=".poolops-", dir=module.tmpdir if module.check_mode else os.path.dirname(target)
        ) as folder:
            staged = os.path.join(folder, "rows")
            with open(staged, "w", encoding="ascii") as file:
                file.writelines(json.dumps(row) + "\n" for row in rows)
                file.flush()
                os.fsync(file.fileno())
            changed = not (os.path.exists(target) and filecmp.cmp(staged, target, shallow=False))
            if changed and not module.check_mode:
                module.atomic_move(staged, target)
            return changed
    except OSError as error:
        raise PoolOpsError(f"dest: cannot write {dest}: {error.strerror}") from None
