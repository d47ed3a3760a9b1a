"""A real schedd's journals with an expected.json derived from its event log alone; and small made-up ones."""

from pathlib import Path

CAPTURE = Path(__file__).with_name("data") / "journal"
FILES = [*(CAPTURE / f"job_queue.log.{number}" for number in range(1, 7)), CAPTURE / "job_queue.log"]
NOW = 1_800_000_000


def header(sequence):
    return f"107 {sequence} CreationTimestamp 1700000000\n"


def sets(key, **attributes):
    return "".join(f"103 {key} {name} {value}\n" for name, value in attributes.items())


def transaction(*parts):
    return f"105 \n{''.join(parts)}106 \n"


def submitted(cluster, owner="alice", **more):
    common = {"Owner": f'"{owner}"', "QDate": NOW, "RequestCpus": 1, "RequestMemory": 1024, **more}
    own = sets(f"{cluster}.0", GlobalJobId=f'"ap.test#{cluster}.0#{NOW}"', JobStatus=1)
    return transaction(
        f"101 0{cluster}.-1 Job Machine\n101 {cluster}.0 Job Machine\n", own, sets(f"0{cluster}.-1", **common)
    )


def status(cluster, number, at=NOW, **more):
    return transaction(sets(f"{cluster}.0", JobStatus=number, EnteredCurrentStatus=at, **more))


def life(cluster, owner="alice", host="wn1.example.org", at=NOW, seconds=5, code=0):
    shadow = sets(f"{cluster}.0", RemoteHost=f'"slot1_1@{host}"', ShadowBday=at, JobCurrentStartDate=at, JobRunCount=1)
    end = status(cluster, 4, at + seconds, ExitCode=code) + transaction(f"102 {cluster}.0\n102 0{cluster}.-1\n")
    return submitted(cluster, owner) + status(cluster, 2, at) + transaction(shadow) + end
