# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import tempfile
from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._zipapp import build

ARGUMENTS = {"dest": {"type": "str", "required": True}}


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Any:
        super().run(tmp, task_vars)
        _, options = self.validate_argument_spec(ARGUMENTS)
        with tempfile.NamedTemporaryFile(suffix=".pyz") as program:
            program.write(build())
            program.flush()
            task = self._task.copy()
            task.args = {"src": program.name, "dest": options["dest"], "mode": "0755"}
            task.diff = False
            copy = self._shared_loader_obj.action_loader.get(
                "ansible.legacy.copy",
                task=task,
                connection=self._connection,
                play_context=self._play_context,
                loader=self._loader,
                templar=self._templar,
                shared_loader_obj=self._shared_loader_obj,
            )
            return copy.run(task_vars=task_vars)
