"""The watcher from outside: its help, its events and its checkpoints."""

import json
import re

from werkzeug import Request

from ..journals import FILES, NOW, header, life, sets, status, submitted, transaction
from ..testbed.ansible import BIN
from ..testbed.pool import wait_for
from ..testbed.programs import run
from ..testbed.web import reply
from .released import shape


def watch(*flags):
    return run(BIN / "poolops", "watch", *flags, env={"COLUMNS": "1000"})


def command_line():
    """Each flag's choices and default, and the environment variables, as --help gives them."""
    text = watch("--help")
    flags = {}
    for entry in re.findall(r"^  (-.*(?:\n {6,}.*)*)", text, re.MULTILINE):
        usage = re.split(r"\s{2,}", entry)[0]
        facts = {"choices": choices[1].split(",")} if (choices := re.search(r"\{(.*?)\}", usage)) else {}
        facts |= {"default": default[1]} if (default := re.search(r"\(default: (\S+)\)", entry)) else {}
        flags.update(dict.fromkeys(re.findall(r"(?:^|, )(--?[a-z][a-z-]*)", usage), facts))
    return {"flags": flags, "environment": sorted(re.findall(r"POOLOPS_\w+", text))}


def replayed(*journals):
    return [json.loads(line) for line in watch("--format", "json", "--replay", *journals).splitlines()]


def bad_ends(clusters):
    """Ten of these within ten minutes make a black hole."""
    return "".join(life(n, ("alice", "bob")[n % 2], at=NOW + n, code=1) for n in clusters)


def journals_of_every_event():
    """The journal between these two is missing."""
    big = submitted(20, AccountingGroup='"physics.alice"', RequestCpus=32, RequestDisk=100, RequestGPUs=1)
    shadow = sets(
        "20.0", RemoteHost='"slot1_2@wn2.example.org"', ShadowBday=NOW, JobCurrentStartDate=NOW, JobRunCount=2
    )
    usage = sets("20.0", MemoryUsage=300, DiskUsage=50, RemoteUserCpu=90.0, CommittedTime=60)
    hold = {"HoldReason": '"Out of memory"', "HoldReasonCode": 34, "HoldReasonSubCode": 102}
    changes = [status(20, 2), transaction(shadow), transaction(usage), status(20, 7, NOW + 10), status(20, 2, NOW + 20)]
    changes += [
        status(20, 1, NOW + 70),
        status(20, 5, NOW + 80, **hold),
        status(20, 1, NOW + 90),
        status(20, 3, NOW + 95),
    ]
    odd = submitted(21) + status(21, 7)
    killed = life(22, host="wn3.example.org").replace("ExitCode 0", "ExitSignal 9\n103 22.0 ExitBySignal true")
    return {
        "journal.1": header(1) + bad_ends(range(1, 11)) + big + "".join(changes) + odd,
        "journal": header(3) + killed,
    }


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return [folder / name for name in files]


def by_id(events):
    """Without `reason`, which is for people, and without a gap's time, which is that of a file."""
    loose = {"gap": ("reason", "time")}
    return {
        f"{event['id']} {event['event']}": {
            key: value for key, value in event.items() if key not in loose.get(event["event"], ["reason"])
        }
        for event in events
    }


def events(folder, journals):
    """The events of the made-up journals, and the fields of each kind of event in those and in a real schedd's."""
    made_up = replayed(*write_files(folder, journals))
    both = [*made_up, *replayed(*FILES)]
    kinds = sorted({event["event"] for event in both})
    return {"values": by_id(made_up), "fields": {kind: shape(e for e in both if e["event"] == kind) for kind in kinds}}


def receiver(received):
    """A webhook's other end, which notes each request's Authorization header and body."""

    @Request.application
    def application(request):
        received.append((request.headers.get("Authorization"), request.get_json()))
        return reply({})

    return application


def delivered(path, last_job):
    """The events in a file, once that job's end is among them."""

    def read():
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        found = [json.loads(line) for line in lines]
        return found if any((event["job"], event["event"]) == (last_job, "completed") for event in found) else None

    return wait_for(read, f"the end of job {last_job}", 30)
