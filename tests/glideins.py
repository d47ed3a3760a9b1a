"""Made-up glideins and finished jobs, served by a real collector and a real schedd."""

import itertools

_CLUSTERS = itertools.count(1000)


def glidein(name, started, **more):
    totals = {
        f"{total}{kind}": size for total in ("Total", "TotalSlot") for kind, size in (("Cpus", 8), ("Memory", 16000))
    }
    return {
        "Name": f'"{name}"',
        "Machine": f'"{name.rpartition("@")[2]}"',
        "DaemonStartTime": started,
        "PartitionableSlot": True,
        **totals,
        **more,
    }


def finish(pool, runs, schedd=0):
    """Append to the schedd's history a job for each (slot, start, seconds). Returns their names in the index."""
    names = []
    local = pool.schedds[schedd].split("@")[0].upper()
    with (pool.folder / f"spool/{local}/history").open("a") as history:
        for slot, start, seconds in runs:
            cluster, end = next(_CLUSTERS), start + seconds
            ad = {
                "GlobalJobId": f'"ap.test#{cluster}.0#{start}"',
                "ClusterId": cluster,
                "ProcId": 0,
                "Owner": '"alice"',
                "JobStatus": 4,
                "ExitCode": 0,
                "JobCurrentStartDate": start,
                "CompletionDate": end,
                "EnteredCurrentStatus": end,
                "LastRemoteHost": f'"{slot}"',
                "RequestCpus": 2,
                "RequestMemory": 1000,
                "RequestDisk": 10,
            }
            history.writelines(f"{name} = {value}\n" for name, value in ad.items())
            history.write(f'*** Offset = 0 ClusterId = {cluster} ProcId = 0 Owner = "alice" CompletionDate = {end}\n')
            names.append(f"ap-test-{cluster}-0-{start}")
    return names
