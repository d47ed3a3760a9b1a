"""Only a child has the bindings, without which no expression can be evaluated. The replay has them everywhere."""

import pytest

from plugins.module_utils._model.classad import evaluation

from ...paper_pool import _ChildInThisProcess


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("pool_report_info", {}),
        ("job_analysis_info", {"owners": "alice,bob"}),
        ("machine_info", {}),
        ("owner_digest", {"mail_domain": "x.test", "check": True}),
    ],
)
@pytest.mark.parametrize("moment", [("troubled", "starving"), ("troubled", "stranded"), ("stories", "tickets")])
def test_no_expression_is_evaluated_in_the_parent(replay, monkeypatch, moment, module, options):
    pool, evaluated, in_the_parent = replay(*moment), evaluation._evaluated, []
    for job, ad in pool.named("ap1@pool.test").queue.items():
        if ad["JobStatus"] == 1:
            pool.edit_job("ap1@pool.test", job, RequestDisk="DiskUsage + 1", AccountingGroup="toLower(Owner)")

    def watched(text, *ads):
        if _ChildInThisProcess.current is None:
            in_the_parent.append(text)
        return evaluated(text, *ads)

    monkeypatch.setattr(evaluation, "_evaluated", watched)
    assert not pool.call(module, **options)["failed"]
    assert set(in_the_parent) == set()
