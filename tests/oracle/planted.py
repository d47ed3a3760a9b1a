"""Faults that the oracle must catch. Each takes from the product one thing that it knows of HTCondor."""

from unittest import mock

from plugins.module_utils._ops.diagnose.why.cures import editing

_ROOT = "plugins.module_utils"


def _nothing(*_, **__):
    return None


# By name: what is replaced, with what, and the kind of fault that the oracle is to report
FAULTS = {
    "dynamic slots take any job": (
        "_model.matching.claims.Claims.granting",
        lambda _self, _job, among: among,
        "wrong verdicts",
    ),
    "concurrency limits are not seen": ("_ops.diagnose.why.limits._concurrency", _nothing, "wrong verdicts"),
    "quotas are not seen": ("_ops.diagnose.why.limits._quota", _nothing, "wrong verdicts"),
    "a request is lowered by too little": (
        "_ops.diagnose.why.mismatch.editing",
        lambda edits: editing({name: str(int(text) + 1) if text.isdigit() else text for name, text in edits.items()}),
        "failed cures",
    ),
    "a write foresees nothing": ("_model.matching.foresight.Foresight.unmatchable", _nothing, "wrong foresights"),
}
# Not every pool has what a fault needs to show. The others show with seed 1.
SEEDS = {"dynamic slots take any job": 4, "quotas are not seen": 2}


def planted(name):
    target, replacement, _ = FAULTS[name]
    return mock.patch(f"{_ROOT}.{target}", replacement)
