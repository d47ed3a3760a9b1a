"""The variables of each runbook, and the options that the lookup `runbook_inputs` makes of them."""

import re

from ..testbed.ansible import environment, play
from ..testbed.returns import COLLECTION

SETS = ("pool", "selection")


def documented():
    """By runbook, each variable of the reference, with its default and choices where that page gives them."""
    page = (COLLECTION / "plugins").resolve().with_name("docs") / "reference/runbooks.md"
    found = {}
    for name, text in re.findall(r"^## `(\w+)`$(.*?)(?=^## |\Z)", page.read_text(), re.MULTILINE | re.DOTALL):
        shared = "".join(re.findall(r"^Options of .*", text, re.MULTILINE))
        found[name] = {variable: {} for variable in re.findall(r"`(poolops_\w+)`", shared)}
        for variable, meaning in re.findall(r"^\| `(poolops_\w+)` \|(.*)", text, re.MULTILINE):
            facts = {"default": default[1]} if (default := re.search(r"Default: `(.*?)`", meaning)) else {}
            if choices := re.search(r"One of (.*?`)\.", meaning):
                facts["choices"] = re.findall(r"`(.*?)`", choices[1])
            found[name][variable] = facts
    return found


def options_by_set(answers):
    """Give the lookup an answer for every variable."""
    lookups = {name: f"{{{{ lookup('poolops.htcondor.runbook_inputs', '{name}') }}}}" for name in SETS}
    variables = {f"poolops_{name}": answer for name, answer in answers.items()}
    done = play([{"ansible.builtin.debug": {"msg": lookups}}], env=environment(), vars=variables)
    assert not done.results[0]["failed"], done.output
    return done.results[0]["msg"]
