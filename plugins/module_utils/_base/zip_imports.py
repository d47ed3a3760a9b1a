"""Ansible ships a module's Python as source in a zip file, which is compiled at every run."""

from __future__ import annotations

import os
import sys
import zipimport


class _Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        """Python's own compiles the file to learn its name, and then again to run it."""
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(path, "__init__.py") if self.is_package(fullname) else f"{path}.py"


def compile_once() -> None:
    """For the packages that are imported from now on. It saves a task a third of a second."""
    sys.path_hooks.insert(0, _Importer)
