"""Saves each task's result, and the play's statistics, for the test that ran the playbook.

The results of the collection's modules are also listed with their options, to be checked against RETURN.
"""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def __init__(self):
        super().__init__()
        self._results = []
        self._modules = []

    def _keep(self, result, failed):
        found = dict(result.result if hasattr(result, "result") else result._result)
        found.pop("exception", None)
        found["warnings"] = [str(warning) for warning in found.get("warnings", [])]
        self._results.append({**found, "failed": failed})
        task = result.task if hasattr(result, "task") else result._task
        collection, _, module = (task.resolved_action or task.action).rpartition(".")
        if collection == "poolops.htcondor" and "censored" not in found:
            for one in found.get("results", [self._results[-1]]):
                if not one.get("skipped"):
                    own = {key: one[key] for key in one.keys() - {"ansible_loop_var", one.get("ansible_loop_var")}}
                    self._modules.append([module, one.get("invocation", {}).get("module_args"), own])

    def v2_runner_on_ok(self, result):
        self._keep(result, False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._keep(result, True)

    def v2_playbook_on_stats(self, stats):
        recorded = {"results": self._results, "modules": self._modules, "stats": stats.custom.get("_run", {})}
        Path(os.environ["TESTBED_RECORD"]).write_text(json.dumps(recorded, default=str))
