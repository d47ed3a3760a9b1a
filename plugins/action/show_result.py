# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.errors import PoolOpsError
from ..module_utils._declare.front_ends import DEFAULT_MAX_ROWS
from ..module_utils._declare.options import request_for_view
from ..plugin_utils import _catalogue
from ..plugin_utils._declared import load
from ..plugin_utils._showing import show

ARGUMENTS: dict[str, dict[str, Any]] = {
    "module": {"type": "str", "required": True},
    "result": {"type": "dict", "required": True},
    "options": {"type": "dict", "default": {}},
    "by_host": {"type": "bool", "default": False},
    "max_rows": {"type": "int", "default": DEFAULT_MAX_ROWS},
}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: Any = None) -> Any:
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(
            {**ARGUMENTS, "module": {**ARGUMENTS["module"], "choices": list(_catalogue.OPERATIONS)}}
        )
        operation, result = load(_catalogue.OPERATIONS[arguments["module"]]), arguments["result"]
        if arguments["by_host"]:
            if not (view := operation.view_of_hosts):
                return {"failed": True, "msg": f"by_host: the results of {operation.name} cannot be shown together."}
            operation, result = (
                replace(operation, view=lambda all_, *rest: view(all_["hosts"], *rest)),
                {"hosts": result},
            )
        elif result.get("skipped") or (result.get("msg") and not operation.can_show(result)):
            return {"skipped": True, "msg": "The task has no result to show."}
        try:
            request = request_for_view(operation.request, arguments["options"])
        except PoolOpsError as error:
            return {"failed": True, "msg": str(error)}
        host = task_vars["inventory_hostname"]
        shown_host = None if host == "localhost" or arguments["by_host"] else host
        show(operation, result, request, self._task.check_mode, arguments["max_rows"], shown_host)
        return {"changed": False}
