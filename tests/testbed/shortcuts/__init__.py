"""Sparing the tests work that Python and Ansible would repeat in every process. Benchmarks go without."""

import contextlib
import os
import tempfile
from pathlib import Path
from unittest import mock

FOLDER = Path(__file__).parent


@contextlib.contextmanager
def taken():
    """Meanwhile, the processes that we start take the shortcuts. The collection's files must not change."""
    with (
        tempfile.TemporaryDirectory(prefix="packed-modules-") as packed,
        mock.patch.dict(os.environ, TESTBED_SHORTCUTS=packed, PYTHONPATH=str(FOLDER)),
    ):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        yield


def are_taken():
    return "TESTBED_SHORTCUTS" in os.environ


def ansible_settings():
    if not are_taken():
        return {}
    return {"ANSIBLE_CONFIG": FOLDER / "ansible.cfg", "ANSIBLE_CALLBACK_PLUGINS": FOLDER / "callback_plugins"}
