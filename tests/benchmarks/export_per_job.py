"""usage: export_per_job.py URL INDEX. The baseline of export.py: a search and a scripted update for each job."""

import sys

import htcondor2
import opensearchpy
from opensearchpy.helpers import bulk

RESOURCES = ["Cpus", "Memory", "Disk", "GPUs"]
ADD = """
def doc = ctx._source;
if (doc['jobs.finished'].contains(params.job)) { ctx.op = 'none'; return; }
doc['jobs.finished'].add(params.job);
for (entry in params.claims.entrySet()) {
    String key = 'finished.' + entry.getKey();
    doc['claims.' + key] = doc.getOrDefault('claims.' + key, 0.0) + entry.getValue();
    double offered = doc.duration * doc['Total' + entry.getKey()];
    if (offered > 0) { doc['occupancy.' + key] = doc['claims.' + key] / offered; }
}
"""


def main(url, index):
    client, collector = opensearchpy.OpenSearch(url, timeout=600), htcondor2.Collector()
    client.put_script(id="add", body={"script": {"lang": "painless", "source": ADD}})
    totals = [f"Total{kind}" for kind in RESOURCES]
    lives = [
        {"Name": ad["Name"], "DaemonStartTime": ad["DaemonStartTime"], "jobs.finished": []}
        | {"duration": ad["LastHeardFrom"] - ad["DaemonStartTime"]}
        | {total: ad.get(total, 0) for total in totals}
        for ad in collector.query(
            htcondor2.AdType.Startd, projection=["Name", "DaemonStartTime", "LastHeardFrom", *totals]
        )
    ]
    bulk(client, lives, index=index)
    client.indices.refresh(index=index)
    names = [
        "GlobalJobId",
        "LastRemoteHost",
        "JobCurrentStartDate",
        "CompletionDate",
        *(f"Request{kind}" for kind in RESOURCES),
    ]
    jobs = htcondor2.Schedd(collector.locateAll(htcondor2.DaemonType.Schedd)[0]).history("JobStatus == 4", names)
    searches = []
    for job in jobs:
        slot = {"term": {"Name.keyword": job["LastRemoteHost"].replace("slot1_2", "slot1")}}
        older = {"range": {"DaemonStartTime": {"lte": job["JobCurrentStartDate"]}}}
        query = {"bool": {"filter": [slot, older]}}
        searches += [{}, {"query": query, "sort": {"DaemonStartTime": "desc"}, "size": 1, "_source": False}]
    updates = []
    for job, found in zip(jobs, client.msearch(index=index, body=searches)["responses"], strict=True):
        seconds = job["CompletionDate"] - job["JobCurrentStartDate"]
        params = {
            "job": job["GlobalJobId"],
            "claims": {kind: seconds * job.get(f"Request{kind}", 0) for kind in RESOURCES},
        }
        updates.append(
            {"_op_type": "update", "_id": found["hits"]["hits"][0]["_id"], "script": {"id": "add", "params": params}}
        )
    bulk(client, updates, index=index)


if __name__ == "__main__":
    main(*sys.argv[1:])
