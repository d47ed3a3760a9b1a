"""The check of results against RETURN, which every test that runs a module goes through."""

import pytest

from ..apel_cases import CASES, SETTINGS
from ..testbed import modules, returns
from ..testbed.ansible import environment, play, task

REACHED = {"changed": False, "contacted": ["ap1"], "not_contacted": []}
JOB = {"id": "1.0", "schedd": "ap1", "outcome": "changed", "reason": "held"}
ENTRIES = {
    "jobs": {
        "description": "",
        "returned": "without O(group_by)",
        "type": "list",
        "elements": "dict",
        "contains": {name: {"description": "", "type": "str"} for name in JOB},
    },
    "count": {"description": "", "returned": "success", "type": "int"},
    "since": {"description": "A time, or null.", "returned": "when it suits", "type": "str"},
    **{name: {"description": "", "returned": "always", "type": "list"} for name in ("contacted", "not_contacted")},
}
GOOD = {**REACHED, "jobs": [JOB], "count": 1}


@pytest.mark.parametrize(
    ("options", "result", "expected"),
    [
        ({}, GOOD, []),
        ({}, {**GOOD, "since": None}, []),
        ({}, {**GOOD, "total": 1}, ["total is not documented"]),
        ({}, {**GOOD, "count": "1"}, ["count is of type str, not int"]),
        ({}, {**GOOD, "count": True}, ["count is of type bool, not int"]),
        ({}, {**GOOD, "count": None}, ["count is null, which its description does not mention"]),
        ({}, {**GOOD, "jobs": ["1.0"]}, ["jobs[] is of type str, not dict"]),
        ({}, {**GOOD, "jobs": [{**JOB, "note": ""}]}, ["jobs[].note is not documented"]),
        ({}, {**GOOD, "jobs": [{"id": "", "schedd": "", "outcome": ""}]}, ["jobs[].reason is missing"]),
        ({}, REACHED, ["jobs is missing", "count is missing"]),
        ({"group_by": "Owner"}, REACHED, ["count is missing"]),
        ({}, {**REACHED, "failed": True}, []),
        ({}, {"failed": True, "contacted": []}, ["not_contacted is missing"]),
        ({}, {"failed": True, "msg": "timeout: is no duration"}, []),
    ],
)
def test_disagreements(options, result, expected):
    assert list(returns.disagreements(ENTRIES, options, result)) == expected


@pytest.mark.parametrize("through", ["call", "play"])
def test_a_real_result_is_checked(monkeypatch, tmp_path, through):
    lacking = {key: entry for key, entry in returns.documented("apel_fixup").items() if key != "dialect"}
    monkeypatch.setattr(returns, "documented", lambda _module: lacking)
    options = {**SETTINGS, "sources": str(CASES / "history"), "output_dir": str(tmp_path), "dialect": "current"}
    ways = {
        "call": lambda: modules.call("apel_fixup", environment(), **options),
        "play": lambda: play([task("apel_fixup", **options)], env=environment()),
    }
    with pytest.raises(AssertionError, match=r"RETURN: dialect is not documented$"):
        ways[through]()
