# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.errors import PoolOpsError, spelling
from ..module_utils._declare.front_ends import ReportOptions, Runbook
from ..module_utils._declare.operations import FRONT_END, OPTION_NAMES, Operation
from ..module_utils._declare.options import options_of, parse_request, parse_values
from ..plugin_utils import _catalogue
from ..plugin_utils._recording import with_record
from ..plugin_utils._runbook_inputs import answers_to
from ..plugin_utils._runbook_variables import PREFIX, names_of, runbook_named
from ..plugin_utils._showing import show

ARGUMENTS: dict[str, dict[str, Any]] = {
    "name": {"type": "str", "required": True},
    "run": {"type": "bool", "default": True},
    "options": {"type": "dict", "default": {}},
}
_MOST_GAPS = 100
_PASSED_ON = ("changed", "failed", "unreachable", "diff", "warnings", "deprecations")


class ActionModule(ActionBase):
    def run(self, tmp: None = None, task_vars: Any = None) -> Any:
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(
            {**ARGUMENTS, "name": {**ARGUMENTS["name"], "choices": list(_catalogue.RUNBOOKS)}}
        )
        runbook = runbook_named(arguments["name"])
        try:
            answers = answers_to(runbook.variables(), task_vars, self._templar, self._loader, complete=True)
            with spelling(names_of(runbook.variables())):
                max_rows = _part_of(answers, ReportOptions).max_rows
                if runbook.own:
                    _part_of(answers, runbook.own)
                if runbook.operation is None:
                    return {"changed": False}
                given = {name: answers[name] for name in runbook.operation.options() if name in answers}
                if not arguments["run"]:
                    parse_values(runbook.operation.options(), given)
                    runbook.operation.check_given(given)
                    return {"changed": False}
                options = {**runbook.operation.complete(given), **arguments["options"]}
                return self._run(runbook, runbook.operation, options, max_rows, task_vars)
        except PoolOpsError as error:
            return {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def _run(
        self, runbook: Runbook, operation: Operation[Any, Any], options: dict[str, Any], max_rows: int, task_vars: Any
    ) -> dict[str, Any]:
        """The task's own result is small, since Ansible prints all of it after a failure."""
        request = parse_request(operation.request, options)
        names = json.dumps(names_of(runbook.module_variables()))
        self._task.environment = [*(self._task.environment or []), {OPTION_NAMES: names, FRONT_END: "runbook"}]
        execute = partial(self._execute_module, f"poolops.htcondor.{operation.name}", options, task_vars=task_vars)
        result = with_record(self, operation, options, task_vars, execute)
        if not operation.can_show(result) and result.get("failed"):
            own = {*operation.result.__annotations__, "incomplete"} - {"changed"}
            return {key: result[key] for key in result if key not in own}
        outcome = {
            key: result[key] for key in (*_PASSED_ON, *(["msg"] if result.get("failed") else [])) if key in result
        }
        host = task_vars["inventory_hostname"] if runbook.hosts else None
        show(operation, result, request, self._task.check_mode, max_rows, host)
        if runbook.stats:
            figures = dict(runbook.stats(result))
            if result.get("incomplete"):
                figures["incomplete"] = result["incomplete"][:_MOST_GAPS]
            outcome["stats"] = {runbook.stats_key or runbook.name: {host: figures} if host else figures}
            if "plan" in result:
                # AWX gives the later nodes of a workflow each key at the top of the figures as a variable.
                outcome["stats"][f"{PREFIX}plan"] = result["plan"]
        return outcome


def _part_of(answers: Mapping[str, Any], request: type[Any]) -> Any:
    return parse_request(request, {name: answers[name] for name in options_of(request) if name in answers})
