"""Makes `pip install -e .` work from a clone of any name, by linking it to where Ansible expects a collection."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EditableHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            return
        settings = self.build_config.target_config
        collection = Path(self.root, settings["dev-mode-dirs"][0], settings["sources"][""])
        shutil.rmtree(collection, ignore_errors=True)
        collection.mkdir(parents=True)
        for name in settings["only-include"]:
            (collection / name).parent.mkdir(exist_ok=True)
            (collection / name).symlink_to(Path(self.root, name))
