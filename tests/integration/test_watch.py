"""poolops watch as a running program."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from werkzeug import Request

from ..journals import header, life, status, submitted
from ..testbed.ansible import BIN
from ..testbed.event_log import by_job, transitions
from ..testbed.pool import Pool, free_ports, wait_for
from ..testbed.programs import children
from ..testbed.watcher import watching
from ..testbed.web import front, reply, serving, too_large


def lines(*paths):
    return [json.loads(line) for path in paths if path.exists() for line in path.read_text().splitlines()]


def test_live_events_match_the_event_log_across_rotations_and_a_kill(tmp_path):
    config = "QUEUE_CLEAN_INTERVAL = 4\nMAX_JOB_QUEUE_LOG_ROTATIONS = 20\nSCHEDD_JOB_QUEUE_LOG_FLUSH_DELAY = 1"
    with Pool(("ap1",), config=config) as pool:
        [schedd], file = pool.schedds, tmp_path / "events.jsonl"
        with watching(pool.journal(schedd), tmp_path, "--file", file) as watcher:
            # Without a lease, a shadow that loses its starter cannot reconnect, so the run ends.
            crashing = pool.submit("+JobLeaseDuration = undefined")
            pool.wait_until(crashing, "NumJobStarts == 1")
            os.kill(next(pool.descendants("condor_starter")), signal.SIGKILL)
            wait_for(lambda: len(lines(file)) >= 2, "the first events")
            watcher.kill()
        quick = pool.submit("arguments = 5", count=3)
        parked = pool.submit("requirements = false")
        for tool in ("condor_hold", "condor_release", "condor_rm"):
            pool.tool(tool, "-name", schedd, parked)
        pool.wait_until_gone(f"ClusterId == {quick}")
        with watching(pool.journal(schedd), tmp_path, "--file", file) as watcher:
            pool.wait_until(crashing, "NumShadowStarts > 1 && JobStatus == 2 && time() - JobCurrentStartDate > 2")
            pool.submit("executable = /bin/false")
            wait_for(lambda: any(event.get("exit_code") for event in lines(file)), "the last event")
        [starts] = pool.values(crashing, "NumShadowStarts")
        truth = [(job, kind) for job, kind in transitions(pool, schedd) if int(job.split(".")[0]) >= crashing]
    assert (watcher.returncode, (tmp_path / "errors").read_text()) == (0, "")
    assert (f"{crashing}.0", "evicted") in truth
    events = list({event["id"]: event for event in lines(file)}.values())
    # The slot that lost its starter may refuse the next run. The schedd counts that start, and the event log has none.
    crashed = [(f"{crashing}.0", kind) for kind in ("submitted", *("started", "evicted") * (starts - 1), "started")]
    others = [(job, kind) for job, kind in truth if job != f"{crashing}.0"]
    assert by_job((event["job"], event["event"]) for event in events) == crashed + others
    assert {event["host"] for event in events if event["event"] == "started"} == {"ep1.pool.test"}
    assert len({event["id"].split(".")[-2] for event in events}) > 1  # the journals' numbers


def test_a_sink_that_is_down_loses_nothing_and_holds_up_no_other(tmp_path, search, index):
    journal, file, received = tmp_path / "job_queue.log", tmp_path / "events.jsonl", []
    journal.write_text(header(1) + life(1))
    hook_port, search_port = free_ports(2)

    @Request.application
    def hook(request):
        if request.headers["Authorization"] != "Bearer s3cret":
            return reply({}, 401)
        received.append(request.json)
        return reply({})

    flags = ["--file", file, "--webhook", f"http://127.0.0.1:{hook_port}/in", "--webhook-batch=4"]
    flags += ["--search-url", f"127.0.0.1:{search_port}", "--search-backend", search.backend, "--search-index", index]
    with watching(journal, tmp_path, *flags, POOLOPS_WEBHOOK_TOKEN="s3cret") as watcher:
        with journal.open("a") as stream:
            stream.write(life(2) + life(3))
        wait_for(lambda: len(lines(file)) == 6, "the events")
        file.rename(tmp_path / "rotated")
        (tmp_path / "new").write_text(header(2) + life(4))
        (tmp_path / "new").rename(journal)
        wait_for(lambda: len(lines(file)) == 3 and "search:" in (tmp_path / "errors").read_text(), "the next events")
        events = lines(tmp_path / "rotated", file)
        with serving(hook, port=hook_port), serving(front(search.url), port=search_port):
            wait_for(lambda: sum(map(len, received)) == 9, "the webhook's events")
            wait_for(lambda: "search: delivering again" in (tmp_path / "errors").read_text(), "the search sink")
            wait_for(lambda: len(search.documents(index)) == 9, "the documents")
            subprocess.run([BIN / "poolops", "watch", "--replay", journal, "--format=none", *flags[-6:]], check=True)
        workers = children(watcher.pid)
    assert ([event for batch in received for event in batch], max(map(len, received))) == (events, 4)
    assert search.documents(index) == {event["id"]: event for event in events}
    assert (watcher.returncode, [pid for pid in workers if Path(f"/proc/{pid}").exists()]) == (0, [])


@pytest.mark.parametrize("kind", ["write alias", "data stream"])
def test_a_rolling_index_stores_each_event_once_and_stops_at_none(tmp_path, search, index, kind):
    journal, errors = tmp_path / "job_queue.log", tmp_path / "errors"
    journal.write_text(header(1))

    def append(*parts):
        with journal.open("a") as stream:
            stream.write("".join(parts))

    def stored():
        search("POST", f"{index}/_refresh")
        return sorted(hit["_source"]["job"] for hit in search("GET", f"{index}/_search?size=100")["hits"]["hits"])

    def proxy(request, forward):
        return too_large() if b"mallory" in request.get_data() else forward()

    with search.tidying(index), serving(front(search.url, intercept=proxy)) as url:
        search.make_rolling(index, kind)
        flags = ["--search-url", url, "--search-backend", search.backend, "--search-index", index]
        with watching(journal, tmp_path, *flags):
            append(submitted(1))
            wait_for(lambda: lines(tmp_path / "state/search.json")[0]["mark"][0] == 1, "the first event")
            search("POST", f"{index}/_rollover")
            # In this mapping of the site's, a code over 127 does not fit.
            search("PUT", f"{index}/_mapping?write_index_only", {"properties": {"hold_code": {"type": "byte"}}})
            search("PUT", f"{index}/_settings", {"index.blocks.write": True})
            append(submitted(2), status(2, 5, HoldReasonCode=1000), submitted(3, "mallory"), submitted(4))
            wait_for(lambda: "trying again" in errors.read_text(), "the index to be found blocked")
            search("PUT", f"{index}/_settings", {"index.blocks.write": False})
            wait_for(lambda: "delivering again" in errors.read_text(), "the other events")
        replay = [BIN / "poolops", "watch", "--replay", journal, "--format=none", "--jobs=1,4", *flags]
        subprocess.run(replay, check=True)
        assert stored() == ["1.0", "2.0", "4.0"]
    refused = lines(tmp_path / "state/search.refused.jsonl")
    assert [(event["job"], event["event"]) for event in refused] == [("2.0", "held"), ("3.0", "submitted")]
    assert ("hold_code" in refused[0]["refused"], "413" in refused[1]["refused"]) == (True, True)
    assert errors.read_text().count("is set aside") == 2


def test_groups_and_users_as_condor_submit_writes_them(pool):
    descriptions = [
        "accounting_group = ligo.dev.o4\naccounting_group_user = dan.ray",
        "accounting_group_user = dan.ray",
    ]
    grouped, alone = (pool.submit(f"{description}\nhold = true", owner="alice") for description in descriptions)
    [user] = pool.values(alone, "User")

    def groups(*flags):
        command = [BIN / "poolops", "watch", "--replay", pool.journal(pool.schedds[0]), "--format=json", *flags]
        events = map(json.loads, subprocess.check_output([*command, f"--ids={grouped},{alone}"]).splitlines())
        return [(event["group"], event["accounting_group"]) for event in events]

    wait_for(lambda: len(groups()) == 2, "the schedd to write its journal")
    assert groups("--owners", user) == [("ligo", "ligo.dev.o4"), (None, None)]
    assert (groups("-g", "ligo.dev.o4"), groups("-g", "dan")) == ([("ligo", "ligo.dev.o4")], [])
