"""Real child processes, and expressions that really hang or crash the ClassAd library."""

from types import SimpleNamespace

import pytest

from plugins.module_utils._base.children import run_all
from plugins.module_utils._base.errors import PoolOpsError
from plugins.module_utils._base.failures import Cause, Failure
from plugins.module_utils._io.pool import budget
from plugins.module_utils._model.classad.evaluation import holds

# Each level asks the library for four evaluations of the next.
HANGS = "countMatches(" * 20 + "true" + ", {[a = 1], [a = 1], [a = 1], [a = 1]}) > 0" * 20
CRASHES = "countMatches(MY.Requirements, {Card}) > 0"


def judged(kinds, timeout=60, prepare=None):
    def run(tasks, at_once, listener):
        return run_all(tasks, timeout, at_once, [listener] * len(tasks))

    def work(kind):
        return holds("MY.Requirements", {"requirements": kind[1], "card": "[ a = 1 ]"})

    pool = SimpleNamespace(run=run, options=SimpleNamespace(timeout=timeout))
    return budget.each_in_its_time(pool, kinds, prepare or (lambda: work), lambda kind: kind[0], slots=0)


@pytest.fixture(autouse=True)
def _short_budget(monkeypatch):
    monkeypatch.setattr(budget, "SECONDS", 0.3)


@pytest.mark.parametrize("odd", [HANGS, CRASHES], ids=["hangs", "crashes"])
def test_an_odd_job_costs_only_its_own_answer(odd):
    before, failure, after = judged([("alice", "true"), ("bob", odd), ("bob", "false")])
    assert before is True
    assert "take too long to evaluate or crash" in failure.error
    assert after is False


def test_many_odd_jobs_of_one_owner_do_not_use_up_the_time_of_the_others():
    *odd, last = judged([*[("bob", HANGS)] * 100, ("alice", "true")], timeout=8)
    assert last is True
    assert odd[-1].cause is Cause.FROZEN


def test_a_failure_before_the_first_job_is_blamed_on_none():
    def prepare():
        raise PoolOpsError("no slots")

    assert judged([("alice", "true"), ("bob", "true")], prepare=prepare) == [Failure("no slots")] * 2
