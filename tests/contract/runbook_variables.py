"""The variables of each runbook, and the options that the lookup `runbook_inputs` makes of them."""

from ..testbed.ansible import environment, play

SETS = ("pool", "selection", "edits", "resubmission", "export", "glidein", "node", "search", "apel", "watcher")


def options_by_set(answers):
    """Give the lookup an answer for every variable."""
    lookups = {name: f"{{{{ lookup('poolops.htcondor.runbook_inputs', '{name}') }}}}" for name in SETS}
    variables = {f"poolops_{name}": answer for name, answer in answers.items()}
    done = play([{"ansible.builtin.debug": {"msg": lookups}}], env=environment(), vars=variables)
    assert not done.results[0]["failed"], done.output
    return done.results[0]["msg"]
