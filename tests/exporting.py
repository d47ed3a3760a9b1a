"""Exports inside the test's process, to a real search server.

The tests that stop or overtake an export at each of its requests need hundreds of them. So the daemons are a stand-in
here, which serves made-up slots and runs; test_status_index.py and test_status_export.py use real ones.
"""

import itertools
import time
from collections import defaultdict
from types import SimpleNamespace

from plugins.module_utils._base.errors import PartialError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._model.run import Run
from plugins.module_utils._ops.export import export as export_module
from plugins.module_utils._ops.export import slots as slots_module
from plugins.module_utils._ops.export.cursors import Cursor, Harvest
from plugins.module_utils._ops.export.interface import ExportRequest, export_status

SCHEDD = "ap1@pool.test"
_JOBS = itertools.count(1)


class Site:
    def __init__(self, monkeypatch, search, url, index):
        """`url` gives the address for the next export."""
        self.search, self.url, self.index = search, url, index
        self.slots, self.history = {}, []
        monkeypatch.setattr(export_module, "harvest", lambda _schedd, cursor, now: self._harvest(cursor, now))
        monkeypatch.setattr(slots_module, "read_ads", lambda *_: list(self.slots.values()))

    def start_slot(self, name, started, heard=None):
        ad = {"Name": name, "DaemonStartTime": started, "LastHeardFrom": heard or int(time.time()), "TotalSlotCpus": 8}
        self.slots[name] = defaultdict(lambda: None, ad)

    def ran(self, slot, start, seconds, category="finished", job=None, owner="alice"):
        """With a request of 2 CPUs."""
        job = job or f"ap-test-{next(_JOBS)}-0-7"
        self.history.append(Run(job, start, start + seconds, slot, category, (2, 1000, 10, 0), owner, None, SCHEDD))
        return self.history[-1]

    def export(self, check=False, **options):
        """The module's result."""
        reach = {"url": self.url(), "backend": self.search.backend}
        indices = {"index": self.index, "cursor_index": f"{self.index}_cursors", "after": "10000d"}
        pool = SimpleNamespace(
            warnings=[],
            not_contacted={},
            collector_names=[],
            schedds=lambda: [SimpleNamespace(name=SCHEDD)],
            connect=lambda schedd: schedd,
            attempt=lambda schedds, work: {schedd.name: work(schedd) for schedd in schedds},
        )
        context = Context(check)
        try:
            request = parse_request(ExportRequest, {**reach, **indices, **options})
            result = export_status(pool, request, context)
        except PartialError as error:
            result = {**error.result, "msg": str(error)}
        return {"msg": None, **result, "warnings": pool.warnings, "incomplete": list(context.incomplete)}

    def new_runs(self, **options):
        result = self.export(**options)
        assert result["msg"] is None, result["msg"]
        return result["counts"]["new_runs"]

    def reset_cursor(self):
        self.search("POST", "_bulk", [{"delete": {"_index": f"{self.index}_cursors", "_id": f"{self.index}:{SCHEDD}"}}])

    def lives(self, slot=""):
        return {key: source for key, source in self.search.documents(self.index).items() if key.endswith(slot)}

    def claimed(self, slot=""):
        """CPU seconds."""
        return sum(
            value
            for source in self.lives(slot).values()
            for name, value in source.items()
            if name.startswith("claims.") and name.endswith(".Cpus")
        )

    def truth(self, slot=""):
        return sum(2 * (run.end - run.start) for run in self.history if run.slot.endswith(slot))

    def run_documents(self, slot=None):
        """Also those that are there twice."""
        self.search("POST", f"{self.index}_runs*/_refresh?expand_wildcards=all")
        query = {"term": {"slot": slot}} if slot else {"match_all": {}}
        found = self.search("POST", f"{self.index}_runs*/_search?expand_wildcards=all", {"size": 10000, "query": query})
        return [hit["_source"] for hit in found["hits"]["hits"]]

    def _harvest(self, cursor, now):
        read = (cursor.history or {}).get("read", 0)
        runs = [run for run in self.history[read:] if run.end >= cursor.floor]
        return Harvest(runs, Cursor(cursor.floor, now, {"read": len(self.history)}), [])


def ask_as_grafana(search, index, target, start="now-7d", end="now", time_field=None):
    """The buckets of a panel, by their keys. Grafana filters by the time field of its data source."""
    [bucket] = target["bucketAggs"]
    size = {"fixed_interval": bucket["settings"]["interval"]} if bucket["type"] == "date_histogram" else {"size": 50}
    metrics = {one["id"]: {one["type"]: {"field": one["field"]}} for one in target["metrics"] if one["type"] != "count"}
    filters = [
        {"query_string": {"query": target["query"].replace("$site", "*")}},
        {"range": {time_field or target["timeField"]: {"gte": start, "lte": end, "format": "epoch_millis"}}},
    ]
    body = {
        "size": 0,
        "query": {"bool": {"filter": filters}},
        "aggs": {"all": {bucket["type"]: {"field": bucket["field"], **size}, "aggs": metrics}},
    }
    return {found["key"]: found for found in search("POST", f"{index}/_search", body)["aggregations"]["all"]["buckets"]}
