"""What a view looks like on a screen of a given width."""

import re

import pytest
from ansible_collections.poolops.htcondor.cli import flags, output, overview
from ansible_collections.poolops.htcondor.plugins.plugin_utils import _catalogue, _declared
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from plugins.module_utils._declare.options import parse_request, request_for_view
from plugins.module_utils._declare.text import Screen, as_plain_text, lines_of
from plugins.module_utils._declare.views import Column, Table, View
from plugins.plugin_utils._catalogue import OPERATIONS
from plugins.plugin_utils._declared import load

CAUSE = "/var/lib/condor/work/calib.db: (errno 2) No such file or directory"
A_COMMAND = re.compile(r"\s*(Cure: )?`?(poolops|ansible-playbook|condor_\w+|cd) ")


def on_screen(view, width):
    return [line.text for line in lines_of(view, None, Screen(width, output._wrap))]


def held_job(pool):
    return f"ap1#{pool.truth['clusters']['typo']}.0"


def view_of(pool, module, **options):
    operation = load(OPERATIONS[module])
    return operation.show(pool.call(module, **options), parse_request(operation.request, options), False)


@pytest.mark.parametrize(
    ("module", "options"),
    [
        *((module, {}) for module in ("job_info", "job_history_info", "slot_info", "daemon_info", "machine_info")),
        *((module, {}) for module in ("health_info", "pool_report_info", "user_info", "access_info")),
        ("job_info", {"details": True}),
        ("job_info", {"group_by": "Owner,hold_cause"}),
        ("job_analysis_info", {"owners": "alice,bob"}),
        ("job_analysis_info", {"ids": "ap1#2.0"}),
        ("usage_info", {"since": "1d"}),
    ],
)
def test_only_a_command_is_wider_than_the_screen(replay, module, options):
    view = view_of(replay("stories", "tickets"), module, **options)
    for width in (80, 100, 120):
        assert [line for line in on_screen(view, width) if len(line) > width and not A_COMMAND.match(line)] == []


@pytest.mark.parametrize("width", [80, 100, None])
def test_the_cause_of_a_hold_is_whole(replay, width):
    pool = replay("stories", "tickets")
    text = " ".join(" ".join(on_screen(view_of(pool, "job_info", ids=held_job(pool)), width)).split())
    assert "Transfer input files failure at access point" in text
    assert CAUSE in text


def test_in_a_pipe_each_job_is_one_line(replay):
    view = view_of(replay("stories", "tickets"), "job_info")
    assert len(on_screen(view, None)) == 3 + len(view.tables[0].rows)


def test_details_have_the_reason_once_and_no_column_that_no_job_has(replay):
    pool = replay("stories", "tickets")
    _, headings, row = pool.shown("job_info", ids=held_job(pool), details=True)
    assert headings == "Job Schedd Owner Status Since Cores Memory Program Machine Hold code Hold reason"
    assert row.count(CAUSE) == 1


WORDS = st.text("abcé漢", min_size=1, max_size=12)


@settings(max_examples=50)
@given(st.lists(st.lists(st.lists(WORDS, min_size=1, max_size=9), min_size=5, max_size=5), min_size=1, max_size=3))
def test_a_column_that_is_not_spare_fits_and_loses_no_word(cells):
    rows = [
        {"id": f"{n}.0", **{f"c{k}": f"{n} {' '.join(one)}" for k, one in enumerate(row)}}
        for n, row in enumerate(cells)
    ]
    lines = on_screen(View("", [Table("", rows, [Column(key) for key in rows[0]])]), 60)
    assert max(map(cell_len, lines)) <= 60
    assert {word for row in cells for one in row for word in one} <= set(" ".join(lines).split())


def test_what_is_left_out_is_said():
    rows = [
        {"id": job, "schedd": "ap1.example.org", "slot": f"slot{job}@wn1.example.org", "n": "x" * 25} for job in "12"
    ]
    columns = [Column("id"), Column("schedd", "Schedd", often_alike=True), Column("slot", "Slot", spare=1), Column("n")]
    assert " ".join(on_screen(View("", [Table("", rows, columns)]), 40)[5:]) == (
        "In each row above, Schedd: ap1.example.org No room for Slot; widen the window, or pipe to less -S."
    )


def test_a_command_to_paste_has_a_line_of_its_own():
    command = "poolops edit --ids 12.0 --expressions 'Requirements=(Arch == \"X86_64\") && HasFileTransfer'"
    lines = on_screen(View("", notes=[f"Advice: Mend the clause. For what is queued: `{command}`"]), 60)
    assert lines[-1].strip() == command


def test_many_alike_groups_are_one_row(replay):
    pool = replay("lived_in", "as it lives")
    jobs = [job for job, ad in pool.named("ap1@pool.test").queue.items() if ad["JobStatus"] == 1][:40]
    for number, job in enumerate(jobs):
        pool.edit_job("ap1@pool.test", job, RequestMemory=str(600_001 + number), Owner=f'"owner{number}"')
    [table] = [one for one in view_of(pool, "job_analysis_info").tables if one.title == "40 jobs can never match"]
    assert [row["count"] for row in table.rows] == [40]
    assert "39 of these jobs" in table.rows[0]["reason"]


def test_a_write_over_its_limit_says_so_once(paper):
    for owner in ("alice", "bob"):
        paper.add(Owner=f'"{owner}"')
    lines = paper.shown("job", True, status="held", state="released", max_jobs=1)
    assert [line for line in lines if "limit" in line] == ["Skipped: over the limit of max_jobs"]


def test_many_silent_nodes_are_told_of_once(replay):
    result = replay("sick", "many nodes").call("config_info", knobs="START", machines="broken*")
    assert result["msg"].count("Connection refused") == 1
    assert "and 35 more" in result["msg"]


def test_a_removal_is_shown_as_one_without_its_options(paper):
    paper.add(count=3)
    operation, result = load(OPERATIONS["job"]), paper.call("job", owners="alice", state="absent")
    view = operation.show(result, request_for_view(operation.request, {}), False)
    assert as_plain_text(view, None).startswith("Removed 3 jobs.")


def test_the_list_of_commands_fits_and_has_each_under_what_it_acts_on(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = overview.overview()
    under = {name: part.split()[2] for part in text.split("\n\n") for name in re.findall(r"^  ([a-z]+) ", part, re.M)}
    assert [under[name] for name in ("why", "hold", "node")] == ["whole", "local", "host:"]
    assert under.keys() == overview.SUMMARIES.keys()
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(("name", "words"), [("why", "whole pool"), ("hold", "local schedd"), ("node", "this host")])
def test_a_commands_help_says_what_it_acts_on(name, words):
    text = flags.make_parser(_declared.load(_catalogue.COMMANDS[name])).format_help()
    assert re.search(rf"It acts on (the )?{words}", " ".join(text.split()))
