"""Saves each task's result, and the play's statistics, for the test that ran the playbook."""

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

    def _keep(self, result, failed):
        found = dict(result.result if hasattr(result, "result") else result._result)
        found.pop("exception", None)
        found["warnings"] = [str(warning) for warning in found.get("warnings", [])]
        self._results.append({**found, "failed": failed})

    def v2_runner_on_ok(self, result):
        self._keep(result, False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._keep(result, True)

    def v2_playbook_on_stats(self, stats):
        recorded = {"results": self._results, "stats": stats.custom.get("_run", {})}
        Path(os.environ["TESTBED_RECORD"]).write_text(json.dumps(recorded, default=str))
