"""Ansible packs a module with its imports once for each run. This hands what it packed on to the next run."""

import contextlib
import hashlib
import os
import sys
from pathlib import Path

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "packed_modules"

    def __init__(self):
        super().__init__()
        installation = hashlib.sha256(repr((sys.prefix, constants.COLLECTIONS_PATHS)).encode()).hexdigest()
        self._shared = Path(os.environ["TESTBED_SHORTCUTS"], installation)
        self._own = Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
        _link_all(self._shared, self._own)

    def v2_playbook_on_stats(self, stats):
        _link_all(self._own, self._shared)


def _link_all(source, target):
    target.mkdir(exist_ok=True)
    for path in source.glob("*"):
        if not path.name.endswith((".lock", "-part")):
            with contextlib.suppress(OSError):  # It is there already, or on another file system.
                os.link(path, target / path.name)
